import { isClock, isDate, parseClock, parseMeridiem, parseTimeNumber } from './dates.ts';
import { columnMatches, createNameMatcher, isTimeName } from './header.ts';
import type { TimeColumns } from './time-reader.ts';

const SAMPLE_ROWS = 30;

const isMeridiem = (cell: string): boolean => parseMeridiem(cell) !== undefined;
const isFormattedDate = (cell: string): boolean => isDate(cell) && !/^\d+$/.test(cell);
const isDayName = createNameMatcher('day');
const isMinuteName = createNameMatcher('minute minutes min minuto');

/** Adds the column of `AM` and `PM` that may follow the time of day. */
export function addMeridiemColumn(rows: string[][], time: TimeColumns): TimeColumns {
  const meridiem = (time.minute ?? time.clock ?? time.date) + 1;
  return columnMatches(rows, meridiem, isMeridiem) ? { ...time, meridiem } : time;
}

/**
 * Finds a table's time. A bare number, such as Unix time, counts only under a name for a time, or in the first column of
 * a table without a header.
 */
export function findTimeColumns(sample: string[][], header?: string[]): TimeColumns | undefined {
  const rows = sample.slice(0, SAMPLE_ROWS);
  const columns = [...rows[0].keys()];
  const named = columns.filter((column) => (header ? isTimeName(header[column] ?? '') : column === 0));
  const isTimeNumber = (cell: string): boolean => parseTimeNumber(cell) !== undefined;
  const isUnixTime = (cell: string): boolean => !/^\d{5}(\D|$)/.test(cell) && isTimeNumber(cell);
  // Other large numbers, such as volumes, go up and down.
  const isMonotonic = (column: number): boolean => {
    const times = rows.map((cells) => parseTimeNumber(cells[column] ?? '') ?? NaN);
    const increaseCount = times.slice(1).filter((time, index) => time > times[index]).length;
    const decreaseCount = times.slice(1).filter((time, index) => time < times[index]).length;
    return 10 * Math.min(increaseCount, decreaseCount) < rows.length;
  };
  const namedDates = named.filter(
    (column) =>
      columnMatches(rows, column, isDate) ||
      (columnMatches(rows, column, isUnixTime) && (header || isMonotonic(column))),
  );
  // Of a date and a full time beside it, the time has more distinct values.
  const countDistinct = (column: number): number => new Set(rows.map((cells) => cells[column])).size;
  const date =
    namedDates.sort((a, b) => countDistinct(b) - countDistinct(a))[0] ??
    columns
      .filter((column) => columnMatches(rows, column, isFormattedDate))
      .find((column, _, all) => countDistinct(column) > 1 || all.every((other) => countDistinct(other) === 1)) ??
    (header && named.find((column) => columnMatches(rows, column, isTimeNumber) && isMonotonic(column)));
  if (date === undefined) return undefined;

  const isNumericClock = (cell: string): boolean => /^\d{1,6}$|^0[.,]\d+$/.test(cell) || !!(cell && parseClock(cell));
  const hasRepeatedDates = 2 * countDistinct(date) <= rows.length;
  const namedClocks = named.filter(
    (column) => column !== date && !namedDates.includes(column) && !isDayName(header?.[column] ?? ''),
  );
  // Beside daily bars, a time under another name is something else, such as when the high was made.
  const mayBeClock = (column: number): boolean => !header || column === date + 1 || countDistinct(date) < rows.length;
  const clock =
    namedClocks.find((column) => columnMatches(rows, column, isClock)) ??
    (header && namedClocks.find((column) => columnMatches(rows, column, isNumericClock))) ??
    columns.find((column) => column !== date && mayBeClock(column) && columnMatches(rows, column, isClock)) ??
    (!header && hasRepeatedDates && columnMatches(rows, date + 1, (cell) => /^\d{1,6}$/.test(cell))
      ? date + 1
      : undefined);
  // A date column with distinct times of day takes precedence over a clock column.
  const includesClock =
    !hasRepeatedDates && columnMatches(rows, date, (cell) => cell.includes(':') && !/\D0?0:00(:00)?$/.test(cell));
  if (includesClock || clock === undefined) return addMeridiemColumn(rows, { date });
  const isSmallInteger = (cell: string): boolean => /^\d\d?$/.test(cell);
  const hasMinutes =
    columnMatches(rows, clock, isSmallInteger) &&
    isMinuteName(header?.[clock + 1] ?? '') &&
    columnMatches(rows, clock + 1, isSmallInteger);
  return addMeridiemColumn(rows, { date, clock, minute: hasMinutes ? clock + 1 : undefined });
}
