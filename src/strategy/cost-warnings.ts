import { roundDecimal } from '../common/format.ts';
import type { BarSeries } from '../market/bar-series.ts';
import { createEmptyBar } from '../market/bar.ts';
import type { PriceGrid } from '../market/price-grid.ts';
import { GateTracker, hasCostGate, type GateSettings } from './gate-tracker.ts';

/** A backtest's cost is a setting, so a small difference from the gate's is already deliberate. */
const MAX_BACKTEST_COST_FACTOR = 1.25;
const MAX_LIVE_SPREAD_FACTOR = 1.5;
/** More than a day of H1 bars, so that rollover alone causes no warning. */
const LIVE_SAMPLE_COUNT = 30;

function differsByFactor(left: number, right: number, factor: number): boolean {
  return left > factor * right || right > factor * left;
}

/**
 * The warning for a backtest whose cost gate may decide unlike a live chart's, or assumes another cost than the fills
 * pay. `charged` is in points: the fixed spread, if any, and the other costs of a round trip.
 */
export function getBacktestCostWarning(
  settings: GateSettings,
  bars: BarSeries,
  grid: PriceGrid,
  charged: { spread?: number; commissionPoints: number },
): string | undefined {
  if (!hasCostGate(settings)) return undefined;
  const { cost } = settings.limits;
  const tracker = new GateTracker({ limits: { ...settings.limits, cost: { ...cost, spread: 'auto' } } }, grid);
  const bar = createEmptyBar();
  let spreadSum = 0;
  let hasRecordedSpread = false;
  for (let index = 0; index < bars.length; index++) {
    tracker.update(bars.bar(index, bar));
    spreadSum += tracker.getExpectedSpread();
    hasRecordedSpread ||= bar.spread > 0;
  }
  const meanEstimate = spreadSum / bars.length;
  const gateCost = (cost.spread === 'auto' ? meanEstimate : cost.spread) + cost.commissionPoints;
  const chargedCost = (charged.spread ?? meanEstimate) + charged.commissionPoints;
  if (differsByFactor(gateCost, chargedCost, MAX_BACKTEST_COST_FACTOR)) {
    const spread = charged.spread ?? 'auto';
    return (
      `limits.minCostRatio assumes a round-trip cost of ${roundDecimal(gateCost, 1)} points, but this backtest charges ` +
      `${roundDecimal(chargedCost, 1)}. If these are your broker's costs, set limits.cost to ` +
      `{ spread: ${spread}, commissionPoints: ${roundDecimal(charged.commissionPoints, 1)} } in the strategy.`
    );
  }
  if (hasRecordedSpread || cost.spread !== 'auto') return undefined;
  return (
    'The bars have no recorded spread, so limits.minCostRatio assumes 0.01% of the price. A live chart records ' +
    'spreads, and may block more entries. Set limits.cost.spread to make both decide alike.'
  );
}

/** Compares live spreads with those that the cost gate expected, in blocks of `LIVE_SAMPLE_COUNT` bars. */
export class SpreadMonitor {
  private samples: { live: number; expected: number }[] = [];
  private isDiverged = false;

  /** Returns a warning when the median sample first diverges. Spreads are in points. */
  addSample(live: number, expected: number, commissionPoints: number): string | undefined {
    if (this.samples.push({ live, expected }) < LIVE_SAMPLE_COUNT) return undefined;
    const median = this.samples.sort((a, b) => a.live / a.expected - b.live / b.expected)[LIVE_SAMPLE_COUNT / 2];
    const wasDiverged = this.isDiverged;
    this.samples = [];
    this.isDiverged = differsByFactor(
      median.live + commissionPoints,
      median.expected + commissionPoints,
      MAX_LIVE_SPREAD_FACTOR,
    );
    if (wasDiverged || !this.isDiverged) return undefined;
    const effect =
      median.live > median.expected
        ? 'The EA drops entries whose forecast does not cover the live spread, which a backtest fills'
        : 'The gate blocks entries that would cover the live spread';
    return (
      `The live spread is typically ${median.live} points where limits.minCostRatio and backtests assume ` +
      `${median.expected}. ${effect}. Set limits.cost to your broker's costs, and backtest with the same --spread.`
    );
  }
}
