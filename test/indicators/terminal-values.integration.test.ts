import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readBarFile } from '../../src/data/bar-file.ts';
import { readTextFile } from '../../src/io/text-file.ts';
import { runBarwire } from '../support/cli.ts';
import { findFixturePath } from '../support/prerequisites.ts';
import { createBars, computeBuffers, computeMaxDifference, computeFirstBuffer } from './indicator-helpers.ts';

// Values that real terminals wrote. Each file starts in the middle of its history, so initial values need time to decay.

const directory = findFixturePath('indicators');
const parseCells = (text: string) =>
  text
    .trim()
    .split(/\r?\n/)
    .map((row) => row.split(/[,\t]/));
const readRows = (name: string) => parseCells(readTextFile(`${directory}/${name}`));
const getColumn = (rows: string[][], index: number) => rows.map((row) => Number(row[index]));

test.skipIf(!directory)('RSI on 5,000 minute bars, to its two decimals', () => {
  const rows = readRows('EURUSD_M1_rsi14.csv').slice(1);
  expect(
    computeMaxDifference(computeFirstBuffer('rsi(14)', createBars(getColumn(rows, 4))), getColumn(rows, 8), 4700),
  ).toBeLessThanOrEqual(0.005);
});

test.skipIf(!directory)('RSI, Bulls Power, Bears Power and Stochastic, to their five decimals', () => {
  const rows = readRows('EURUSD_H1_stoch_rsi13_bulls_bears.csv').slice(1);
  // The file has closes only, and its two Power columns are swapped. Highs and lows are rebuilt from them.
  const [stochastic, rsi, , bulls, bears, closes] = [0, 1, 2, 3, 4, 5].map((index) => getColumn(rows, index));
  const ema = computeFirstBuffer('ema(13)', createBars(closes));
  const reconstructPrice = (power: number[], row: number) => Number((ema[row] + power[row]).toFixed(5));
  const bars = createBars(
    closes.map((close, row) => ({ close, high: reconstructPrice(bulls, row), low: reconstructPrice(bears, row) })),
  );
  for (const [spec, expected] of Object.entries({ 'rsi(13)': rsi, stochastic, bullspower: bulls, bearspower: bears })) {
    expect(computeMaxDifference(computeFirstBuffer(spec, bars), expected, 800), spec).toBeLessThanOrEqual(5e-6);
  }
});

test.skipIf(!directory)('SMA, Alligator and RSI at full precision', () => {
  const history = readRows('XAUUSD_H1_warmup-bars.tsv').slice(1);
  const bars = createBars(history.map((row) => ({ high: Number(row[2]), low: Number(row[3]), close: Number(row[4]) })));
  const rows = readRows('XAUUSD_H1_sma14_alligator_rsi14.csv').slice(1).reverse();
  [computeFirstBuffer('ma(14)', bars), ...computeBuffers('alligator(sma)', bars)].forEach((actual, index) => {
    expect(computeMaxDifference(actual, getColumn(rows, 6 + index))).toBeLessThanOrEqual(3e-11);
  });
  expect(computeMaxDifference(computeFirstBuffer('rsi', bars), getColumn(rows, 10))).toBeLessThanOrEqual(4e-14);
});

test.skipIf(!directory)('EMA, to integer points', () => {
  const { bars } = readBarFile(`${directory}/WDO_D1_bars.csv`);
  expect(
    computeMaxDifference(computeFirstBuffer('ema(20)', bars), getColumn(readRows('WDO_D1_ema20.csv'), 2), 849),
  ).toBeLessThanOrEqual(0.5);
});

test.skipIf(!directory)(
  '44 buffers of `indicators --all`, against a terminal on a slightly different feed',
  async () => {
    const runIndicators = async (...options: string[]) =>
      parseCells(
        (await runBarwire(['indicators', `${directory}/EURUSD_H1_near-feed_bars.csv`, '--all', ...options])).stdout,
      );
    const tables = { default: await runIndicators(), open: await runIndicators('--price', 'open') };
    const [header, ...rows] = parseCells(readFileSync(`${directory}/EURUSD_H1_near-feed_terminal-values.csv`, 'utf8'));
    expect(rows).toHaveLength(44);
    for (const [buffer, price, tolerance, ...values] of rows) {
      const table = tables[price];
      const actual = header
        .slice(3)
        .map((time) => Number(table.find((row) => row[0] === time)[table[0].indexOf(buffer)]));
      expect(computeMaxDifference(actual, values.map(Number)), buffer).toBeLessThanOrEqual(Number(tolerance));
    }
  },
);
