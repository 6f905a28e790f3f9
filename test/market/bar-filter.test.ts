import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { BAR_FILTER_MEMORY, BarFilter, ContinuousBars } from '../../src/market/bar-filter.ts';
import { DAY, MINUTE } from '../../src/market/time.ts';

/** The indexes of the implausible bars from `start` on, by a filter that has seen only its memory before them. */
function findIndexes(bars, start = 0) {
  const filter = new BarFilter();
  const indexes = [...bars.keys()].slice(Math.max(0, start - BAR_FILTER_MEMORY));
  return indexes.filter((index) => filter.classify(bars[index]) === 'implausible' && index >= start);
}

const mapPrices = (bar, map) => ({
  ...bar,
  open: map(bar.open),
  high: map(bar.high),
  low: map(bar.low),
  close: map(bar.close),
});
const generateBars = (market = {}) => [...madeUpBars({ count: 300, seed: 3, ...market })];

test.each([0.0001, 0.001, 0.01, 0.05])('a random walk with volatility %d has no implausible bar', (volatility) => {
  for (let seed = 0; seed < 10; seed++)
    expect(findIndexes(generateBars({ count: 1000, seed, volatility }))).toEqual([]);
});

test.each([
  ['a news spike of 2% on M1', { volatility: 0.0001, barSeconds: MINUTE }, 1.02, 0],
  ['a news spike of 20% on a quiet cryptocurrency', { volatility: 0.002 }, 1.2, 0],
  ['a fall of 10% on H4', { volatility: 0.003 }, 0.9, 0],
  ['a weekend gap of 8% on M1', { volatility: 0.0002, barSeconds: MINUTE }, 1.08, 2 * DAY],
  ['an earnings gap of 25% on M5', { volatility: 0.001, barSeconds: 5 * MINUTE }, 0.75, 0.7 * DAY],
  ['a fall of 30% on D1', { volatility: 0.015, barSeconds: DAY }, 0.7, 0],
])('%s is plausible', (_, market, factor, gapSeconds) => {
  const move = (bar) => ({ ...mapPrices(bar, (price) => price * factor), time: bar.time + gapSeconds });
  expect(findIndexes(generateBars(market).map((bar, index) => (index < 200 ? bar : move(bar))))).toEqual([]);
});

test.each([0.0001, 0.001, 0.01, 0.05])('at volatility %d, a wrong price is found at any index', (volatility) => {
  const bars = generateBars({ volatility });
  for (const index of [0, 1, 2, 10, 200]) {
    expect(findIndexes(bars.with(index, { ...bars[index], low: 0 }))).toEqual([index]);
    expect(findIndexes(bars.with(index, { ...bars[index], high: bars[index].high * 100 }))).toEqual([index]);
  }
});

test.each([
  ['a split', (price) => price / 2],
  ['a fall below 0', (price) => price - 2],
])('%s is accepted after three bars, and taken out of the continuous series', (_, map) => {
  const bars = generateBars().map((bar, index) => (index < 200 ? bar : mapPrices(bar, map)));
  expect(findIndexes(bars)).toEqual([200, 201, 202]);
  const continuous = new ContinuousBars();
  const closes = bars.flatMap((bar) => continuous.adjust(bar)?.close ?? []);
  expect(Math.max(...closes.slice(1).map((close, index) => Math.abs(close - closes[index])))).toBeLessThan(0.005);
});

test('the result for a bar does not depend on where the search starts', async () => {
  const corruptions = fc.array(fc.tuple(fc.nat(299), fc.constantFrom(100, 0.01, 1.07, 2)), { maxLength: 60 });
  await fc.assert(
    fc.property(corruptions, fc.nat(299), (changes, start) => {
      const bars = generateBars();
      for (const [index, factor] of changes) bars[index] = mapPrices(bars[index], (price) => price * factor);
      expect(findIndexes(bars, start)).toEqual(findIndexes(bars).filter((index) => index >= start));
    }),
  );
});
