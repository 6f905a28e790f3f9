import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { formatTime } from '../../src/market/time.ts';
import { createTempDirectory, runBarwire } from '../support/cli.ts';
import { createLagPlugin, runJsonCommand, writeBarFile } from './fixtures.ts';

const rangeArgs = ['--range', 'thresholdOpen=10:40:10', 'takeProfit.atr=1,3'];
const zeroCostArgs = ['--spread', '0', '--seeds', '1'];
const bars = madeUpBars({ count: 3000, seed: 1, autocorrelation: 0.3 });
const file = writeBarFile(bars);
const computeSum = (values: number[]) => values.reduce((total, value) => total + value);

// The error rates over hundreds of markets are in bench/suites/verdict.ts.
describe('the verdict', () => {
  test.each([1, 2])('is no-edge on a random walk (seed %i)', async (seed) => {
    expect(
      (
        await runJsonCommand([
          'validate',
          writeBarFile(madeUpBars({ count: 5000, seed })),
          ...rangeArgs,
          ...zeroCostArgs,
        ])
      ).verdict,
    ).toBe('no-edge');
  });

  test.each([1, 2, 3])('is no-edge on a drift that is profitable (seed %i)', async (seed) => {
    const drifting = writeBarFile(madeUpBars({ count: 5000, seed, drift: 0.15 }));
    const { verdict, luck, findings } = await runJsonCommand(['validate', drifting, ...rangeArgs, ...zeroCostArgs]);
    expect(luck.probabilisticSharpe).toBeGreaterThan(0.975);
    expect([verdict, findings[0]]).toEqual(['no-edge', expect.stringContaining('drift')]);
  });

  test('is edge with autocorrelation, unless costs exceed it', async () => {
    const { verdict, shifts, accuracy } = await runJsonCommand(['validate', file, ...rangeArgs, ...zeroCostArgs]);
    expect([verdict, shifts.beaten]).toEqual(['edge', 1]);
    expect(accuracy.find(({ model }: never) => model === 'rbm').againstNoChange.pValue).toBeLessThan(0.001);
    const costlyArgs = ['--spread', '60', '--seeds', '1', '--set', 'limits.minCostRatio=none'];
    expect(await runJsonCommand(['validate', file, ...costlyArgs])).toMatchObject({
      verdict: 'no-edge',
      shifts: { beaten: 1 },
    });
  });

  test('is too-few-trades under 30, and when no trial is eligible', async () => {
    const sparse = await runJsonCommand(['validate', file, '--from', '2000-05-05', ...zeroCostArgs]);
    expect(sparse.outOfSample.trades).toBeGreaterThan(0);
    expect(sparse.verdict).toBe('too-few-trades');
    const { verdict, folds } = await runJsonCommand([
      'validate',
      file,
      '--range',
      'thresholdOpen=99,100',
      ...zeroCostArgs,
    ]);
    expect([verdict, folds[0].settings]).toEqual(['too-few-trades', null]);
  });
});

describe('folds', () => {
  test.each([[[]], [['--anchored', '--search', 'genetic', '--trials', '20']]])(
    'later bars change nothing in or before one, with %j',
    async (extra) => {
      const args = [...rangeArgs, 'models.rbm.rbm.hidden=4,8', 'stopLoss.atr=1,2', '--seeds', '1', ...extra];
      const before = await runJsonCommand(['validate', file, ...args]);
      // From the start of the third test on: its settings were chosen by then, and only its result may change.
      const splitIndex = [...bars].findIndex(({ time }) => formatTime(time) === before.folds[2].test.from);
      const other = madeUpBars({ count: 3000, seed: 9, autocorrelation: -0.3, spread: 40 });
      const after = await runJsonCommand([
        'validate',
        writeBarFile([...bars.slice(0, splitIndex), ...other.slice(splitIndex)]),
        ...args,
      ]);
      expect(after.folds.slice(0, 2)).toEqual(before.folds.slice(0, 2));
      expect([after.folds[2].train, after.folds[2].settings]).toEqual([
        before.folds[2].train,
        before.folds[2].settings,
      ]);
      expect(after.folds[2].test).not.toEqual(before.folds[2].test);
    },
  );

  test('each selection equals that of optimize, each window equals a backtest, and the profits add up', async () => {
    const { folds, outOfSample } = await runJsonCommand([
      'validate',
      file,
      ...rangeArgs,
      '--folds',
      '2',
      '--seeds',
      '1',
    ]);
    for (const { train, settings, test } of folds) {
      expect(train.to < test.from).toBe(true);
      const { best } = await runJsonCommand([
        'optimize',
        file,
        ...rangeArgs,
        '--holdout',
        '0',
        '--min-trades',
        '10',
        '--from',
        train.from,
        '--to',
        train.to,
      ]);
      expect(settings).toEqual(best.settings);
      const set = Object.entries(settings).flatMap(([path, value]) => ['--set', `${path}=${value}`]);
      const { summary } = await runJsonCommand(['backtest', file, ...set, '--from', test.from, '--to', test.to]);
      expect(test.figures).toMatchObject({ netProfit: summary.netProfit, trades: summary.trades });
    }
    expect(outOfSample.netProfit).toBeCloseTo(
      computeSum(folds.map(({ test }: never) => test['figures']['netProfit'])),
      6,
    );
  });

  test('each model setting trains once for all folds', async () => {
    const plugin = createLagPlugin();
    await runJsonCommand([
      'validate',
      file,
      '--strategy',
      plugin.strategy,
      ...rangeArgs,
      'models.lag.options.lag=0,1,2',
      ...zeroCostArgs,
    ]);
    expect(plugin.getStartedLags().sort()).toEqual([0, 1, 2]);
  });
});

test('seeds and baselines equal the walk-forward results of those strategies', async () => {
  const args = ['validate', file, ...rangeArgs, 'models.rbm.mlp.hidden=4,8'];
  const { seeds, baselines } = await runJsonCommand([...args, '--seeds', '2']);
  const getProfit = async (base: string[], ...settings: string[]) =>
    (await runJsonCommand([...base, '--seeds', '1', ...settings.flatMap((setting) => ['--set', setting])])).outOfSample
      .netProfit;
  expect(seeds[1]).toMatchObject({ seed: 43, netProfit: await getProfit(args, 'seed=43') });
  expect(seeds[1].netProfit).not.toBe(seeds[0].netProfit);
  expect(baselines.map(({ name }: never) => name)).toEqual([
    'som alone',
    'rbm alone',
    'plain MLP',
    'buy and hold',
    'no change',
  ]);
  expect(baselines[0].netProfit).toBe(await getProfit(args.slice(0, -1), 'models.rbm=none'));

  // Without the SOM's longer warm-up, the folds are the same only from a given date.
  const later = [...args, '--from', '2000-01-20'];
  const mlp = (await runJsonCommand([...later, '--seeds', '1'])).baselines[2];
  expect(mlp.netProfit).toBe(await getProfit(later, 'models.som=none', 'models.rbm.type=mlp'));
});

test('a strategy selected by optimize is tested only out-of-sample', async () => {
  const data = createTempDirectory();
  const { holdout, files } = await runJsonCommand(['optimize', file, ...rangeArgs], { data });
  const args = ['validate', file, '--strategy', files.name, '--seeds', '1'];
  expect((await runJsonCommand(args, { data })).outOfSample.from).toBe(holdout.from);
  expect((await runJsonCommand([...args, '--from', '2000-01-01'], { data })).reason).toBe('in-sample');
  expect((await runBarwire([...args, '--to', '2000-02-01'], { data })).stderr).toMatch(/no bar here is out-of-sample/);
  expect((await runJsonCommand([...args, ...rangeArgs], { data })).outOfSample.from < holdout.from).toBe(true);
});

test('a selected strategy is still recognised with other lots, stops or history, and not with another searched value', async () => {
  const data = createTempDirectory();
  const { holdout, files } = await runJsonCommand(['optimize', file, ...rangeArgs], { data });
  const getFirstTestTime = async (...settings: string[]) => {
    const set = settings.flatMap((setting) => ['--set', setting]);
    return (await runJsonCommand(['validate', file, '--strategy', files.name, '--seeds', '1', ...set], { data }))
      .outOfSample.from;
  };
  expect(await getFirstTestTime('sizing.lots=0.1', 'stopLoss.atr=3', 'learnFrom=2000-01-10')).toBe(holdout.from);
  expect((await getFirstTestTime('thresholdOpen=21')) < holdout.from).toBe(true);
});

test('a strategy that ranks first in a search unchanged can still be validated', async () => {
  const data = createTempDirectory();
  const { best } = await runJsonCommand(['optimize', file, '--range', 'thresholdOpen=20,100', '--holdout', '0'], {
    data,
  });
  expect(best.settings).toEqual({ thresholdOpen: 20 });
  expect((await runJsonCommand(['validate', file, ...zeroCostArgs], { data })).verdict).toBe('edge');
});

test.each([
  ['--set', 'limits.maxNovelty=1.2'],
  ['--range', 'limits.maxNovelty=1.1,1.2'],
])('baselines without a SOM have no novelty limit: %s %s', async (...limit) => {
  const [limited, unlimited] = await Promise.all([
    runJsonCommand(['validate', file, ...rangeArgs, ...zeroCostArgs, ...limit]),
    runJsonCommand(['validate', file, ...rangeArgs, ...zeroCostArgs]),
  ]);
  expect(limited.baselines[0]).not.toEqual(unlimited.baselines[0]);
  expect(limited.baselines.slice(1, 3)).toEqual(unlimited.baselines.slice(1, 3));
});

test('a combination that is invalid only for a baseline gives no warning', async () => {
  const { code, stderr } = await runBarwire(['validate', file, '--range', 'limits.maxNovelty=none,2', ...zeroCostArgs]);
  expect([code, stderr]).toEqual([0, expect.not.stringContaining('Invalid combinations')]);
});

test('prints the verdict last, and writes a report', async () => {
  const report = join(createTempDirectory(), 'report.html');
  const { stdout } = await runBarwire(['validate', file, ...zeroCostArgs, '--report', report]);
  expect(stdout.trim().split('\n').at(-1)).toMatch(/^Edge: /);
  expect(readFileSync(report, 'utf8')).toContain('plain MLP');
});

test('a history too short for the models is rejected', async () => {
  const { code, stderr } = await runBarwire(['validate', writeBarFile(bars.slice(0, 150))]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/they need \d+ bars, and there are 150/)]);
});

test('prints a warning that several folds share once', async () => {
  const { stderr } = await runBarwire(['validate', file, ...zeroCostArgs, '--set', 'sizing.lots=0.015']);
  expect(stderr.match(/^warning: sizing\.lots is 0\.015/gm)).toHaveLength(1);
});
