import { InputError } from '../common/errors.ts';
import type { BarSeries } from '../market/bar-series.ts';
import { DAY, formatTime, parseTime } from '../market/time.ts';
import type { Strategy } from './schema.ts';

/** A weekend with holidays beside it may pass before the first bar without any history being missing. */
const MAX_MARKET_CLOSURE_SECONDS = 4 * DAY;

/** 0 for none. */
export function getLearnFromTime({ learnFrom }: Pick<Strategy, 'learnFrom'>): number {
  return learnFrom === undefined ? 0 : (parseTime(learnFrom) ?? 0);
}

/** The index of the first bar from `learnFrom` on, or `bars.length` when there is none. */
export function findLearnFromIndex(strategy: Pick<Strategy, 'learnFrom'>, bars: BarSeries): number {
  return bars.indexFrom(getLearnFromTime(strategy));
}

/** The warning for history whose first bar is later than `learnFrom`, or undefined. */
export function getLateStartWarning(strategy: Pick<Strategy, 'learnFrom'>, firstBarTime: number): string | undefined {
  const from = getLearnFromTime(strategy);
  if (from === 0 || firstBarTime - from <= MAX_MARKET_CLOSURE_SECONDS) return undefined;
  return (
    `learnFrom is ${strategy.learnFrom}, but the history starts at ${formatTime(firstBarTime)}. ` +
    'The models will differ from those of a run that has the earlier bars.'
  );
}

/** The bars from `learnFrom` on. */
export function barsToLearn(
  strategy: Pick<Strategy, 'learnFrom'>,
  bars: BarSeries,
  warn: (text: string) => void,
): BarSeries {
  const firstIndex = findLearnFromIndex(strategy, bars);
  if (firstIndex === bars.length && firstIndex > 0) {
    const lastBarTime = formatTime(bars.time(firstIndex - 1));
    throw new InputError(
      `learnFrom is ${strategy.learnFrom}, but the last bar is at ${lastBarTime}. Set an earlier date.`,
      { code: 'learn-from-too-late' },
    );
  }
  const warning = bars.length > 0 ? getLateStartWarning(strategy, bars.time(0)) : undefined;
  if (warning) warn(warning);
  return bars.slice(firstIndex);
}
