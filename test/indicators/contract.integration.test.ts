import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ALL_INDICATORS, DEFINITIONS } from '../../src/indicators/catalogue.ts';
import type { Definition } from '../../src/indicators/definition.ts';
import { parseIndicator } from '../../src/indicators/registry.ts';
import { BarSeries } from '../../src/market/bar-series.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { createBars, computeBuffers } from './indicator-helpers.ts';

/** Bars up to the first value that MT5 draws, with default parameters. */
// prettier-ignore
const WARMUPS = {
  ac: 38, ad: 1, adx: 29, adxwilder: 29, alligator: 21, ama: 11, ao: 34, atr: 15, bands: 21, bearspower: 14,
  bullspower: 14, bwmfi: 1, cci: 14, chaikin: 11, dema: 27, demarker: 15, envelopes: 15, force: 14, fractals: 5,
  frama: 28, gator: 21, ichimoku: 78, ma: 10, macd: 9, mfi: 15, momentum: 15, obv: 1, osma: 34, rsi: 15, rvi: 16,
  sar: 2, stddev: 20, stochastic: 9, tema: 40, trix: 40, vidya: 21, volumes: 1, wpr: 14,
};

const walk = [...madeUpBars({ count: 300, seed: 1 })];
const mapPrices = (bar, change) => ({
  ...bar,
  ...Object.fromEntries(['open', 'high', 'low', 'close'].map((field) => [field, change(bar[field])])),
});
const MARKETS = {
  'a random walk': BarSeries.from(walk),
  'flat prices and no volume': createBars(Array(200).fill(1.1)),
  'prices of 0': createBars(Array(200).fill(0)),
  'a flat period between moves': createBars([...walk.slice(0, 100), ...Array(100).fill(1.1), ...walk.slice(100)]),
  'a 50% jump': createBars(walk.map((bar, index) => (index < 150 ? bar : mapPrices(bar, (price) => 1.5 * price)))),
  'prices that cross 0': createBars(walk.map((bar) => mapPrices(bar, (price) => price - walk[150].close))),
  'bars with no range': createBars(walk.map((bar) => bar.close)),
};

function createSpecArbitrary(name: string, { parameters }: Definition) {
  const keywords = [
    'sma',
    'ema',
    'smma',
    'lwma',
    'close',
    'open',
    'high',
    'low',
    'median',
    'typical',
    'weighted',
    'tick',
    'real',
    'closeclose',
  ];
  const texts = [...keywords, '0', '0.05', '1', '2', '3', '7', '30'];
  const choices = Object.entries(parameters).map(([key, { parse }]) =>
    fc.constantFrom(...texts.filter((text) => parse(text) !== undefined).map((text) => `${key}=${text}`)),
  );
  return fc.tuple(...choices).map((parts) => `${name}(${parts.join(',')})`);
}

test('there are 38 built-in indicators with 56 buffers, each ready when MT5 first draws it', () => {
  const plans = ALL_INDICATORS.map((name) => parseIndicator(name));
  expect(plans).toHaveLength(38);
  expect(plans.flatMap((plan) => plan.buffers)).toHaveLength(56);
  expect(Object.fromEntries(plans.map((plan, index) => [ALL_INDICATORS[index], plan.create(1).warmup]))).toEqual(
    WARMUPS,
  );
});

describe.each(Object.entries(DEFINITIONS))('%s', (name, definition) => {
  const propertyOptions = { seed: 1, numRuns: name === 'patterns' ? 2 : 8, examples: [[name]] as [string][] };

  test('is NaN for its declared warm-up, and finite from then on in any market', async () => {
    const checkSpec = (spec: string) => {
      const { warmup } = parseIndicator(spec).create(1);
      for (const [market, bars] of Object.entries(MARKETS)) {
        for (const values of computeBuffers(spec, bars)) {
          // For Fractals, NaN is "no mark".
          const isInvalid = (value, index) =>
            index < warmup - 1 ? !Number.isNaN(value) : !Number.isFinite(value) && name !== 'fractals';
          expect(values.findIndex(isInvalid), `${spec} on ${market}`).toBe(-1);
        }
      }
    };
    await fc.assert(fc.property(createSpecArbitrary(name, definition), checkSpec), propertyOptions);
  });

  test('depends on the bars so far alone: not on later ones, a reused bar object, or the output array', async () => {
    const checkSpec = (spec: string) => {
      const bars = MARKETS['a random walk'];
      const expectedBuffers = computeBuffers(spec, bars);
      const indicator = parseIndicator(spec).create(1);
      const bar = bars.bar(0);
      const earlyRows = Array.from({ length: 150 }, (_, index) => {
        const out = new Float64Array(expectedBuffers.length + 1).fill(-7);
        if (!indicator.update(bars.bar(index, bar), out)) out.fill(NaN, 0, -1);
        return [...out];
      });
      expect(earlyRows).toEqual(earlyRows.map((_, index) => [...expectedBuffers.map((values) => values[index]), -7]));
    };
    await fc.assert(fc.property(createSpecArbitrary(name, definition), checkSpec), propertyOptions);
  });

  test('declares what each buffer is: levels move with the price, and distances scale with it', () => {
    const [original, doubled, raised] = [(price) => price, (price) => 2 * price, (price) => price + 1].map((change) =>
      computeBuffers(name, createBars(walk.map((bar) => mapPrices(bar, change)))).map((values) =>
        values.findLast(Number.isFinite)!,
      ),
    );
    parseIndicator(name).buffers.forEach(({ kind }, column) => {
      expect(raised[column] - original[column] > 0.99 && doubled[column] === 2 * original[column]).toBe(
        kind === 'level',
      );
      // These two multiply a price difference by volume, so no one unit fits them.
      if (name === 'force' || name === 'bwmfi') return;
      expect(doubled[column]).toBe(kind === 'level' || kind === 'distance' ? 2 * original[column] : original[column]);
    });
  });
});
