import { Random } from '../math/random.ts';
import { createEmptyBar } from './bar.ts';
import { BarSeries } from './bar-series.ts';
import { HOUR } from './time.ts';

/** A random walk by default. Drifts are in standard deviations of a bar's noise. */
export interface MadeUpMarket {
  count: number;
  seed: number;
  /** The first open, 1.1 by default. Prices get six significant digits, as 5-digit quotes have. */
  price?: number;
  /** A bar's noise as a fraction of the price, 0.001 by default. */
  volatility?: number;
  /** Of each change with the one before. */
  autocorrelation?: number;
  drift?: number;
  /** The probability, each bar, that the drift changes sign. */
  flipChance?: number;
  /** A drift towards the 50-bar LWMA. */
  reversion?: number;
  /** In points, 10 by default. */
  spread?: number;
  /** The first bar's time, 3 January 2000 by default. */
  start?: number;
  barSeconds?: number;
}

const REVERSION_PERIOD = 50;

/** Adds `level` to the window, and returns the sign of the window's LWMA less `level`; 0 until the window is full. */
function updateReversionSign(window: number[], level: number): number {
  if (window.push(level) > REVERSION_PERIOD) window.shift();
  if (window.length < REVERSION_PERIOD) return 0;
  return Math.sign(window.reduce((sum, value, index) => sum + (index + 1) * (value - level), 0));
}

/** Synthetic bars with a known amount of predictability, for demonstrations and for checking that a model can find it. */
export function madeUpBars(market: MadeUpMarket): BarSeries {
  const { count, price = 1.1, volatility = 0.001, autocorrelation = 0, flipChance = 0, reversion = 0 } = market;
  const { spread = 10, start = 946_857_600, barSeconds = HOUR } = market;
  const random = new Random(market.seed);
  const recentLevels: number[] = [];
  const pointsPerUnit = Number(`1e${Math.max(0, 5 - Math.floor(Math.log10(price)))}`);
  const roundPrice = (value: number): number => Math.round(value * pointsPerUnit) / pointsPerUnit;
  // How far a Brownian path from 0 to `end` rises above 0. True extremes keep stop and target fills unbiased.
  const samplePeak = (end: number): number => (end + Math.sqrt(end * end - 2 * Math.log(1 - random.next()))) / 2;

  const bars = new BarSeries();
  bars.reserve(count);
  const bar = { ...createEmptyBar(), spread, realVolume: 0 };
  let level = price;
  let drift = market.drift ?? 0;
  let change = 0;
  for (let index = 0; index < count; index++) {
    if (random.next() < flipChance) drift = -drift;
    const reversionSign = reversion === 0 ? 0 : updateReversionSign(recentLevels, level);
    const noise = Math.sqrt(1 - autocorrelation * autocorrelation) * random.normal();
    change = autocorrelation * change + noise + drift + reversion * reversionSign;
    const sigma = volatility * level;
    bar.time = start + index * barSeconds;
    bar.open = roundPrice(level);
    bar.high = roundPrice(level + sigma * samplePeak(change));
    bar.low = roundPrice(level - sigma * samplePeak(-change));
    level += sigma * change;
    bar.close = roundPrice(level);
    bar.tickVolume = 100 + random.integer(900);
    bars.push(bar);
  }
  return bars;
}
