import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BarSeries } from '../../src/market/bar-series.ts';
import { PriceGrid } from '../../src/market/price-grid.ts';
import { backtest, Backtester } from '../../src/reporting/backtester.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { SimulatedBroker } from '../../src/backtest/simulated-broker.ts';
import { SimulatedMarket } from '../../src/backtest/simulated-market.ts';
import { estimateSpreads } from '../../src/backtest/spreads.ts';
import { computeNetProfit } from '../../src/backtest/trade.ts';
import { SignalGenerator } from '../../src/strategy/signal-generator.ts';
import { blankVote, castVote } from '../../src/strategy/voting.ts';
import {
  toTime,
  createBars,
  createForecasts,
  createInstrument,
  generateRandomScores,
  createStrategy,
} from './fixtures.ts';

const BAR_COUNT = 600;
const sumValues = (values) => values.reduce((total, value) => total + value, 0);
const createOptionalArbitrary = (...values) => fc.constantFrom('none', 'none', ...values);
const distance = createOptionalArbitrary({ atr: 0.5 }, { atr: 2 }, { points: 150 });

const settings = fc
  .record({
    thresholdOpen: fc.integer({ min: 0, max: 50 }),
    thresholdClose: fc.integer({ min: 0, max: 50 }),
    takeProfit: distance,
    stopLoss: distance,
    trailingStop: distance,
    breakEven: distance,
    atrPeriod: fc.constantFrom(3, 14),
    sizing: fc.constantFrom({ lots: 0.1 }, { lots: 8 }, { riskPercent: 2 }),
    limits: fc.record(
      {
        flatAt: createOptionalArbitrary('Fri 22:00', '17:30'),
        hours: createOptionalArbitrary('08:30-20:00', '22:00-03:00'),
        blackouts: fc.constant([{ from: '2000-01-05 14:25', to: '2000-01-05 17:00' }]),
        maxSpread: createOptionalArbitrary(11),
        maxNovelty: createOptionalArbitrary(1.5),
        dailyLoss: createOptionalArbitrary({ percent: 3 }),
        drawdown: createOptionalArbitrary({ money: 2000 }),
      },
      { requiredKeys: [] },
    ),
  })
  .filter(({ sizing, stopLoss }) => !('riskPercent' in sizing) || stopLoss !== 'none');

const costs = fc.record(
  {
    spread: fc.integer({ min: 0, max: 30 }),
    commission: fc.integer({ min: 0, max: 7 }),
    slippage: fc.integer({ min: 0, max: 5 }),
    swapLong: fc.integer({ min: -20, max: 5 }),
    leverage: fc.constantFrom(100, 500),
  },
  { requiredKeys: [] },
);

/** A backtest's input. A fifth of the bars are missing, which makes gaps in both time and price. */
const inputs = fc.tuple(fc.nat(), fc.boolean(), settings, costs).map(([seed, isYenPair, overrides, conditions]) => {
  const allBars = madeUpBars({ count: BAR_COUNT * 1.25, seed, price: isYenPair ? 150 : 1.1 });
  return {
    bars: BarSeries.from([...allBars].filter((_, index) => index % 25 < 20)),
    instrument: isYenPair ? createInstrument('USDJPY', 3) : createInstrument(),
    forecasts: createForecasts(generateRandomScores(BAR_COUNT, seed + 1)),
    strategy: createStrategy(overrides),
    conditions,
  };
});

/** As a terminal and the engine would: every bar goes through the generator, and every signal to the broker. */
function runBarByBar({ strategy, instrument, bars, forecasts, conditions }, start) {
  const [trades, equity, positions] = [[], [], []];
  const market = new SimulatedMarket(instrument, bars, conditions);
  const broker = new SimulatedBroker(market, { closed: (trade) => trades.push({ ...trade }) });
  const generator = new SignalGenerator(strategy, instrument);
  for (let index = 0; index < bars.length; generator.observe(bars.bar(index++))) {
    if (index < start) continue;
    broker.openBar(index);
    if (index > 0) {
      Object.assign(broker.marks, generator.advanceMarks(broker.marks, bars.time(index), broker));
      broker.execute(generator.signal(castVote([1], forecasts, index - 1, blankVote()), bars.time(index), broker));
    }
    positions.push(broker.position);
    broker.finishBar();
    if (index === bars.length - 1) broker.closeAtEnd();
    equity.push(broker.equity);
  }
  return { trades, equity, positions, drawdown: broker.equityDrawdown.getDrawdowns() };
}

test('a backtest equals deciding on every bar', async () => {
  const reasons = new Set();
  await fc.assert(
    fc.property(inputs, fc.constantFrom(0, 1, 77), fc.nat(3 * BAR_COUNT), (cleanInput, start, implausibleIndex) => {
      const bars = [...cleanInput.bars].map((bar, index) =>
        index === implausibleIndex ? { ...bar, high: 3 * bar.high } : bar,
      );
      const input = { ...cleanInput, bars: BarSeries.from(bars) };
      const { trades, equity, positions, summary } = backtest({ ...input, from: input.bars.time(start) });
      const result = { trades, equity: [...equity], positions: [...positions], drawdown: summary.equityDrawdown };
      expect(JSON.stringify(result)).toBe(JSON.stringify(runBarByBar(input, start)));
      for (const { reason } of trades) reasons.add(reason);
    }),
    { numRuns: 400, seed: 1 },
  );
  expect([...reasons].sort().join(' ')).toBe('close-by daily-loss drawdown end signal stop-loss stop-out take-profit');
});

test('trades add up to the change in balance', async () => {
  await fc.assert(
    fc.property(inputs, (input) => {
      const { trades, summary, equity } = backtest(input);
      expect(summary.trades).toBe(trades.length);
      expect(sumValues(trades.map(computeNetProfit))).toBeCloseTo(summary.netProfit, 6);
      expect(summary.grossProfit + summary.grossLoss).toBeCloseTo(summary.netProfit, 6);
      expect(equity.at(-1)).toBeCloseTo(summary.deposit + summary.netProfit, 6);
    }),
  );
});

test('later bars change no earlier trade or equity', async () => {
  await fc.assert(
    fc.property(inputs, fc.integer({ min: 2, max: BAR_COUNT - 1 }), (input, prefixLength) => {
      const [fullResult, prefixResult] = [
        backtest(input),
        backtest({ ...input, bars: input.bars.slice(0, prefixLength) }),
      ];
      expect([...prefixResult.equity.subarray(0, -1)]).toEqual([...fullResult.equity.subarray(0, prefixLength - 1)]);
      const finished = prefixResult.trades.filter(({ reason }) => reason !== 'end');
      expect(finished).toEqual(fullResult.trades.slice(0, finished.length));
    }),
  );
});

test('a trial equals a fresh backtest, regardless of earlier trials', async () => {
  await fc.assert(
    fc.property(inputs, inputs, fc.constantFrom(1, 0.5), fc.boolean(), (input, other, weight, isSameModel) => {
      const backtester = new Backtester(input.instrument, input.bars, input.conditions);
      backtester.trial({ ...other.strategy, models: { only: { weight } } }, (isSameModel ? input : other).forecasts);
      expect(backtester.trial(input.strategy, input.forecasts).summary).toEqual(backtest(input).summary);
    }),
  );
});

test("a result's curves do not change when the caller later mutates the inputs", () => {
  const createInput = () => ({
    strategy: createStrategy({ sizing: { lots: 1 }, limits: { dailyLoss: { percent: 3 } } }),
    instrument: createInstrument(),
    bars: madeUpBars({ count: BAR_COUNT, seed: 1 }),
    forecasts: createForecasts(generateRandomScores(BAR_COUNT, 2)),
    conditions: { deposit: 20_000, spread: 10 },
  });
  const { strategy, instrument, bars, forecasts, conditions } = createInput();
  const backtester = new Backtester(instrument, bars, conditions);
  const result = backtester.run(strategy, forecasts);

  Object.assign(strategy, { thresholdOpen: 45, atrPeriod: 3 });
  strategy.limits.dailyLoss.percent = 0.5;
  conditions.deposit = 5000;
  instrument.spec.volumeStep = 0.3;
  forecasts[0].rows.fill(0);
  bars.rows.fill(2);
  backtester.run(strategy, createForecasts(generateRandomScores(BAR_COUNT, 3)));

  const expected = backtest(createInput());
  expect(result.equity).toEqual(expected.equity);
  expect(result.buyAndHold).toEqual(expected.buyAndHold);
});

const noStops = { takeProfit: 'none', stopLoss: 'none' };

test('more cost never gives more profit for the same trades', async () => {
  const extra = fc.tuple(
    fc.constantFrom('spread', 'commission', 'slippage', 'swapLong'),
    fc.integer({ min: 1, max: 20 }),
  );
  await fc.assert(
    fc.property(inputs, extra, (input, [cost, amount]) => {
      const strategy = createStrategy({ ...noStops, sizing: { lots: 0.1 } });
      const conditions = { spread: 5, ...input.conditions };
      const higherCosts = { ...conditions, [cost]: (conditions[cost] ?? 0) + (cost === 'swapLong' ? -amount : amount) };
      const [baseTrades, costlierTrades] = [conditions, higherCosts].map(
        (costConditions) => backtest({ ...input, strategy, conditions: costConditions }).trades,
      );
      expect(costlierTrades.map((trade) => trade.openTime)).toEqual(baseTrades.map((trade) => trade.openTime));
      costlierTrades.forEach((trade, index) =>
        expect(computeNetProfit(trade)).toBeLessThanOrEqual(computeNetProfit(baseTrades[index])),
      );
      if (cost !== 'swapLong')
        expect(sumValues(costlierTrades.map(computeNetProfit))).toBeLessThan(
          sumValues(baseTrades.map(computeNetProfit)),
        );
    }),
  );
});

test('on random walks the mean trade is minus its costs, within 3 standard errors', () => {
  const results = Array.from({ length: 100 }, (_, seed) => {
    const bars = madeUpBars({ count: 5000, seed });
    // Following the last bar is what would profit from any look-ahead.
    const scores = [...bars].map((bar) => 50 * Math.sign(bar.close - bar.open));
    const strategy = createStrategy({ ...noStops, sizing: { lots: 1 } });
    const conditions = { spread: 10, commission: 3.5, slippage: 2, deposit: 1e6 };
    return backtest({ strategy, instrument: createInstrument(), bars, forecasts: createForecasts(scores), conditions })
      .trades;
  }).flatMap((trades) => trades.map(computeNetProfit));
  const mean = sumValues(results) / results.length;
  const standardError = Math.sqrt(sumValues(results.map((result) => (result - mean) ** 2))) / results.length;
  expect(standardError).toBeLessThan(0.4);
  expect(Math.abs(mean + (10 + 2 * 3.5 + 2 * 2))).toBeLessThan(3 * standardError);
});

describe('dates', () => {
  const bars = createBars([[1.1], [1.101], [1.102], [1.103], [1.104]]);
  const input = {
    strategy: createStrategy(noStops),
    instrument: createInstrument(),
    bars,
    forecasts: createForecasts(Array(5).fill(50)),
    conditions: { spread: 0 },
  };

  test('both ends are included, and buy-and-hold covers the same bars', () => {
    const { trades, buyAndHold } = backtest({
      ...input,
      from: toTime('2024-01-08 12:00'),
      to: toTime('2024-01-08 13:00'),
    });
    expect(trades).toMatchObject([{ openPrice: 1.102, closePrice: 1.103, reason: 'end', profit: 1 }]);
    expect(buyAndHold).toMatchObject({ lots: 0.01, netProfit: 1 });
  });

  test('dates with no bar are refused', () => {
    expect(() => backtest({ ...input, from: toTime('2025-01-01') })).toThrow(
      expect.objectContaining({ code: 'empty-date-range', message: expect.stringContaining('2024-01-08 10:00:00') }),
    );
  });
});

test.each([
  ['is a fraction of the price when the file has none', [0, 0, 0], [11, 11, 11]],
  ["never uses the bar's own", [0, 0, 90], [11, 11, 11]],
  ["rises to the previous bar's at once", [20, 60, 0], [11, 20, 60]],
  ['skips zeros', [30, 0, 0], [11, 30, 30]],
  ['ignores bars older than 20', [500, ...Array(21).fill(0)], [11, ...Array(20).fill(500), 11]],
])('the default spread %s', (_, recorded, expected) => {
  const bars = BarSeries.from(
    [...createBars(recorded.map(() => [1.1]))].map((bar, row) => ({ ...bar, spread: recorded[row] })),
  );
  expect([...estimateSpreads(bars, new PriceGrid(createInstrument().spec))]).toEqual(expected);
});

test('a warning comes when vetoes block nearly every entry, and only then', () => {
  const input = {
    instrument: createInstrument(),
    bars: madeUpBars({ count: BAR_COUNT, seed: 1 }),
    forecasts: createForecasts(generateRandomScores(BAR_COUNT, 2)),
  };
  const getWarnings = (limits) => backtest({ ...input, strategy: createStrategy({ limits }) }).warnings;
  expect(getWarnings({ maxSpread: 10 })).toEqual([expect.stringMatching(/spread-too-wide.*limits\.maxSpread/)]);
  expect(getWarnings({ maxNovelty: 0.1 })).toEqual([expect.stringMatching(/novelty/)]);
  expect(getWarnings({ hours: '08:00-20:00' })).toEqual([]);
});

test('warnings report a stop-out and ambiguous fills', () => {
  const input = {
    instrument: createInstrument(),
    bars: madeUpBars({ count: BAR_COUNT, seed: 1 }),
    forecasts: createForecasts(generateRandomScores(BAR_COUNT, 2)),
  };
  const runBacktest = (overrides, conditions?) =>
    backtest({ ...input, strategy: createStrategy(overrides), conditions });
  expect(runBacktest({ stopLoss: { points: 40 }, takeProfit: { points: 30 } }).warnings.join()).toMatch(/touched both/);
  const stoppedOut = runBacktest({ ...noStops, sizing: { lots: 1 } }, { deposit: 30, leverage: 5000 });
  expect(stoppedOut.warnings.join()).toMatch(/stopped out on 2000-01/);
  expect(stoppedOut.buyAndHold.outcome).toBe('stop-out');
  expect(runBacktest({}).warnings).toEqual([]);
});
