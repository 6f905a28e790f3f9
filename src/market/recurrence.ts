import { DAY, HOUR, MINUTE, WEEK } from './time.ts';

/** A time that recurs daily or weekly: whenever the time, less `offset`, is a multiple of `period`. */
export interface Recurrence {
  period: number;
  offset: number;
}

/** From Thursday, the weekday of the Unix epoch. */
const WEEKDAYS = ['thursday', 'friday', 'saturday', 'sunday', 'monday', 'tuesday', 'wednesday'];

/** Seconds after midnight of `22:00`; undefined when it is not a time of day. */
export function parseTimeOfDay(text: string): number | undefined {
  const match = /^([01]?\d|2[0-3]):([0-5]\d)(?::00)?$/.exec(text.trim());
  return match ? Number(match[1]) * HOUR + Number(match[2]) * MINUTE : undefined;
}

/** `22:00` for every day, or `Fri 22:00` for every week. */
export function parseRecurrence(text: string): Recurrence | undefined {
  const [, name, timeText = ''] = /^(?:([a-z]{3,9})\s+)?(\S+)$/.exec(text.trim().toLowerCase()) ?? [];
  const seconds = parseTimeOfDay(timeText);
  if (seconds === undefined) return undefined;
  if (name === undefined) return { period: DAY, offset: seconds };
  const day = WEEKDAYS.findIndex((weekday) => weekday.startsWith(name));
  return day < 0 ? undefined : { period: WEEK, offset: day * DAY + seconds };
}

/** `08:00-20:00`, as seconds after midnight. It may wrap past midnight, and may end at `24:00`. */
export function parseTradingHours(text: string): { opens: number; closes: number } | undefined {
  const timeTexts = text.replace(/24:00(:00)?\s*$/, '00:00').split('-');
  const [opens, closes] = timeTexts.map(parseTimeOfDay);
  return timeTexts.length !== 2 || opens === undefined || closes === undefined || opens === closes
    ? undefined
    : { opens, closes };
}

/** The first occurrence strictly after `time`. */
export function getNextOccurrence({ period, offset }: Recurrence, time: number): number {
  return (Math.floor((time - offset) / period) + 1) * period + offset;
}
