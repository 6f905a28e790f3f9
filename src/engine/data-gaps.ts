import type { BarSeries } from '../market/bar-series.ts';
import { DAY, formatTime } from '../market/time.ts';
import { TIMEFRAME_SECONDS, type Timeframe } from '../market/timeframe.ts';

/** A weekend with adjacent holidays. */
const MAX_CLOSURE_SECONDS = 4 * DAY;

/**
 * Describes the longest data gap before or among `bars`, if there is one. With `isCatchingUp`, any bar that is missing
 * before them counts, since that is where a terminal's history runs out.
 */
export function findDataGap(
  lastBarTime: number,
  bars: BarSeries,
  timeframe: Timeframe,
  isCatchingUp: boolean,
): string | undefined {
  // A month counts as 30 days, and some have 31.
  const period = TIMEFRAME_SECONDS[timeframe] + (timeframe === 'MN1' ? DAY : 0);
  let longest = { from: 0, to: 0 };
  for (let index = lastBarTime === 0 ? 1 : 0; index < bars.length; index++) {
    const from = index === 0 ? lastBarTime : bars.time(index - 1);
    const to = bars.time(index);
    const isGap = to - from > period + (index === 0 && isCatchingUp ? 0 : MAX_CLOSURE_SECONDS);
    if (isGap && to - from > longest.to - longest.from) longest = { from, to };
  }
  if (longest.to === 0) return undefined;
  return (
    `There is a data gap between ${formatTime(longest.from)} and ${formatTime(longest.to)}: ` +
    'the market was closed, or the terminal lacks that history. The run goes on.'
  );
}
