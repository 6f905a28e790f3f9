import { setTimeout as sleep } from 'node:timers/promises';
import { madeUpBars } from '../../../src/market/synthetic-bars.ts';
import type { Bar } from '../../../src/market/bar.ts';
import { BarSeries } from '../../../src/market/bar-series.ts';
import { Random } from '../../../src/math/random.ts';
import { findFreePort } from '../../support/free-port.ts';
import { buildTerminal } from '../harness/build.ts';
import { attachProgram, MONDAY, NO_COST_GATE } from '../harness/setup.ts';
import { PERIOD, type Command, type Terminal, type TerminalEvent } from '../harness/terminal.ts';
import { EngineProcess } from './engine-process.ts';
import { ReferenceModel, RISK_PERCENT, SPREAD_POINTS, type Invariant } from './reference-model.ts';

export const HISTORY_BAR_COUNT = 300;
export const BAR_SECONDS = 60;
export const HOUR_SECONDS = 3600;
export const MAX_SPREAD_POINTS = 25;
/** Longer runs use the optimised build of the terminal, which has no sanitizers. */
const MAX_SANITIZED_BAR_COUNT = 5000;
const TRACE_LINE_COUNT = 80;

/** Low thresholds and no cost gate, so that most bars have an order. */
const OVERRIDES = [
  `${NO_COST_GATE};limits.maxLots=none`,
  'thresholdOpen=4;thresholdClose=3;trailingStop.atr=1.5',
  `sizing.riskPercent=${RISK_PERCENT};limits.maxSpread=${MAX_SPREAD_POINTS};limits.entryWindow=50`,
].join(';');

export interface SimulationOptions {
  seed: number;
  barCount: number;
  hedging: boolean;
}

export interface Violation {
  invariant: Invariant;
  barIndex: number;
  message: string;
  /** The events that led to it. */
  trace: string[];
}

/** The shipped EA in the simulated terminal, the engine and the reference model, advanced half a bar at a time. */
export class Simulation {
  readonly random: Random;
  readonly bars: Bar[];
  readonly model = new ReferenceModel((invariant, message) => this.reportViolation(invariant, message));
  /** The first violation of each invariant. */
  readonly violations = new Map<Invariant, Violation>();
  /** The broker's deals and trade requests, and the reply faults that took effect. */
  readonly events: TerminalEvent[] = [];
  readonly retcodes = new Set<number>();
  /** Seconds by which the broker's clock moves just before a bar, by bar index. */
  readonly clockShifts: Map<number, number>;
  engine!: EngineProcess;
  /** The index of the forming bar. */
  barIndex = HISTORY_BAR_COUNT - 1;
  /** True one second before the next bar; false within the first 15 seconds of the forming one. */
  isAtBarEnd = true;
  hasSecondChart = false;
  /** True from the first signal. */
  hasRun = false;
  private terminal!: Terminal;
  private readonly trace: unknown[] = [];

  /** Daylight saving time starts after a third of the bars, and ends after two thirds. */
  private constructor({ seed, barCount }: SimulationOptions) {
    const [dstStart, dstEnd] = [1, 2].map((third) => HISTORY_BAR_COUNT + Math.floor((third * barCount) / 3));
    const bars = madeUpBars({ count: HISTORY_BAR_COUNT + barCount, seed, start: MONDAY, barSeconds: BAR_SECONDS });
    this.random = new Random(seed);
    this.clockShifts = new Map([[dstStart, HOUR_SECONDS]]).set(dstEnd, -HOUR_SECONDS);
    this.bars = [...bars].map((bar, index) => ({
      ...bar,
      time: bar.time + (index >= dstStart ? HOUR_SECONDS : 0),
    }));
  }

  static async start(options: SimulationOptions): Promise<Simulation> {
    const simulation = new Simulation(options);
    simulation.engine = new EngineProcess(await findFreePort());
    await simulation.engine.start();
    simulation.terminal = await attachProgram({
      launch:
        options.barCount > MAX_SANITIZED_BAR_COUNT
          ? { command: [await buildTerminal('live', 'fast')], env: {} }
          : undefined,
      endpoint: simulation.engine.endpoint,
      bars: BarSeries.from(simulation.bars),
      history: HISTORY_BAR_COUNT,
      settings: { period: PERIOD.M1, hedging: options.hedging, spread: SPREAD_POINTS, pathTicks: true, timerStep: 15 },
      inputs: { InpTrade: true, InpMaxLots: 2, InpShowRegimes: false, InpOverrides: OVERRIDES },
    });
    simulation.model.advanceTo(simulation.bars[simulation.barIndex].time + BAR_SECONDS);
    simulation.model.extendOutage('broker', BAR_SECONDS);
    return simulation;
  }

  get remainingBarCount(): number {
    return this.bars.length - 1 - this.barIndex;
  }

  pickRandom<Item>(items: readonly Item[]): Item {
    return items[this.random.integer(items.length)];
  }

  log(entry: unknown): void {
    if (this.trace.push(entry) > 2 * TRACE_LINE_COUNT) this.trace.splice(0, TRACE_LINE_COUNT);
  }

  reportViolation(invariant: Invariant, message: string): void {
    this.violations.getOrInsertComputed(invariant, () => ({
      invariant,
      barIndex: this.barIndex,
      message,
      trace: this.trace.map((entry) => (typeof entry === 'string' ? entry : JSON.stringify(entry))),
    }));
  }

  /** Runs terminal commands, and applies the resulting events to the model. */
  async runCommands(...commands: Command[]): Promise<TerminalEvent[]> {
    this.log(`bar ${this.barIndex}: ${commands.map((words) => words.join(' ')).join('; ')}`);
    await this.terminal.run(...commands);
    const events = this.terminal.events.splice(0);
    for (const event of events) {
      const { kind, message } = event;
      const isIdlePing = message?.type === 'ping' || (message?.type === 'pong' && message.reason === '');
      if (!isIdlePing) this.log(event);
      if (kind === 'deal' || kind === 'request' || kind === 'fault') this.events.push(event);
      if (kind === 'request') this.retcodes.add(event.retcode);
      if (message?.type === 'signal') this.hasRun = true;
      this.model.applyEvent(event);
      if (message?.code === 'in-use' && !this.hasSecondChart) {
        // The engine releases the previous instance's session after 30 s of real time, not of simulated time.
        this.model.extendOutage('engine', BAR_SECONDS);
        await sleep(3000);
      }
    }
    return events;
  }

  /** Plays the start or the rest of a bar, and checks the invariants. */
  async advance(): Promise<void> {
    const events = this.isAtBarEnd ? await this.openBar() : await this.finishBar();
    this.isAtBarEnd = !this.isAtBarEnd;
    this.model.checkPositions(events.filter(({ kind }) => kind === 'position'));
    if (!this.isAtBarEnd || events.some(({ kind }) => kind === 'deal')) await this.checkDisplay();
  }

  async checkDisplay(): Promise<void> {
    if (this.engine.isRunning && this.hasRun) this.model.checkDisplay((await this.engine.getRuns())[0]?.position);
  }

  private async openBar(): Promise<TerminalEvent[]> {
    const { time } = this.bars[++this.barIndex];
    const clockShift = this.clockShifts.get(this.barIndex);
    if (clockShift) {
      this.model.clockShift += clockShift;
      await this.runCommands(['shift-clock', clockShift]);
      // The hour that repeats has ticks but no new bars.
      if (time - this.model.clockShift > this.model.now + BAR_SECONDS) await this.runCommands(['move', 0]);
    }
    const seconds = 1 + this.random.integer(14);
    this.model.openBar(time, this.bars[this.barIndex - 1].time);
    const events = await this.runCommands(['open'], ['wait', seconds], ['positions']);
    this.model.advanceTo(time + seconds);
    return events;
  }

  private async finishBar(): Promise<TerminalEvent[]> {
    // `rest` ends with the bar's last tick, 15 seconds before the next bar.
    const events = await this.runCommands(['rest'], ['wait', 14], ['positions']);
    this.model.advanceTo(this.bars[this.barIndex].time + BAR_SECONDS - 1);
    this.model.checkLiveness();
    return events;
  }
}
