import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FAILED, READY, WARMING_UP } from '../../src/models/forecast-table.ts';
import { blankAccount } from '../../src/portfolio/account.ts';
import { generateSignal } from '../../src/strategy/generate-signal.ts';
import { createEmptyWatermarks, LossLimits } from '../../src/portfolio/loss-limits.ts';
import { TradingRules } from '../../src/strategy/trading-rules.ts';
import { toTime, createInstrument, createStrategy } from '../backtest/fixtures.ts';

const marks = { dayEnds: Infinity, dayStart: 10_000, dayLow: 10_000, peak: 10_000, latest: 10_000 };

/** EURUSD at 1.10000 with an ATR of 100 points and a spread of 10, on a Monday at 10:00. */
function getSignal({
  direction = 50,
  settings = {},
  account = {},
  market = {},
  vote = {},
  spec = {},
  timeframe = 'H1',
  time = '2024-01-08 10:00',
}) {
  return generateSignal(
    new TradingRules(createStrategy(settings), createInstrument('EURUSD', 5, spec, timeframe)),
    {
      ...{
        barTime: toTime(time) - 3600,
        nextTime: toTime(time),
        close: 1.1,
        barSpread: 5,
        atr: 0.001,
        normalRange: 100,
        ...market,
      },
      vote: { direction, state: READY, regime: 3, regimeScore: 7, novelty: 1, ...vote },
    },
    {
      ...blankAccount(),
      entryPrice: 1.1,
      balance: 10_000,
      equity: 10_000,
      spread: 10,
      tickValue: 1,
      marks,
      ...account,
    },
  );
}

test.each([
  [0, 19.5, 'hold', 'below-threshold'],
  [0, 20, 'buy', 'signal'],
  [0, -20, 'sell', 'signal'],
  [1, 90, 'hold', 'in-position'],
  [1, -9.5, 'hold', 'in-position'],
  [1, -10, 'close', 'signal'],
  [1, -20, 'sell', 'reversal'],
  [-1, -90, 'hold', 'in-position'],
  [-1, 10, 'close', 'signal'],
  [-1, 20, 'buy', 'reversal'],
])('position %d and direction %d give %s', (position, direction, action, reason) => {
  const scores = { long: Math.max(direction, 0), short: Math.max(-direction, 0) };
  expect(getSignal({ direction, account: { position } })).toMatchObject({ action, reason, ...scores, regime: 3 });
});

test('as in the Wizard, a reversal needs the close threshold too, and a threshold of 0 buys on 0', () => {
  expect(getSignal({ settings: { thresholdClose: 60 }, account: { position: -1 } }).action).toBe('hold');
  expect(getSignal({ direction: 0, settings: { thresholdOpen: 0 } }).action).toBe('buy');
});

test.each([
  ['in ATRs', {}, {}, 300, 200],
  ['in points', { takeProfit: { points: 55 }, stopLoss: { points: 44 } }, {}, 55, 44],
  ['absent', { takeProfit: 'none', stopLoss: 'none' }, {}, 0, 0],
  [
    'multiples of the tick size',
    { takeProfit: { points: 57 }, stopLoss: { points: 43 } },
    { tickSize: 0.00005 },
    55,
    45,
  ],
  ['beyond the stops level', {}, { stopsLevel: 400 }, 400, 410],
])('levels are %s', (_, settings, spec, takeProfit, stopLoss) => {
  expect(getSignal({ settings, spec })).toMatchObject({ takeProfit, stopLoss, lots: 0.01, validFor: 900 });
});

test.each([
  [{ lots: 0.07 }, {}, 0.07],
  [{ lots: 0.079 }, {}, 0.07],
  [{ lots: 500 }, {}, 100],
  [{ riskPercent: 1 }, {}, 0.5],
  [{ riskPercent: 1 }, { tickValue: 1.01 }, 0.49],
  [{ riskPercent: 1 }, { position: -1, equity: 9000 }, 0.45],
  [{ riskPercent: 1 }, { position: -1, equity: 12_000 }, 0.5],
])('sizing %o with %o gives %d lots', (sizing, account, lots) => {
  expect(getSignal({ settings: { sizing, limits: { maxLots: 'none' } }, account }).lots).toBe(lots);
});

const withLimits = (limitSettings, rest = {}) => ({ settings: { limits: limitSettings }, ...rest });
const news = [{ from: '2024-01-08 09:55', to: '2024-01-08 10:05' }];

describe.each([
  ['warming-up', { vote: { state: WARMING_UP } }],
  ['warming-up', { market: { atr: NaN } }],
  ['model-failed', { vote: { state: FAILED } }],
  ['paused', { account: { paused: true } }],
  ['guard-daily-loss', { account: { blocked: 'guard-daily-loss' } }],
  ['novelty', withLimits({ maxNovelty: 0.9 })],
  ['spread-too-wide', withLimits({ maxSpread: 4 })],
  ['outside-hours', withLimits({ hours: '11:00-20:00' })],
  ['outside-hours', withLimits({ hours: '22:00-10:00' })],
  ['below-minimum-lot', { spec: { volumeMin: 0.1 } }],
  ['minimum-lot-too-risky', { settings: { sizing: { riskPercent: 0.019 } } }],
  ['no-tick-value', { settings: { sizing: { riskPercent: 1 } }, account: { tickValue: 0 } }],
  ['bad-tick-value', { settings: { sizing: { riskPercent: 1 } }, account: { orderCalcTickValue: 7 } }],
  ['stop-too-close', { settings: { stopLoss: { points: 3 } } }],
  ['target-too-close', { settings: { takeProfit: { points: 3 } } }],
  ['stop-beyond-loss-limit', withLimits({ dailyLoss: { percent: 4 } }, { account: { equity: 9601 } })],
])('the veto %s', (reason, input) => {
  const getSignalInPosition = (position, direction) =>
    getSignal({ ...input, direction, account: { ...input.account, position } });
  test('blocks an entry', () => expect(getSignal(input)).toMatchObject({ action: 'hold', reason, lots: 0 }));
  test('never blocks a close', () => {
    expect(getSignalInPosition(1, -15)).toMatchObject({ action: 'close', reason: 'signal' });
    expect(getSignalInPosition(1, -50)).toMatchObject({
      action: 'close',
      reason: `reversal-blocked:${reason}`,
      lots: 0,
    });
  });
  test('closes nothing itself', () => expect(getSignalInPosition(1, 50).action).toBe('hold'));
});

test.each([
  ['flat-at', withLimits({ flatAt: '10:00' })],
  ['flat-at', withLimits({ flatAt: 'Fri 22:00', resumeAt: 'Mon 10:01' })],
  ['blackout', withLimits({ blackouts: news })],
  ['daily-loss', withLimits({ dailyLoss: { percent: 4 } }, { account: { equity: 9600 } })],
  ['daily-loss', withLimits({ dailyLoss: { money: 400 } }, { account: { marks: { ...marks, dayLow: 9600 } } })],
  ['drawdown', withLimits({ drawdown: { percent: 10 } }, { account: { marks: { ...marks, peak: 11_112 } } })],
  ['equity-floor', withLimits({ equityFloor: 10_000 })],
])('%s closes a position and blocks entries', (reason, input) => {
  expect(getSignal(input)).toMatchObject({ action: 'hold', reason });
  expect(getSignal({ ...input, account: { ...input.account, position: 1 } })).toMatchObject({
    action: 'close',
    reason,
  });
});

test('a close on request does not wait for the scores', () => {
  expect(getSignal({ account: { position: 1, closeRequested: true } })).toMatchObject({ action: 'close' });
});

describe('timing', () => {
  test('an entry and every hold carry the next flat time', () => {
    const closeBy = toTime('2024-01-12 22:00');
    expect(getSignal(withLimits({ flatAt: 'friday 22:00' }))).toMatchObject({ action: 'buy', closeBy });
    expect(getSignal(withLimits({ flatAt: 'Fri 22:00' }, { account: { position: 1 } }))).toMatchObject({
      action: 'hold',
      closeBy,
    });
  });

  test('entries resume at midnight, and when a blackout ends', () => {
    expect(getSignal(withLimits({ flatAt: '22:00' }, { time: '2024-01-08 23:59' })).action).toBe('hold');
    expect(getSignal(withLimits({ flatAt: '22:00' }, { time: '2024-01-09 00:00' })).action).toBe('buy');
    expect(getSignal(withLimits({ flatAt: '00:00' })).action).toBe('buy');
    expect(getSignal(withLimits({ blackouts: news }, { time: '2024-01-08 10:05' })).action).toBe('buy');
  });

  test('blackouts may overlap and come in any order', () => {
    const blackouts = [...news, { from: '2024-01-08 08:00', to: '2024-01-08 12:00' }];
    expect(getSignal(withLimits({ blackouts }, { time: '2024-01-08 11:00' })).reason).toBe('blackout');
  });

  test('a flat time that passed while the market was closed still closes', () => {
    const input = { account: { position: 1 }, market: { barTime: toTime('2024-01-05 19:00') } };
    expect(getSignal(withLimits({ flatAt: 'Fri 22:00' }, input))).toMatchObject({ action: 'close', reason: 'flat-at' });
  });

  test('a daily bar waits for the hours and the spread, where a veto would block every trade', () => {
    const rollover = { timeframe: 'D1', time: '2024-01-09 00:00', account: { spread: 80 } };
    expect(getSignal(withLimits({ hours: '08:00-12:00', maxSpread: 20 }, rollover))).toMatchObject({
      action: 'buy',
      notBefore: toTime('2024-01-09 08:00'),
      validFor: 4 * 3600,
      maxSpread: 20,
    });
  });

  test('an entry may not wait into a blackout', () => {
    expect(getSignal(withLimits({ blackouts: news }, { time: '2024-01-08 09:50' })).validFor).toBe(300);
  });
});

describe('stops', () => {
  const trailing = { trailingStop: { atr: 1 } };
  const breakEven = { breakEven: { points: 50 } };

  test.each([
    ['trailing waits for its distance in profit', trailing, 1, 1.09901, 0, 0],
    ['trailing follows a long from bid', trailing, 1, 1.098, 1.097, 1.099],
    ['trailing follows a short from ask', trailing, -1, 1.102, 1.103, 1.1011],
    ['trailing gives a stop to a position with none', trailing, -1, 1.102, 0, 1.1011],
    ['break-even waits', breakEven, 1, 1.09951, 1.09, 0],
    ['break-even moves a long', breakEven, 1, 1.0995, 1.09, 1.0995],
    ['break-even moves a short', breakEven, -1, 1.1006, 1.11, 1.1006],
    ['the tighter of the two wins', { ...trailing, ...breakEven }, 1, 1.095, 1.09, 1.099],
  ])('%s', (_, settings, position, entryPrice, stopPrice, moveStopTo) => {
    expect(getSignal({ direction: 0, settings, account: { position, entryPrice, stopPrice } }).moveStopTo).toBe(
      moveStopTo,
    );
  });

  test('a stop only ever tightens, and keeps the stops level', async () => {
    const price = fc.integer({ min: 109_500, max: 110_500 }).map((points) => points / 1e5);
    await fc.assert(
      fc.property(fc.constantFrom(1, -1), price, price, fc.nat(300), (position, entryPrice, stopPrice, stopsLevel) => {
        const input = {
          settings: { ...trailing, ...breakEven },
          spec: { stopsLevel },
          account: { position, entryPrice, stopPrice },
        };
        const { moveStopTo } = getSignal({ direction: 0, ...input });
        fc.pre(moveStopTo !== 0);
        expect(position * (moveStopTo - stopPrice)).toBeGreaterThan(0);
        expect(Math.round(position * ((position > 0 ? 1.1 : 1.1001) - moveStopTo) * 1e5)).toBeGreaterThanOrEqual(
          stopsLevel,
        );
      }),
    );
  });
});

describe('equity watermarks', () => {
  const computeWatermarks = (observations, dayStartsAt = '00:00') => {
    const lossLimits = new LossLimits(createStrategy({ limits: { dayStartsAt } }).limits);
    const applyObservation = (previous, [time, equity, balance = equity]) =>
      lossLimits.advanceWatermarks(Object.freeze(previous), toTime(`2024-01-${time}`), { balance, equity });
    return observations.reduce(applyObservation, createEmptyWatermarks());
  };
  const monday = [
    ['08 10:00', 1000],
    ['08 11:00', 1100],
    ['08 12:00', 900],
    ['08 23:00', 950],
  ];

  test('keep the start, the low and the peak', () => {
    expect(computeWatermarks(monday)).toMatchObject({ dayStart: 1000, dayLow: 900, peak: 1100 });
  });

  test('start a day from the higher of balance and equity', () => {
    expect(computeWatermarks([...monday, ['09 00:00', 920, 940]])).toMatchObject({
      dayStart: 940,
      dayLow: 920,
      peak: 1100,
    });
  });

  test('count a gap against the new day', () => {
    expect(computeWatermarks([...monday, ['09 01:00', 800]])).toMatchObject({ dayStart: 950, dayLow: 800 });
  });

  test('start a new day at dayStartsAt', () => {
    expect(computeWatermarks([...monday, ['09 00:00', 920]], '01:00')).toMatchObject({
      dayStart: 1000,
      dayEnds: toTime('2024-01-09 01:00'),
    });
  });
});

test.each([
  [{ sizing: { riskPercent: 1 }, stopLoss: 'none' }, /sizing\.riskPercent.*set stopLoss/],
  [{ stopLoss: 50 }, /stopLoss.*atr/],
  [{ limits: { flatAt: 'Fry 22:00' } }, /limits\.flatAt.*Fri 22:00/],
  [{ limits: { flatAt: '25:00' } }, /limits\.flatAt/],
  [{ limits: { resumeAt: '02:00' } }, /limits\.resumeAt.*flatAt/],
  [{ limits: { hours: '08:00' } }, /limits\.hours.*08:00-20:00/],
  [{ limits: { dailyLoss: 4 } }, /limits\.dailyLoss.*percent/],
  [{ limits: { blackouts: [{ from: '2024-01-02', to: '2024-01-01' }] } }, /earlier than/],
])('%j is rejected with a hint', (settings, message) => {
  expect(() => createStrategy(settings)).toThrow(message);
});
