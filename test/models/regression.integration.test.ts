import { describe, expect, test } from 'vitest';
import { REDUCTIONS } from '../../src/models/regression/reduced-regression.ts';
import { BarSeries } from '../../src/market/bar-series.ts';
import { READY } from '../../src/models/forecast-table.ts';
import { Forecaster } from '../../src/models/forecaster.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { readBarFile } from '../../src/data/bar-file.ts';
import { loadStrategy } from '../../src/config/strategy-file.ts';
import { modelJobs } from '../../src/strategy/model-jobs.ts';
import { parseStrategy } from '../../src/strategy/schema.ts';
import { measureDirectionalAccuracy, computeMean } from '../support/directional-accuracy.ts';
import { findFixturePath } from '../support/prerequisites.ts';

const createJob = (settings: object = {}) =>
  modelJobs(parseStrategy({ models: { model: { type: 'regression', ...settings } } }))[0];

test.each([1.1, 50_000])('at a price near %d, has a directional accuracy over 57% on a flipping drift', (price) => {
  expect(
    computeMean(measureDirectionalAccuracy({ type: 'regression' }, { drift: 0.3, flipChance: 1 / 200, price }, 3)),
  ).toBeGreaterThan(57);
});

test('finds nothing in a random walk', () => {
  expect(Math.abs(computeMean(measureDirectionalAccuracy({ type: 'regression' }, {}, 3)) - 50)).toBeLessThan(1);
});

test('is ready by bar 250', () => {
  expect(new Forecaster(createJob()).warmup).toBeLessThanOrEqual(250);
});

describe('stays finite', () => {
  const file = findFixturePath('bars/BTCUSD_H1_2019-2026.csv');
  const movingBars = [...madeUpBars({ count: 900, seed: 1 })];
  const flatPrices = { open: 1.1, high: 1.1, low: 1.1, close: 1.1, tickVolume: 0 };
  const barsWithFlatPeriod = BarSeries.from(
    movingBars.map((bar, index) => (index > 300 && index < 700 ? { ...bar, ...flatPrices } : bar)),
  );
  const markets = file ? [barsWithFlatPeriod, readBarFile(file).bars.slice(-1000)] : [barsWithFlatPeriod];
  const article = loadStrategy('article-svd').models.regression;

  test.each(REDUCTIONS)(
    'with %s through a flat period and a 147-day data gap, with the default and the article settings',
    (reduction) => {
      for (const settings of [{}, article]) {
        for (const bars of markets) {
          const table = new Forecaster(createJob({ ...settings, reduction })).run(bars);
          expect(table.state(bars.length - 1)).toBe(READY);
          expect(table.rows.every(Number.isFinite)).toBe(true);
        }
      }
    },
  );
});

test('ignores samples that have left its window', () => {
  const job = createJob({ features: ['changes(1)'], ridge: 0, training: { window: 600 } });
  const [before, after] = [0.5, -0.5].map((autocorrelation) => madeUpBars({ count: 3000, seed: 1, autocorrelation }));
  const forecaster = new Forecaster(job);
  forecaster.run(before);
  const table = forecaster.run(after.slice(0, 1000));
  const lastChanges = Array.from({ length: 100 }, (_, offset) => [
    after.close(999 - offset) - after.close(998 - offset),
    table.change(999 - offset),
  ]);
  const slope =
    computeMean(lastChanges.map(([last, next]) => last * next)) / computeMean(lastChanges.map(([last]) => last * last));
  expect(slope).toBeCloseTo(-0.5, 0);
});

test('keeps saved weights until its window has as many bars as they were fitted on', () => {
  const bars = madeUpBars({ count: 1500, seed: 1 });
  const trained = new Forecaster(createJob());
  trained.run(bars.slice(0, 700));
  const saved = trained.save();
  const resumed = new Forecaster({ ...createJob(), pretrained: { saved, seenUntil: bars.time(699), frozen: false } });
  resumed.run(bars.slice(0, 1200));
  expect(resumed.save().arrays.slice(1)).toEqual(saved.arrays.slice(1));
  resumed.run(bars.slice(1200));
  expect(resumed.save().arrays.slice(1)).not.toEqual(saved.arrays.slice(1));
});

test('rejects a training schedule that is invalid for a regression', () => {
  expect(() => createJob({ training: { epochs: 2 } })).toThrow('Leave epochs at 1');
  expect(() => createJob({ training: { window: 1 } })).toThrow('cannot be fitted to one bar');
});
