import { roundToInteger, type PriceGrid } from '../market/price-grid.ts';

export const SPREAD_MEMORY_BARS = 20;
/** About what a retail account pays on a major pair, an index or gold: 11 points on EURUSD at 1.10. */
export const MIN_SPREAD_FRACTION = 0.0001;
/** A power of 2. Multiples of its inverse add exactly, so the running sum does not depend on the first bar. */
const STEPS_PER_POINT = 1024;

/**
 * Estimates the next bar's spread from earlier bars. MT5 records a bar's minimum spread, which is often 0, so this
 * takes the largest of the last bar's spread, the mean of the recent ones that are not 0, and a fraction of the price.
 */
export class SpreadEstimator {
  private readonly grid: PriceGrid;
  private readonly spreads = new Float64Array(SPREAD_MEMORY_BARS);
  private slot = 0;
  private sum = 0;
  private nonzeroCount = 0;
  private lastSpread = 0;

  constructor(grid: PriceGrid) {
    this.grid = grid;
  }

  /** `recordedSpread` is that of the bar just closed, in points. */
  update(recordedSpread: number): void {
    const { spreads, slot } = this;
    const spread = roundToInteger(recordedSpread * STEPS_PER_POINT) / STEPS_PER_POINT;
    this.sum += spread - spreads[slot];
    this.nonzeroCount += +(spread > 0) - +(spreads[slot] > 0);
    spreads[slot] = this.lastSpread = spread;
    this.slot = slot + 1 === SPREAD_MEMORY_BARS ? 0 : slot + 1;
  }

  /** In points, at least one tick. */
  getSpread(price: number): number {
    const { grid } = this;
    const minSpread = Math.abs(price) * grid.scale * MIN_SPREAD_FRACTION;
    const meanSpread = this.sum / (this.nonzeroCount || 1);
    return Math.max(grid.tick, grid.roundToTick(Math.max(minSpread, this.lastSpread, meanSpread)));
  }
}
