import type { BarSeries } from '../market/bar-series.ts';
import type { Bar } from '../market/bar.ts';

/** A streaming indicator: one closed bar in, its buffers out. */
export interface Indicator {
  /** How many bars it takes, the current one included, before `update` first returns true. */
  readonly warmup: number;
  /** Writes one value per buffer from `out[0]` on. False means not ready, and `out` is then meaningless. */
  update(bar: Bar, out: Float64Array): boolean;
}

/**
 * What a buffer measures, which decides how it becomes a feature that means the same on any symbol.
 * - `level`: a price. The feature is its distance from the close. NaN stands for no mark, as in Fractals.
 * - `distance`: a difference of prices, used as it is.
 * - `sum`: a running sum. The feature is its change.
 * - `plain`: anything else, used as it is.
 */
export type BufferKind = 'level' | 'distance' | 'sum' | 'plain';

export interface IndicatorBuffer {
  /** The column name, such as `rsi(13)` or `macd.signal`. */
  readonly name: string;
  readonly kind: BufferKind;
}

/** A parsed spec such as `rsi(13)`. */
export interface IndicatorPlan {
  readonly buffers: readonly IndicatorBuffer[];
  /** `point` is the symbol's; only the market facilitation index uses it. */
  create(point: number): Indicator;
}

export function getBufferNames(plans: readonly IndicatorPlan[]): string[] {
  return plans.flatMap(({ buffers }) => buffers.map(({ name }) => name));
}

/** Every buffer's value at each bar, NaN where it is not ready. The array is reused. */
export function* generateIndicatorRows(
  bars: BarSeries,
  plans: readonly IndicatorPlan[],
  point: number,
): Generator<Float64Array> {
  const row = new Float64Array(getBufferNames(plans).length);
  let column = 0;
  const instances = plans.map((plan) => ({
    indicator: plan.create(point),
    out: row.subarray(column, (column += plan.buffers.length)),
  }));
  for (const bar of bars) {
    for (const { indicator, out } of instances) if (!indicator.update(bar, out)) out.fill(NaN);
    yield row;
  }
}
