import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BAR_FIELDS } from '../../src/market/bar.ts';
import { formatTime } from '../../src/market/time.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { runBarwire, createTempDirectory } from '../support/cli.ts';

const bars = [...madeUpBars({ count: 1500, seed: 1, autocorrelation: 0.3 })].map((bar) => ({
  ...bar,
  time: formatTime(bar.time),
}));
const text = [BAR_FIELDS, ...bars.map((bar) => BAR_FIELDS.map((field) => bar[field]))].join('\n');

function writeBarFile(name = 'EURUSD_H1.csv') {
  const path = join(createTempDirectory(), name);
  writeFileSync(path, text);
  return path;
}

async function runBacktestJson(...args) {
  const { code, stdout, stderr } = await runBarwire(['backtest', ...args, '--json']);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

test('each trade follows from the scores of the bar before it, at the costs given', async () => {
  const file = writeBarFile();
  const costs = ['--spread', '12', '--commission', '3', '--set', 'sizing.lots=1', '--set', 'takeProfit.points=150'];
  const [{ summary, trades }, signals] = await Promise.all([
    runBacktestJson(file, ...costs),
    runBarwire(['signals', file]),
  ]);
  const scores = signals.stdout
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split(','));
  expect(trades.length).toBeGreaterThan(200);
  expect(summary).toMatchObject({
    deposit: 10_000,
    trades: trades.length,
    unit: 'USD',
    profitFactor: expect.any(Number),
  });
  for (const trade of trades) {
    const index = bars.findIndex((bar) => bar.time === trade.openTime);
    const side = trade.side === 'long' ? 1 : -1;
    expect(Number(scores[index - 1][side > 0 ? 1 : 2])).toBeGreaterThanOrEqual(20);
    expect(trade.openPrice).toBeCloseTo(bars[index].open + (side > 0 ? 0.00012 : 0), 9);
    expect(trade.takeProfit).toBeCloseTo(trade.openPrice + side * 0.0015, 9);
    expect(trade.profit).toBeCloseTo(side * (trade.closePrice - trade.openPrice) * 100_000, 6);
    expect(trade).toMatchObject({
      lots: 1,
      commission: -6,
      swap: 0,
      closeTime: expect.stringMatching(/^2000-.* \d\d:00:00$/),
    });
  }
});

test('--from and --to cover full days, and limit only trading', async () => {
  const { summary, trades, from, to } = await runBacktestJson(
    writeBarFile(),
    '--from',
    '2000-02-01',
    '--to',
    '2000-02-02',
    '--set',
    'thresholdOpen=0',
  );
  expect([summary.bars, from, to]).toEqual([48, '2000-02-01 00:00:00', '2000-02-02 23:00:00']);
  expect(trades[0].openTime).toBe(from);
});

test("the text has the tester's names, buy-and-hold and the costs, and --trades has every trade", async () => {
  const cwd = createTempDirectory();
  const { stdout } = await runBarwire(['backtest', writeBarFile(), '--trades', 'trades.csv'], { cwd });
  expect(stdout).toMatch(/Buy and hold[^]*Total Net Profit +\S+ +\S+\n[^]*Spread: [\d.]+ points[^]*Swap: unknown/);
  const [header, ...rows] = readFileSync(join(cwd, 'trades.csv'), 'utf8').trim().split('\n');
  expect(header).toBe(
    'side,lots,openTime,openPrice,closeTime,closePrice,stopLoss,takeProfit,reason,profit,commission,swap,regime',
  );
  expect(stdout).toMatch(new RegExp(`Total Trades +${rows.length}\n`));
});

test('an unknown symbol is reported in points, with a note', async () => {
  const { summary, trades, assumptions } = await runBacktestJson(writeBarFile('prices.csv'));
  expect(summary.unit).toBe('points');
  expect(Math.abs(trades[0].profit)).toBeCloseTo(Math.abs(trades[0].closePrice - trades[0].openPrice) * 1e5, 6);
  expect(assumptions.join()).toMatch(/in points.*--symbol-spec/);
});

test('results in points have no percentages of the deposit', async () => {
  const { summary, buyAndHold } = await runBacktestJson(writeBarFile('prices.csv'));
  const nullPercentages = { maximalPercent: null, relativePercent: null };
  expect(summary).toMatchObject({
    ahpr: null,
    ghpr: null,
    equityDrawdown: nullPercentages,
    balanceDrawdown: nullPercentages,
  });
  expect(buyAndHold.equityDrawdown).toMatchObject(nullPercentages);
  expect(summary.equityDrawdown.maximal).toBeGreaterThan(0);
  const { stdout } = await runBarwire(['backtest', writeBarFile('prices.csv')]);
  expect(stdout).toMatch(/Initial Deposit +-\n/);
  expect(stdout).not.toMatch(/(Drawdown|HPR).*%/);
  expect((await runBacktestJson(writeBarFile())).summary.equityDrawdown.maximalPercent).toBeGreaterThan(0);
});

test.each([
  [['--set', 'models={a: {type: mlp, weight: 0.1}}'], /^No trades: the highest score was \d(\.\d)?, .* is 20/],
  [['--to', '2000-01-05'], /^No trades: the models were not ready/],
  [['--to', '2000-02-01', '--set', 'atrPeriod=1000'], /^No trades: the ATR/],
  [['--set', 'sizing.lots=0.015'], /^sizing.lots is 0.015, but trades are of 0.01/],
])('%j produces a warning', async (args, warning) => {
  expect((await runBacktestJson(writeBarFile(), ...args)).warnings).toEqual([
    expect.stringMatching(warning),
    expect.stringMatching(/^The strategy's memory is/),
  ]);
});

test('a blackout that ends with a date covers that day, in a list as in a file', async () => {
  const blackouts = join(createTempDirectory(), 'news.csv');
  writeFileSync(blackouts, 'from,to\n2000-02-01,2000-02-01\n');
  const [fromList, fromFile] = await Promise.all(
    ['[{from: 2000-02-01, to: 2000-02-01}]', blackouts].map((value) =>
      runBacktestJson(writeBarFile(), '--set', `limits.blackouts=${value}`),
    ),
  );
  expect(fromList.vetoes.blackout).toBeGreaterThan(0);
  expect(fromList.trades).toEqual(fromFile.trades);
});

test('weights from another market get a warning', async () => {
  const weights = join(createTempDirectory(), 'weights.json');
  await runBarwire(['train', writeBarFile(), '--to', '2000-02-01', '--out', weights]);
  const getWarnings = async (name, ...args) =>
    (await runBarwire(['signals', writeBarFile(name), '--set', `pretrained.file=${weights}`, ...args])).stderr;
  expect(await getWarnings('GBPUSD_H1.csv')).toMatch(/learned on EURUSD H1, but these bars are GBPUSD H1/);
  expect(await getWarnings('EURUSD_H1.csv', '--timeframe', 'H2')).toMatch(/these bars are EURUSD H2/);
  expect(await getWarnings('later.csv')).toMatch(/^note: The strategy's memory is .*\n$/);
});

test.each([
  ['cluster', '--features', 'rsi', 'atr'],
  ['reduce', '--features', 'rsi', 'atr', '--methods', 'pca'],
  ['optimize', '--range', 'thresholdOpen=10:20:10'],
])('the file may follow a list: %s', async (command, ...options) => {
  const { code, stderr } = await runBarwire([command, ...options, writeBarFile(), '--json']);
  expect(code, stderr).toBe(0);
});

test('the prop example trades', async () => {
  const { trades, vetoes } = await runBacktestJson(writeBarFile(), '--strategy', 'prop-account');
  expect(trades.map((trade) => trade.reason)).toContain('close-by');
  expect(vetoes['outside-hours']).toBeGreaterThan(0);
});

test.each([
  ['EURUSD_H1.csv', ['--spread', '-1'], /--spread/],
  ['EURUSD_H1.csv', ['--from', '2001-01-01'], /No bar falls.*2000-01-03/],
  ['EURUSD_H1.csv', ['--rate', '1.2'], /USD already/],
  ['prices.csv', ['--set', 'sizing.riskPercent=1'], /riskPercent.*--symbol-spec/],
])('%s with %j is rejected', async (name, args, message) => {
  const { code, stdout, stderr } = await runBarwire(['backtest', writeBarFile(name), ...args]);
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test.each(['--trades', '--report'])('%s overwrites no input', async (option) => {
  const [file, cwd] = [writeBarFile(), createTempDirectory()];
  const blackouts = 'from,to\n2000-01-20 15:00,2000-01-20 16:00\n';
  writeFileSync(join(cwd, 'news.csv'), blackouts);
  writeFileSync(join(cwd, 'mine.yaml'), 'limits: { blackouts: news.csv }\n');
  for (const input of [file, 'mine.yaml', 'news.csv']) {
    const { stderr } = await runBarwire(['backtest', file, '--strategy', 'mine.yaml', option, input], { cwd });
    expect(stderr).toMatch(/would be overwritten/);
  }
  expect([readFileSync(file, 'utf8'), readFileSync(join(cwd, 'news.csv'), 'utf8')]).toEqual([text, blackouts]);
});
