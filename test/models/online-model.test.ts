import { describe, expect, it } from 'vitest';
import { BarSeries } from '../../src/market/bar-series.ts';
import { Features } from '../../src/features/features.ts';
import { FAILED, READY } from '../../src/models/forecast-table.ts';
import { Forecaster } from '../../src/models/forecaster.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { forecastBars } from '../../src/strategy/forecast-bars.ts';
import { modelJobs } from '../../src/strategy/model-jobs.ts';
import { parseStrategy } from '../../src/strategy/schema.ts';

const createBarsFromCloses = (count, close) =>
  BarSeries.from(
    Array.from({ length: count }, (_, index) => {
      const price = close(index);
      return {
        time: 60 * (index + 1),
        open: price,
        high: price,
        low: price,
        close: price,
        tickVolume: 7,
        spread: 0,
        realVolume: 0,
      };
    }),
  );

function createForecaster(settings, learner) {
  const [job] = modelJobs(parseStrategy({ models: { spy: { type: 'plugin', module: 'spy', ...settings } } }));
  return new Forecaster(job, new Map([['spy', () => ({ learn() {}, predict: () => 0, ...learner })]]));
}

/** Each call to a learner, with the index of the bar it came at. Bar i closes at 10,000 plus i squared. */
function recordLearnCalls(settings, count) {
  const calls = [];
  let now = 0;
  const learn = ([close], label, { isNew }) => calls.push({ now, sample: Math.sqrt(close - 10_000), label, isNew });
  const forecaster = createForecaster(
    { features: 'lwma(1)', stationary: false, scaling: 'none', ...settings },
    { learn },
  );
  const bars = createBarsFromCloses(count, (index) => 10_000 + index * index);
  for (; now < count; now++) forecaster.run(bars.slice(now, now + 1));
  return calls;
}

describe('the training schedule', () => {
  it.each([1, 5])('passes a label when its horizon of %i has passed, and no sooner', (horizon) => {
    const calls = recordLearnCalls({ horizon }, 60);
    expect(calls.length).toBe(40 - horizon);
    for (const { now, sample, label } of calls) {
      expect([now - sample, label]).toEqual([horizon, now * now - sample * sample]);
    }
  });

  it('runs its epochs over the window at each training interval, and marks each sample new once', () => {
    const calls = recordLearnCalls({ training: { every: 2, epochs: 2, window: 3 } }, 25);
    expect(calls.map(({ now, sample, isNew }) => `${now}:${sample}${isNew ? '*' : ''}`).join(' ')).toBe(
      '22:20* 22:21* 22:20 22:21 24:21 24:22* 24:23* 24:21 24:22 24:23',
    );
  });
});

describe('scores', () => {
  // Every change is 2 either way, so that is the volatility too.
  const zigzag = createBarsFromCloses(200, (index) => 100 + 2 * (index % 2));
  it.each([
    [0.1, {}, 0.2, 50],
    [-0.3, {}, -0.6, -75],
    [0, {}, 0, 0],
    [0.1, { horizon: 4 }, 0.4, 50],
    [0.25, { score: { against: 'last-change', factor: 1 } }, 0.5, 20],
  ])('a prediction of %d with %j is a change of %d and scores %d', (prediction, settings, change, score) => {
    const table = createForecaster(settings, { predict: () => prediction }).run(zigzag);
    expect([table.change(199), table.score(199)]).toEqual([change, score]);
  });
});

it('makes levels, distances and sums mean the same at any price', () => {
  const computeRow = (offset, scale) => {
    const features = new Features(['lwma(3)', 'changes(1)', 'obv', 'fractals']);
    const out = new Float64Array(features.names.length);
    for (const bar of createBarsFromCloses(40, (index) => offset + scale * index)) features.update(bar, out);
    return [...out];
  };
  const expected = [expect.closeTo(-2 / 3, 9), expect.closeTo(1, 9), 7, 0, 0];
  expect([computeRow(1, 0.001), computeRow(50_000, 30)]).toEqual([expected, expected]);
});

describe('a failing model', () => {
  const bars = madeUpBars({ count: 600, seed: 1 });

  it('reports divergence and stays failed, while the other models continue', () => {
    const unstable = { type: 'mlp', mlp: { loss: 'squared', learningRate: { start: 500 } } };
    const { tables, warnings } = forecastBars(parseStrategy({ models: { unstable, som: { type: 'som' } } }), bars);
    expect(warnings).toEqual([
      expect.stringMatching(/"unstable" stopped at 2000-01-.* diverged.*Lower its learning rate/),
    ]);
    expect(tables.map((table) => table.state(599))).toEqual([FAILED, READY]);
    expect(tables[0].rows.every(Number.isFinite)).toBe(true);
  });

  it('keeps the rows from before it threw', () => {
    let calls = 0;
    const predict = () => {
      if (++calls === 3) throw new Error('predict failed');
      return 1;
    };
    const forecaster = createForecaster({}, { predict });
    const table = forecaster.run(bars);
    expect([0, 1, 2, 3].map((step) => table.state(forecaster.warmup - 1 + step))).toEqual([
      READY,
      READY,
      FAILED,
      FAILED,
    ]);
    expect(forecaster.failure).toContain('predict failed');
  });

  it('reports too little history, and is ready by bar 250 with the defaults', () => {
    expect(forecastBars(parseStrategy({}), bars.slice(0, 150)).warnings).toEqual([
      expect.stringContaining('"som" needs 200 bars, has 150'),
    ]);
    expect(forecastBars(parseStrategy({}), bars.slice(0, 250)).warnings).toEqual([]);
  });
});
