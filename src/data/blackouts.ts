import { DAY, formatTime } from '../market/time.ts';
import { CsvFile, RowError } from './csv/csv-file.ts';
import { isClock, isDate, parseTimeNumber, splitDateTime } from './csv/dates.ts';
import { columnMatches, createNameMatcher } from './csv/header.ts';
import { addMeridiemColumn } from './csv/time-columns.ts';
import { TimeReader, type TimeColumns } from './csv/time-reader.ts';

const isStart = createNameMatcher('from start begin fromdate startdate fromtime starttime');
const isEnd = createNameMatcher('to end until todate enddate totime endtime');

/** Two dates, each perhaps followed by its time of day, or one date followed by two times of day. */
function findPeriodColumns(file: CsvFile): TimeColumns[] {
  const { header = [], sample } = file;
  const columns = [...Array(file.width).keys()];
  const isNamed = (column: number): boolean => [isStart, isEnd].some((test) => test(header[column] ?? ''));
  const isTime = (cell: string, column: number): boolean =>
    isDate(cell) || (parseTimeNumber(cell) !== undefined && (isNamed(column) || !file.header));
  const dates = columns.filter((column) => columnMatches(sample, column, (cell) => isTime(cell, column)));
  const clocks = columns.filter((column) => columnMatches(sample, column, isClock));

  const found =
    dates.length === 1 && clocks.length === 2
      ? clocks.map((clock) => ({ date: dates[0], clock }))
      : dates.map((date) => ({ date, clock: clocks.find((clock) => clock === date + 1) }));
  const named = [isStart, isEnd].flatMap((test) =>
    found.filter(({ date, clock }) => test(header[date] ?? '') || test(header[clock ?? date] ?? '')),
  );
  if (named.length === 2) return named;
  if (found.length === 2) return found;
  const message = 'it needs two columns of times, headed "from" and "to", such as 2024-01-05 15:25,2024-01-05 15:45.';
  throw file.createError('invalid-columns', message);
}

/** Reads periods without trading, such as news, on the broker's clock. A `to` date without a time means its whole day. */
export function readBlackouts(path: string): { from: string; to: string }[] {
  const file = new CsvFile(path);
  const columns = findPeriodColumns(file).map((time) => addMeridiemColumn(file.sample, time));
  const timeReader = new TimeReader(file, columns, 'events');
  const periods: { from: string; to: string }[] = [];
  file.read((cells) => {
    const end = cells[columns[1].date];
    const [from, endTime] = [timeReader.read(cells, 0), timeReader.read(cells, 1)];
    const isAllDay = columns[1].clock === undefined && isDate(end) && splitDateTime(end)[1] === '';
    const to = endTime + (isAllDay ? DAY - 1 : 0);
    if (to < from) throw new RowError(`it ends at ${formatTime(to)}, before it starts at ${formatTime(from)}.`);
    periods.push({ from: formatTime(from), to: formatTime(to) });
  });
  return periods;
}
