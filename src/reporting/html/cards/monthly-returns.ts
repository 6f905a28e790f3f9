import type { HeatTable } from '../../view-model/blocks.ts';

const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

/** The change of equity in each month and year: in percent, or in points where the money is unknown. */
export function createMonthlyReturnsTable(
  times: ArrayLike<number>,
  equity: ArrayLike<number>,
  { deposit, unit }: { deposit: number; unit: string },
): HeatTable {
  const inPoints = unit === 'points';
  const computeReturn = (from: number, to: number): number =>
    inPoints ? to - from : from > 0 ? 100 * (to / from - 1) : NaN;
  const rows: HeatTable['rows'] = [];
  let yearStart = deposit;
  let monthStart = deposit;
  for (let index = 0; index < times.length; index++) {
    const date = new Date(times[index] * 1000);
    const [year, month] = [date.getUTCFullYear(), date.getUTCMonth()];
    const nextMonth = Date.UTC(year, month + 1) / 1000;
    while (times[index + 1] < nextMonth) index++;
    if (rows.at(-1)?.title !== String(year)) {
      rows.push({ title: String(year), values: MONTHS.map(() => NaN) });
      yearStart = monthStart;
    }
    const row = rows[rows.length - 1];
    row.values[month] = computeReturn(monthStart, equity[index]);
    row.total = computeReturn(yearStart, equity[index]);
    monthStart = equity[index];
  }
  const format = inPoints ? { digits: 0, signed: true } : { digits: 2, unit: '%', signed: true };
  return { kind: 'heat-table', cornerLabel: '', columns: [...MONTHS, 'Year'], rows, format };
}
