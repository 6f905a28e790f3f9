import type { Bar } from '../market/bar.ts';
import { Sma } from './averages.ts';

/** NaN on the first bar, which has no close before it. */
export function computeTrueRange(bar: Bar, previousClose: number): number {
  return Math.max(bar.high, previousClose) - Math.min(bar.low, previousClose);
}

/** MT5's average true range: a simple mean, where Wilder's is smoothed. `next` gives NaN for `period` bars. */
export class Atr {
  readonly warmup: number;
  private readonly average: Sma;
  private previousClose = NaN;

  constructor(period: number) {
    this.warmup = period + 1;
    this.average = new Sma(period);
  }

  next(bar: Bar): number {
    const range = computeTrueRange(bar, this.previousClose);
    this.previousClose = bar.close;
    return this.average.next(range);
  }
}
