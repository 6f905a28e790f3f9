import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { backtest } from '../../src/reporting/backtester.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { createSummaryRows } from '../../src/reporting/text/summary-rows.ts';
import { TradeStatistics } from '../../src/backtest/trade-statistics.ts';
import { findFixturePath } from '../support/prerequisites.ts';
import {
  toTime,
  createBars,
  createForecasts,
  createInstrument,
  generateRandomScores,
  createStrategy,
} from './fixtures.ts';

const NON_DEAL_LABELS = /^(Bars|Equity|Recovery|Sharpe)/;

test.for(['GBPUSD_H1_icmarkets', 'XAUUSD_H4_real-ticks'])(
  'the metrics of %s are those MT5 printed',
  (name, { skip }) => {
    const path = findFixturePath(`tester/${name}.deals.csv`) ?? skip();
    const printed = JSON.parse(readFileSync(path.replace('deals.csv', 'printed.json'), 'utf8'));
    const [, [, , , , , , , , , , deposit], ...deals] = readFileSync(path, 'utf8')
      .trim()
      .split('\n')
      .map((line) => line.split(','));
    const statistics = new TradeStatistics(Number(deposit));
    for (let index = 0; index < deals.length; index += 2) {
      const [entry, exit] = deals.slice(index, index + 2);
      statistics.add({
        side: entry[3] === 'buy' ? 'long' : 'short',
        openTime: toTime(entry[0]),
        closeTime: toTime(exit[0]),
        openCommission: Number(entry[8]),
        commission: Number(entry[8]) + Number(exit[8]),
        swap: Number(exit[9]),
        profit: Number(exit[10]),
      });
    }
    const metrics = statistics.getMetrics();
    const summary = { ...metrics, equityDrawdown: metrics.balanceDrawdown, recoveryFactor: null, sharpeRatio: null };
    const rows = createSummaryRows(summary).filter(([label]) => label in printed && !NON_DEAL_LABELS.test(label));
    expect(rows).toHaveLength(32);
    expect(rows).toEqual(rows.map(([label]) => [label, printed[label]]));
  },
);

test('the Sharpe ratio is that of log changes in equity, for a year', () => {
  const bars = madeUpBars({ count: 3000, seed: 2 });
  const strategy = createStrategy({ sizing: { lots: 0.2 } });
  const { summary, equity } = backtest({
    strategy,
    instrument: createInstrument(),
    bars,
    forecasts: createForecasts(generateRandomScores(3000, 1)),
  });
  const changes = [...equity].map((value, index) => Math.log(value / (equity[index - 1] ?? 10_000)));
  const mean = changes.reduce((sum, change) => sum + change) / 3000;
  const variance = changes.reduce((sum, change) => sum + (change - mean) ** 2, 0) / 3000;
  expect(summary.sharpeRatio).toBeCloseTo((mean / Math.sqrt(variance)) * Math.sqrt(365.25 * 24), 3);
  expect(summary.recoveryFactor).toBe(summary.netProfit / summary.equityDrawdown.maximal);
});

test.each([
  ['no trade', [0, 0, 0]],
  ['one win', [50, 0, 0]],
  ['one loss', [-50, 0, 0]],
])('with %s the summary is plain JSON, and prints', (_, scores) => {
  const strategy = createStrategy({ stopLoss: 'none', takeProfit: 'none' });
  const { summary } = backtest({
    strategy,
    instrument: createInstrument(),
    bars: createBars([[1.1], [1.1], [1.2]]),
    forecasts: createForecasts(scores),
  });
  expect(JSON.parse(JSON.stringify(summary))).toEqual(summary);
  expect(createSummaryRows(summary).join()).not.toMatch(/NaN|Infinity|undefined|null|-0\.00\b/);
});
