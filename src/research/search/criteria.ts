import type { Metrics, Trial } from '../trials/trial.ts';

const TOP_TRIAL_COUNT = 10;

/** The Strategy Tester's criteria, as scores to maximise. */
const SCORE_FUNCTIONS = {
  balance: ({ netProfit }) => netProfit,
  'profit-factor': ({ profitFactor, netProfit }) => profitFactor ?? scoreUndefinedRatio(netProfit),
  'expected-payoff': ({ expectedPayoff }) => expectedPayoff ?? 0,
  drawdown: ({ drawdown, drawdownPercent }) => -(drawdownPercent ?? drawdown),
  'recovery-factor': ({ recoveryFactor, netProfit }) => recoveryFactor ?? scoreUndefinedRatio(netProfit),
  sharpe: ({ sharpeRatio }) => sharpeRatio ?? 0,
} satisfies Record<string, (metrics: Metrics) => number>;

export type Criterion = keyof typeof SCORE_FUNCTIONS;
export const CRITERIA = Object.keys(SCORE_FUNCTIONS) as Criterion[];

export interface Ranking {
  criterion: Criterion;
  /** A trial with fewer trades is not eligible. */
  minTrades: number;
}

/** A ratio with a zero denominator ranks first if the trial is profitable. */
function scoreUndefinedRatio(netProfit: number): number {
  return netProfit > 0 ? Number.MAX_VALUE : 0;
}

export function isEligible({ metrics, failure }: Trial, { minTrades }: Ranking): boolean {
  return metrics.trades >= minTrades && failure === undefined;
}

/** The first `TOP_TRIAL_COUNT` eligible trials of a sorted list. */
export function selectTopTrials(trials: readonly Trial[], ranking: Ranking): Trial[] {
  return trials.filter((trial) => isEligible(trial, ranking)).slice(0, TOP_TRIAL_COUNT);
}

/** Sorts the best trial first. Ties are broken by net profit, then by point, so the order is total. */
export function createTrialComparator(ranking: Ranking): (a: Trial, b: Trial) => number {
  const getScore = SCORE_FUNCTIONS[ranking.criterion];
  return (a, b) => {
    const isAEligible = isEligible(a, ranking);
    if (isAEligible !== isEligible(b, ranking)) return isAEligible ? -1 : 1;
    // Ranking ineligible trials by trade count guides a genetic search towards eligible ones.
    const difference = isAEligible ? getScore(b.metrics) - getScore(a.metrics) : b.metrics.trades - a.metrics.trades;
    const firstDifferenceIndex = a.point.findIndex((index, dimension) => index !== b.point[dimension]);
    return (
      difference ||
      b.metrics.netProfit - a.metrics.netProfit ||
      a.point[firstDifferenceIndex] - b.point[firstDifferenceIndex] ||
      0
    );
  };
}
