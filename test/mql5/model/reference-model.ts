import type { TerminalEvent } from '../harness/terminal.ts';

export const DEPOSIT = 10_000;
export const RISK_PERCENT = 0.5;
export const SPREAD_POINTS = 10;

/** How long the system may take to restore an invariant once nothing prevents it. */
const GRACE_SECONDS = 90;
/** A reply timeout followed by a reconnection. */
const RECONNECT_SECONDS = 60;
/** The longest delay before the EA repeats a close or a stop change that had no effect. */
const RETRY_SECONDS = 30;
const UNKNOWN_OUTCOME_RETCODES = [10011, 10012, 10023, 10028, 10031, 10036, 10039];
const LOT_TOLERANCE = 1e-8;

export type Invariant = 'volume' | 'pause' | 'stop' | 'close' | 'display' | 'size' | 'entry' | 'liveness';

/** A `broker` outage prevents orders and messages; an `engine` outage prevents only messages. */
export type OutageScope = 'broker' | 'engine';

type Message = TerminalEvent['message'];

const sum = (values: Iterable<number>) => Iterator.from(values).reduce((total, value) => total + value, 0);

/**
 * Tracks what the system is obliged to do, from the broker's events, the wire and the operator's actions only.
 * It shares no code with the EA or the engine. Its times are monotonic seconds: the broker's, less clock shifts.
 */
export class ReferenceModel {
  /** Signed lots by position ticket. */
  readonly positions = new Map<number, number>();
  readonly unreportedDeals = new Map<number, number>();
  /** The times of bars that must cause no entry. */
  readonly invalidBarTimes = new Set<number>();
  readonly outages = new Map<string, OutageScope>();
  isJournalWritable = true;
  now = 0;
  clockShift = 0;

  private readonly report: (invariant: Invariant, message: string) => void;
  private readonly recoveryTimes = { broker: 0, engine: 0 };
  private readonly charts = [0, 1].map(() => ({
    request: undefined as Message,
    signal: undefined as Message,
    attachTime: 0,
  }));
  private bar = { time: 0, previousTime: 0, openTime: 0, balance: DEPOSIT, isAnswered: false, hasEntry: false };
  private previousBar = this.bar;
  private balance = DEPOSIT;
  private pause?: { time: number; isRequestSent: boolean; isDelivered: boolean };
  private closeRequestTime?: number;
  /** The signalled lots of each entry order, by order number. */
  private readonly entryOrders = new Map<number, number>();
  private readonly signalledLots = new Map<number, number>();
  private readonly pendingCloses = new Map<number, number>();
  private breachStartTimes = new Map<string, number>();

  constructor(report: (invariant: Invariant, message: string) => void) {
    this.report = report;
  }

  get netLots(): number {
    return sum(this.positions.values());
  }

  /** Whether the EA and the engine have had time to reconnect after the last outage. */
  get isConnected(): boolean {
    return this.now > Math.max(this.recoveryTimes.broker, this.recoveryTimes.engine);
  }

  /** Whether the forming bar has an entry signal for which no order has been sent. */
  get hasUnsentEntry(): boolean {
    const { signal } = this.charts[0];
    return signal?.barTime === this.bar.previousTime && signal.lots > 0 && !this.bar.hasEntry;
  }

  extendOutage(scope: OutageScope, seconds: number): void {
    this.recoveryTimes[scope] = Math.max(this.recoveryTimes[scope], this.now + seconds);
  }

  advanceTo(brokerTime: number): void {
    this.now = Math.max(this.now, brokerTime - this.clockShift);
    for (const scope of this.outages.values()) this.extendOutage(scope, RECONNECT_SECONDS);
  }

  openBar(time: number, previousTime: number): void {
    const openTime = time - this.clockShift;
    this.previousBar = this.bar;
    this.bar = { time, previousTime, openTime, balance: this.balance, isAnswered: false, hasEntry: false };
  }

  recordAttach(chart: number): void {
    this.charts[chart].attachTime = this.now;
  }

  /** A pause does not cancel an earlier close request. */
  recordControl(control: 'pause' | 'close' | 'resume'): void {
    if (control === 'resume') this.pause = this.closeRequestTime = undefined;
    else this.pause ??= { time: this.now, isRequestSent: false, isDelivered: false };
    if (control === 'close') this.closeRequestTime ??= this.now;
  }

  applyEvent(event: TerminalEvent): void {
    this.advanceTo(event.time);
    if (event.kind === 'sent') this.applyRequest(event);
    else if (event.kind === 'received') this.applyReply(event);
    else if (event.kind === 'request') this.applyOrder(event);
    else if (event.kind === 'deal') this.applyDeal(event);
    else if (event.kind === 'fault') this.extendOutage('engine', RECONNECT_SECONDS);
  }

  /** `brokerPositions` are the broker's `position` events at this time. */
  checkPositions(brokerPositions: TerminalEvent[]): void {
    const startTimes = new Map<string, number>();
    const checkDuration = (invariant: Invariant, message: string, scopes: OutageScope[], since = this.now) => {
      const startTime = this.breachStartTimes.get(message) ?? since;
      startTimes.set(message, startTime);
      const deadline = Math.max(startTime, ...scopes.map((scope) => this.recoveryTimes[scope])) + GRACE_SECONDS;
      if (this.now > deadline) this.report(invariant, `${message} for ${this.now - startTime} s`);
    };

    const [longLots, shortLots] = [1, -1].map((side) => this.getLots(side));
    for (const [side, lots] of new Map([[1, longLots]]).set(-1, shortLots)) {
      const signalledLots = this.signalledLots.get(side) ?? 0;
      if (lots > signalledLots + LOT_TOLERANCE)
        checkDuration('volume', `${(side * lots).toFixed(2)} lots open, ${signalledLots} signalled,`, ['broker']);
    }
    if (longLots > 0 && shortLots > 0) checkDuration('volume', 'long and short positions open together', ['broker']);

    for (const { ticket, stop } of brokerPositions) {
      if (!(stop > 0)) checkDuration('stop', `position ${ticket} without a stop-loss`, ['broker']);
      if (this.pendingCloses.has(ticket))
        checkDuration('close', `position ${ticket} open after a close`, ['broker'], this.pendingCloses.get(ticket));
      if (this.closeRequestTime !== undefined)
        checkDuration('close', `position ${ticket} open after "close and pause"`, ['broker', 'engine']);
    }
    for (const [ticket, time] of this.unreportedDeals)
      checkDuration('display', `deal ${ticket} unreported`, ['broker', 'engine'], time);
    this.breachStartTimes = startTimes;
  }

  /** The engine cannot know of a deal before the EA reports it, which `checkPositions` bounds. */
  checkDisplay(displayedLots: number): void {
    if (this.unreportedDeals.size === 0 && !(Math.abs(displayedLots - this.netLots) < LOT_TOLERANCE))
      this.report('display', `${displayedLots} lots displayed, ${this.netLots.toFixed(2)} at the broker`);
  }

  /** Call at the end of each bar. */
  checkLiveness(): void {
    const { previousTime, openTime, isAnswered } = this.bar;
    const wasConnected = openTime > Math.max(this.recoveryTimes.broker, this.recoveryTimes.engine);
    if (wasConnected && !isAnswered && !this.invalidBarTimes.has(previousTime))
      this.report('liveness', `no signal for the bar at ${previousTime}`);
  }

  private getLots(side: number): number {
    return sum(this.positions.values().map((lots) => Math.max(0, side * lots)));
  }

  private applyRequest({ chart, message }: TerminalEvent): void {
    this.charts[chart].request = { ...message, isJournalWritable: this.isJournalWritable };
    if (this.pause) this.pause.isRequestSent = true;
  }

  private applyReply({ chart, message }: TerminalEvent): void {
    const { request } = this.charts[chart];
    if (message.type === 'ack' && request.type === 'deal') this.unreportedDeals.delete(request.ticket);
    if (this.pause?.isRequestSent && ['welcome', 'pong', 'signal'].includes(message.type))
      this.pause.isDelivered = true;
    const isCloseOf = (lots: number) => message.action === 'close' || message.action === (lots > 0 ? 'sell' : 'buy');
    for (const [ticket, lots] of this.positions) {
      if (isCloseOf(lots) && !this.outages.values().some((scope) => scope === 'broker'))
        this.pendingCloses.getOrInsert(ticket, this.now);
    }
    if (message.type !== 'signal') return;
    const isRepeat = this.charts[chart].signal?.barTime === message.barTime || this.bar.isAnswered;
    const isEntry = message.action === 'buy' || message.action === 'sell';
    if (isEntry && !isRepeat && !request.isJournalWritable && this.now === this.bar.openTime)
      this.report('entry', `a ${message.action} signal while the journal is not writable`);
    this.charts[chart].signal = message;
    this.bar.isAnswered ||= message.barTime === this.bar.previousTime && message.reason !== 'old-bar';
  }

  private applyOrder(order: TerminalEvent): void {
    if (order.job === 'open') this.applyEntryOrder(order);
    else if (order.executeAfter !== 0 || order.retcode !== 10009) this.extendOutage('broker', RETRY_SECONDS);
  }

  private applyEntryOrder(order: TerminalEvent): void {
    const { signal, attachTime } = this.charts[order.chart];
    const { pause } = this;
    // The EA's timer can still fire while the clock advances to a bar's first tick.
    const bar = this.now < this.bar.openTime ? this.previousBar : this.bar;
    if (pause && (pause.isDelivered || this.now > pause.time + RECONNECT_SECONDS))
      this.report('pause', `an entry order ${this.now - pause.time} s after the pause`);

    if (signal?.action !== (order.side > 0 ? 'buy' : 'sell') || order.lots > signal.lots)
      return this.report('volume', `an entry order for ${order.side * order.lots} lots that was not signalled`);
    if (bar.hasEntry) this.report('entry', 'a second entry order after one that was, or may be, filled');
    bar.hasEntry ||= order.executeAfter >= 0 || UNKNOWN_OUTCOME_RETCODES.includes(order.retcode);
    this.entryOrders.set(order.order, signal.lots);

    // After a broker outage, the entry window starts with a later tick than the bar's first.
    const isLate = this.now - bar.openTime > signal.validFor + 5 && bar.openTime > this.recoveryTimes.broker;
    if (signal.barTime !== bar.previousTime || isLate)
      this.report('entry', `a stale entry order, ${this.now - bar.openTime} s into the bar`);
    if (attachTime >= bar.openTime) this.report('entry', 'an entry order in the bar in which the EA was attached');
    if (this.invalidBarTimes.has(signal.barTime)) this.report('entry', 'an entry order on an implausible bar');

    // One point of one EURUSD lot is one dollar.
    const [risk, maxRisk] = [order.lots * signal.stopLoss, (Math.max(bar.balance, this.balance) * RISK_PERCENT) / 100];
    if (risk > 1.02 * maxRisk) this.report('size', `an entry risks ${risk.toFixed(0)}, over ${maxRisk.toFixed(0)}`);
    if (signal.stopLoss < 3 * SPREAD_POINTS || order.stop < 0)
      this.report('size', `an entry with a stop-loss of ${signal.stopLoss} points, at ${order.stop}`);
  }

  private applyDeal({ ticket, position, side, lots, entry, profit, order }: TerminalEvent): void {
    this.balance += profit;
    this.unreportedDeals.set(ticket, this.now);
    const remainingLots = (this.positions.get(position) ?? 0) + side * lots;
    if (Math.abs(remainingLots) > LOT_TOLERANCE) this.positions.set(position, remainingLots);
    else [this.positions, this.pendingCloses].forEach((map) => map.delete(position));

    if (entry === 'in') {
      // A late close can open a position on a netting account. No signal justifies that.
      const signalledLots = this.entryOrders.get(order) ?? 0;
      this.signalledLots.set(side, Math.max(this.signalledLots.get(side) ?? 0, signalledLots));
    } else if (this.getLots(-side) === 0) this.signalledLots.delete(-side);
  }
}
