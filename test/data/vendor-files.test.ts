import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import AdmZip from 'adm-zip';
import { describe, expect, test } from 'vitest';
import { readBarFile } from '../../src/data/bar-file.ts';
import { readNumericTable } from '../../src/data/numeric-table.ts';
import { DAY, formatTime, parseTime } from '../../src/market/time.ts';
import { matchInputError } from './input-errors.ts';
import { writeTempFile } from './spellings.ts';

const getFixturePath = (name) => join(import.meta.dirname, 'fixtures', name);
const readFixture = (name, options = {}) => readBarFile(getFixturePath(name), options);
const readLines = (lines, options = {}, name = 'bars.csv') =>
  readBarFile(writeTempFile(name, `${lines.join('\n')}\n`), options);
const listField = ({ bars }, field) => [...bars].map((bar) => bar[field]);
const listTimes = (file) => listField(file, 'time').map((time) => formatTime(time).slice(0, 16));
const listPrices = ({ bars }) => [...bars].map(({ open, high, low, close }) => [open, high, low, close]);
const formatDay = (index, start = '2024-01-15') => formatTime(parseTime(start) + index * DAY).slice(0, 10);

const HEADER = 'Date,Open,High,Low,Close';
/** Each bar opens at the previous close. */
const PRICES = [50.5, 51.25, 50.75, 52.5, 52.25, 53.75].map((open, index, opens) => {
  const close = opens[index + 1] ?? 53;
  return [open, Math.max(open, close) + 0.5, Math.min(open, close) - 0.25, close];
});
const createRows = (format = (prices) => prices.join()) =>
  PRICES.map((prices, index) => `${formatDay(index)},${format(prices, index)}`);

describe('a header that is shorter than the rows', () => {
  test('leaves the last column unnamed, with a note', () => {
    const file = readFixture('EURUSD_H1_unnamed-last-column.csv');
    expect(listField(file, 'tickVolume')).toEqual([9120, 8744, 7903]);
    expect(file.notes.join()).toMatch(/no name for the last column/);
  });

  test.each([
    ['two extra columns', HEADER, (row) => `${row},7,1`],
    ["R's row labels", HEADER, (row, index) => `${index + 1},${row}`],
    ['dates as row labels', 'Open,High,Low,Close', (row) => row],
    ['one name for the date and the time', HEADER, (row) => row.replace(',', ',00:00,')],
  ])('is aligned for %s', (_, header, formatRow) => {
    expect(listPrices(readLines([header, ...createRows().map(formatRow)]))).toEqual(PRICES);
  });

  test('is refused, without advice to skip rows, where commas split the numbers', () => {
    const lines = [`${HEADER},Volume`, ...createRows((prices) => `${prices},9,120`)];
    expect(() => readLines(lines)).toThrow(matchInputError('invalid-row', '7 cells', '6 of 6 rows'));
    expect(() => readLines(lines)).not.toThrow('--skip-bad-rows');
  });
});

describe('a settlement price outside the traded range', () => {
  test('widens a daily bar, with a note', () => {
    const { bars, notes } = readFixture('future-settlement.csv');
    expect([bars.length, bars.bar(2).high, bars.bar(2).low]).toEqual([4, 414.9, 412]);
    expect(notes.join()).toMatch(/widened.*line 4/);
  });

  test('is invalid in an intraday bar, and for a currency pair', () => {
    const lines = readFileSync(getFixturePath('future-settlement.csv'), 'utf8').trim().split('\n');
    const hourly = lines.map((line) => line.replace(/-(\d\d),/, '-01 $1:00,'));
    expect(() => readLines(hourly)).toThrow(matchInputError('invalid-row', 'line 4', '414.9'));
    expect(() => readLines(lines, { symbol: 'USDHUF' })).toThrow(matchInputError('invalid-row', 'line 4'));
  });

  test.each(['N/A,N/A,N/A', '0,0,0', ',,'])('makes a bar of one price after %s', (cells) => {
    const file = readLines(['Date,Open,High,Low,Settle', ...createRows().with(2, `${formatDay(2)},${cells},52.5`)]);
    expect(listPrices(file)).toEqual(PRICES.with(2, [52.5, 52.5, 52.5, 52.5]));
    expect(file.notes.join()).toMatch(/only a close.*line 4/);
  });
});

describe('volume', () => {
  test('is that of the base asset, beside hours written as 01-PM', () => {
    const file = readFixture('hour-am-pm.csv');
    expect(listTimes(file)).toEqual([10, 11, 12, 13].map((hour) => `2019-06-03 ${hour}:00`));
    expect([file.instrument.timeframe, file.bars.bar(0).tickVolume]).toEqual(['H1', 590.8]);
  });

  test("is the sum of TradeStation's Up and Down", () => {
    expect(listField(readFixture('up-down-volume.txt'), 'tickVolume')).toEqual([500, 400, 300]);
  });

  test.each([
    ['Symbol,Volume USD,Volume BTC', 'BTC/USD,900,7', 7],
    ['volumefrom,volumeto', '7,900', 7],
    ['Total Traded Quantity,Deliverable Volume', '7,900', 7],
    ['Shares Traded,Turnover', '7,900', 7],
    ['Volume MA,RSI', '7,50', 0],
  ])('under %s', (names, cells, expected) => {
    expect(
      readLines([`${HEADER},${names}`, ...createRows((prices) => `${prices},${cells}`)]).bars.bar(0).tickVolume,
    ).toBe(expected);
  });
});

describe('unknown column names', () => {
  test('are identified by position and the OHLC inequalities', () => {
    const file = readFixture('eurusd_d_polish.csv');
    expect([file.bars.length, file.instrument.timeframe]).toEqual([3, 'D1']);
    expect(listPrices(file)[0]).toEqual([1.13512, 1.13688, 1.12803, 1.13061]);
  });

  test.each(
    ['0123', '3012', '0312', '2103'].flatMap((order) => [false, true].map((isReversed) => [order, isReversed])),
  )('are identified in the order %s (newest first: %s)', (order, isReversed) => {
    const rows = createRows((prices) => [...[...order].map((field) => prices[field]), 700].join());
    const file = readLines(['Tarih,Bir,İki,Üç,Dört,Hacim', ...(isReversed ? rows.reverse() : rows)]);
    expect([listPrices(file), file.bars.bar(0).tickVolume]).toEqual([PRICES, 700]);
  });

  test('of an indicator and its bands are not taken for a bar', () => {
    const rows = createRows(([, , , close], index) => [40 + index / 10, 60, 30, close].join());
    expect(() => readLines(['Date,average,upper,lower,value', ...rows])).toThrow(matchInputError('not-bars'));
  });

  test('do not override a known name', () => {
    expect(() => readLines(['Date,Close,x,y,z', ...createRows()])).toThrow(matchInputError('not-bars'));
  });
});

describe('prices in points', () => {
  test('are divided, and keep the contract', () => {
    const { bars, instrument, notes } = readFixture('EURUSD_H1_in-points.csv');
    expect([bars.close(0), bars.bar(0).low, bars.close(1)]).toEqual([1.10455, 1.10371, 1.10419]);
    expect(instrument).toMatchObject({ specSource: 'name', spec: { digits: 5, contractSize: 100_000 } });
    expect(notes.join()).toMatch(/divided by 100000/);
  });

  test('need --digits where two scales are plausible', () => {
    const lines = [HEADER, '2024-01-15,183063,183182,182803,182849'];
    expect(() => readLines(lines, {}, 'XAUUSD.csv')).toThrow(
      matchInputError('ambiguous-scale', '--digits 2', '1828.49'),
    );
    expect(readLines(lines, { digits: 2 }, 'XAUUSD.csv').bars.close(0)).toBe(1828.49);
  });
});

describe('the hour that repeats when the clocks go back', () => {
  test('is refused with --utc as the only advice, and then read completely', () => {
    expect(() => readFixture('repeated-dst-hour.csv')).toThrow(matchInputError('duplicate-time', '--utc'));
    expect(() => readFixture('repeated-dst-hour.csv')).not.toThrow(/delete|skip/i);
    expect(listTimes(readFixture('repeated-dst-hour.csv', { utc: true }))).toEqual(
      [4, 5, 6, 7].map((hour) => `2024-11-03 0${hour}:00`),
    );
  });

  test('gets no advice to delete a bar when the times have no offset', () => {
    const lines = readFileSync(getFixturePath('repeated-dst-hour.csv'), 'utf8')
      .replace(/-0\d:00/g, '')
      .split('\n');
    expect(() => readLines(lines)).toThrow(matchInputError('duplicate-time', 'in UTC'));
    expect(() => readLines(lines)).not.toThrow(/delete|skip/i);
  });
});

describe('a short bar that closes each session', () => {
  test('does not set the timeframe', () => {
    expect(readFixture('135-minute-bars.csv').notes.join()).toMatch(/no timeframe of 135 minutes/);
    expect(() => readFixture('135-minute-bars.csv', { timeframe: 'H1' })).toThrow(
      matchInputError('cannot-resample', '135 minutes'),
    );
    expect(readFixture('135-minute-bars.csv', { timeframe: 'D1' }).bars.length).toBe(5);
  });

  test('leaves hourly bars hourly', () => {
    const clocks = ['10:30', '11:30', '12:30', '13:30', '14:30', '15:30', '16:00'];
    const rows = [0, 1, 2].flatMap((day) => clocks.map((clock) => `${formatDay(day)} ${clock},${PRICES[0]}`));
    expect(readLines([HEADER, ...rows]).instrument.timeframe).toBe('H1');
  });
});

describe('a split', () => {
  const lines = readFileSync(getFixturePath('stock-split.csv'), 'utf8').trim().split(/\r?\n/);
  const adjusted = readFixture('stock-split.csv');

  test('is adjusted for where a column states it', () => {
    expect(listField(adjusted, 'close').slice(0, 10)).toEqual(
      Array.from({ length: 10 }, (_, index) => 124.25 + index / 4),
    );
    expect(new Set(listField(adjusted, 'tickVolume'))).toEqual(new Set([4000]));
    expect(adjusted.notes).toEqual([expect.stringContaining('4:1 on 2020-08-13')]);
    expect(readLines([lines[0], ...lines.slice(1).reverse()]).bars.rows).toEqual(adjusted.bars.rows);
  });

  test('is not applied twice to prices that the vendor has adjusted', () => {
    const rows = createRows((prices, index) => `${prices},${index === 3 ? '4.0' : '0.0'}`);
    const file = readLines([`${HEADER},Stock Splits`, ...rows]);
    expect([listPrices(file), file.notes]).toEqual([PRICES, []]);
  });

  test('may be a reverse split of any size', () => {
    const rows = createRows(
      (prices, index) => `${prices.map((price) => (index < 3 ? price / 100 : price))},${index === 3 ? '1:100' : ''}`,
    );
    expect(listPrices(readLines([`${HEADER},Split`, ...rows]))).toEqual(PRICES);
  });

  test('without the column gets a warning with its date and ratio', () => {
    const { bars, warnings } = readLines(lines.map((line) => line.replace(/,[^,]*$/, '')));
    expect([bars.close(0), warnings]).toEqual([497, [expect.stringContaining('4:1 on 2020-08-13')]]);
  });
});

describe('a compressed file', () => {
  const text = [HEADER, ...createRows(), ''].join('\n');
  function createZip(files) {
    const zip = new AdmZip();
    for (const [name, content] of Object.entries(files)) zip.addFile(name, Buffer.from(content));
    return zip.toBuffer();
  }

  test('is read from gzip, with the symbol in its name', () => {
    const { bars, instrument } = readFixture('EURUSD_D1.csv.gz');
    expect([bars.length, bars.close(2), instrument.symbol, instrument.timeframe]).toEqual([3, 1.13762, 'EURUSD', 'D1']);
  });

  test.each([[{ 'a.txt': text }], [{ 'data/a.csv': text, 'a.txt': 'Status report', '__MACOSX/data/._a.csv': '\0' }]])(
    'is read from a zip with one table (%#)',
    (files) => {
      expect(listPrices(readBarFile(writeTempFile('a.zip', createZip(files))))).toEqual(PRICES);
    },
  );

  test('finds the specification beside it', () => {
    const path = writeTempFile('ACME.csv.gz', gzipSync(text));
    const sizes = { trade_tick_size: 0.01, trade_tick_value: 1, trade_contract_size: 100 };
    const spec = { digits: 2, point: 0.01, ...sizes, volume_min: 1, volume_step: 1, volume_max: 9 };
    writeFileSync(path.replace('.csv.gz', '.json'), JSON.stringify(spec));
    expect(readBarFile(path).instrument).toMatchObject({ symbol: 'ACME', specSource: 'broker' });
  });

  test('may hold any table', () => {
    expect(readNumericTable(writeTempFile('a.gz', gzipSync('a,b\n1,2\n3,4\n'))).rowCount).toBe(2);
  });

  test.each([
    ['corrupt-file', gzipSync(text).subarray(0, -20)],
    ['corrupt-file', createZip({ 'a.csv': text }).fill(0x55, 60, 62)],
    ['ambiguous-archive', createZip({ 'a.csv': text, 'b.csv': text })],
    ['not-text', createZip({ '[Content_Types].xml': '<Types/>' })],
  ])('is refused as %s (%#)', (code, bytes) => {
    expect(() => readBarFile(writeTempFile('a.zip', bytes))).toThrow(matchInputError(code));
  });
});

describe('coarse prices', () => {
  const createLines = (prices, count = 120) => [
    HEADER,
    ...Array.from({ length: count }, (_, day) => `${formatDay(day)},${prices}`),
  ];

  test.each([120, 5])('of a coin are refused in %i bars, until --digits accepts them', (count) => {
    const lines = createLines('0.000012,0.000013,0.000011,0.000012', count);
    expect(() => readLines(lines)).toThrow(matchInputError('rounded-prices', '6 decimals', '8.3%', '--digits 6'));
    expect(readLines(lines, { digits: 6 }).bars.length).toBe(count);
  });

  test('of a cheap share get a warning', () => {
    expect(readLines(createLines('1.21,1.27,1.19,1.25')).warnings).toEqual([expect.stringContaining('steps of 0.8%')]);
  });

  test('are not seen in a coin with enough decimals', () => {
    const { instrument, notes } = readLines(createLines('0.0000001234,0.0000001301,0.0000001199,0.0000001251'));
    expect([instrument.spec.digits, notes]).toEqual([10, []]);
  });
});

describe('layouts', () => {
  const align = (cells) => cells.map((cell) => String(cell).padStart(18)).join('');
  const alignRows = (suffix) => PRICES.map((prices, index) => align([formatDay(index) + suffix, ...prices, 1.5]));

  test.each([
    ['aligned by spaces', [align(['Date', 'Open', 'High', 'Low', 'Close', 'Adj Close']), ...alignRows(' 00:00')]],
    ['aligned by spaces, without a header', alignRows('')],
    ['printed by pandas', [align(['', 'Open', 'High', 'Low', 'Close', 'RSI']), 'Date', ...alignRows('')]],
    [
      'aligned by one space or more',
      [
        'Date Open High Low Close',
        ...createRows((prices) => prices.map((price) => String(price).padStart(5)).join(' ')).map((row) =>
          row.replace(',', ' '),
        ),
      ],
    ],
    ['with full-width digits', [HEADER, ...createRows().map((row) => row.replace('50.5', '５０．５'))]],
    ['with prefixed names', ['Date,ACME.Open,ACME.High,ACME.Low,ACME.Close', ...createRows()]],
    ['under a title of three cells', ['ACME,Daily,My broker', ...createRows()]],
    ['under a title that a spreadsheet has padded', ['ACME,Daily,My broker,,', ...createRows()]],
    ['under a title of five cells', ['ACME,Daily,My broker,Bid,USD', ...createRows()]],
  ])('columns %s', (_, lines) => expect(listPrices(readLines(lines))).toEqual(PRICES));

  test.each([
    ['Nov-22', 'Dec-22', 'Jan-23'],
    ['Nov 2022', 'December 2022', 'Jan 2023'],
    ['11/2022', '12/2022', '1/2023'],
    ['nov.-22', 'déc.-22', 'janv.-23'],
  ])('months such as %s', (...months) => {
    const file = readLines([HEADER, ...months.map((month) => `${month},${PRICES[0]}`)]);
    expect(listTimes(file)).toEqual(['2022-11-01 00:00', '2022-12-01 00:00', '2023-01-01 00:00']);
    expect(file.instrument.timeframe).toBe('MN1');
  });

  test('days without a year are not taken for months', () => {
    const rows = ['Nov-22', 'Nov-23', 'Nov-24'].map((day) => `${day},${PRICES[0]}`);
    expect(() => readLines([HEADER, ...rows])).toThrow(matchInputError('ambiguous-date', 'no year'));
  });

  test('--symbol selects one of several symbols, and the refusal names it', () => {
    const lines = [
      `${HEADER},Ticker`,
      ...createRows().flatMap((row) => [`${row.slice(0, 10)},5,6,4,5,AAA`, `${row},BBB`]),
    ];
    expect(() => readLines(lines)).toThrow(matchInputError('invalid-row', '"BBB"', '--symbol'));
    expect(listPrices(readLines(lines, { symbol: 'BBB' }))).toEqual(PRICES);
  });
});

test("a cross far from today's price is read for the years in which it was there", () => {
  const createLines = (start) => [
    HEADER,
    ...[0, 1].map((day) => `${formatDay(day, start)},10.312,10.345,10.298,10.321`),
  ];
  expect(readLines(createLines('1971-01-18'), {}, 'GBPCHF.csv').instrument).toMatchObject({
    symbol: 'GBPCHF',
    specSource: 'name',
  });
  expect(() => readLines(createLines('2021-01-18'), {}, 'GBPCHF.csv')).toThrow(matchInputError('implausible-price'));
  expect(() => readLines(createLines('1991-01-18'), {}, 'EURUSD.csv')).toThrow(matchInputError('implausible-price'));
});
