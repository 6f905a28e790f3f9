// Every time here is the broker's clock, counted in seconds from 1970 as though it were UTC.

export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86_400;
export const WEEK = 7 * DAY;

/** `2023-01-02 00:00:00`. */
export function formatTime(time: number): string {
  const iso = new Date(time * 1000).toISOString();
  return `${iso.slice(0, 10)} ${iso.slice(11, 19)}`;
}

/** 0 for Sunday to 6 for Saturday, as in MQL5. */
export function getWeekday(time: number): number {
  return (Math.floor(time / DAY) + 4) % 7;
}

const TIME_PATTERN = /^(\d{4})[-./](\d\d?)[-./](\d\d?)(?:[ T](\d\d?):(\d\d)(?::(\d\d))?)?$/;

/** A year-first date with an optional time, as typed in a setting or an option; undefined when it is not one. */
export function parseTime(text: string): number | undefined {
  const match = TIME_PATTERN.exec(text.trim());
  if (!match) return undefined;
  const [year, month, day, hour, minute, second] = match.slice(1).map((part) => Number(part ?? 0));
  const midnight = new Date(Date.UTC(year, month - 1, day));
  if (midnight.getUTCMonth() !== month - 1 || hour > 23 || minute > 59 || second > 59) return undefined;
  return midnight.getTime() / 1000 + hour * HOUR + minute * MINUTE + second;
}

/** The same for the end of a period: a date without a time means that day's last second. */
export function parseEndTime(text: string): number | undefined {
  const time = parseTime(text);
  return time === undefined || text.includes(':') ? time : time + DAY - 1;
}
