import { WindowSum } from './windows.ts';

/** A moving average. `next` gives NaN for the first `warmup - 1` values; leading NaNs do not count as values. */
export interface Average {
  readonly warmup: number;
  next(value: number): number;
}

export class Sma implements Average {
  readonly warmup: number;
  private readonly sum: WindowSum;

  constructor(period: number) {
    this.warmup = period;
    this.sum = new WindowSum(period);
  }

  next(value: number): number {
    return this.sum.next(value) / this.warmup;
  }
}

/** MT5 starts it at the first value, where the textbook starts at a simple average. */
export class Ema implements Average {
  readonly warmup = 1;
  private readonly alpha: number;
  private value = NaN;

  constructor(period: number) {
    this.alpha = 2 / (period + 1);
  }

  next(value: number): number {
    this.value = Number.isNaN(this.value) ? value : this.value + this.alpha * (value - this.value);
    return this.value;
  }
}

/** Wilder's smoothing. It starts at the mean of the first `period` values. */
export class Smma implements Average {
  readonly warmup: number;
  private remainingWarmup: number;
  private value = 0;

  constructor(period: number) {
    this.warmup = period;
    this.remainingWarmup = period;
  }

  next(value: number): number {
    if (Number.isNaN(value)) return NaN;
    if (this.remainingWarmup === 0) return (this.value += (value - this.value) / this.warmup);
    this.value += value;
    return --this.remainingWarmup === 0 ? (this.value /= this.warmup) : NaN;
  }
}

/** Rounding errors in running sums accumulate, so the sums are recomputed at about this interval. */
const BARS_BETWEEN_REBUILDS = 1024;

/** Weights 1 to `period`, the newest heaviest. */
export class Lwma implements Average {
  readonly warmup: number;
  private readonly values: Float64Array;
  private readonly totalWeight: number;
  private position = 0;
  private cyclesUntilRebuild = 1;
  private sum = NaN;
  private weightedSum = NaN;

  constructor(period: number) {
    this.warmup = period;
    this.values = new Float64Array(period);
    this.totalWeight = (period * (period + 1)) / 2;
  }

  next(value: number): number {
    if (Number.isNaN(value)) return NaN;
    const { values, position, warmup: period } = this;
    this.weightedSum += period * value - this.sum;
    this.sum += value - values[position];
    values[position] = value;
    if (++this.position === period) {
      this.position = 0;
      if (--this.cyclesUntilRebuild === 0) this.rebuildSums();
    }
    return this.weightedSum / this.totalWeight;
  }

  private rebuildSums(): void {
    const values = this.values;
    this.sum = 0;
    this.weightedSum = 0;
    for (let index = 0; index < values.length; index++) {
      this.sum += values[index];
      this.weightedSum += (index + 1) * values[index];
    }
    this.cyclesUntilRebuild = Math.ceil(BARS_BETWEEN_REBUILDS / values.length);
  }
}

export const AVERAGES = { sma: Sma, ema: Ema, smma: Smma, lwma: Lwma };
export type AverageMethod = keyof typeof AVERAGES;

export function createAverage(method: AverageMethod, period: number): Average {
  return new AVERAGES[method](period);
}
