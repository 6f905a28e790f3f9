import { DAY, formatTime, WEEK } from '../../market/time.ts';
import { quoteCell, type CsvFile } from './csv-file.ts';
import { DATE_ORDERS, parseDate, splitDateTime, type DateOrder } from './dates.ts';

export const ORDER_NAMES = { dmy: 'day first', mdy: 'month first', ymd: 'year first' };

/** Whether `days` are monotonic, and as closely spaced as trading days or months. */
export function isRegular(days: number[], isIntraday: boolean): boolean {
  const steps = days.slice(1).map((day, index) => day - days[index]);
  const isMonthly = !isIntraday && days.every((day) => new Date(day * 1000).getUTCDate() === 1);
  const maxStep = isMonthly ? 31 * DAY : WEEK;
  return steps.every((step) => Math.abs(step) <= maxStep && Math.sign(step) === Math.sign(steps[0]));
}

/**
 * The order of day, month and year in `columns`. A date such as 31/01/2024 determines it. Otherwise a `series`,
 * unlike a list of events, determines it when only one order leaves no data gaps.
 */
export function findDateOrder(file: CsvFile, columns: number[], kind: 'series' | 'events'): DateOrder {
  let candidates = DATE_ORDERS.map((order) => ({ order, days: [] as number[] }));
  let ambiguity: { text: string; line: number } | undefined;
  let lastDate = '';
  let isIntraday = false;
  file.scan((cells, line) => {
    for (const column of columns) {
      const [text] = splitDateTime(cells[column] ?? '');
      isIntraday ||= text === lastDate;
      if (text === lastDate) continue;
      lastDate = text;
      const days = candidates.map(({ order }) => parseDate(text, order));
      if (days.every((day) => day === undefined)) continue;
      if (new Set(days.filter((day) => day !== undefined)).size > 1) ambiguity ??= { text, line };
      days.forEach((day, index) => day !== undefined && candidates[index].days.push(day));
      candidates = candidates.filter((_, index) => days[index] !== undefined);
    }
    return candidates.length > 1;
  });
  if (candidates.length === 1 || !ambiguity) return candidates[0].order;

  const { text, line } = ambiguity;
  const regular = kind === 'series' ? candidates.filter(({ days }) => isRegular(days, isIntraday)) : [];
  // No country writes the month first with dots.
  const likely =
    regular.length === 1 ? regular : candidates.filter(({ order }) => order !== 'mdy' || !text.includes('.'));
  const describeCandidate = ({ order }: { order: DateOrder }): string =>
    `${formatTime(parseDate(text, order) ?? 0).slice(0, 10)} (${ORDER_NAMES[order]})`;
  if (likely.length === 1) {
    file.notes.push(
      `${quoteCell(text)} on line ${line} was read as ${describeCandidate(likely[0])}, and the other dates likewise.`,
    );
    return likely[0].order;
  }
  const options = likely.map(({ order }) => `--date-order ${order}`).join(' or ');
  const hint = kind === 'series' ? `Pass ${options}.` : 'Write the dates with the year first, such as 2024-01-31.';
  const message = `${quoteCell(text)} could be ${likely.map(describeCandidate).join(' or ')}. ${hint}`;
  throw file.createError('ambiguous-date', message, line);
}
