import type { CsvFile } from '../csv/csv-file.ts';
import { columnMatches } from '../csv/header.ts';
import { isNumber, parseAnyNumber } from '../csv/numbers.ts';

export interface PriceColumns {
  open: number;
  high: number;
  low: number;
  close: number;
}

/** The fraction of rows in which the high and low must enclose the other prices. */
const MIN_ENCLOSED_FRACTION = 0.8;
/** In any order but open, high, low, close, the opening gaps must be this much larger with open and close swapped. */
const MIN_GAP_RATIO = 1.5;

/** The sum of the distances from column `from` of each row to column `to` of the next. */
function sumSteps(rows: number[][], from: number, to: number): number {
  return rows.slice(1).reduce((sum, row, index) => sum + Math.abs(row[to] - rows[index][from]), 0);
}

function assignRoles(table: number[][], columns: number[]): PriceColumns | undefined {
  const rows = table.filter((row) => columns.every((column) => Number.isFinite(row[column])));
  const findExtreme = (pick: (...values: number[]) => number): number | undefined => {
    const counts = columns.map(
      (column) => rows.filter((row) => row[column] === pick(...columns.map((other) => row[other]))).length,
    );
    const maxCount = Math.max(...counts);
    const isUnique = counts.indexOf(maxCount) === counts.lastIndexOf(maxCount);
    return isUnique && maxCount >= MIN_ENCLOSED_FRACTION * rows.length ? columns[counts.indexOf(maxCount)] : undefined;
  };
  const [high, low] = [findExtreme(Math.max), findExtreme(Math.min)];
  if (high === undefined || low === undefined || high === low) return undefined;
  const [first, second] = columns.filter((column) => column !== high && column !== low);
  const [gaps, swappedGaps] = [sumSteps(rows, second, first), sumSteps(rows, first, second)];
  const isUsualOrder = [first, high, low, second].join() === columns.join();
  const [open, close] = gaps <= swappedGaps ? [first, second] : [second, first];
  const [minGaps, maxGaps] = [Math.min(gaps, swappedGaps), Math.max(gaps, swappedGaps)];
  // A bar opens near the previous close. Indicators and their bands, which also satisfy the inequalities, do not.
  if (minGaps > Math.min(sumSteps(rows, open, open), sumSteps(rows, close, close))) return undefined;
  const isDecided = (isUsualOrder && open === first) || MIN_GAP_RATIO * minGaps < maxGaps;
  return isDecided ? { open, high, low, close } : undefined;
}

/**
 * Finds four adjacent `candidates` that behave as a bar's prices, whatever their names: the high and low enclose the
 * others, and each open continues from the previous close.
 */
export function inferPriceColumns(
  file: CsvFile,
  candidates: number[],
  isNewestFirst: boolean,
): PriceColumns | undefined {
  const numeric = candidates.filter((column) => columnMatches(file.sample, column, isNumber));
  const table = file.sample.map((cells) => cells.map(parseAnyNumber));
  if (isNewestFirst) table.reverse();
  for (let start = 0; start + 4 <= numeric.length; start++) {
    const roles = assignRoles(table, numeric.slice(start, start + 4));
    if (roles) return roles;
  }
  return undefined;
}
