import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { backtest } from '../../src/reporting/backtester.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { parseOverride } from '../../src/config/overrides.ts';
import { loadStrategy } from '../../src/config/strategy-file.ts';
import { readBarFile } from '../../src/data/bar-file.ts';
import { formatTime, parseTime } from '../../src/market/time.ts';
import { extractMetrics } from '../../src/research/trials/trial.ts';
import { forecastBars } from '../../src/strategy/forecast-bars.ts';
import { barsToLearn } from '../../src/strategy/learn-from.ts';
import { createTempDirectory, runBarwire } from '../support/cli.ts';
import { createLagPlugin, runJsonCommand, startCommand, waitUntil, writeBarFile } from './fixtures.ts';

const bars = madeUpBars({ count: 2000, seed: 1, autocorrelation: 0.2 });
const file = writeBarFile(bars);
const baseArgs = ['optimize', file, '--range', 'thresholdOpen=10:40:10'];

async function runWithTrialsCsv(args: string[]) {
  const csv = join(createTempDirectory(), 'trials.csv');
  const { files, ...result } = await runJsonCommand([...args, '--csv', csv]);
  const [header, ...rows] = readFileSync(csv, 'utf8')
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  return {
    result,
    files,
    rows: rows.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index]]))),
  };
}

describe('trials', () => {
  const ranges = [
    'thresholdOpen=10,30',
    'models.rbm.rbm.hidden=4,8',
    'models.som.weight=0.5,1',
    'takeProfit.points=100:200:100',
    'learnFrom=2000-01-03,2000-01-10',
  ];
  const args = [
    'optimize',
    file,
    '--commission',
    '3',
    '--from',
    '2000-01-05',
    '--set',
    'learnFrom=2000-02-01',
    '--range',
    ...ranges,
  ];

  test('each equals a backtest with its settings, on any number of threads', async () => {
    const { result, rows } = await runWithTrialsCsv([...args, '--threads', '3']);
    expect(result.trials).toBe(32);
    const { instrument } = readBarFile(file);
    for (const row of rows) {
      const paths = ranges.map((range) => range.split('=')[0]);
      const strategy = loadStrategy(
        'default',
        paths.map((path) => parseOverride(`${path}=${row[path]}`)),
      );
      const trainingBars = barsToLearn(strategy, bars, () => {});
      const { summary } = backtest({
        strategy,
        instrument,
        bars: trainingBars,
        forecasts: forecastBars(strategy, trainingBars).tables,
        conditions: { commission: 3 },
        from: parseTime(result.best.from),
        to: parseTime(result.best.to),
      });
      expect(row).toMatchObject(
        Object.fromEntries(Object.entries(extractMetrics(summary)).map(([name, value]) => [name, String(value)])),
      );
    }
    expect(new Set(rows.map((row) => row.netProfit)).size).toBe(32);
    expect(await runWithTrialsCsv([...args, '--threads', '1'])).toMatchObject({ result, rows });
  });

  test.each(['random', 'genetic'])('a %s search is the same on any number of threads', async (method) => {
    const search = [...baseArgs, 'takeProfit.atr=1:9:1', 'seed=1,2', '--search', method, '--trials', '20'];
    const { result, rows } = await runWithTrialsCsv([...search, '--threads', '1']);
    expect(result.trials).toBe(20);
    expect(result.luck.overfitting === null).toBe(method === 'genetic');
    expect(await runWithTrialsCsv([...search, '--threads', '3'])).toMatchObject({ result, rows });
  });

  test.each([
    ['balance', 'netProfit', 1],
    ['profit-factor', 'profitFactor', 1],
    ['expected-payoff', 'expectedPayoff', 1],
    ['recovery-factor', 'recoveryFactor', 1],
    ['sharpe', 'sharpeRatio', 1],
    ['drawdown', 'drawdownPercent', -1],
  ])('%s ranks by %s, among those with enough trades', async (criterion, metric, sign) => {
    const { rows } = await runWithTrialsCsv([
      'optimize',
      file,
      '--range',
      'thresholdOpen=5:70:5',
      '--criterion',
      criterion,
    ]);
    const eligibleRows = rows.filter(({ trades }) => Number(trades) >= 30);
    expect(eligibleRows.length).toBeLessThan(rows.length);
    expect(rows.slice(0, eligibleRows.length)).toEqual(
      eligibleRows.toSorted((a, b) => sign * (Number(b[metric]) - Number(a[metric]))),
    );
  });

  test('a model trains once for all trading settings, and a trial with a failed model is not eligible', async () => {
    const plugin = createLagPlugin();
    const { code, stdout, stderr } = await runBarwire([
      ...baseArgs,
      'models.lag.options.lag=3,7',
      'models.lag.weight=0.5,1',
      '--strategy',
      plugin.strategy,
      '--json',
    ]);
    expect(code).toBe(0);
    expect(plugin.getStartedLags().sort()).toEqual([3, 7]);
    expect(stderr).toMatch(/a model failed are not eligible/);
    expect(JSON.parse(stdout).top.map(({ settings }: never) => settings['models.lag.options.lag'])).toEqual(
      Array(8).fill(3),
    );
  });

  test('on a short history the default --min-trades is relaxed and reported; an explicit one is not', async () => {
    const short = [...baseArgs, '--from', '2000-03-23'];
    const { best, top, findings } = await runJsonCommand(short);
    expect(findings).toContainEqual(
      expect.stringMatching(/^No trial made 30 trades, so the minimum was lowered to \d+/),
    );
    expect(best.summary.netProfit).toBe(Math.max(...top.map(({ netProfit }: never) => netProfit)));
    expect((await runBarwire([...short, '--min-trades', '30'])).stderr).toMatch(
      /No trial made 30 trades; the maximum was [1-9]/,
    );
  });

  test('results in points rank by the drawdown in points, and show no percentage of a deposit', async () => {
    const { best, top } = await runJsonCommand([...baseArgs, '--symbol', 'UNHEARD', '--criterion', 'drawdown']);
    const drawdowns = top.map(({ drawdown }: never) => drawdown);
    expect(drawdowns).toEqual(drawdowns.toSorted((a: number, b: number) => a - b));
    expect(best.summary).toMatchObject({
      unit: 'points',
      equityDrawdown: { maximal: drawdowns[0], relativePercent: null },
    });
    expect(top[0].drawdownPercent).toBeNull();
  });

  test('invalid combinations are skipped, with a warning', async () => {
    const { stdout, stderr } = await runBarwire([
      'optimize',
      file,
      '--range',
      'thresholdOpen=20,200',
      'seed=-1,1',
      '--json',
    ]);
    expect(JSON.parse(stdout).trials).toBe(1);
    expect(stderr).toMatch(/Invalid combinations were skipped/);
  });
});

describe('the out-of-sample bars', () => {
  test('do not affect the search', async () => {
    const other = madeUpBars({ count: 2000, seed: 2, autocorrelation: -0.4 });
    const changed = writeBarFile([...bars.slice(0, 1500), ...other.slice(1500)]);
    const [before, after] = [await runJsonCommand(baseArgs), await runJsonCommand(baseArgs.with(1, changed))];
    expect(before.holdout.from).toBe(formatTime(bars.time(1500)));
    expect(after.holdout.summary.netProfit).not.toBe(before.holdout.summary.netProfit);
    expect([after.best, after.top, after.luck]).toEqual([before.best, before.top, before.luck]);
  });

  test('count their uses, and the ledger counts settings across commands', async () => {
    const data = createTempDirectory();
    const gateOff = ['--set', 'limits.minCostRatio=none'];
    const first = await runJsonCommand([...baseArgs, ...gateOff], { data });
    expect(first).toMatchObject({ holdout: { looks: 1, settingsTried: 1 }, luck: { settingsTried: 4 } });
    await runJsonCommand(['backtest', file, '--set', 'thresholdOpen=77'], { data });
    // The search has tried this one already.
    await runJsonCommand(['backtest', file, ...gateOff, '--set', 'thresholdOpen=40', '--to', '2000-02-01'], { data });
    const second = await runJsonCommand([...baseArgs.with(3, 'thresholdOpen=10:60:10'), ...gateOff], { data });
    expect(second.best).toEqual(first.best);
    expect(second).toMatchObject({ holdout: { looks: 2, settingsTried: 2 }, luck: { settingsTried: 7 } });
    expect(second.luck.deflatedSharpe).toBeLessThan(first.luck.deflatedSharpe);
  });

  test('can start at a date, or be none', async () => {
    expect((await runJsonCommand([...baseArgs, '--holdout', '2000-03-01'])).holdout.from).toBe('2000-03-01 00:00:00');
    expect(await runJsonCommand([...baseArgs, '--holdout', '0'])).toMatchObject({
      holdout: null,
      best: { summary: { bars: 2000 } },
    });
  });
});

describe("the best trial's files", () => {
  test('give the same results by name, even on a longer history', async () => {
    const data = createTempDirectory();
    const { best, holdout, files } = await runJsonCommand(
      [...baseArgs.with(1, writeBarFile(bars.slice(100))), 'seed=1,2'],
      { data },
    );
    for (const { from, to, summary } of [best, holdout]) {
      expect(
        (await runJsonCommand(['backtest', file, '--strategy', files.name, '--from', from, '--to', to], { data }))
          .summary,
      ).toEqual(summary);
    }
    expect(readFileSync(files.report, 'utf8')).toContain('thresholdOpen');
  });

  test('include a .set that names the strategy and clears every input that would override it', async () => {
    const { files, best } = await runJsonCommand([...baseArgs, '--name', 'mine', '--spread', '0']);
    const text = readFileSync(files.set, 'utf16le');
    expect(text).toMatch(/^\uFEFF;.*\r\n/);
    const inputs = Object.fromEntries([...text.matchAll(/^(\w+)=([^|\r]*)/gm)].map(([, name, value]) => [name, value]));
    const source = readFileSync('mql5/Include/Barwire/Inputs.mqh', 'utf8');
    const overridingInputs = [...source.matchAll(/input \w+ (\w+) = (""|-1)/g)].map(([, name, value]) => [
      name,
      value.replace('""', ''),
    ]);
    expect(inputs).toEqual({
      InpStrategy: 'mine',
      InpTradeFrom: String(parseTime(best.from)),
      ...Object.fromEntries(overridingInputs),
    });
  });

  test('never replace an edited copy, and are not written twice', async () => {
    const data = createTempDirectory();
    const { files } = await runJsonCommand(baseArgs, { data });
    expect((await runJsonCommand(baseArgs, { data })).files).toEqual(files);
    writeFileSync(files.strategy, 'thresholdOpen: 55');
    expect(basename((await runJsonCommand(baseArgs, { data })).files.strategy)).toBe(`${files.name}-2.yaml`);
    expect(readFileSync(files.strategy, 'utf8')).toBe('thresholdOpen: 55');
  });

  test.each(['Default', 'LIVE', '../live', 'nul'])('cannot take the name %s', async (name) => {
    const data = createTempDirectory();
    mkdirSync(join(data, 'strategies'));
    writeFileSync(join(data, 'strategies', 'live.yml'), 'seed: 1');
    const { code, stderr } = await runBarwire([...baseArgs, '--name', name], { data });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/is taken by|--name takes|reserved device name/)]);
    expect(readdirSync(data, { recursive: true })).toHaveLength(2);
  });

  test.each(['--csv', '--report'])('%s cannot replace the strategy in use', async (option) => {
    const data = createTempDirectory();
    const path = join(data, 'strategies', 'live.yaml');
    mkdirSync(join(data, 'strategies'));
    writeFileSync(path, 'seed: 1');
    expect((await runBarwire([...baseArgs, '--strategy', 'live', option, path], { data })).code).toBe(1);
    expect(readFileSync(path, 'utf8')).toBe('seed: 1');
  });
});

test('the result is printed even if the report cannot be written, and the CSV cannot overwrite it', async () => {
  const { code, stdout } = await runBarwire([...baseArgs, '--spread', '0', '--report', createTempDirectory()]);
  expect([code, stdout]).toEqual([1, expect.stringContaining('Best: thresholdOpen=')]);
  const path = join(createTempDirectory(), 'both');
  expect((await runBarwire([...baseArgs, '--report', path, '--csv', path])).stderr).toMatch(/name the same file/);
});

test('searches that share a new data directory all count', async () => {
  const data = createTempDirectory();
  await Promise.all(
    [1, 2, 3].map((seed) => runJsonCommand([...baseArgs, '--set', `seed=${seed}`, '--threads', '1'], { data })),
  );
  expect(await runJsonCommand(baseArgs, { data })).toMatchObject({
    luck: { settingsTried: 16 },
    holdout: { looks: 4 },
  });
});

test('Ctrl+C keeps the finished trials, and the same command resumes', async () => {
  const plugin = createLagPlugin();
  const data = createTempDirectory();
  const args = [...baseArgs, 'models.lag.options.lag=0:6:1', '--strategy', plugin.strategy, '--threads', '1'];
  const first = startCommand(args, { BARWIRE_DATA: data, HANG_AT: '6' });
  await waitUntil(() => plugin.getStartedLags().includes(6));
  first.child.kill('SIGINT');
  const code = await first.closed;
  // Windows cannot send a signal, and kills the process outright. The trials survive that too.
  if (process.platform !== 'win32')
    expect([code, first.output()]).toEqual([1, expect.stringMatching(/same command to resume/)]);

  const { files, ...resumed } = await runJsonCommand(args, { data });
  // Besides the unfinished model, only the best trial's and one that was in flight may train again.
  expect(plugin.getStartedLags().slice(7)).toContain(6);
  expect(plugin.getStartedLags().slice(7).length).toBeLessThanOrEqual(3);
  expect(await runJsonCommand(args)).toMatchObject({ ...resumed, files: { name: files.name } });
});

test.each([
  [[], /--range is required/],
  [['--range', 'tresholdOpen=1:2:1'], /tresholdOpen: .*Did you mean/],
  [['--range', 'thresholdOpen=200:300:50'], /thresholdOpen: .*100/],
  [['--range', 'thresholdOpen=0:100:0.01', 'thresholdClose=0:100:1'], /1,010,101 combinations.*--search genetic/],
  [['--range', 'thresholdOpen=99,100'], /No trial made 30 trades; the maximum was 0/],
  [['--range', 'seed=1,2', '--holdout', '25'], /fraction below 1/],
  [['--range', 'seed=1,2', '--holdout', '2030-01-01'], /no bars to hold out/],
  [['--range', 'seed=1,2', '--from', '2030-01-01'], /No bar falls between/],
  [['--range', 'seed=1,2', '--search', 'grid', '--trials', '1'], /A grid tries every/],
])('rejects %j', async (args, message) => {
  const { code, stdout, stderr } = await runBarwire(['optimize', file, ...args]);
  expect([code, stdout, stderr]).toEqual([1, '', expect.stringMatching(message)]);
  expect(stderr).not.toMatch(/\n\s+at /);
});
