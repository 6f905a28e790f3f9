import { formatDecimal, formatProbability } from '../common/format.ts';
import type { MarketView } from './market-view.ts';
import type { Signal } from './signal.ts';
import type { TradingRules } from './trading-rules.ts';

/** In points, positive on the side of the score. NaN if no model forecasts a price. */
function getExpectedGain({ forecast, vote }: MarketView): number {
  return vote.direction >= 0 ? forecast : -forecast;
}

/** The forecast over the round-trip cost. NaN if no model forecasts a price. */
export function computeCostRatio(rules: TradingRules, market: MarketView): number {
  return getExpectedGain(market) / (market.expectedSpread + rules.commissionPoints);
}

/** The gate that blocks an entry on the side of the score, if any. It reads nothing of the account. */
export function checkGates(rules: TradingRules, market: MarketView): 'no-skill' | 'below-cost' | undefined {
  if (rules.minSkill > 0 && !(market.skill >= rules.minSkill)) return 'no-skill';
  return rules.minCostRatio > 0 && computeCostRatio(rules, market) < rules.minCostRatio ? 'below-cost' : undefined;
}

/** The widest spread that an entry may pay, in points, or 0 for any: what its forecast covers, within `maxSpread`. */
export function computeMaxEntrySpread(rules: TradingRules, market: MarketView): number {
  const { minCostRatio, maxSpread } = rules;
  if (minCostRatio === 0 || !Number.isFinite(market.forecast)) return maxSpread;
  const coveredSpread = Math.floor(getExpectedGain(market) / minCostRatio - rules.commissionPoints);
  // The entry has passed the gate at `expectedSpread`, so rounding must not refuse that spread.
  return Math.min(Math.max(coveredSpread, market.expectedSpread), maxSpread > 0 ? maxSpread : Infinity);
}

/** `, skill 97%, forecast 1.40 x cost`, to end a log line; empty when both gates are off. */
export function formatGateValues({ skill, costRatio }: Pick<Signal, 'skill' | 'costRatio'>): string {
  return (
    (skill === undefined ? '' : `, skill ${formatProbability(skill)}`) +
    (costRatio === undefined ? '' : `, forecast ${formatDecimal(costRatio)} x cost`)
  );
}
