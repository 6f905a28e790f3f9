import { DAY, HOUR, MINUTE, parseTime } from '../../market/time.ts';
import { isNumber, MAX_VALUE_LENGTH, parseNumber } from './numbers.ts';

export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

/** English, German, Spanish, French, Italian and Portuguese, without accents. */
const MONTHS = [
  /^(jan|ene|gen)/,
  /^fe[bv]/,
  /^(mar|mrz)/,
  /^a[pbv]r/,
  /^ma[yig]/,
  /^(jun|juin|giu)/,
  /^(jul|juil|lug)/,
  /^(aug|ago|aou)/,
  /^se[pt]/,
  /^o[cktu]t/,
  /^nov/,
  /^d[ei][cz]/,
];
const IGNORED_WORD =
  /^((mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|de|of|at|um|klo|г|[年月日년월일])$/;
const DATE_THEN_CLOCK = /^(.{0,40}?\d\D{0,4}?)[\sT,_]+(\d\d?(?::\d\d.*|\.\d\d(?:\.\d\d)?(?:\s*[ap]m)?|[ -]?[ap]m))$/i;
/** As spreadsheets show a month: `Nov-22`. */
export const MONTH_AND_YEAR = /^(\p{L}+)\.?[ /'-]+\d\d$/u;
const COMPACT = /^((?:19|20)\d{6})[\sT_]?(\d{4}Z?|\d{6}Z?)(?:(?<= \d{6}) ?\d{3,7})?$/;
/** pandas writes a duration as `0 days 14:30:00`. */
const CLOCK =
  /^(?:0 days )?(\d\d?)(?:[:.]?(\d\d)(?:[:.]?(\d\d(?:[.,]\d+)?))?|-?(?=\s?[ap]\.?m))\s*(?:([ap])\.?\s?m\.?)?\s*(.*)$/i;
const ZONE = /^(?:Z|UTC|GMT|[A-Z]{1,3}T|MSK)?\s*(?:([-+])(\d\d?):?(\d\d)?)?$/;
/** Spreadsheets count days from 30 December 1899. */
const UNIX_EPOCH_SERIAL = 25_569;

export interface Clock {
  seconds: number;
  /** Seconds ahead of UTC, where the text says. */
  offset: number;
}

/** A cell's date and its time of day, which is empty when it has none. */
export function splitDateTime(text: string): [date: string, clock: string] {
  const match = COMPACT.exec(text) ?? DATE_THEN_CLOCK.exec(text);
  return match ? [match[1], match[2]] : [text, ''];
}

export function parseClock(text: string): Clock | undefined {
  if (text === '') return { seconds: 0, offset: 0 };
  const match = CLOCK.exec(text);
  const zone = match && ZONE.exec(match[5]);
  if (!match || !zone) return undefined;
  const [hour, minute, second] = match.slice(1, 4).map((part = '0') => Number(part.replace(',', '.')));
  const meridiem = match[4]?.toLowerCase();
  if (hour > (meridiem ? 12 : 23) || minute > 59 || second >= 60) return undefined;
  const hours = meridiem ? (hour % 12) + (meridiem === 'p' ? 12 : 0) : hour;
  const offset = (Number(zone[2] ?? 0) * HOUR + Number(zone[3] ?? 0) * MINUTE) * (zone[1] === '-' ? -1 : 1);
  return { seconds: hours * HOUR + minute * MINUTE + Math.round(second), offset };
}

function toMidnight(year: string, month: string | number, day: string): number | undefined {
  const century = year.length !== 2 ? '' : Number(year) < 70 ? '20' : '19';
  return parseTime(`${century}${year}-${month}-${day}`);
}

/** The midnight that starts a date. `order` matters only where the date is numeric and the year is not first. */
export function parseDate(text: string, order: DateOrder): number | undefined {
  const yearFirstTime = parseTime(text);
  if (yearFirstTime !== undefined) return yearFirstTime;
  const spaced = text.replace(/^(\d{4}|\d\d)(\d\d)(\d\d)$/, '$1 $2 $3');
  const normalized = spaced
    .toLowerCase()
    .normalize('NFD')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize();
  if (/[^\d\p{L}\s.,/'-]/u.test(normalized)) return undefined;
  const numbers: string[] = normalized.match(/\d+/g) ?? [];
  const words = (normalized.match(/\p{L}+/gu) ?? []).filter((word) => !IGNORED_WORD.test(word));
  const [first, second, third] = numbers;
  const yearFirst = first?.length === 4;
  if (words.length === 1 && numbers.length <= 2) {
    const month = MONTHS.findIndex((name) => name.test(words[0])) + 1;
    if (yearFirst) return toMidnight(first, month, second ?? '1');
    if (second) return toMidnight(second, month, first);
    return MONTH_AND_YEAR.test(normalized) || /\d{4}/.test(text) ? toMidnight(first, month, '1') : undefined;
  }
  if (words.length > 0) return undefined;
  if (/^\d{4}[/-]\d\d$/.test(text)) return toMidnight(first, second, '1');
  if (/^\d\d?[/-]\d{4}$/.test(text)) return toMidnight(second, first, '1');
  if (numbers.length !== 3) return undefined;
  if (yearFirst || order === 'ymd') return toMidnight(first, second, third);
  return order === 'dmy' ? toMidnight(third, second, first) : toMidnight(third, first, second);
}

/** A time written as one number: Unix time in seconds or finer, or a spreadsheet's count of days. */
export function parseTimeNumber(text: string, keepFraction = false): number | undefined {
  // An exponent means that a spreadsheet has rounded off the last digits.
  if (text.includes('E')) return undefined;
  const value = parseNumber(text, 'point') || parseNumber(text, 'comma');
  if (value > UNIX_EPOCH_SERIAL && value < 100_000)
    return Math.round(((value - UNIX_EPOCH_SERIAL) * DAY) / MINUTE) * MINUTE;
  for (let seconds = value; seconds >= 1e8 && seconds < Infinity; seconds /= 1000) {
    if (seconds < 1e10) return keepFraction ? seconds : Math.round(seconds);
  }
  return undefined;
}

/** Whether a cell holds a date under any order, rather than a bare number that might be one. */
export function isDate(text: string): boolean {
  const [date] = splitDateTime(text);
  return !/^\d{6}$/.test(date) && DATE_ORDERS.some((order) => parseDate(date, order) !== undefined);
}

/** `AM` or `PM` in a cell of its own, as the hours that it adds to a twelve-hour clock. */
export function parseMeridiem(text: string): number | undefined {
  const letter = /^([ap])\.?\s?m\.?$/i.exec(text)?.[1].toLowerCase();
  return letter === undefined ? undefined : letter === 'p' ? 12 : 0;
}

export function isClock(text: string): boolean {
  return text.includes(':') && parseClock(text) !== undefined;
}

const PLAIN_VALUE = /^(-?\d+(\.\d+)?|\d{4}[-.]\d\d[-.]\d\d|\d\d:\d\d(:\d\d)?)$/;

/** Whether a cell is a number, a date or a time of day. `PLAIN_VALUE` is the fast path. */
export function isValue(cell = ''): boolean {
  return (
    PLAIN_VALUE.test(cell) ||
    (cell.length <= MAX_VALUE_LENGTH && /\d/.test(cell) && (isNumber(cell) || isDate(cell) || isClock(cell)))
  );
}
