import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BarSeries } from '../../src/market/bar-series.ts';
import { PriceGrid } from '../../src/market/price-grid.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { ForecastTable } from '../../src/models/forecast-table.ts';
import { blankAccount } from '../../src/portfolio/account.ts';
import { getDecisionMemory } from '../../src/strategy/decision-memory.ts';
import { computeSkills, recordGateHistory } from '../../src/strategy/gate-history.ts';
import { formatGateValues } from '../../src/strategy/gates.ts';
import { createEmptyMarketView, MarketTracker } from '../../src/strategy/market-view.ts';
import { SignalGenerator } from '../../src/strategy/signal-generator.ts';
import { UNGATED_LIMITS } from '../../src/strategy/trading-settings.ts';
import { blankVote, castVote } from '../../src/strategy/voting.ts';
import { parseStrategy } from '../../src/strategy/schema.ts';
import { createInstrument } from '../backtest/fixtures.ts';

const instrument = createInstrument();
const grid = new PriceGrid(instrument.spec);
const ACCOUNT = { ...blankAccount(), balance: 100_000, equity: 100_000, spread: 20, tickValue: 1 };
const SOM = { type: 'som' };
const PLUGIN = { type: 'plugin', module: 'plugin.js' };
const createStrategy = (settings = {}) => parseStrategy({ models: { only: SOM }, ...settings });

/** The signal after 30 bars with a spread of 20 points. `forecasts` has each model's points and score. */
function getSignal(forecasts, settings = {}, account = {}) {
  const bars = madeUpBars({ count: 30, seed: 1, spread: 20 });
  const tables = forecasts.map(([points, score]) => {
    const table = ForecastTable.ofLength(1);
    table.setReady(0, points / grid.scale, score, -1, 0, 0);
    return table;
  });
  const generator = new SignalGenerator(createStrategy(settings), instrument);
  generator.observeSeries(bars, bars.length);
  return generator.generateFromForecasts(bars.time(29), tables, 0, bars.time(29) + 3600, { ...ACCOUNT, ...account });
}

/** Forecasts that the last change continues, or with a `sign` of -1 that it reverses. */
function createMomentumForecasts(bars, sign = 1) {
  const table = ForecastTable.ofLength(bars.length);
  for (let row = 0; row < bars.length; row++) {
    const change = sign * (bars.close(row) - bars.bar(row).open);
    table.setReady(row, 0.3 * change, Math.round((100 * change) / (Math.abs(change) + 0.001)), -1, 0, 0);
  }
  return [table];
}

function generateSignals(strategy, bars, forecasts) {
  const generator = new SignalGenerator(strategy, instrument);
  return Array.from({ length: bars.length }, (_, row) => {
    generator.observeSeries(bars, row + 1, forecasts);
    return generator.generateFromForecasts(bars.time(row), forecasts, row, bars.time(row) + 3600, ACCOUNT);
  });
}

describe('the cost gate', () => {
  test.each([
    [[19.5, 50], {}, 'hold', 0],
    [[20.5, 50], {}, 'buy', 20],
    [[-35.5, -50], {}, 'sell', 35],
    [[-35.5, 50], {}, 'hold', 0],
    [[39, 50], { minCostRatio: 2 }, 'hold', 0],
    [[45, 50], { minCostRatio: 2 }, 'buy', 22],
    [[26.5, 50], { cost: { commissionPoints: 7 } }, 'hold', 0],
    [[12.5, 50], { cost: { spread: 2, commissionPoints: 7 } }, 'buy', 5],
    [[90, 50], { maxSpread: 25 }, 'buy', 25],
    [[1, 50], { minCostRatio: 'none' }, 'buy', 0],
  ])('points and score %j under %j give %s with maxSpread %d', (forecast, limits, action, maxSpread) => {
    const reason = action === 'hold' ? 'below-cost' : 'signal';
    expect(getSignal([forecast], { limits })).toMatchObject({ action, reason, maxSpread });
  });

  test('the live spread changes no decision', () => {
    expect(getSignal([[25.5, 50]], {}, { spread: 40 })).toMatchObject({ action: 'buy', maxSpread: 25 });
    expect(getSignal([[15, 50]], {}, { spread: 1 })).toMatchObject({ reason: 'below-cost', costRatio: 0.75 });
  });

  test('a blocked reversal closes, and a position on the side of the score stays', () => {
    expect(getSignal([[-5, -50]], {}, { position: 1 })).toMatchObject({
      action: 'close',
      reason: 'reversal-blocked:below-cost',
    });
    expect(getSignal([[5, 50]], { limits: { minSkill: 0.9 } }, { position: 1 }).reason).toBe('in-position');
  });

  test('the forecast is the weighted mean of the built-in models and the plugins that opt in', () => {
    // prettier-ignore
    const getCostRatio = (other) => getSignal([[10, 50], [70, 50]], { models: { som: SOM, other } }).costRatio;
    expect(getCostRatio({ ...SOM, weight: 0.5 })).toBe(1.5);
    expect(getCostRatio(PLUGIN)).toBe(0.5);
    expect(getCostRatio({ ...PLUGIN, forecastsPrice: true })).toBe(2);
    expect(getSignal([[1, 50]], { models: { only: PLUGIN } })).toMatchObject({ action: 'buy', maxSpread: 0 });
  });
});

describe('the skill', () => {
  const strategy = createStrategy({ limits: { minSkill: 0.9 } });
  const bars = madeUpBars({ count: 2600, seed: 1, autocorrelation: 0.15 });
  const forecasts = createMomentumForecasts(bars);
  const signals = generateSignals(strategy, bars, forecasts);

  test('blocks entries until the record shows an edge', () => {
    const entries = signals.filter(({ action }) => action !== 'hold');
    expect(entries.length).toBeGreaterThan(500);
    expect(entries.every(({ skill }) => skill! >= 0.9)).toBe(true);
    expect(signals.slice(0, 60).map(({ reason }) => reason)).toContain('no-skill');
    expect(formatGateValues({ skill: 0.973, costRatio: 1.4 })).toBe(', skill 97.3%, forecast 1.40 x cost');
  });

  test('is low on noise, and for forecasts that are reliably wrong', () => {
    const noise = madeUpBars({ count: 5000, seed: 1 });
    expect(Math.max(...computeSkills(strategy, noise, createMomentumForecasts(noise)))).toBeLessThan(0.9);
    const trending = madeUpBars({ count: 3000, seed: 1, autocorrelation: 0.5 });
    const skills = computeSkills(strategy, trending, createMomentumForecasts(trending, -1));
    expect(Math.max(...skills.subarray(200))).toBeLessThan(0.1);
  });

  test('is gone within 2,000 bars after the edge ends', () => {
    const edge = madeUpBars({ count: 3000, seed: 2, autocorrelation: 0.3 });
    const noise = madeUpBars({ count: 3000, seed: 3, price: edge.close(2999), start: edge.time(2999) + 3600 });
    const joined = BarSeries.from([...edge, ...noise]);
    const lastSkilledIndex = computeSkills(strategy, joined, createMomentumForecasts(joined)).findLastIndex(
      (skill) => skill >= 0.9,
    );
    expect(lastSkilledIndex).toBeGreaterThan(3000);
    expect(lastSkilledIndex).toBeLessThan(5000);
  });

  test("does not depend on later bars, or on the bar's own forecast", () => {
    const prefix = bars.slice(0, 301);
    const [table] = createMomentumForecasts(prefix);
    table.setReady(300, 1, -100, -1, 0, 0);
    expect([...computeSkills(strategy, prefix, [table])]).toEqual(signals.slice(0, 301).map(({ skill }) => skill));
  });

  test("is the same in a backtest's history, and for a program that calls only observe and signal", () => {
    const history = recordGateHistory(strategy, bars, grid, forecasts)!;
    const generator = new SignalGenerator(strategy, instrument);
    const view = createEmptyMarketView();
    signals.forEach((signal, row) => {
      history.readView(row, view);
      expect(view.skill).toBe(signal.skill);
      generator.observe(bars.bar(row));
      const vote = castVote([1], forecasts, row, blankVote());
      expect(generator.signal(vote, bars.time(row) + 3600, ACCOUNT)).toEqual(signal);
    });
  });

  test('survives a change of specification', () => {
    const generator = new SignalGenerator(strategy, instrument);
    generator.observeSeries(bars, 400, forecasts);
    const successor = generator.withInstrument(createInstrument('EURUSD', 5, { stopsLevel: 5 }), bars);
    successor.observeSeries(bars, 401, [forecasts[0].slice(400)], 400);
    expect(successor.generateFromForecasts(bars.time(400), forecasts, 400, bars.time(401), ACCOUNT)).toEqual(
      signals[400],
    );
  });
});

test('every input to a decision has the same bits for any history that covers getDecisionMemory', async () => {
  const source = madeUpBars({ count: 2800, seed: 4, autocorrelation: 0.07 });
  const bars = BarSeries.from([...source].map((bar) => ({ ...bar, spread: bar.tickVolume / 30 })));
  const forecasts = createMomentumForecasts(bars);
  const getLastView = (strategy, start) => {
    const history = bars.slice(start);
    const tracker = new MarketTracker(strategy.atrPeriod, grid);
    for (const bar of history) tracker.update(bar);
    recordGateHistory(strategy, history, grid, [forecasts[0].slice(start)])!.readView(history.length - 1, tracker.view);
    return tracker.view;
  };
  await fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 1000 }),
      fc.constantFrom('none', 0.9),
      fc.nat(50),
      (atrPeriod, minSkill, extra) => {
        const strategy = createStrategy({ atrPeriod, limits: { minSkill } });
        const memory = getDecisionMemory(strategy);
        expect(memory).toBeLessThanOrEqual(3500);
        expect(getLastView(strategy, bars.length - 1 - memory - extra)).toEqual(getLastView(strategy, 0));
      },
    ),
    { numRuns: 20 },
  );
});

test('a gate history is reused only for the same inputs', () => {
  const bars = madeUpBars({ count: 50, seed: 1 });
  const forecasts = createMomentumForecasts(bars);
  const first = recordGateHistory(createStrategy(), bars, grid, forecasts);
  const record = (limits, tables = forecasts) =>
    recordGateHistory(createStrategy({ limits }), bars, grid, tables, first);
  expect(record({ minCostRatio: 2 })).toBe(first);
  expect(record({ cost: { spread: 3 } })).not.toBe(first);
  expect(record({ minSkill: 0.5 })).not.toBe(first);
  expect(record({}, createMomentumForecasts(bars, -1))).not.toBe(first);
  expect(record(UNGATED_LIMITS)).toBeUndefined();
});

test('limits.maxLots caps both kinds of sizing, before the loss limits are checked', () => {
  const getSized = (settings) => getSignal([[50, 50]], { stopLoss: { points: 200 }, ...settings });
  expect(getSized({ sizing: { lots: 3 } })).toMatchObject({ lots: 1, uncappedLots: 3 });
  expect(getSized({ sizing: { riskPercent: 1 } })).toMatchObject({ lots: 1, uncappedLots: 5 });
  expect(getSized({ sizing: { lots: 3 }, limits: { maxLots: 2.555 } }).lots).toBe(2.55);
  expect(getSized({ sizing: { lots: 1 } }).uncappedLots).toBeUndefined();
  expect(getSized({ sizing: { lots: 3 }, limits: { equityFloor: 99_700 } }).action).toBe('buy');
  expect(getSized({ limits: { maxLots: 0.001 } }).reason).toBe('below-minimum-lot');
});

test('a decision under rules version 1 counts a model of weight 0, and has no gate values', () => {
  const settings = { models: { voter: SOM, silent: { ...SOM, weight: 0 } }, limits: UNGATED_LIMITS };
  // prettier-ignore
  const forecasts = [[1, 50], [1, 50]];
  expect(getSignal(forecasts, settings).long).toBe(50);
  const signal = getSignal(forecasts, settings, { rulesVersion: 1 });
  expect(signal).toMatchObject({ long: 25, action: 'buy', maxSpread: 0 });
  expect(formatGateValues(signal)).toBe('');
});
