import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readBarFile } from '../../src/data/bar-file.ts';
import { backtest } from '../../src/reporting/backtester.ts';
import { createSummaryRows } from '../../src/reporting/text/summary-rows.ts';
import { createTempDirectory } from '../support/cli.ts';
import { createBars, createForecasts, createInstrument, createStrategy } from './fixtures.ts';

/** One position, from the second bar's open to the last bar's close. */
function runOneTrade(rows, instrument, conditions = {}, score = 50, settings = {}) {
  const bars = createBars([[rows[0][0]], ...rows]);
  const strategy = createStrategy({ takeProfit: 'none', stopLoss: 'none', sizing: { lots: 1 }, ...settings });
  const forecasts = createForecasts(Array(bars.length).fill(score));
  return backtest({ strategy, instrument, bars, forecasts, conditions: { spread: 0, ...conditions } });
}

test.each([
  [50, 200, 156],
  [-50, -200, -233],
])('at a score of %d, the gross profit and the costs sum to the net profit', (score, profitBeforeCosts, netProfit) => {
  const conditions = { spread: 20, slippage: 3, commission: 3.5, swapLong: -11, swapShort: 0 };
  const rows = [[1.1], [1.102, 1.102, 1.102, 1.102, '2024-01-09']];
  const { summary } = runOneTrade(rows, createInstrument(), conditions, score);
  const swap = score > 0 ? -11 : 0;
  expect(summary).toMatchObject({ profitBeforeCosts, spread: -20, slippage: -6, commission: -7, swap, netProfit });
});

test.each([
  ['JPY', undefined, 32],
  ['JPY', 2, 32.4],
])('a %s account whose specification has %s digits books %d', (currencyAccount, currencyDigits, netProfit) => {
  const instrument = createInstrument('USDJPY', 3, { currencyAccount, currencyDigits, contractSize: 1200 });
  const result = runOneTrade([[150], [150.027]], instrument, { deposit: 1e6 });
  expect([result.trades[0].profit, result.summary.netProfit]).toEqual([netProfit, netProfit]);
});

test('a BTC account keeps eight decimals, in the text too', () => {
  const spec = { currencyProfit: 'BTC', currencyAccount: 'BTC', contractSize: 1, tickValue: 1e-5 };
  const { summary } = runOneTrade([[0.05], [0.05012]], createInstrument('ETHBTC', 5, spec), { deposit: 1 });
  expect(new Map(createSummaryRows(summary)).get('Total Net Profit')).toBe('0.00012000');
});

describe('a USD account with a DE40 tick value that is left in EUR', () => {
  const spec = { currencyBase: 'EUR', currencyProfit: 'EUR', currencyAccount: 'USD', contractSize: 1, tickValue: 0.1 };
  const runIndex = (conditions) => runOneTrade([[18000], [18100]], createInstrument('DE40', 1, spec), conditions);

  test('gives points, and the cause', () => {
    const { summary, assumptions } = runIndex({});
    expect(summary.unit).toBe('points');
    expect(assumptions.join()).toMatch(/tick value is in EUR.*--rate/);
  });

  test.each([
    [{ rate: 1.1 }, 'USD', 110],
    [{ currency: 'EUR' }, 'EUR', 100],
  ])('with %o gives %s', (conditions, unit, netProfit) => {
    expect(runIndex(conditions).summary).toMatchObject({ unit, netProfit });
  });
});

test.each([
  [[1, 1, 1, 1, 1, 1, 1], -3, 'the nights after Sunday, Monday, Tuesday, Wednesday, Thursday, Friday and Saturday.'],
  [[0, 1, 1, 1, 3, 0, 0], 0, 'the nights after Monday, Tuesday, Wednesday and Thursday (3 times).'],
  [undefined, -1, 'the nights after Monday, Tuesday, Wednesday (3 times), Thursday and Friday.'],
  [[0, 0, 0, 0, 0, 0, 0], -1, 'Wednesday (3 times)'],
])('swap multipliers %j charge %d over a weekend', (swapMultipliers, swap, text) => {
  const instrument = createInstrument('EURUSD', 5, { swapMode: 'points', swapLong: -1, swapMultipliers });
  const rows = ['2024-01-12 20:00', '2024-01-15'].map((time) => [1.1, 1.1, 1.1, 1.1, time]);
  const { summary, assumptions } = runOneTrade(rows, instrument);
  expect(summary.swap).toBe(swap);
  expect(assumptions.join()).toContain(text);
});

describe('contractSize', () => {
  function readInstrument(symbol, price, contractSize) {
    const path = join(createTempDirectory(), `${symbol}_H1.csv`);
    const rows = [10, 11, 12].map((hour) => `2024-01-08 ${hour}:00,${price},${price},${price},${price}`);
    writeFileSync(path, ['time,open,high,low,close', ...rows].join('\n'));
    return readBarFile(path, { contractSize }).instrument;
  }

  test.each([
    ['US30', 10, {}, 'USD', 1000],
    ['DE40', 25, { currency: 'EUR' }, 'EUR', 2500],
    ['DE40', 25, { rate: 1.1 }, 'USD', 2750],
    ['XAUUSD', 10, {}, 'USD', 1000],
  ])('of %s at %d with %o gives money', (symbol, contractSize, conditions, unit, netProfit) => {
    const instrument = readInstrument(symbol, 2000.25, contractSize);
    const { summary, assumptions } = runOneTrade([[2000], [2100]], instrument, conditions);
    expect(summary).toMatchObject({ unit, netProfit });
    expect(assumptions.join()).toContain(`Contract size: ${contractSize}, from --contract-size`);
  });

  test('sizes by risk', () => {
    const settings = { sizing: { riskPercent: 1 }, stopLoss: { points: 2000 } };
    const { trades } = runOneTrade([[2000], [2001]], readInstrument('US30', 2000.25, 10), {}, 50, settings);
    expect(trades[0].lots).toBe(0.5);
  });
});
