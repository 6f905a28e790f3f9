import type { SwapMode, SymbolSpec } from '../market/symbol-spec.ts';
import { DAY, getWeekday } from '../market/time.ts';
import type { Conditions } from './conditions.ts';

const WEDNESDAY = 3;
const DAYS_IN_BANK_YEAR = 360;

/** Multipliers that are all 0 count as unreported. The triple day then covers the weekend. */
function getMultipliers({ swapMultipliers, swapTripleDay = WEDNESDAY }: SymbolSpec): number[] {
  if (swapMultipliers?.some((multiplier) => multiplier > 0)) return [...swapMultipliers];
  return [0, 1, 1, 1, 1, 1, 0].map((multiplier, weekday) => (weekday === swapTripleDay ? 3 : multiplier));
}

/** What holding a position overnight costs or earns. */
export class Swap {
  readonly mode: SwapMode;
  readonly long: number;
  readonly short: number;
  /** How many times the night after each weekday is charged, from Sunday. */
  readonly multipliers: readonly number[];
  readonly isCharged: boolean;
  private readonly spec: SymbolSpec;

  constructor(spec: SymbolSpec, { swapLong, swapShort }: Conditions) {
    const isOverridden = swapLong !== undefined || swapShort !== undefined;
    this.spec = spec;
    this.mode = isOverridden ? 'points' : (spec.swapMode ?? 'disabled');
    this.long = (isOverridden ? swapLong : spec.swapLong) ?? 0;
    this.short = (isOverridden ? swapShort : spec.swapShort) ?? 0;
    this.multipliers = getMultipliers(spec);
    this.isCharged = this.mode !== 'disabled' && (this.long !== 0 || this.short !== 0);
  }

  /** The nights charged between two times. */
  countNights(from: number, to: number): number {
    let nightCount = 0;
    for (let midnight = (Math.floor(from / DAY) + 1) * DAY; midnight <= to; midnight += DAY) {
      nightCount += this.multipliers[getWeekday(midnight - DAY)];
    }
    return nightCount;
  }

  /** One night's amount. `entry` and `level` are prices in points, and `pointValue` is that of the entire position. */
  computeNightlyAmount(side: number, lots: number, entry: number, level: number, pointValue: number): number {
    const { contractSize, point, currencyMargin, currencyProfit } = this.spec;
    const rate = side > 0 ? this.long : this.short;
    const inProfitCurrency = (rate * pointValue) / (contractSize * point);
    const inBaseCurrency = inProfitCurrency * level * point;
    switch (this.mode) {
      case 'currency-deposit':
        return rate * lots;
      case 'currency-profit':
        return inProfitCurrency;
      case 'currency-symbol':
        return this.spec.currencyBase === currencyProfit ? inProfitCurrency : inBaseCurrency;
      case 'currency-margin':
        return currencyMargin === currencyProfit ? inProfitCurrency : inBaseCurrency;
      case 'interest-current':
      case 'interest-open':
        return (rate * pointValue * (this.mode === 'interest-open' ? entry : level)) / (100 * DAYS_IN_BANK_YEAR);
      default:
        return rate * pointValue;
    }
  }
}
