import { quoteCell, type CsvFile } from './csv-file.ts';
import { parseNumber, type DecimalMark } from './numbers.ts';

/** The scan stops after this many cells like `1.234`. */
const MAX_AMBIGUOUS_CELLS = 500;

export const CORRUPT_DECIMALS_HINT =
  'Most likely a spreadsheet took the decimal point for a thousands mark: use the file as it was first exported.';

/** An integer with points as thousands separators, or a price with three decimals. */
export const GROUPED_INTEGER = /^[1-9]\d{0,2}(\.\d{3})+$/;

export interface DecimalHints {
  decimal?: DecimalMark;
  /** Whether a value is of the size to be expected, where that is known. */
  isPlausible?: (value: number) => boolean;
  /** Other numeric columns, consulted when `columns` are ambiguous. */
  otherColumns?: number[];
}

/** The only mark with which `text` is a number, if there is just one. */
function inferMark(text: string): DecimalMark | undefined {
  const [failsWithPoint, failsWithComma] = [parseNumber(text, 'point'), parseNumber(text, 'comma')].map(Number.isNaN);
  return failsWithPoint === failsWithComma ? undefined : failsWithComma ? 'point' : 'comma';
}

/** The decimal mark of the numbers in `columns`. The first number that parses with only one mark determines it. */
export function findDecimalMark(file: CsvFile, columns: number[], hints: DecimalHints): DecimalMark {
  if (hints.decimal) return hints.decimal;
  let found: DecimalMark | undefined;
  const ambiguousCells: { text: string; line: number }[] = [];
  file.scan((cells, line) => {
    for (const column of columns) {
      const text = cells[column] ?? '';
      if (Object.is(parseNumber(text, 'point'), parseNumber(text, 'comma'))) continue;
      found ??= inferMark(text);
      ambiguousCells.push({ text, line });
    }
    return !found && ambiguousCells.length < MAX_AMBIGUOUS_CELLS;
  });
  if (found || ambiguousCells.length === 0) return found ?? 'point';

  const [{ text, line }] = ambiguousCells;
  const { isPlausible } = hints;
  // Where neither is plausible, the caller reports the implausible value.
  if (isPlausible) return isPlausible(parseNumber(text, 'comma')) ? 'comma' : 'point';
  const otherCells = file.sample.flatMap((cells) => hints.otherColumns?.map((column) => cells[column] ?? '') ?? []);
  const [otherMark, conflictingMark] = new Set(otherCells.map(inferMark).filter(Boolean));
  if (otherMark && !conflictingMark) return otherMark;
  // Semicolons come from the countries that write a thousand as 1.000.
  if (text.includes('.') && file.dialect.separator !== ';') return 'point';
  const [withPoint, withComma] = [parseNumber(text, 'point'), parseNumber(text, 'comma')];
  throw file.createError(
    'ambiguous-decimal',
    `${quoteCell(text)} is ${withPoint} with a decimal point and ${withComma} with a decimal comma, and no other number ` +
      'shows which. Pass --decimal point or --decimal comma. If neither is right, a spreadsheet has taken the decimal ' +
      'mark for a thousands mark: use the file as it was first exported.',
    line,
  );
}
