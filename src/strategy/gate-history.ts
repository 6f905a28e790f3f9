import type { BarSeries } from '../market/bar-series.ts';
import { createEmptyBar } from '../market/bar.ts';
import type { PriceGrid } from '../market/price-grid.ts';
import type { ForecastTable } from '../models/forecast-table.ts';
import { GateTracker, getForecastWeights, hasCostGate } from './gate-tracker.ts';
import type { GateInputs } from './market-view.ts';
import type { Strategy } from './schema.ts';
import { SkillTracker } from './skill-tracker.ts';
import { blankVote, castVote, votingWeights } from './voting.ts';

const ROW_WIDTH = 3;

/** The settings that a `GateHistory` depends on. A sweep over the gates' thresholds changes none of them. */
function getSettingsKey(strategy: Strategy): string {
  const { cost, minSkill } = strategy.limits;
  return [cost.spread, minSkill === 'none', ...votingWeights(strategy), ...getForecastWeights(strategy)].join();
}

/** What a `GateTracker` gave for each bar of a series. Immutable. */
export class GateHistory {
  private readonly rows: Float64Array;
  private readonly settingsKey: string;
  private readonly forecasts: ForecastTable[];

  constructor(strategy: Strategy, bars: BarSeries, grid: PriceGrid, forecasts: readonly ForecastTable[]) {
    this.settingsKey = getSettingsKey(strategy);
    this.forecasts = [...forecasts];
    const rows = (this.rows = new Float64Array(bars.length * ROW_WIDTH));
    const [tracker, weights] = [new GateTracker(strategy, grid), votingWeights(strategy)];
    const [bar, vote, inputs] = [createEmptyBar(), blankVote(), { forecast: NaN, expectedSpread: NaN, skill: NaN }];
    for (let row = 0, offset = 0; row < bars.length; row++) {
      tracker.update(bars.bar(row, bar));
      tracker.recordVote(castVote(weights, forecasts, row, vote));
      tracker.readInputs(vote, inputs);
      rows[offset++] = inputs.forecast;
      rows[offset++] = inputs.expectedSpread;
      rows[offset++] = inputs.skill;
    }
  }

  hasSameInputs(strategy: Strategy, forecasts: readonly ForecastTable[]): boolean {
    return (
      this.settingsKey === getSettingsKey(strategy) &&
      forecasts.every((table, index) => table === this.forecasts[index])
    );
  }

  readView(row: number, into: GateInputs): void {
    const offset = row * ROW_WIDTH;
    into.forecast = this.rows[offset];
    into.expectedSpread = this.rows[offset + 1];
    into.skill = this.rows[offset + 2];
  }
}

/** Undefined when both gates are off. Returns `previous`, a history of the same bars, if its inputs were the same. */
export function recordGateHistory(
  strategy: Strategy,
  bars: BarSeries,
  grid: PriceGrid,
  forecasts: readonly ForecastTable[],
  previous?: GateHistory,
): GateHistory | undefined {
  if (strategy.limits.minSkill === 'none' && !hasCostGate(strategy)) return undefined;
  return previous?.hasSameInputs(strategy, forecasts) ? previous : new GateHistory(strategy, bars, grid, forecasts);
}

/** The skill at each bar's close, whether or not `limits.minSkill` is set. */
export function computeSkills(strategy: Strategy, bars: BarSeries, forecasts: readonly ForecastTable[]): Float64Array {
  const [tracker, weights] = [new SkillTracker(), votingWeights(strategy)];
  const [bar, vote] = [createEmptyBar(), blankVote()];
  return new Float64Array(bars.length).map((_, row) => {
    tracker.update(bars.bar(row, bar).close);
    tracker.direction = castVote(weights, forecasts, row, vote).direction;
    return tracker.getSkill();
  });
}
