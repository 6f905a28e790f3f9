import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ChartExposure } from '../../src/engine/chart-exposure.ts';
import { AccountRiskLimits, sumPositions } from '../../src/portfolio/account-risk.ts';
import { blankAccount } from '../../src/portfolio/account.ts';
import { LossLimits } from '../../src/portfolio/loss-limits.ts';
import { createHoldSignal } from '../../src/strategy/generate-signal.ts';
import { createDeal, SPEC } from '../support/messages.ts';

const EQUITY_FLOOR = 9000;
const MAX_POSITIONS = 3;
const ENTRY_PRICE = 1.1;
const instrument = { symbol: 'EURUSD', timeframe: 'H1', spec: SPEC, specSource: 'broker' };
const limits = new AccountRiskLimits(
  { maxPositions: MAX_POSITIONS, maxOpenRisk: 'none', maxCurrencyRisk: 'none' },
  new LossLimits({ dailyLoss: 'none', drawdown: 'none', equityFloor: EQUITY_FLOOR, dayStartsAt: '00:00' }),
);

const sumValues = (values) => values.reduce((sum, value) => sum + value, 0);

const step = fc.record({
  chartIndex: fc.nat(4),
  kind: fc.constantFrom('bar', 'bar', 'fill', 'fill', 'reject', 'stop', 'price', 'price'),
  side: fc.constantFrom(1, -1),
  points: fc.integer({ min: 10, max: 600 }),
});

test('no order of signals, reversals, fills, rejections and stop-losses risks more than the room left', async () => {
  let entryCount = 0;
  // Every trade is one lot, so a point is worth 1.
  const property = fc.property(fc.array(step, { minLength: 60, maxLength: 120 }), (steps) => {
    const charts = Array.from({ length: 5 }, () => ({ exposure: new ChartExposure(instrument) }));
    let balance = 10_000;
    for (const [time, { chartIndex, kind, side, points }] of steps.entries()) {
      const chart = charts[chartIndex];
      const { exposure, position, order } = chart;
      const reportDeal = (dealSide, fields) =>
        exposure.applyDeal(createDeal({ lots: 1, side: dealSide > 0 ? 'buy' : 'sell', ...fields }), false);
      const closePosition = (profit) => {
        balance += profit;
        chart.position = undefined;
        reportDeal(-position.side, { entry: 'out' });
      };
      if (kind === 'price' && position) position.profit = Math.max(-position.risk, side * points);
      else if (kind === 'stop' && position) closePosition(-position.risk);
      else if (kind === 'reject' && order) {
        chart.order = undefined;
        reportDeal(order.side, { ticket: 0, retcode: 10019, barTime: order.barTime });
      } else if (kind === 'fill' && order) {
        [chart.position, chart.order] = [{ ...order, profit: 0 }, undefined];
        reportDeal(order.side);
      } else if (kind === 'bar') {
        const otherExposures = charts.filter((other) => other !== chart).map((other) => other.exposure.getExposure());
        const account = {
          ...blankAccount(),
          position: position?.side ?? 0,
          entryPrice: ENTRY_PRICE,
          stopPrice: position ? ENTRY_PRICE - position.side * position.risk * SPEC.point : 0,
          tickValue: 1,
          balance,
          equity: balance + sumValues(charts.map((each) => each.position?.profit ?? 0)),
          otherPositions: sumPositions(otherExposures, ['EURUSD']),
        };
        const enters =
          position?.side !== side && !limits.checkEntry(account, { side, risk: points }, position?.profit ?? 0);
        const action = enters ? (side > 0 ? 'buy' : 'sell') : 'hold';
        const signal = { ...createHoldSignal(), barTime: time, action, lots: 1, stopLoss: points };
        exposure.applyBarReport(account, ENTRY_PRICE);
        exposure.applyDecision({ nextTime: time, account, signal }, time);
        chart.order = enters ? { side, risk: points, barTime: time } : undefined;
        if (enters && position) closePosition(position.profit);
        if (enters) entryCount++;
      }
      const risks = charts.map((each) => each.position ?? each.order).flatMap((held) => held?.risk ?? []);
      expect(balance - sumValues(risks)).toBeGreaterThanOrEqual(EQUITY_FLOOR);
      expect(risks.length).toBeLessThanOrEqual(MAX_POSITIONS);
    }
  });
  await fc.assert(property, { numRuns: 200 });
  expect(entryCount).toBeGreaterThan(500);
});

test("a reversal's loss counts even when another chart's floating profit offsets it", () => {
  const otherPositions = sumPositions([{ currencies: ['DE40'], positions: [{ side: 1, risk: 400 }] }], ['EURUSD']);
  const account = { ...blankAccount(), balance: 10_000, equity: 10_000, otherPositions };
  expect(limits.checkEntry(account, { side: 1, risk: 400 }, -100)).toBeUndefined();
  expect(limits.checkEntry(account, { side: 1, risk: 400 }, -300)).toBe('stop-beyond-loss-limit');
});
