import type { BarSeries } from '../market/bar-series.ts';
import { BAR_WIDTH, Field } from '../market/bar.ts';
import type { PriceGrid } from '../market/price-grid.ts';
import type { Conditions } from '../portfolio/conditions.ts';
import { SpreadEstimator } from '../strategy/spread-estimator.ts';

/** A spread for each bar, in points, from earlier bars only: a bar's recorded spread is not known at its open. */
export function estimateSpreads({ rows, length }: BarSeries, grid: PriceGrid): Float64Array {
  const spreads = new Float64Array(length);
  const estimator = new SpreadEstimator(grid);
  for (let index = 0, offset = 0; index < length; index++, offset += BAR_WIDTH) {
    spreads[index] = estimator.getSpread(rows[offset + Field.Open]);
    estimator.update(rows[offset + Field.Spread]);
  }
  return spreads;
}

/** Each bar's own spread, as in the tester: a 0 repeats the last one. Bars before the first get the estimate. */
function readRecordedSpreads(bars: BarSeries, grid: PriceGrid): Float64Array {
  const { rows } = bars;
  let lastSpread = 0;
  return estimateSpreads(bars, grid).map((estimate, index) => {
    lastSpread = rows[index * BAR_WIDTH + Field.Spread] || lastSpread;
    return lastSpread || estimate;
  });
}

export function hasRecordedSpread({ rows }: BarSeries): boolean {
  for (let offset = Field.Spread; offset < rows.length; offset += BAR_WIDTH) if (rows[offset] > 0) return true;
  return false;
}

/** The spread of each bar, in points. */
export function computeSpreads(bars: BarSeries, grid: PriceGrid, { spread }: Conditions): Float64Array {
  if (spread === 'recorded') return readRecordedSpreads(bars, grid);
  return spread === undefined ? estimateSpreads(bars, grid) : new Float64Array(bars.length).fill(spread);
}
