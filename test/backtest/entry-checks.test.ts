import { describe, expect, test } from 'vitest';
import { backtest } from '../../src/reporting/backtester.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { BarSeries } from '../../src/market/bar-series.ts';
import { READY } from '../../src/models/forecast-table.ts';
import { Forecaster } from '../../src/models/forecaster.ts';
import { blankAccount } from '../../src/portfolio/account.ts';
import { forecastBars } from '../../src/strategy/forecast-bars.ts';
import { modelJobs } from '../../src/strategy/model-jobs.ts';
import { SignalGenerator } from '../../src/strategy/signal-generator.ts';
import { parseStrategy } from '../../src/strategy/schema.ts';
import { blankVote } from '../../src/strategy/voting.ts';
import { createForecasts, createInstrument, createStrategy } from './fixtures.ts';

const RISK = { sizing: { riskPercent: 1 } };
const cleanBars = madeUpBars({ count: 1200, seed: 5, autocorrelation: 0.3 });

/** Applies `change` to the bars from `start` up to, not including, `end`. */
function changeBars(bars, start, end, change) {
  return BarSeries.from(
    [...bars].map((bar, index) => (index >= start && index < end ? { ...bar, ...change(bar, index) } : bar)),
  );
}

function scalePrices({ open, high, low, close }, factor) {
  return { open: open * factor, high: high * factor, low: low * factor, close: close * factor };
}

/** The signal for the last of `bars`. */
function getSignal({
  bars = cleanBars.slice(0, 300),
  instrument = createInstrument(),
  settings = {},
  account = {},
  direction = 50,
}) {
  const generator = new SignalGenerator(createStrategy(settings), instrument);
  for (const bar of bars) generator.observe(bar);
  const view = { ...blankAccount(), balance: 10_000, equity: 10_000, spread: 5, tickValue: 1, ...account };
  return generator.signal({ ...blankVote(), direction, novelty: 0 }, bars.time(bars.length - 1) + 3600, view);
}

describe('the tick value', () => {
  const createMarketInstrument = (symbol, digits, [currencyBase, currencyProfit, currencyAccount], spec) =>
    createInstrument(symbol, digits, { currencyBase, currencyProfit, currencyAccount, ...spec });
  const silver = { contractSize: 5000, tickValue: 0.01 };
  const MARKETS = {
    silver: [25, createMarketInstrument('XAGUSD', 2, ['XAG', 'USD', 'USD'], silver)],
    'silver CFD': [25, createMarketInstrument('SILVER', 2, ['USD', 'USD', 'USD'], silver)],
    'silver in euros': [25, createMarketInstrument('XAGUSD', 2, ['XAG', 'USD', 'EUR'], silver)],
    'index future': [100, createMarketInstrument('ES', 2, ['USD', 'USD', 'USD'], { contractSize: 1 })],
    'grain future': [100, createMarketInstrument('ZC', 2, ['USD', 'USD', 'USD'], { contractSize: 5000 })],
    USDJPY: [125, createMarketInstrument('USDJPY', 2, ['USD', 'JPY', 'USD'], {})],
    EURJPY: [125, createMarketInstrument('EURJPY', 2, ['EUR', 'JPY', 'USD'], {})],
    UK100: [100, createMarketInstrument('UK100', 2, ['GBP', 'GBP', 'USD'], { contractSize: 100 })],
    'peso share': [100, createMarketInstrument('AMX', 2, ['MXN', 'MXN', 'USD'], { contractSize: 1000 })],
  };
  const settings = { ...RISK, stopLoss: { points: 50 }, takeProfit: { points: 100 } };
  const getSizedSignal = (market, account) => {
    const [price, instrument] = MARKETS[market];
    const bars = madeUpBars({ count: 30, seed: 1, price, volatility: 0.0005 });
    return getSignal({ bars, instrument, settings, account });
  };

  test.each([
    ['silver', 0.01, undefined, 0.04],
    ['silver', 0.01, 50, 0.04],
    ['silver', 0.01, 0, 0.04],
    ['silver', 0, 50, 0.04],
    ['silver', 5000, 50, 0.04],
    ['silver CFD', 0.01, undefined, 0.04],
    ['silver CFD', 0.01, 50, 0.04],
    ['silver in euros', 0.01, 40, 0.05],
    ['index future', 0.5, undefined, 4],
    ['index future', 0.5, 0.5, 4],
    ['grain future', 0.5, 0.5, 4],
    ['USDJPY', 8, undefined, 0.25],
    ['USDJPY', 0.01, 8, 0.25],
    ['EURJPY', 8, undefined, 0.25],
    ['EURJPY', 1000, 8, 0.25],
    ['UK100', 1, 1.25, 1.6],
    ['peso share', 0.5, undefined, 4],
  ])('%s with tickValue %d and orderCalcTickValue %s gives %d lots', (market, tickValue, orderCalcTickValue, lots) => {
    expect(getSizedSignal(market, { tickValue, orderCalcTickValue })).toMatchObject({ action: 'buy', lots });
  });

  test('USDJPY with a wrong tickValue is sized from the contract and its own price', () => {
    expect(getSizedSignal('USDJPY', { tickValue: 0.01 }).lots).toBeOneOf([0.24, 0.25]);
  });

  test.each([
    ['silver', 0.01, 0.01],
    ['silver', 0.01, 5],
    ['silver', 50, 5],
    ['silver', 5000, undefined],
    ['silver in euros', 0.01, undefined],
    ['index future', 0.5, 2],
    ['EURJPY', 0.01, undefined],
    ['EURJPY', 1000, undefined],
    ['UK100', 1, undefined],
    ['peso share', 0.01, 0.5],
  ])('%s with tickValue %d and orderCalcTickValue %s is refused', (market, tickValue, orderCalcTickValue) => {
    const signal = getSizedSignal(market, { tickValue, orderCalcTickValue });
    expect(signal).toMatchObject({ action: 'hold', reason: 'bad-tick-value', lots: 0 });
  });

  test('rules version 1 trusts the terminal', () => {
    expect(getSizedSignal('silver', { tickValue: 0.01, rulesVersion: 1 }).lots).toBe(100);
  });

  const runBacktest = (market) => {
    const bars = madeUpBars({ count: 300, seed: 2, price: 25, volatility: 0.01 });
    const forecasts = createForecasts(Array(300).fill(50));
    return backtest({
      strategy: createStrategy(settings),
      instrument: MARKETS[market][1],
      bars,
      forecasts,
      conditions: { spread: 2 },
    });
  };

  test.each(['silver', 'silver CFD'])('a backtest of %s follows the contract, and says so', (market) => {
    const { trades, warnings } = runBacktest(market);
    expect(trades[0].lots).toBe(0.04);
    expect(Math.abs(trades[0].profit)).toBeOneOf([100, 200]);
    expect(warnings.join()).toMatch(/tick value.* 0\.01.*contract size.* 50\b/);
  });

  test('a backtest does not convert at the rate that a wrong tick value implies', () => {
    expect(() => runBacktest('silver in euros')).toThrow(expect.objectContaining({ code: 'money-unknown' }));
  });
});

describe('flat prices', () => {
  const createFlatBars = (flatCount, jitter = 0) => {
    const price = cleanBars.close(299);
    const flatten = (_, index) => ({ open: price, high: price + jitter * (index % 2), low: price, close: price });
    return changeBars(cleanBars.slice(0, 300 + flatCount), 300, Infinity, flatten);
  };

  test.each([
    [14, 0, 5],
    [14, 0, 0],
    [12, 0, 0],
    [14, 0.00002, 0],
    [600, 0, 0],
    [600, 0.00002, 0],
  ])('%d bars with a range of %d give no entry at spread %d', (flatCount, jitter, spread) => {
    const signal = getSignal({ bars: createFlatBars(flatCount, jitter), settings: RISK, account: { spread } });
    expect(signal).toMatchObject({ action: 'hold', reason: 'stop-too-close', lots: 0 });
  });

  test('rules version 1 enters', () => {
    const signal = getSignal({ bars: createFlatBars(14), settings: RISK, account: { rulesVersion: 1 } });
    expect(signal).toMatchObject({ lots: 16.66, stopLoss: 6, takeProfit: 1 });
  });

  test.each([
    [{ stopLoss: { points: 59 } }, 20, 'stop-too-close'],
    [{ stopLoss: { points: 60 } }, 20, 'signal'],
    [{ stopLoss: { points: 10 } }, 0, 'stop-too-close'],
    [{ takeProfit: { points: 19 } }, 20, 'target-too-close'],
    [{ takeProfit: { points: 20 } }, 20, 'signal'],
    [{ stopLoss: { points: 100 }, limits: { maxSpread: 20 } }, 80, 'signal'],
    [{ stopLoss: { points: 200_000 } }, 5, 'stop-too-far'],
    [{ takeProfit: { points: 200_000 } }, 5, 'signal'],
  ])('%j at spread %d gives %s', (settings, spread, reason) => {
    expect(getSignal({ settings, account: { spread } }).reason).toBe(reason);
  });

  test("a short's target may not be at a negative price", () => {
    expect(getSignal({ settings: { takeProfit: { points: 200_000 } }, direction: -50 }).reason).toBe('target-too-far');
  });

  test('a backtest refuses the same entries, and resumes when prices move', () => {
    const bars = BarSeries.from([...createFlatBars(30), ...cleanBars.slice(330, 400)]);
    const forecasts = createForecasts(Array.from({ length: 400 }, (_, index) => (index < 314 ? 0 : 50)));
    const { trades, vetoes } = backtest({
      strategy: createStrategy(RISK),
      instrument: createInstrument(),
      bars,
      forecasts,
      conditions: { spread: 0 },
    });
    expect(vetoes['stop-too-close']).toBeGreaterThan(15);
    expect(trades[0].openBar).toBeGreaterThan(330);
    expect(Math.max(...trades.map(({ lots }) => lots))).toBeLessThan(1.5);
  });
});

const BAD_INDEX = 700;
const defaultStrategy = parseStrategy({});
const getMeanScore = (tables, start, end) =>
  tables
    .flatMap((table) => Array.from({ length: end - start }, (_, row) => Math.abs(table.score(start + row))))
    .reduce((sum, score) => sum + score) /
  (end - start);
const cleanTables = forecastBars(defaultStrategy, cleanBars).tables;

describe.each([
  ['all prices times 100', (bar) => scalePrices(bar, 100)],
  ['all prices over 100', (bar) => scalePrices(bar, 0.01)],
  ['the high times 100', (bar) => ({ high: bar.high * 100 })],
  ['a low of 0', () => ({ low: 0 })],
  ['a close 20% too high', (bar) => ({ high: bar.close * 1.2, close: bar.close * 1.2 })],
])('a bar with %s', (_, corrupt) => {
  const bars = changeBars(cleanBars, BAD_INDEX, BAD_INDEX + 1, corrupt);
  const upToBadBar = bars.slice(0, BAD_INDEX + 1);

  test.each([0, 1, -1])('causes no entry, reversal or stop move at position %d', (position) => {
    const account = { position, entryPrice: cleanBars.close(BAD_INDEX) };
    for (const direction of [-50, 0, 50]) {
      const signal = getSignal({ bars: upToBadBar, settings: { trailingStop: { points: 50 } }, account, direction });
      expect(signal).toMatchObject({ action: 'hold', reason: 'implausible-bar', moveStopTo: 0 });
    }
  });

  test.each([
    ['close-request', {}, { closeRequested: true }],
    ['equity-floor', { equityFloor: 10_000 }, {}],
    ['blackout', { blackouts: [{ from: '2000-01-01', to: '2001-01-01' }] }, {}],
  ])('still closes on %s', (reason, limits, account) => {
    const signal = getSignal({ bars: upToBadBar, settings: { limits }, account: { position: 1, ...account } });
    expect(signal).toMatchObject({ action: 'close', reason });
  });

  test('leaves the next stop at its normal distance', () => {
    const [actual, expected] = [bars, cleanBars].map((series) => getSignal({ bars: series.slice(0, BAD_INDEX + 2) }));
    expect(actual.action).toBe('buy');
    expect(actual.stopLoss / expected.stopLoss).toBeCloseTo(1, 0.5);
  });

  test('leaves the later forecasts as if it were missing', () => {
    const withoutBar = BarSeries.from([...cleanBars].toSpliced(BAD_INDEX, 1));
    const [actual, expected] = [bars, withoutBar].map((series) => forecastBars(defaultStrategy, series).tables);
    actual.forEach((table, model) => {
      expect(table.state(BAD_INDEX)).not.toBe(READY);
      expect(table.slice(BAD_INDEX + 1).rows).toEqual(expected[model].slice(BAD_INDEX).rows);
    });
  });

  test('is named by a backtest, which does not enter on it', () => {
    const forecasts = createForecasts(
      Array.from({ length: bars.length }, (_, index) => (index === BAD_INDEX ? 50 : 0)),
    );
    const { warnings, trades } = backtest({
      strategy: createStrategy(),
      instrument: createInstrument(),
      bars,
      forecasts,
    });
    expect(trades).toEqual([]);
    expect(warnings.join()).toMatch(/2000-02-01 04:00:00.*implausibl/);
  });
});

test('rules version 1 trades and learns an implausible bar', () => {
  const bars = changeBars(cleanBars, BAD_INDEX, BAD_INDEX + 1, (bar) => scalePrices(bar, 100));
  const signal = getSignal({ bars: bars.slice(0, BAD_INDEX + 1), account: { rulesVersion: 1 } });
  expect(signal.stopLoss).toBeGreaterThan(1_000_000);
  expect(new Forecaster(modelJobs(defaultStrategy, 1)[0]).run(bars).state(BAD_INDEX)).toBe(READY);
});

describe.each([
  ['a 4-for-1 split', 0.25, Infinity],
  ['a 1-for-10 reverse split', 10, Infinity],
  ['a crash of 30%', 0.7, Infinity],
  ['ten bars times 100', 100, BAD_INDEX + 10],
])('after %s', (_, factor, end) => {
  const bars = changeBars(cleanBars, BAD_INDEX, end, (bar) => scalePrices(bar, factor));
  const finalFactor = end === Infinity ? factor : 1;

  test('entries resume within 30 bars, with stops at the new scale', () => {
    const [actual, expected] = [bars, cleanBars].map((series) => getSignal({ bars: series.slice(0, BAD_INDEX + 30) }));
    expect(actual.action).toBe('buy');
    expect(actual.stopLoss / finalFactor / expected.stopLoss).toBeCloseTo(1, 1);
  });

  test('scores keep their size, and forecasts are at the new scale', () => {
    const { tables } = forecastBars(defaultStrategy, bars);
    const [start, stop] = [BAD_INDEX + 20, BAD_INDEX + 200];
    expect(getMeanScore(tables, start, stop) / getMeanScore(cleanTables, start, stop)).toBeCloseTo(1, 0.4);
    const sumChanges = (table) =>
      Array.from({ length: 100 }, (_, row) => Math.abs(table.change(stop + row))).reduce((sum, change) => sum + change);
    expect(sumChanges(tables[1]) / finalFactor / sumChanges(cleanTables[1])).toBeCloseTo(1, 0.4);
  });
});
