import { DAY, HOUR, MINUTE, WEEK } from './time.ts';

/** MT5's timeframes and their lengths. A month counts as 30 days, as in `PeriodSeconds`. */
export const TIMEFRAME_SECONDS = {
  M1: MINUTE,
  M2: 2 * MINUTE,
  M3: 3 * MINUTE,
  M4: 4 * MINUTE,
  M5: 5 * MINUTE,
  M6: 6 * MINUTE,
  M10: 10 * MINUTE,
  M12: 12 * MINUTE,
  M15: 15 * MINUTE,
  M20: 20 * MINUTE,
  M30: 30 * MINUTE,
  H1: HOUR,
  H2: 2 * HOUR,
  H3: 3 * HOUR,
  H4: 4 * HOUR,
  H6: 6 * HOUR,
  H8: 8 * HOUR,
  H12: 12 * HOUR,
  D1: DAY,
  W1: WEEK,
  MN1: 30 * DAY,
} as const;

export type Timeframe = keyof typeof TIMEFRAME_SECONDS;

export const TIMEFRAMES = Object.keys(TIMEFRAME_SECONDS) as Timeframe[];
