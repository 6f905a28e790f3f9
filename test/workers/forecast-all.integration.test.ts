import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { loadPlugins } from '../../src/config/plugins.ts';
import { getPackagePath } from '../../src/io/package-files.ts';
import { forecastBars } from '../../src/strategy/forecast-bars.ts';
import { modelJobs } from '../../src/strategy/model-jobs.ts';
import { parseStrategy } from '../../src/strategy/schema.ts';
import { forecastAll } from '../../src/workers/forecast-all.ts';
import { runPlugin } from '../../src/workers/run-plugin.ts';
import { createTempDirectory, runBarwire } from '../support/cli.ts';

const bars = madeUpBars({ count: 900, seed: 2 });
const createSource = (body) => `export default () => ({ learn() {}, predict() { ${body}; return 1; } });`;

function writeTempFile(name, text) {
  const path = join(createTempDirectory(), name);
  writeFileSync(path, text);
  return path;
}

const createSettings = (source) => ({
  models: { mine: { type: 'plugin', module: writeTempFile('model.mjs', source) } },
});

function runBacktest(source) {
  const rows = Array.from(bars, ({ time, open, high, low, close }) => [time, open, high, low, close].join());
  const barFile = writeTempFile('EURUSD_H1.csv', ['time,open,high,low,close', ...rows].join('\n'));
  const strategyFile = writeTempFile('mine.yaml', JSON.stringify(createSettings(source)));
  return runBarwire(['backtest', barFile, '--strategy', strategyFile]);
}

test('forecasts, warnings and weights equal those computed on the calling thread', async () => {
  const strategy = parseStrategy({
    models: {
      echo: { type: 'plugin', module: getPackagePath('examples', 'echo-model.mjs') },
      som: { type: 'som' },
      throwing: createSettings(createSource('throw new Error("test failure")')).models.mine,
    },
  });
  const expected = forecastBars(strategy, bars, await loadPlugins(modelJobs(strategy)));
  const actual = await forecastAll(strategy, bars);
  expect(expected.warnings).toHaveLength(1);
  expect([actual.tables, actual.warnings]).toEqual([expected.tables, expected.warnings]);
  expect(actual.forecasters[0].save()).toEqual(expected.forecasters[0].save());
});

test('a plugin that cannot be built is an error', async () => {
  const strategy = parseStrategy(createSettings('export default () => { throw new Error("test failure"); };'));
  await expect(forecastAll(strategy, bars)).rejects.toMatchObject({ code: 'model-start-failed' });
});

test.each([
  ['hangs in predict', createSource('for (;;);'), 'plugin-stopped'],
  ['hangs while it is imported', 'for (;;);', 'plugin-stopped'],
  ['awaits forever while it is imported', 'await new Promise(() => {});', 'plugin-stopped'],
  ['hangs while it builds its learner', 'export default () => { for (;;); };', 'plugin-stopped'],
  ['calls process.exit', createSource('process.exit(0)'), 'plugin-stopped'],
  ['has a syntax error', 'not javascript', 'plugin-load-failed'],
])('a plugin that %s is an error', async (_, source, code) => {
  const [job] = modelJobs(parseStrategy(createSettings(source)));
  await expect(runPlugin(job, bars, 1500)).rejects.toMatchObject({ code, message: expect.stringContaining('mine') });
});

test('backtest fails on a hanging plugin', { timeout: 40_000 }, async () => {
  expect(await runBacktest(createSource('for (;;);'))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/error: Model "mine" was stopped.*10 s/),
  });
});

test(
  "backtest prints all of a plugin's output to stderr, and exits although the plugin has a timer",
  { timeout: 40_000 },
  async () => {
    const source = `setInterval(() => {}, 1000); let count = 0; ${createSource('console.log(`call ${++count}`)')}`;
    const { code, stdout, stderr } = await runBacktest(source);
    expect([code, stderr]).toEqual([0, expect.stringContaining('call 500\n')]);
    expect(stdout).not.toContain('call 500');
  },
);

test('the library runs a plugin in a program started with --input-type', () => {
  const program = `import * as barwire from ${JSON.stringify(pathToFileURL(getPackagePath('dist', 'index.js')))};
    const strategy = barwire.parseStrategy(${JSON.stringify(createSettings(createSource('')))});
    const { tables } = await barwire.forecastAll(strategy, barwire.madeUpBars({ count: 500, seed: 1 }));
    console.log(tables[0].state(499) === barwire.READY);`;
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', program], { encoding: 'utf8' })).toBe('true\n');
});
