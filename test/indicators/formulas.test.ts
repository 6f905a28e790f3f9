import * as peer from 'technicalindicators';
import * as signals from 'trading-signals';
import { describe, expect, test } from 'vitest';
import { Lwma } from '../../src/indicators/averages.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { createBars, computeBuffers, computeMaxDifference, computeFirstBuffer } from './indicator-helpers.ts';

const bars = madeUpBars({ count: 3000, seed: 2, price: 100, volatility: 0.01 });
const [high, low, close, volume] = ['high', 'low', 'close', 'tickVolume'].map((field) =>
  Array.from(bars, (bar) => bar[field]),
);
const ranges = { high, low, close, volume };
const candles = Array.from(bars, (bar) => ({ ...bar, volume: bar.tickVolume }));
const streamCandles = (indicator) => candles.map((candle) => indicator.add(candle));
const _ = NaN;

describe('where the textbook formula is also MT5’s, other libraries agree', () => {
  const bands = peer.bollingerbands({ period: 20, stdDev: 2.5, values: close });
  // Tolerances above 1e-9 are the library's own rounding.
  test.each<[string, number[], number?]>([
    ['lwma(1)', close],
    ['lwma(10)', peer.wma({ period: 10, values: close })],
    ['lwma(100,high)', peer.wma({ period: 100, values: high })],
    ['sma(37,low)', peer.sma({ period: 37, values: low })],
    ['smma(14)', peer.wema({ period: 14, values: close })],
    ['stddev', peer.sd({ period: 20, values: close })],
    ['bands(20,0,2.5).upper', bands.map(({ upper }) => upper).slice(1)],
    ['cci', peer.cci({ period: 14, ...ranges })],
    ['wpr', peer.williamsr({ period: 14, ...ranges })],
    ['obv', peer.obv(ranges).map((total) => total + volume[0])],
    ['mfi', peer.mfi({ period: 14, ...ranges }), 0.0051],
    [
      'adxwilder.main',
      peer
        .adx({ period: 14, ...ranges })
        .map(({ adx }) => adx)
        .slice(500),
    ],
    ['ad', streamCandles(new signals.AD()), 1e-6],
    ['chaikin', streamCandles(new signals.ADOSC()).slice(200), 1e-6],
    ['atr', peer.sma({ period: 14, values: peer.truerange(ranges) })],
  ])('%s', (spec, expected, tolerance = 1e-9) => {
    expect(computeMaxDifference(computeFirstBuffer(spec, bars), expected)).toBeLessThan(tolerance);
  });
});

describe('indicators from technicalindicators start at its first value and stay aligned', () => {
  const kst = {
    ROCPer1: 10,
    ROCPer2: 15,
    ROCPer3: 20,
    ROCPer4: 30,
    SMAROCPer1: 10,
    SMAROCPer2: 10,
    SMAROCPer3: 10,
    SMAROCPer4: 15,
  };
  test.each<[string, unknown[], string?]>([
    ['roc', peer.roc({ period: 12, values: close })],
    ['kst.signal', peer.kst({ ...kst, signalPeriod: 9, values: close }), 'signal'],
    [
      'stochrsi(9,12,4,2).signal',
      peer.stochasticrsi({ rsiPeriod: 9, stochasticPeriod: 12, kPeriod: 4, dPeriod: 2, values: close }),
      'd',
    ],
    [
      'keltner.lower',
      peer.keltnerchannels({ maPeriod: 20, atrPeriod: 10, multiplier: 2, useSMA: false, ...ranges }),
      'lower',
    ],
    ['chandelier.short', peer.chandelierexit({ period: 22, multiplier: 3, ...ranges }), 'exitShort'],
  ])('%s', (spec, results, field) => {
    const expected = results.map((result) => (field ? result![field] : result)).filter((value) => value !== undefined);
    expect(computeFirstBuffer(spec, bars).filter(Number.isFinite)).toEqual(expected);
  });
});

describe('worked examples', () => {
  test('applied prices and volumes', () => {
    const bar = createBars([{ open: 2, high: 12, low: 0, close: 3, tickVolume: 7, realVolume: 9 }]);
    const prices = ['close', 'open', 'high', 'low', 'median', 'typical', 'weighted'];
    expect(prices.map((price) => computeFirstBuffer(`ma(1,${price})`, bar)[0])).toEqual([3, 2, 12, 0, 6, 5, 4.5]);
    expect([...computeFirstBuffer('volumes', bar), ...computeFirstBuffer('volumes(real)', bar)]).toEqual([7, 9]);
  });

  test('an EMA starts at the first price, and a shift delays a line', () => {
    expect(computeFirstBuffer('ema(3)', createBars([4, 8, 2]))).toEqual([4, 6, 4]);
    expect(computeFirstBuffer('ma(2,1)', createBars([4, 8, 2, 0]))).toEqual([_, _, 6, 5]);
  });

  test('Force multiplies the change of the average by one volume', () => {
    const moves = createBars([1, 3, 7, 2].map((close, index) => ({ close, tickVolume: 10 * index })));
    expect(computeFirstBuffer('force(2)', moves)).toEqual([_, _, 60, -15]);
  });

  test('the Market Facilitation Index is in points, and repeats without volume', () => {
    const moves = createBars([
      { high: 3, low: 1 },
      { high: 3, low: 1, tickVolume: 4 },
      { high: 9, low: 1 },
    ]);
    expect(computeFirstBuffer('bwmfi', moves, 0.25)).toEqual([0, 2, 2]);
  });

  test('a fractal is reported two bars late, and the last of equal extremes gets it', () => {
    const [upper, lower] = computeBuffers('fractals', createBars([1, 2, 5, 5, 3, 2, 4, 6]));
    expect(upper).toEqual([_, _, _, _, _, 5, _, _]);
    expect(lower).toEqual([_, _, _, _, _, _, _, 2]);
  });

  test('Chikou is the close minus the close 26 bars back', () => {
    expect(computeFirstBuffer('ichimoku.chikou', bars)[100]).toBe(close[100] - close[74]);
  });

  test('Gator’s lower bar is minus the gap between teeth and lips', () => {
    const [, teeth, lips] = computeBuffers('alligator', bars);
    expect(computeFirstBuffer('gator.lower', bars)).toEqual(
      teeth.map((value, index) => -Math.abs(value - lips[index])),
    );
  });

  test('Stochastic can take its range from closes', () => {
    const moves = createBars([1, 5, 2].map((close) => ({ close, high: 10, low: 0 })));
    expect([
      computeFirstBuffer('stochastic(3,1,1)', moves)[2],
      computeFirstBuffer('stochastic(3,1,1,closeclose)', moves)[2],
    ]).toEqual([20, 25]);
  });

  test('SAR starts short, survives a touch, and turns to the extreme of the leg', () => {
    const moves = createBars(
      [
        [10, 8],
        [9, 6],
        [10, 7],
        [11, 8],
        [12, 9],
        [12, 10],
      ].map(([high, low]) => ({ high, low })),
    );
    expect(computeFirstBuffer('sar(0.25,0.5)', moves)).toEqual([_, 10, 10, 6, 7, 8]);
  });

  test('a flat period after moves gives MT5’s fallback values exactly', () => {
    const flat = createBars([...candles.slice(0, 101), ...Array(40).fill({ close: 100.1, tickVolume: 5 })]);
    const getLastValue = (spec: string) => computeFirstBuffer(spec, flat).at(-1);
    expect(['stochastic', 'mfi', 'cci', 'demarker', 'rvi', 'atr'].map(getLastValue)).toEqual([100, 100, 0, 0, 0, 0]);
    expect(computeFirstBuffer('rsi', createBars(Array(20).fill(1))).at(-1)).toBe(50);
    expect(computeFirstBuffer('wpr(2)', createBars([2, 1, 1]))).toEqual([_, -100, -100]);
  });

  test('FrAMA stays near the price across a jump, where the unguarded formula diverges', () => {
    const jump = createBars(close.slice(0, 200).map((price, index) => price + (index < 100 ? 0 : 1000)));
    expect(Math.max(...computeFirstBuffer('frama', jump).slice(27).map(Math.abs))).toBeLessThan(2500);
  });
});

describe('candlestick patterns', () => {
  const rangingBars = Array(20).fill({ open: 1.1, high: 1.101, low: 1.099, close: 1.1005 });
  const detectPattern = (spec: string, ...lastBars: number[][]) =>
    computeFirstBuffer(
      spec,
      createBars([...rangingBars, ...lastBars.map(([open, high, low, close]) => ({ open, high, low, close }))]),
    ).at(-1);

  test('are signed by their direction', () => {
    expect(detectPattern('patterns.engulfing', [1.1, 1.1, 1.099, 1.099], [1.0985, 1.101, 1.098, 1.1005])).toBe(1);
    expect(detectPattern('patterns.engulfing', [1.099, 1.1, 1.099, 1.1], [1.1005, 1.101, 1.098, 1.0985])).toBe(-1);
  });

  test('test equality relative to the ATR, so an ordinary forex bar is no doji', () => {
    expect(detectPattern('patterns.doji', [1.1, 1.101, 1.099, 1.1005])).toBe(0);
    expect(detectPattern('patterns.doji', [1.1, 1.101, 1.099, 1.10001])).toBe(1);
  });
});

test('LWMA does not drift over a million bars', () => {
  const [running, fresh] = [new Lwma(10), new Lwma(10)];
  for (let index = 0; index < 1_000_000; index++) running.next(close[index % close.length]);
  const differences = close.slice(0, 20).map((price) => running.next(price) - fresh.next(price));
  expect(Math.abs(differences[19])).toBeLessThan(1e-10);
});
