// Requests as an EA sends them, for tests and benchmarks.

import type { BarSeries } from '../../src/market/bar-series.ts';

export const SPEC = {
  digits: 5,
  point: 0.00001,
  tickSize: 0.00001,
  tickValue: 1,
  contractSize: 100_000,
  volumeMin: 0.01,
  volumeStep: 0.01,
  volumeMax: 100,
  stopsLevel: 0,
};

export const createHello = (fields = {}) => ({
  type: 'hello',
  protocol: 1,
  mode: 'live',
  account: 'Demo-Server:1001',
  instance: 'a',
  symbol: 'EURUSD',
  timeframe: 'H1',
  magic: 7,
  strategy: 'default',
  overrides: '',
  spec: SPEC,
  ...fields,
});

const toWireBar = (bars: BarSeries, index: number) => [...bars.slice(index, index + 1).rows];
const getPreviousTime = (bars: BarSeries, index: number) => (index > 0 ? bars.time(index - 1) : 0);

export const createHistory = (bars: BarSeries, start: number, end: number) => ({
  type: 'history',
  after: getPreviousTime(bars, start),
  bars: Array.from({ length: end - start }, (_, offset) => toWireBar(bars, start + offset)),
});

/** The `bar` request of a flat account. */
export const createBarRequest = (bars: BarSeries, index: number, fields = {}) => ({
  type: 'bar',
  bar: toWireBar(bars, index),
  after: getPreviousTime(bars, index),
  nextTime: index + 1 < bars.length ? bars.time(index + 1) : bars.time(index) + 60,
  position: 0,
  entryPrice: 0,
  stopPrice: 0,
  balance: 10_000,
  equity: 10_000,
  spread: 10,
  tickValue: 1,
  trading: true,
  ...fields,
});

export const createDeal = (fields = {}) => ({
  type: 'deal',
  ticket: 1,
  positionId: 1,
  time: 1000,
  barTime: 0,
  side: 'buy',
  entry: 'in',
  lots: 0.01,
  requestedPrice: 1.1,
  price: 1.1,
  profit: 0,
  commission: 0,
  swap: 0,
  cause: 'signal',
  retcode: 10009,
  ...fields,
});
