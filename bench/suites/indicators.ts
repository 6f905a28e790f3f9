import * as peer from 'trading-signals';
import { Lwma } from '../../src/indicators/averages.ts';
import type { Indicator } from '../../src/indicators/indicator.ts';
import { ALL_INDICATORS, parseIndicator } from '../../src/indicators/registry.ts';
import type { Bar } from '../../src/market/bar.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { measureInterleaved, type BenchmarkResult } from '../harness.ts';

const bars = [...madeUpBars({ count: 50_000, seed: 1 })];
const candles = bars.map(({ open, high, low, close, tickVolume }) => ({ open, high, low, close, volume: tickVolume }));
const closes = Float64Array.from(bars, (bar) => bar.close);
const LWMA_PERIODS = [10, 20, 30, 50, 100];

interface PeerIndicator {
  add(input: unknown): unknown;
}

/** The same periods on both sides. trading-signals has the textbook's ATR, MACD, momentum and Stochastic, not MT5's. */
const CLOSE_INDICATORS: Record<string, () => PeerIndicator> = {
  'sma(20)': () => new peer.SMA(20),
  'ema(20)': () => new peer.EMA(20),
  'lwma(20)': () => new peer.WMA(20),
  dema: () => new peer.DEMA(14),
  rsi: () => new peer.RSI(14),
  macd: () => new peer.MACD(new peer.EMA(12), new peer.EMA(26), new peer.EMA(9)),
  bands: () => new peer.BollingerBands(20, 2),
  momentum: () => new peer.MOM(14),
};
const CANDLE_INDICATORS: Record<string, () => PeerIndicator> = {
  atr: () => new peer.ATR(14),
  adxwilder: () => new peer.ADX(14),
  cci: () => new peer.CCI(14),
  stochastic: () => new peer.StochasticOscillator({ kPeriod: 5, dPeriod: 3, kSlowingPeriod: 3 }),
  wpr: () => new peer.WilliamsR(14),
  ao: () => new peer.AO(5, 34),
  sar: () => new peer.PSAR({ accelerationStep: 0.02, accelerationMax: 0.2 }),
};

// Each side has one function that is called once per bar, as in the engine, so that it stays compiled between rounds.
const output = new Float64Array(5);

function updateIndicators(indicators: Indicator[], bar: Bar): void {
  for (const indicator of indicators) indicator.update(bar, output);
}

function updateLwmas(averages: Lwma[], close: number): void {
  for (let index = 0; index < averages.length; index++) output[index] = averages[index].next(close);
}

function updateWmas(averages: peer.WMA[], close: number): void {
  for (let index = 0; index < averages.length; index++) output[index] = averages[index].add(close) ?? NaN;
}

function updatePeerIndicators(
  closeIndicators: PeerIndicator[],
  candleIndicators: PeerIndicator[],
  candle: { close: number },
): void {
  for (const indicator of closeIndicators) indicator.add(candle.close);
  for (const indicator of candleIndicators) indicator.add(candle);
}

function prepareIndicators(specs: readonly string[]): () => void {
  return () => {
    const indicators = specs.map((spec) => parseIndicator(spec).create(1e-5));
    for (let index = 0; index < bars.length; index++) updateIndicators(indicators, bars[index]);
  };
}

function runLwmas(): void {
  const averages = LWMA_PERIODS.map((period) => new Lwma(period));
  for (let index = 0; index < closes.length; index++) updateLwmas(averages, closes[index]);
}

function runPeerWmas(): void {
  const averages = LWMA_PERIODS.map((period) => new peer.WMA(period));
  for (let index = 0; index < closes.length; index++) updateWmas(averages, closes[index]);
}

function runPeerIndicators(): void {
  const [closeIndicators, candleIndicators] = [CLOSE_INDICATORS, CANDLE_INDICATORS].map((factories) =>
    Object.values(factories).map((create) => create()),
  );
  for (let index = 0; index < candles.length; index++)
    updatePeerIndicators(closeIndicators, candleIndicators, candles[index]);
}

function createResult(
  name: string,
  time: number,
  peerName: string,
  peerTime: number,
  targetRatio: number,
): BenchmarkResult {
  const msToNsPerBar = 1e6 / bars.length;
  return {
    name,
    unit: 'ns/bar',
    value: time * msToNsPerBar,
    peer: { name: peerName, cost: peerTime * msToNsPerBar },
    targetRatio,
  };
}

export default async function* runSuite(): AsyncIterable<BenchmarkResult> {
  const [lwmaMs, wmaMs] = await measureInterleaved([runLwmas, runPeerWmas], 21);
  yield createResult('5 LWMAs, streaming', lwmaMs, 'trading-signals', wmaMs, 10);

  const [subsetMs, allMs, peerMs] = await measureInterleaved([
    prepareIndicators(Object.keys({ ...CLOSE_INDICATORS, ...CANDLE_INDICATORS })),
    prepareIndicators(ALL_INDICATORS),
    runPeerIndicators,
  ]);
  yield createResult('15 indicators, streaming', subsetMs, 'trading-signals', peerMs, 20);
  yield createResult('All 38 indicators, streaming', allMs, 'trading-signals, for its 15', peerMs, 5);
}
