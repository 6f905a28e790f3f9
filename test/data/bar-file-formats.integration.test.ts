import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DAY, formatTime, HOUR, parseTime } from '../../src/market/time.ts';
import { readBarFile } from '../../src/data/bar-file.ts';
import { findFixturePath } from '../support/prerequisites.ts';
import { matchInputError } from './input-errors.ts';
import { ENCODINGS, NUMBER_SPELLINGS, writeTempFile, TIME_SPELLINGS } from './spellings.ts';

// The oldest bar of each, as written in the file: file, bars, chart, digits, time, then the other fields.
// prettier-ignore
const FORMATS = [
  ['dukascopy-gmt_EURUSD_H1', 300, 'EURUSD H1', 5, '2020-07-01 00:00:00', 1.12336, 1.12336, 1.12275, 1.12306, 4148.0298, 0, 0],
  ['excel-decimal-comma_EURUSD_MN1', 300, 'EURUSD MN1', 4, '1997-12-01 00:00:00', 1.1228, 1.1237, 1.098, 1.0991, 0, 0, 0],
  ['histdata-ascii_EURUSD_M1', 301, 'EURUSD M1', 5, '2017-01-02 02:00:00', 1.05155, 1.05197, 1.05155, 1.0519, 0, 0, 0],
  ['investing-com_XAUUSD_D1', 300, 'XAUUSD D1', 2, '2023-12-13 00:00:00', 1979.74, 2027.55, 1973.09, 2026.39, 0, 0, 0],
  ['mt4-history-centre_EURUSD', 301, 'EURUSD H4', 5, '2009-12-21 00:00:00', 1.4311, 1.4347, 1.4311, 1.4342, 5504, 0, 0],
  ['mt5-chart-save-as_utf16_EURUSD_D1', 301, 'EURUSD D1', 5, '2012-12-18 00:00:00', 1.31594, 1.32376, 1.31558, 1.32235, 46294, 0, 0],
  ['mt5-export_brackets-removed_GBPUSD_H1', 300, 'GBPUSD H1', 5, '2015-01-02 00:00:00', 1.55538, 1.55562, 1.53248, 1.53261, 127239, 50, 0],
  ['python-mt5_epoch_XAUUSD_H1', 300, 'XAUUSD H1', 2, '2022-01-03 02:00:00', 1830.63, 1831.82, 1828.03, 1828.49, 1353, 25, 0],
  ['python-mt5_iso-time_EURUSD_H1', 300, 'EURUSD H1', 5, '2024-05-15 10:00:00', 1.08294, 1.08316, 1.08243, 1.0825, 2597, 18, 0],
  ['tradingview_EURUSD_D1', 300, 'EURUSD D1', 5, '2020-04-01 21:00:00', 1.09608, 1.09683, 1.08207, 1.08548, 0, 0, 0],
  ['yfinance-3-header-rows_EURUSD_D1', 258, 'EURUSD D1', 5, '2024-07-01 00:00:00', 1.0735257863998413, 1.077818512916565, 1.072075605392456, 1.0735257863998413, 0, 0, 0],
];

const HEADERS = [
  ['<OPEN>', '<HIGH>', '<LOW>', '<CLOSE>', '<TICKVOL>', '<SPREAD>'],
  ['open', 'high', 'low', 'close', 'tick_volume', 'spread'],
  [' Open (USD) ', 'High Price', 'LOW', 'Close/Last', 'Volume', 'Spread'],
  ['Apertura', 'Máximo', 'Mínimo', 'Último', 'Vol.', 'Spread'],
];

const fileStyles = fc.record({
  time: fc.constantFrom(...Object.keys(TIME_SPELLINGS)),
  number: fc.constantFrom(...Object.keys(NUMBER_SPELLINGS)),
  encoding: fc.constantFrom(...Object.keys(ENCODINGS)),
  separator: fc.constantFrom(',', ';', '\t', '|'),
  lineEnd: fc.constantFrom('\n', '\r\n', '\r', '\r\r\n'),
  header: fc.constantFrom(...HEADERS),
  order: fc.shuffledSubarray([0, 1, 2, 3, 4, 5], { minLength: 6 }),
  extras: fc.subarray([
    'quoteAll',
    'title',
    'blankRows',
    'newestFirst',
    'rowNumbers',
    'comments',
    'emptyColumn',
    'footer',
    'noLastLineEnd',
  ]),
});

function serializeBars(bars, { time, number, encoding, separator, lineEnd, header, order, extras }) {
  const hasExtra = (extra) => extras.includes(extra);
  const arrangeCells = (index, times, values, comment) => [
    ...(hasExtra('rowNumbers') ? [index] : []),
    ...times,
    ...order.map((column) => values[column]),
    ...(hasExtra('comments') ? [comment] : []),
    ...(hasExtra('emptyColumn') ? [''] : []),
  ];
  const rows = [...bars].map((bar, index) => {
    const values = [bar.open, bar.high, bar.low, bar.close, bar.tickVolume, bar.spread].map(NUMBER_SPELLINGS[number]);
    return arrangeCells(
      String(index),
      TIME_SPELLINGS[time](bar.time),
      values,
      index % 3 ? 'up; "a bit", then down' : '',
    );
  });
  if (hasExtra('newestFirst')) rows.reverse();
  if (hasExtra('blankRows')) rows.splice(7, 0, [], rows[0].map(() => '')); // prettier-ignore
  const timeNames = ['Date', 'Time'].slice(0, TIME_SPELLINGS[time](bars.time(0)).length);
  rows.unshift(arrangeCells('', timeNames, header, 'Comment'));
  if (hasExtra('title')) rows.unshift(['Price history, saved 2024-05-01'], ['Rows', String(bars.length)], []);
  if (hasExtra('footer')) rows.push([], ['Source: my broker']);
  const quoteCell = (cell) =>
    hasExtra('quoteAll') || cell.includes(separator) || cell.includes('"') ? `"${cell.replaceAll('"', '""')}"` : cell;
  const text = rows.map((row) => row.map(quoteCell).join(separator)).join(lineEnd);
  return ENCODINGS[encoding](hasExtra('noLastLineEnd') ? text : text + lineEnd);
}

describe.each(FORMATS)('%s', (name, count, chart, digits, time, ...values) => {
  const path = findFixturePath(`formats/${name}.csv`);

  test.skipIf(!path)('is read as its vendor meant it', () => {
    const { bars, instrument } = readBarFile(path);
    expect(bars.length).toBe(count);
    expect(formatTime(bars.time(0))).toBe(time);
    expect([...bars.rows.slice(1, 8)]).toEqual(values);
    expect(`${instrument.symbol} ${instrument.timeframe}`).toBe(chart);
    expect(instrument.spec.digits).toBe(digits);
  });

  test.skipIf(!path)('gives the same bars however it is saved again', async () => {
    const { bars } = readBarFile(path);
    await fc.assert(
      fc.property(fileStyles, (style) => {
        const copy = writeTempFile('copy.csv', serializeBars(bars, style));
        // Every bar of this file is of 2 January, which numbers alone cannot tell from 1 February.
        const dateOrder = name.startsWith('histdata')
          ? /en-US|shortYear/.test(style.time)
            ? 'mdy'
            : 'dmy'
          : undefined;
        expect(readBarFile(copy, { dateOrder }).bars.rows.join()).toBe(bars.rows.join());
      }),
      { seed: count + digits + name.length, numRuns: 40 },
    );
  });
});

const corruptPath = findFixturePath('formats/excel-mangled-decimals_EURUSD_D1.csv');
test.skipIf(!corruptPath)('prices that a spreadsheet has corrupted are refused, with or without the symbol', () => {
  expect(() => readBarFile(corruptPath)).toThrow(matchInputError('implausible-price', 'line 2:', '132.235'));
  expect(() => readBarFile(corruptPath, { decimal: 'point' })).toThrow(matchInputError('implausible-price'));
  expect(() => readBarFile(corruptPath, { symbol: 'X' })).toThrow(
    matchInputError('ambiguous-decimal', 'line 2:', '131594', '--decimal'),
  );
});

describe.each([
  ['bars/USDJPY_H4_2015-2026.csv', 16_213, 'USDJPY H4 3 name', []],
  ['bars/US30_D1_2020-2022.csv', 600, 'US30 D1 2 unknown', []],
  ['bars/BTCUSD_H1_2019-2026.csv', 61_340, 'BTCUSD H1 2 unknown', [expect.stringContaining('no bars for 147 days')]],
  ['indicators/XAUUSD_H1_sma14_alligator_rsi14.csv', 100, 'XAUUSD H1 2 name', [expect.stringContaining('newest')]],
])('%s', (name, count, summary, expectedNotes) => {
  const path = findFixturePath(name);
  test.skipIf(!path)('is read completely', () => expectBarFile(path, count, summary, expectedNotes));
});

/** An MT5 export of `count` bars. `getTime` maps a row index to its time in seconds. */
function writeExport(name, count, price, digits, getTime) {
  const rows = Array.from({ length: count }, (_, index) => {
    const prices = [0, 12, -11, 3].map((points) => (price + (points + (index % 50)) / 10 ** digits).toFixed(digits));
    return [...TIME_SPELLINGS.mt5(getTime(index)), ...prices, 100, 0, 5].join('\t');
  });
  const header = '<DATE> <TIME> <OPEN> <HIGH> <LOW> <CLOSE> <TICKVOL> <VOL> <SPREAD>'.replaceAll(' ', '\t');
  return writeTempFile(name, [header, ...rows, ''].join('\r\n'));
}

function expectBarFile(path, count, summary, expectedNotes) {
  const { bars, instrument, notes } = readBarFile(path);
  const { symbol, timeframe, spec, specSource } = instrument;
  expect([bars.length, `${symbol} ${timeframe} ${spec.digits} ${specSource}`]).toEqual([count, summary]);
  expect(notes).toEqual(expectedNotes);
}

const START = parseTime('2020-01-13');

test.each([
  ['USDJPY H4 3 name', 110, (index) => START + 4 * HOUR * index, []],
  ['US30 D1 2 unknown', 28_000, (index) => START + DAY * index, []],
  [
    'BTCUSD H1 2 unknown',
    9000,
    (index) => START + HOUR * index + (index < 900 ? 0 : 147 * DAY),
    [/no bars for 147 days/],
  ],
  ['XAUUSD H1 2 name', 1800, (index) => START - HOUR * index, [/newest/]],
])('a synthetic export is read completely as %s', (summary, price, getTime, notes) => {
  const [symbol, timeframe, digits] = summary.split(' ');
  const path = writeExport(`${symbol}_${timeframe}.csv`, 2000, price, Number(digits), getTime);
  expectBarFile(
    path,
    2000,
    summary,
    notes.map((note) => expect.stringMatching(note)),
  );
});
