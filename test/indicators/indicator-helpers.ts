import { getBufferNames, generateIndicatorRows } from '../../src/indicators/indicator.ts';
import { parseIndicator } from '../../src/indicators/registry.ts';
import type { Bar } from '../../src/market/bar.ts';
import { BarSeries } from '../../src/market/bar-series.ts';

/** Bars from closes, or from a few fields each. A missing open, high or low is the close. */
export function createBars(partialBars: (number | Partial<Bar>)[]) {
  return BarSeries.from(
    partialBars.map((partialBar, index) => {
      const fields = typeof partialBar === 'number' ? { close: partialBar } : partialBar;
      const close = fields.close ?? fields.low!;
      const defaults = { tickVolume: 0, spread: 0, realVolume: 0 };
      return { time: 3600 * (index + 1), open: close, high: close, low: close, close, ...defaults, ...fields };
    }),
  );
}

/** Each of a spec's buffers in full, NaN where it is not ready. */
export function computeBuffers(spec: string, bars: BarSeries, point = 1) {
  const plans = [parseIndicator(spec)];
  const rows = Array.from(generateIndicatorRows(bars, plans, point), (row) => [...row]);
  return getBufferNames(plans).map((_, column) => rows.map((row) => row[column]));
}

export const computeFirstBuffer = (spec: string, bars: BarSeries, point = 1) => computeBuffers(spec, bars, point)[0];

/** The largest difference over the last `count` values of each. NaN if either lacks one. */
export function computeMaxDifference(actual: ArrayLike<number>, expected: ArrayLike<number>, count = expected.length) {
  const differences = Array.from(
    { length: count },
    (_, offset) => actual[actual.length - 1 - offset] - expected[expected.length - 1 - offset],
  );
  return count > 0 ? Math.max(...differences.map(Math.abs)) : NaN;
}
