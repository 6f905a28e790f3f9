// The error rates of `validate` on synthetic markets with a known edge.
import { withSettings, type Override } from '../../src/config/overrides.ts';
import type { BarSeries } from '../../src/market/bar-series.ts';
import { madeUpBars, type MadeUpMarket } from '../../src/market/synthetic-bars.ts';
import { HOUR } from '../../src/market/time.ts';
import { buildStrategy, parseRanges } from '../../src/research/search/ranges.ts';
import { runSearch, type SearchPlan } from '../../src/research/search/search.ts';
import { MIN_TRADES } from '../../src/research/selection-bias.ts';
import { getPeriod } from '../../src/research/trials/study.ts';
import type { Rejection } from '../../src/research/validation/validate-result.ts';
import { computeVerdict } from '../../src/research/validation/validate.ts';
import { parseStrategy, type Strategy } from '../../src/strategy/schema.ts';
import type { BenchmarkResult } from '../harness.ts';
import { createSchedulerFactory } from '../scheduler-factory.ts';

const MARKET_COUNT = Number(process.env.BENCH_MARKETS ?? 100);
/** Runs only the scenarios whose name matches. */
const SCENARIO_PATTERN = new RegExp(process.env.BENCH_SCENARIOS ?? '');
const BAR_COUNT = 5000;
const SEED_COUNT = 5;

const GATE_OFF: Override[] = [{ path: 'limits.minCostRatio', value: 'none' }];
const createPlan = (ranges: string[], minTrades = 10): SearchPlan => ({
  ranges: parseRanges(ranges),
  method: 'grid',
  budget: 0,
  seed: 1,
  criterion: 'sharpe',
  minTrades,
});
const WALK_FORWARD_PLAN = createPlan(['thresholdOpen=10:40:10', 'thresholdClose=10,30', 'takeProfit.atr=1,3,6']);
/** 100 strategies that differ in their models as well as their trading, but need only 10 trainings. */
const MANUAL_PLAN = createPlan(
  ['seed=100:500:100', 'models.som.weight=0.1,1', 'thresholdOpen=5:25:5', 'takeProfit.atr=1,6'],
  MIN_TRADES,
);

interface Scenario {
  name: string;
  market: Partial<MadeUpMarket>;
  /** `best of 100` backtests that many strategies on all the bars, then validates the best without ranges. */
  user: 'best of 100' | 'walk-forward';
  target?: Pick<BenchmarkResult, 'targetMin' | 'targetMax'>;
}

const SCENARIOS: Scenario[] = (['best of 100', 'walk-forward'] as const).flatMap((user) => [
  { name: 'random walk', market: {}, user, target: { targetMax: 5 } },
  { name: 'random walk with drift 0.15', market: { drift: 0.15 }, user, target: { targetMax: 5 } },
  { name: 'autocorrelation 0.3', market: { autocorrelation: 0.3 }, user, target: { targetMin: 95 } },
  { name: 'autocorrelation 0.1', market: { autocorrelation: 0.1 }, user },
]);

export default async function* runSuite(): AsyncIterable<BenchmarkResult> {
  const { createScheduler, close } = createSchedulerFactory(1);
  let marketIndex = 0;

  async function validateMarket(bars: BarSeries, base: Strategy, { user }: Scenario): Promise<Rejection | null> {
    // No cost is charged, which is the worst case for false positives. The cost gate still reads the bars' spread.
    const scheduler = createScheduler(bars, { spread: 0 });
    let [strategy, plan] = [base, WALK_FORWARD_PLAN];
    if (user === 'best of 100') {
      const periods = [getPeriod(bars, { start: 0, end: bars.length })];
      const [[best]] = await runSearch(scheduler, { strategy, plan: MANUAL_PLAN, periods, label: '', isCounted: true });
      // Those trials stand for earlier commands.
      scheduler.countedTrialIds.clear();
      [strategy, plan] = [buildStrategy(base, MANUAL_PLAN.ranges, best.point), createPlan([])];
    }
    // The other seeds can only remove an edge, so they run only if the first one passes.
    const request = { strategy, plan, foldPlan: { folds: 5 } };
    let { result } = await computeVerdict(scheduler, { ...request, seedCount: 1 });
    if (result.verdict === 'edge')
      ({ result } = await computeVerdict(scheduler, { ...request, seedCount: SEED_COUNT }));
    scheduler.deleteCheckpoints();
    return result.rejection;
  }

  try {
    for (const scenario of SCENARIOS) {
      for (const [settingsName, overrides] of Object.entries({ 'cost gate off': GATE_OFF, defaults: [] })) {
        const name = `${scenario.user}, ${scenario.name}, ${settingsName}`;
        if (!SCENARIO_PATTERN.test(name)) continue;
        const strategy = withSettings(parseStrategy({}), overrides);
        const rejections: (Rejection | null)[] = [];
        for (let seed = 0; seed < MARKET_COUNT; seed++) {
          // Disjoint dates keep the markets' trials apart in the ledger.
          const start = 946_857_600 + marketIndex++ * BAR_COUNT * HOUR;
          const bars = madeUpBars({ count: BAR_COUNT, seed, start, ...scenario.market });
          rejections.push(await validateMarket(bars, strategy, scenario));
        }
        const toResult = (label: string, rejection: Rejection | null): BenchmarkResult => ({
          name: `${label}: ${name}`,
          unit: `% of ${MARKET_COUNT}`,
          value: (100 * rejections.filter((value) => value === rejection).length) / MARKET_COUNT,
        });
        yield { ...toResult('Edge', null), ...scenario.target };
        yield toResult('Too few trades', 'too-few-trades');
        if (scenario.user === 'best of 100') yield toResult('Rejected for selection bias', 'selection-bias');
      }
    }
  } finally {
    await close();
  }
}
