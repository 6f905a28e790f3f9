import { InputError } from '../../common/errors.ts';

/** A shorter window cannot contain a trade. */
const MIN_WINDOW_BARS = 3;
export const MAX_FOLDS = 200;

export interface FoldPlan {
  /** The number of out-of-sample windows. Ignored if `testBars` is set. */
  folds: number;
  testBars?: number;
  /** The in-sample length. Defaults to twice the out-of-sample length. */
  trainBars?: number;
  /** Whether every in-sample window starts at the first bar instead of rolling. */
  anchored?: boolean;
}

/** Bar indexes: [`trainStart`, `testStart`) is in-sample and [`testStart`, `end`) is out-of-sample. */
export interface FoldBars {
  trainStart: number;
  testStart: number;
  end: number;
}

/** Splits [`start`, `end`) into consecutive out-of-sample windows, none before `minTestIndex`. */
export function splitFolds(plan: FoldPlan, start: number, end: number, minTestIndex = start): FoldBars[] {
  const trainBars = plan.trainBars ?? 2 * (plan.testBars ?? Math.floor((end - start) / (plan.folds + 2)));
  const firstTestIndex = Math.max(start + trainBars, minTestIndex);
  const testBarCount = end - firstTestIndex;
  const count = plan.testBars ? Math.ceil((testBarCount - MIN_WINDOW_BARS + 1) / plan.testBars) : plan.folds;
  if (count < 1 || testBarCount < count * MIN_WINDOW_BARS) {
    throw new InputError(
      `Only ${Math.max(0, testBarCount)} out-of-sample bars remain after the models' warm-up` +
        `${trainBars > 0 ? ` and ${trainBars} in-sample bars` : ''}. ` +
        'Use a longer history, or lower --folds or --train-bars.',
      { code: 'insufficient-history' },
    );
  }
  if (count > MAX_FOLDS)
    throw new InputError(`--test-bars gives ${count} folds; the maximum is ${MAX_FOLDS}. Raise --test-bars.`, {
      code: 'too-many-folds',
    });

  const getBoundary = (fold: number): number =>
    fold === count
      ? end
      : firstTestIndex + (plan.testBars ? fold * plan.testBars : Math.floor((fold * testBarCount) / count));
  return Array.from({ length: count }, (_, fold) => ({
    trainStart: plan.anchored ? start : getBoundary(fold) - trainBars,
    testStart: getBoundary(fold),
    end: getBoundary(fold + 1),
  }));
}
