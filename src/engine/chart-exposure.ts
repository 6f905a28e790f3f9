import type { Instrument } from '../market/instrument.ts';
import { getCurrencies, type PositionRisk, type SymbolExposure } from '../portfolio/account-risk.ts';
import type { AccountReport } from '../portfolio/account.ts';
import type { Deal } from '../portfolio/deal.ts';
import { TickValueResolver } from '../portfolio/tick-value.ts';
import type { Decision } from '../strategy/run-record.ts';
import { AccountState } from './account-state.ts';
import { isEntry } from './signal-overrides.ts';

/** MT5 return codes after which the order may still execute, or the EA sends it again. See Retcodes.mqh. */
// prettier-ignore
const NON_FINAL_RETCODES = new Set([
  10004, 10011, 10012, 10015, 10016, 10018, 10020, 10021, 10023, 10024, 10028, 10029, 10030, 10031, 10036, 10039,
]);

/** An entry that was signalled. */
interface Reservation {
  barTime: number;
  side: number;
  lots: number;
  /** In price units; Infinity without a stop. */
  stopDistance: number;
  /** The broker time after which the EA sends no order for it. */
  expiryTime: number;
}

/** What one chart may lose: its position as last reported, and the entry that it may still make. */
export class ChartExposure {
  account = new AccountState();
  instrument: Instrument;
  /** False until the EA reports its position, and while it cannot. No reservation expires meanwhile. */
  isPositionKnown = false;
  private reservation?: Reservation;
  /** Outlives the reservation, since it gives the stop of a late fill. */
  private lastEntry?: Reservation;
  /** From the latest `bar`, until that position closes. */
  private reportedStop?: { side: number; price: number; entryPrice: number };
  /** What one lot loses over a price change of 1; Infinity while unknown. */
  private priceValue = Infinity;

  constructor(instrument: Instrument) {
    this.instrument = instrument;
  }

  /** Applies the account fields of a `bar` whose closing price is `close`. */
  applyBarReport(report: AccountReport, close: number): void {
    const { position, entryPrice, stopPrice, tickValue, orderCalcTickValue = 0 } = report;
    this.applyPosition(position);
    this.account.applyReport(report);
    this.reportedStop = position === 0 ? undefined : { side: Math.sign(position), price: stopPrice, entryPrice };
    // Where the sources conflict, the larger value overstates the risk.
    const resolved = new TickValueResolver(this.instrument).resolve(tickValue, orderCalcTickValue, close);
    const value = resolved || Math.max(tickValue, orderCalcTickValue);
    if (value > 0) this.priceValue = value / this.instrument.spec.tickSize;
  }

  /** Replaces the reservation. `time` is the account's latest broker time: a market may open long after its bar. */
  applyDecision({ signal, account, nextTime }: Decision, time: number): void {
    if (account.blocked === 'order-pending') {
      this.reservation ??= this.lastEntry;
      this.isPositionKnown = false;
      return;
    }
    this.reservation = undefined;
    if (!isEntry(signal) || !account.trading) return;
    this.reservation = this.lastEntry = {
      barTime: signal.barTime,
      side: signal.action === 'buy' ? 1 : -1,
      lots: signal.lots,
      stopDistance: signal.stopLoss > 0 ? signal.stopLoss * this.instrument.spec.point : Infinity,
      expiryTime: Math.max(signal.notBefore, nextTime, time) + signal.validFor,
    };
  }

  /** `position` is undefined while the EA has an order in flight. */
  applyPing(position: number | undefined): void {
    this.isPositionKnown = position !== undefined;
    if (position === undefined) return;
    this.applyPosition(position);
    this.account.applyReport({ position });
  }

  /** `isReported`: the position of the latest `bar` already includes the deal. */
  applyDeal(deal: Deal, isReported: boolean): void {
    const { reservation } = this;
    if (deal.ticket === 0) {
      const isFinal = deal.entry === 'in' && !NON_FINAL_RETCODES.has(deal.retcode);
      const isForReservation = deal.barTime === reservation?.barTime || (deal.barTime === 0 && !isReported);
      if (isFinal && isForReservation) this.reservation = undefined;
    } else if (!isReported) {
      const previous = this.account.snapshot.position;
      this.account.applyDeal(deal);
      // A rollover reopens the position with the same stop.
      if (deal.cause !== 'rollover') this.applyPosition(this.account.snapshot.position, previous);
    }
  }

  /** Whether the entry signalled for the bar at `barTime` is counted. */
  hasReservation(barTime: number): boolean {
    return this.reservation?.barTime === barTime;
  }

  /** Call only while the EA is connected, since a silent one may have entered. */
  releaseExpired(time: number): void {
    if (this.isPositionKnown && this.reservation && time > this.reservation.expiryTime) this.reservation = undefined;
  }

  getExposure(): SymbolExposure {
    const { reservation } = this;
    const { position } = this.account.snapshot;
    const side = Math.sign(position);
    const positions: PositionRisk[] = [];
    const addPosition = (positionSide: number, lots: number, stopDistance: number): void => {
      const risk = stopDistance > 0 ? lots * stopDistance * this.priceValue : 0;
      positions.push({ side: positionSide, risk });
    };
    // The rest of a partial fill may follow.
    const reservedLots = reservation?.side === side ? reservation.lots : 0;
    if (side !== 0) addPosition(side, Math.max(Math.abs(position), reservedLots), this.getStopDistance(side));
    if (reservation && reservedLots === 0) addPosition(reservation.side, reservation.lots, reservation.stopDistance);
    return { currencies: getCurrencies(this.instrument), positions };
  }

  /** A stop that a signal moves counts once a `bar` reports it, since the broker may refuse the change. */
  private getStopDistance(side: number): number {
    const { reportedStop: stop, lastEntry } = this;
    if (stop?.side !== side) return lastEntry?.side === side ? lastEntry.stopDistance : Infinity;
    return stop.price === 0 ? Infinity : side * (stop.entryPrice - stop.price);
  }

  /** A position that has closed takes its stop, and the reservation that it filled, with it. */
  private applyPosition(position: number, previous: number = this.account.snapshot.position): void {
    if (previous === 0 || position * previous > 0) return;
    this.reportedStop = undefined;
    if (this.reservation?.side === Math.sign(previous)) this.reservation = undefined;
  }
}
