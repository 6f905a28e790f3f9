import { describe, expect, test } from 'vitest';
import { DAY, formatTime, HOUR, parseTime } from '../../src/market/time.ts';
import { readBarFile } from '../../src/data/bar-file.ts';
import { matchInputError } from './input-errors.ts';
import { writeTempFile } from './spellings.ts';

const PRICES = '1.10011,1.12012,1.09013,1.11014';
const readLines = (lines, options = {}, name = 'bars.csv') =>
  readBarFile(writeTempFile(name, lines.join('\n')), options);
const listTimes = ({ bars }) => [...bars].map((bar) => formatTime(bar.time));
const createTimestamps = (first, count, step) =>
  Array.from({ length: count }, (_, index) => formatTime(parseTime(first) + index * step));
const DAYS = createTimestamps('2024-01-15', 16, DAY);
const HOURS = createTimestamps('2024-01-15', 40, HOUR);
const [getDate, getClock] = [(timestamp) => timestamp.slice(0, 10), (timestamp) => timestamp.slice(11)];

describe('a column that the user has added is not the time of day', () => {
  test.each([
    ['Day', (index) => index % 5],
    ['day', (index) => 15 + index],
    ['Time of high', (index) => `${index}:00`],
  ])('%s beside daily bars', (name, createCell) => {
    const rows = DAYS.map((timestamp, index) => `${getDate(timestamp)},${PRICES},${createCell(index)}`);
    expect(listTimes(readLines([`date,open,high,low,close,${name}`, ...rows]))).toEqual(DAYS);
  });

  test.each(['Day', 'Hour'])('%s before the real one', (name) => {
    const rows = HOURS.map((timestamp) => `${getDate(timestamp)},3,${getClock(timestamp)},${PRICES}`);
    expect(listTimes(readLines([`date,${name},time,open,high,low,close`, ...rows]))).toEqual(HOURS);
  });

  test('though one under an unknown name is, where the dates repeat', () => {
    const rows = HOURS.map((timestamp) => `${getDate(timestamp)},${PRICES},${getClock(timestamp)}`);
    expect(listTimes(readLines(['date,open,high,low,close,Tijd', ...rows]))).toEqual(HOURS);
  });
});

describe('a day and month that were swapped wherever they could be', () => {
  const swapDayAndMonth = (timestamp) => timestamp.replace(/-(\d\d)-(0\d|1[0-2])/, '-$2-$1');
  const createLines = (list) => ['time,open,high,low,close', ...list.map((timestamp) => `${timestamp},${PRICES}`)];
  const listMonths = (year) =>
    Array.from({ length: 12 }, (_, index) => `${year}-${String(index + 1).padStart(2, '0')}-01 00:00:00`);

  test.each([
    [
      'a month of hours',
      createTimestamps('2025-06-02', 28 * 24, HOUR),
      matchInputError('swapped-dates', 'line 2: 2025-02-06', '2025-06-02'),
    ],
    [
      'three days, which stay in order',
      createTimestamps('2025-10-08', 72, HOUR),
      matchInputError('swapped-dates', 'line 2: 2025-08-10', '2025-10-08'),
    ],
    [
      'two years of months',
      [...listMonths(2021), ...listMonths(2022)],
      matchInputError('swapped-dates', 'line 3: 2021-01-02', '2021-02-01'),
    ],
  ])('are refused in %s', (_, correctTimes, expectedError) => {
    expect(listTimes(readLines(createLines(correctTimes)))).toEqual(correctTimes);
    expect(() => readLines(createLines(correctTimes.map(swapDayAndMonth)))).toThrow(expectedError);
    expect(() => readLines(createLines(correctTimes.map(swapDayAndMonth)))).toThrow(
      matchInputError('swapped-dates', '--date-order ymd'),
    );
    expect(readLines(createLines(correctTimes.map(swapDayAndMonth)), { dateOrder: 'ymd' }).bars.length).toBe(
      correctTimes.length,
    );
  });

  test('are not seen in the months of one year', () => {
    expect(readLines(createLines(listMonths(2021))).instrument.timeframe).toBe('MN1');
  });
});

describe("a spreadsheet's damage is named", () => {
  const createDailyLines = (prices, count = 120) =>
    createTimestamps('2024-01-15', count, DAY).map((timestamp) => `${timestamp};${prices}`);

  test('four decimals taken for thousands', () => {
    const lines = ['date;open;high;low;close', ...createDailyLines('13.081;13.113;13.064;13.103')];
    expect(() => readLines(lines, {}, 'GBP_USD Historical Data.csv')).toThrow(
      matchInputError('implausible-price', '13.103'),
    );
  });

  test('but the yen of 1971 and of 2011 are both prices', () => {
    for (const price of ['357.41', '75.57']) {
      const lines = createDailyLines(Array(4).fill(price).join(';'));
      expect(readLines(lines, {}, 'USDJPY.csv').bars.close(0)).toBe(Number(price));
    }
  });

  test('prices rounded to two decimals', () => {
    const lines = createDailyLines('1.14;1.15;1.13;1.14');
    expect(() => readLines(lines, {}, 'EURUSD.csv')).toThrow(
      matchInputError('rounded-prices', '2 decimals', '--digits'),
    );
    expect(readLines(lines, { digits: 5 }, 'EURUSD.csv').bars.length).toBe(120);
  });

  test.each([
    [
      ['time,open,high,low,close', ...HOURS.map((timestamp, index) => `${getDate(timestamp)},1.1,2,1,1.${index}`)],
      matchInputError('duplicate-time', 'time of day'),
    ],
    [
      ['Gmt time,Open,High,Low,Close', `00:00.0,${PRICES}`, `00:00.0,${PRICES}`],
      matchInputError('not-bars', 'spreadsheet'),
    ],
    [
      ['\uFFFD\uFFFD\uFFFD,\uFFFD,\uFFFD.,\uFFFD\uFFFD,\uFFFD\uFFFD.', `2024-01-15,1.11,1.10,1.12,1.09`],
      matchInputError('not-bars', 'CSV UTF-8'),
    ],
  ])('%#', (lines, expectedError) => expect(() => readLines(lines)).toThrow(expectedError));
});

describe('the size of a point', () => {
  const readNotes = (name, prices, spread = ',spread') =>
    readLines(
      [`time,open,high,low,close${spread}`, ...DAYS.map((timestamp) => `${timestamp},${prices}${spread && ',150'}`)],
      {},
      name,
    ).notes.join();

  test('gets a note where spreads rest on it, and the prices may have lost a decimal', () => {
    expect(readNotes('US30.csv', '28643.5,28910.5,28625,28909.5')).toMatch(/points of 0.1.*--digits/);
    expect(readNotes('EURUSD.csv', '1.1445,1.1447,1.1443,1.1445')).toMatch(/points of 0.0001.*--digits/);
  });

  test('and only there', () => {
    expect(readNotes('US30.csv', '28643.50,28910.50,28625.00,28909.50')).toBe('');
    expect(readNotes('US30.csv', '28643.5,28910.5,28625,28909.5', '')).toBe('');
    expect(readNotes('XAUUSD.csv', '2050.1,2060.25,2040,2055.55')).toBe('');
  });
});

describe('read as the clean file', () => {
  const clean = readLines(['time,open,high,low,close', ...HOURS.map((timestamp) => `${timestamp},${PRICES}`)]).bars;
  const formatTwelveHourClock = (timestamp) => {
    const hour = Number(getClock(timestamp).slice(0, 2));
    return `${String(hour % 12 || 12).padStart(2, '0')}.00.00 ${hour < 12 ? 'AM' : 'PM'}`;
  };
  const createCurrencyFormatter = (sign) => (timestamp) => `${timestamp},${PRICES.replace(/1\./g, `${sign} 1.`)}`;

  test.each([
    ["pandas' numbered header", '0,1,2,3,4', (timestamp) => `${timestamp},${PRICES}`],
    ['the same, with its index', ',0,1,2,3,4', (timestamp, index) => `${index},${timestamp},${PRICES}`],
    [
      "pandas' durations",
      'date,time,open,high,low,close',
      (timestamp) => `${timestamp.replace(' ', ',0 days ')},${PRICES}`,
    ],
    [
      'a clock with points and AM',
      'time,open,high,low,close',
      (timestamp) => `${getDate(timestamp)} ${formatTwelveHourClock(timestamp)},${PRICES}`,
    ],
    ['reais', 'time,open,high,low,close', createCurrencyFormatter('R$')],
    ['rupees', 'time,open,high,low,close', createCurrencyFormatter('₹')],
  ])('%s', (_, header, formatRow) =>
    expect(readLines([header, ...HOURS.map(formatRow)]).bars.rows).toEqual(clean.rows),
  );

  test('formulas filled down past the last bar', () => {
    const lines = ['time,open,high,low,close,range', ...HOURS.map((timestamp) => `${timestamp},${PRICES},3`)];
    expect(readLines([...lines, ...Array(5).fill(',,,,,0')]).bars.rows).toEqual(clean.rows);
  });
});

test('other columns tell whether an index of 33.425 has thousands', () => {
  const createLines = (change) => [
    'Data,Último,Abertura,Máxima,Mínima,Var%',
    `27.04.2022,33.425,33.256,33.714,33.119,"${change}"`,
  ];
  expect(readLines(createLines('0,14%')).bars.close(0)).toBe(33_425);
  expect(readLines(createLines('0.14%')).bars.close(0)).toBe(33.425);
});
