import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FAILED, READY } from '../../src/models/forecast-table.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { forecastBars } from '../../src/strategy/forecast-bars.ts';
import { modelJobs } from '../../src/strategy/model-jobs.ts';
import { parseStrategy } from '../../src/strategy/schema.ts';
import { ModelPool } from '../../src/workers/model-pool.ts';
import { createTempDirectory } from '../support/cli.ts';

const bars = madeUpBars({ count: 900, seed: 2 });
const defaultStrategy = parseStrategy({});

function createPool(stepTimeoutMs = 60_000) {
  const pool = new ModelPool(stepTimeoutMs, 2);
  onTestFinished(() => pool.close());
  return pool;
}

/** Models whose `predict` has this body. `calls` counts its calls. */
function createPluginJobs(body, names = ['mine']) {
  const module = join(createTempDirectory(), 'model.mjs');
  const source = `import { threadId } from 'node:worker_threads';
    export default () => { let calls = 0; return { learn() {}, regime: 0, predict() { calls++; ${body}; return 1; } }; };`;
  writeFileSync(module, source);
  return modelJobs(
    parseStrategy({ models: Object.fromEntries(names.map((name) => [name, { type: 'plugin', module }])) }),
  );
}

test("a run's models train on different threads, neither of them the socket's", async () => {
  const group = await createPool().open(createPluginJobs('this.regime = threadId', ['a', 'b']), true);
  const threads = (await group.forecast(bars)).map((table) => table.regime(bars.length - 1));
  expect(new Set([0, ...threads]).size).toBe(3);
});

test.each([
  ['throws', 'throw new Error("test failure")', /test failure/, 60_000],
  ['ends its thread', 'process.exit(3)', /ended its thread/, 60_000],
  ['hangs', 'for (;;);', /more than 2 s on one step/, 2000],
])('a model that %s fails its own run only', async (_, failingCode, expectedMessage, stepTimeoutMs) => {
  const pool = createPool(stepTimeoutMs);
  const [healthy, failing] = [
    await pool.open(modelJobs(defaultStrategy), true),
    await pool.open(createPluginJobs(`if (calls > 500) { ${failingCode} }`), true),
  ];
  const first = await healthy.forecast(bars.slice(0, 400));
  expect((await failing.forecast(bars.slice(0, 400)))[0].state(399)).toBe(READY);

  const [[failed], second] = await Promise.all([
    failing.forecast(bars.slice(0, 800)),
    healthy.forecast(bars.slice(0, 800)),
  ]);
  expect(failed.state(399)).toBe(FAILED);
  expect(failing.failures).toEqual([expect.stringMatching(expectedMessage)]);
  expect((await failing.forecast(bars))[0].state(99)).toBe(FAILED);

  const third = await healthy.forecast(bars);
  expect(healthy.failures).toEqual([]);
  for (const [model, { rows }] of forecastBars(defaultStrategy, bars).tables.entries()) {
    expect([first, second, third].flatMap((tables) => [...tables[model].rows])).toEqual([...rows]);
  }
});

test('each plugin has a thread of its own, however small the pool', async () => {
  const pool = createPool();
  const groups = await Promise.all([1, 2, 3, 4].map(() => pool.open(createPluginJobs('this.regime = threadId'), true)));
  const tables = await Promise.all(groups.map((group) => group.forecast(bars)));
  expect(new Set(tables.map(([table]) => table.regime(bars.length - 1))).size).toBe(4);
});

test('healthy runs are answered while a plugin hangs', async () => {
  const pool = createPool(20_000);
  const healthy = [
    await pool.open(modelJobs(defaultStrategy), true),
    await pool.open(createPluginJobs('', ['a', 'b']), true),
  ];
  const hanging = await pool.open(createPluginJobs('for (;;);'), true);
  void hanging.forecast(bars);
  for (let count = 300; count < 320; count++) {
    await Promise.all(healthy.map((group) => group.forecast(bars.slice(0, count))));
  }
  expect(hanging.failures).toEqual([]);
});

test('a plugin that hangs in a timer, between two steps, is stopped', { timeout: 20_000 }, async () => {
  const group = await createPool(1000).open(createPluginJobs('setTimeout(() => { for (;;); })'), true);
  for (let count = 400; count < 800 && group.failures.length === 0; count++) await group.forecast(bars.slice(0, count));
  expect(group.failures).toEqual([expect.stringMatching(/more than 1 s/)]);
});

test('a live bar goes ahead of long work that was asked for first', async () => {
  const pool = createPool();
  const slow = await pool.open(
    createPluginJobs('for (const endTime = Date.now() + 20; Date.now() < endTime; );', ['a', 'b']),
    false,
  );
  const live = await pool.open(modelJobs(defaultStrategy), true);
  await live.forecast(bars.slice(0, 300));
  const long = slow.forecast(bars).then(() => 'long');
  for (let count = 301; count < 320; count++) {
    expect(await Promise.race([long, live.forecast(bars.slice(0, count)).then(() => 'live')])).toBe('live');
  }
});

test('a plugin that cannot be loaded refuses the run', async () => {
  await expect(createPool().open(createPluginJobs('not javascript'), true)).rejects.toMatchObject({
    code: 'model-start-failed',
    message: expect.stringContaining('models.mine.module'),
  });
});

test("a SOM's map comes from its thread", async () => {
  const group = await createPool().open(modelJobs(defaultStrategy), true);
  await group.forecast(bars);
  expect(await group.maps()).toEqual([
    { name: 'som', map: forecastBars(defaultStrategy, bars).forecasters[0].mapView() },
  ]);
});
