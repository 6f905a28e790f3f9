import { expect, test } from 'vitest';
import { PriceGrid } from '../../src/market/price-grid.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { getBacktestCostWarning, SpreadMonitor } from '../../src/strategy/cost-warnings.ts';
import { getExpertLimitWarnings, getExpertLotCapWarning } from '../../src/strategy/expert-limits.ts';
import { createHoldSignal } from '../../src/strategy/generate-signal.ts';
import { parseStrategy } from '../../src/strategy/schema.ts';
import { VetoCounter, VetoMonitor } from '../../src/strategy/vetoes.ts';
import { createInstrument } from '../backtest/fixtures.ts';

const RISK_SIZING = { riskPercent: 1 };

test.each([
  [20, {}, {}, undefined],
  [0, {}, {}, /no recorded spread/],
  [0, { cost: { spread: 11 } }, {}, undefined],
  [20, {}, { spread: 2, commissionPoints: 7 }, /cost of 20 points.*charges 9\..*spread: 2, commissionPoints: 7/],
  [20, { cost: { spread: 2, commissionPoints: 7 } }, { spread: 2, commissionPoints: 7 }, undefined],
  [20, { cost: { spread: 2 } }, {}, /cost of 2 points.*charges 20/],
  [0, { minCostRatio: 'none' }, { spread: 90 }, undefined],
])('recorded spread %d, limits %j and charged costs %j warn %s', (spread, limits, charged, expected) => {
  const bars = madeUpBars({ count: 50, seed: 1, spread });
  const grid = new PriceGrid(createInstrument().spec);
  expect(getBacktestCostWarning(parseStrategy({ limits }), bars, grid, { commissionPoints: 0, ...charged })).toEqual(
    expected && expect.stringMatching(expected),
  );
});

test('live spreads warn once when they stay far from the estimate, and not for rollover', () => {
  const listWarnings = (getSpread) => {
    const monitor = new SpreadMonitor();
    return Array.from({ length: 200 }, (_, index) => monitor.addSample(getSpread(index), 12, 0) ?? []).flat();
  };
  expect(listWarnings((index) => (index % 24 === 0 ? 150 : 13))).toEqual([]);
  expect(listWarnings(() => 30)).toEqual([expect.stringMatching(/typically 30 points.*assume 12\. The EA drops/)]);
  expect(listWarnings(() => 0)).toEqual([expect.stringContaining('The gate blocks')]);
});

test.each([
  [{}, {}, []],
  [{ sizing: RISK_SIZING }, { maxLots: 1, guardDailyLoss: 0, guardEquityFloor: 0 }, []],
  [{ limits: { maxLots: 5 } }, { maxLots: 1 }, []],
  [{ sizing: RISK_SIZING, limits: { maxLots: 5 } }, { maxLots: 5 }, []],
  [{ sizing: RISK_SIZING, limits: { maxLots: 5 } }, { maxLots: 2 }, [/is 2, but limits.maxLots is 5/]],
  [{ sizing: RISK_SIZING, limits: { maxLots: 'none' } }, {}, [/not reported/]],
  [{ sizing: { lots: 3 } }, { maxLots: 5 }, [/caps entries at 1/]],
  [{}, { guardDailyLoss: 400, guardDayResetHour: 1, guardEquityFloor: 9000 }, [/money: 400.*"01:00"/, /9000 or more/]],
  [{ limits: { dailyLoss: { money: 400 }, equityFloor: 9000 } }, { guardDailyLoss: 400, guardEquityFloor: 9000 }, []],
  [{ limits: { dailyLoss: { money: 400 } } }, { guardDailyLoss: 400, guardDayResetHour: 2 }, [/"02:00"/]],
])('strategy %j with EA limits %j warns %s', (settings, expert, expected) => {
  expect(getExpertLimitWarnings(parseStrategy(settings), expert)).toEqual(
    expected.map((pattern) => expect.stringMatching(pattern)),
  );
});

test("a backtest above the EA's default cap warns", () => {
  expect(getExpertLotCapWarning(1)).toBeUndefined();
  expect(getExpertLotCapWarning(2.5)).toContain('2.5 lots');
});

test('gates are counted and explained, and are not reported as a faulty setting', () => {
  const counter = new VetoCounter();
  for (let index = 0; index < 30; index++) counter.countSignal({ action: 'hold', reason: 'below-cost' });
  counter.countSignal({ action: 'close', reason: 'reversal-blocked:no-skill' });
  expect(counter.vetoes).toEqual({ 'below-cost': 30, 'no-skill': 1 });
  expect(counter.getWarning()).toBeUndefined();
  expect(counter.getGateNotice()).toMatch(/30 bars the forecast.*1 bar the models'/);
  counter.countSignal({ action: 'buy', reason: 'signal' });
  expect(counter.getGateNotice()).toBeUndefined();
});

test('a run warns of the first entry that limits.maxLots reduces', () => {
  const monitor = new VetoMonitor();
  const entry = { ...createHoldSignal(), action: 'buy' as const, lots: 1, uncappedLots: 2.5 };
  expect(monitor.countSignal(entry)).toContain('from up to 2.5 lots');
  expect(monitor.countSignal(entry)).toBeUndefined();
});
