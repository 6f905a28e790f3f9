import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readBarFile } from '../../src/data/bar-file.ts';
import { readTickFile } from '../../src/data/tick-file.ts';
import { parseTime } from '../../src/market/time.ts';
import { matchInputError } from './input-errors.ts';
import { writeTempFile } from './spellings.ts';

const MT5_EXPORT = join(import.meta.dirname, 'fixtures/USDJPY_ticks.csv');
const START = parseTime('2024-03-14 10:00');
const writeLines = (lines) => writeTempFile('ticks.csv', `${lines.join('\n')}\n`);
const listTicks = (path, options = {}, start = START) =>
  [...readTickFile(path, options).ticks].map(({ time, bid, ask }) => [Math.round((time - start) * 1000), bid, ask]);

test("an empty bid or ask in MT5's export repeats the previous one", () => {
  expect(listTicks(MT5_EXPORT, {}, parseTime('2024-03-04 10:00')).slice(0, 4)).toEqual([
    [120, 150.211, 150.219],
    [14_503, 150.224, 150.219],
    [14_503, 150.224, 150.231],
    [51_008, 150.205, 150.212],
  ]);
});

test('--timeframe builds bars of the bids, with the tick count and the minimum spread', () => {
  const { bars, instrument } = readBarFile(MT5_EXPORT, { timeframe: 'M1' });
  const time = parseTime('2024-03-04 10:00');
  expect([...bars.rows]).toEqual([
    ...[time, 150.211, 150.224, 150.205, 150.205, 4, 7, 0],
    ...[time + 60, 150.198, 150.217, 150.198, 150.217, 2, 6, 0],
  ]);
  expect(instrument).toMatchObject({ symbol: 'USDJPY', timeframe: 'M1', spec: { digits: 3 } });
  expect(() => readBarFile(MT5_EXPORT)).toThrow(matchInputError('not-bars', '--timeframe M1'));
});

// prettier-ignore
test.each([
  ['HistData', ['20240314 100000120,1.1011,1.1013,0', '20240314 100059900,1.1012,1.1015,0']],
  ['NinjaTrader', ['20240314 100000 1200000;1.1013;1.1011;1.1013;5', '20240314 100059 9000000;1.1012;1.1012;1.1015;5']],
  ['TrueFX', ['EUR/USD,20240314 10:00:00.120,1.1011,1.1013', 'EUR/USD,20240314 10:00:59.900,1.1012,1.1015']],
  ['Dukascopy', ['Gmt time,Ask,Bid,AskVolume,BidVolume', '14.03.2024 10:00:00.120,1.1013,1.1011,1,2', '14.03.2024 10:00:59.900,1.1015,1.1012,1,2']],
  ['the ask first, without a header', ['2024.03.14 10:00:00.120,1.1013,1.1011,1.5,2.5', '2024.03.14 10:00:59.900,1.1015,1.1012,1.5,2.5']],
  ['the Python package', ['time,bid,ask,last,time_msc', '1710410400,1.1011,1.1013,0.0,1710410400120', '1710410459,1.1012,1.1015,0.0,1710410459900']],
  ['decimal commas', ['Datum;Zeit;Bid;Ask', '14.03.2024;10:00:00,120;1,1011;1,1013', '14.03.2024;10:00:59,900;1,1012;1,1015']],
  ['ISO times', ['timestamp,bid_price,ask_price', '2024-03-14T10:00:00.120Z,1.1011,1.1013', '2024-03-14T10:00:59.9Z,1.1012,1.1015']],
])('reads %s, and keeps the last tick in its minute', (_, lines) => {
  const path = writeLines(lines);
  expect(listTicks(path)).toEqual([[120, 1.1011, 1.1013], [59_900, 1.1012, 1.1015]]);
  expect(readBarFile(path, { timeframe: 'M1' }).bars.length).toBe(1);
});

test.each([
  ['time,price,amount', '96.5,0.2'],
  ['time,bid,ask,last', ',,96.5'],
  ['time,open,high,low,close', '96.5,96.5,96.5,96.5'],
])('trades under %s have one price', (header, cells) => {
  const path = writeLines([header, `2024-03-14 10:00:00.120,${cells}`, `2024-03-14 10:00:00.220,${cells}`]);
  expect(listTicks(path)).toEqual([120, 220].map((offset) => [offset, 96.5, 96.5]));
});

test('ticks are yielded before the rest of the file is parsed', () => {
  const rows = Array.from({ length: 20_000 }, (_, index) => `${START + index},1.1011,1.1013`);
  const { ticks } = readTickFile(writeLines(['time,bid,ask', ...rows, `${START + 20_000},x,1.1013`]));
  expect(ticks.next().value).toEqual({ time: START, bid: 1.1011, ask: 1.1013 });
  expect(() => [...ticks]).toThrow(matchInputError('invalid-row', 'line 20002', '"x"'));
});

test.each([
  ['10:00:01,1.1011,1.1013', 'Sort'],
  ['10:00:09,110.11,110.13', '110.11'],
])('the tick %s is refused', (row, value) => {
  const lines = [
    'time,bid,ask',
    ...['10:00:04,1.1011,1.1013', '10:00:05,1.1011,1.1013', row].map((line) => `2024-03-14 ${line}`),
  ];
  expect(() => listTicks(writeLines(lines))).toThrow(matchInputError('invalid-row', 'line 4', value));
});

test('bars are not read as ticks', () => {
  const path = writeLines(['time,open,high,low,close,bid', '2024-03-14,5,6,4,5,5']);
  expect(() => readTickFile(path)).toThrow(matchInputError('not-ticks'));
  const threePrices = writeLines(['2024-03-14,5.1,5.0,5.05', '2024-03-15,5.1,5.0,5.05']);
  expect(() => readBarFile(threePrices, { timeframe: 'W1' })).toThrow(matchInputError('not-bars'));
});
