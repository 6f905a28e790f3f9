import { isClock, isDate, isValue } from './dates.ts';
import { isMissing } from './numbers.ts';
import { splitRows, type Dialect } from './dialect.ts';

const SHAPE_ROWS = 30;
const MAX_NAME_LENGTH = 100;

export const isBlank = (cells: readonly string[]): boolean => cells.every((cell) => cell === '');

/** pandas heads the columns 0, 1, 2 and so on when it has no names for them. Three could be data. */
export function isNumbering(cells: readonly string[]): boolean {
  const filled = cells.filter(Boolean);
  return filled.length > 3 && filled.every((cell, index) => cell === String(index));
}

/** Whether at least half of `rows` pass. */
export function matchesMajority<Row>(rows: readonly Row[], test: (row: Row) => boolean): boolean {
  return rows.length > 0 && 2 * rows.filter(test).length >= rows.length;
}

export function columnMatches(rows: string[][], column: number, test: (cell: string) => boolean): boolean {
  return matchesMajority(rows, (cells) => test(cells[column] ?? ''));
}

/** Distinguishes data rows from titles, headers and footers, by where the sample's last rows have numbers and dates. */
export function createDataRowTest(sample: string[][]): (cells: readonly string[]) => boolean {
  const lastRows = sample.filter((cells) => !isBlank(cells)).slice(-SHAPE_ROWS);
  const rows = lastRows.filter((cells) => cells.some((cell) => isValue(cell)));
  const width = Math.max(0, ...rows.map((cells) => cells.length));
  const columns = [...Array(width).keys()].filter((column) => columnMatches(rows, column, isValue));
  return (cells) =>
    columns.some((column) => isValue(cells[column])) &&
    matchesMajority(columns, (column) => isValue(cells[column]) || (!!cells[column] && isMissing(cells[column])));
}

/** A header without case, accents, brackets, spaces or a unit: `<TICKVOL>` is `tickvol`, `Último (USD)` is `ultimo`. */
export function normalizeName(name: string): string {
  const withoutUnit = name
    .slice(0, MAX_NAME_LENGTH)
    .trim()
    .replace(/(?<=\S)\s*[([].*[)\]]$/, '');
  return withoutUnit
    .toLowerCase()
    .normalize('NFD')
    .replace(/[^\p{L}\d%\uFFFD]/gu, '');
}

/** Creates a predicate for any of the space-separated `names`. A letter lost to an old code page matches any letter. */
export function createNameMatcher(names: string): (header: string) => boolean {
  const keys = names.split(' ').map(normalizeName);
  return (header) => {
    const key = normalizeName(header);
    if (!key.includes('\uFFFD') || !/[a-z]/.test(key)) return keys.includes(key);
    const pattern = new RegExp(`^${key.replaceAll('\uFFFD', '.')}$`);
    return keys.some((known) => pattern.test(known));
  };
}

export const isSymbolName = createNameMatcher('symbol ticker instrument pair');
export const isTimeName = createNameMatcher(
  'time date datetime timestamp ts t day hour gmttime localtime utc timeutc opentime bartime unix unixtime epoch ' +
    'timemsc tsevent tradedate dtyyyymmdd fecha hora datum zeit uhrzeit data ora heure дата время 日期 时间 日付',
);

export function getMedianLength(rows: string[][]): number {
  const lengths = rows.map((cells) => cells.length).sort((a, b) => a - b);
  return lengths[lengths.length >> 1];
}

/** A header may use another separator than its rows, as when a script wrote it as one string. */
function resplitHeader(cells: string[]): string[] {
  const [text, ...others] = cells;
  const separator = isBlank(others) && /[\t;,|]/.exec(text)?.[0];
  return (separator && splitRows(`${text}\n`, { separator, wrapped: false })[0]) || cells;
}

/** Whether the rows may be longer than the header because commas inside their numbers are not quoted. */
function mayHaveSplitNumbers(sample: string[][], extraCount: number): boolean {
  const lines = sample.map((cells) => cells.join());
  if (extraCount > 1 && !lines.some((line) => /,\d+\.\d+(,|$)/.test(line))) return true;
  return lines.every((line) => /,\d{1,3},\d{3}(\.\d+)?(,|$)/.test(line));
}

/** The index at which a header that is shorter than its rows lacks names. */
function findUnnamedIndex(names: string[], sample: string[][]): number {
  const timeIndex = names.findIndex(isTimeName);
  // R and pandas write no name above the row labels.
  if (timeIndex < 0) return /^open/i.test(names[1] ?? '') && columnMatches(sample, 0, isDate) ? names.length : 0;
  if (columnMatches(sample, timeIndex + 1, isClock) && !isTimeName(names[timeIndex + 1] ?? '')) return timeIndex + 1;
  return !columnMatches(sample, timeIndex, isDate) && columnMatches(sample, timeIndex + 1, isDate) ? 0 : names.length;
}

export interface Header {
  names: string[];
  /** Among the lines of the preamble. */
  index: number;
  note?: string;
}

/** Of the lines above the data, the one with the most distinct names, if it names most columns of `sample`. */
export function findHeader(preamble: string[][], sample: string[][], { separator }: Dialect): Header | undefined {
  const filledCount = getMedianLength(sample.map((cells) => cells.filter(Boolean)));
  const rows = preamble.map((cells) => (filledCount > 1 ? resplitHeader(cells) : cells));
  const scores = rows.map((cells) => new Set(cells.filter((cell) => cell !== '' && !isValue(cell))).size);
  const best = scores.reduce((max, score) => Math.max(max, score), 0);
  const index = scores.lastIndexOf(best);
  if (best === 0 || 2 * rows[index].filter(Boolean).length < filledCount) return undefined;
  let names = rows[index].map((name) => name.replace(/^#\s*/, ''));
  const isKnown = names.some((name) => isTimeName(name) || /^(open|close)/i.test(name));
  const isTitle = !isKnown && best < filledCount - 1 && names[0] !== '' && columnMatches(sample, 0, isValue);
  if (isTitle && filledCount > 4) return undefined;

  let note;
  const extraCount =
    getMedianLength(sample.map((cells) => cells.slice(0, cells.findLastIndex(Boolean) + 1))) - names.length;
  if (extraCount > 0 && !(separator === ',' && mayHaveSplitNumbers(sample, extraCount))) {
    const start = findUnnamedIndex(names, sample);
    if (start === names.length)
      note = `The header has no name for the last ${extraCount > 1 ? `${extraCount} columns` : 'column'} of the rows.`;
    names = names.toSpliced(start, 0, ...Array<string>(extraCount).fill(''));
  }
  // Under several header rows, pandas names the first column alone on the last.
  const last = rows[rows.length - 1];
  if (index < rows.length - 1 && /^(date|time)/i.test(last[0]) && isBlank(last.slice(1))) names[0] = last[0];
  return { names, index, note };
}
