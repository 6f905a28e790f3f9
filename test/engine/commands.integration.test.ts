import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { formatTime } from '../../src/market/time.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { SimulatedMarket } from '../../src/backtest/simulated-market.ts';
import { SimulatedTerminal } from '../../src/metatrader/simulated-terminal.ts';
import { runBarwire, BIN, createTempDirectory } from '../support/cli.ts';
import {
  createBarRequest,
  connectClient,
  startTestEngine,
  createHello,
  createHistory,
  withJournal,
  SPEC,
  writeStrategy,
} from '../support/engine.ts';
import { findFixturePath } from '../support/prerequisites.ts';

const bars = madeUpBars({ count: 700, seed: 8, drift: 0.3, flipChance: 0.02 });
const instrument = { symbol: 'EURUSD', timeframe: 'H1', spec: SPEC, specSource: 'broker' };
const POLL_OPTIONS = { timeout: 60_000 };
const parseCsv = (csv) =>
  csv
    .trim()
    .split('\n')
    .map((line) => line.split(','));

/** A live run that a simulated terminal trades from bar 300. `beforeStep` runs before each bar. */
async function createTradedRun({ conditions = {}, beforeStep = () => {} } = {}) {
  const engine = await startTestEngine();
  const market = new SimulatedMarket(instrument, bars, conditions);
  const terminal = new SimulatedTerminal(connectClient(engine.endpoint), market, 300, {
    mode: 'live',
    overrides: 'sizing.lots=1',
  });
  for (let step = 0; terminal.hasBars; step++) {
    await beforeStep(step, terminal, engine.monitor);
    await terminal.step();
  }
  await terminal.finish();
  const runCommand = (...args) => runBarwire(args, { data: engine.directory });
  return {
    ...engine,
    terminal,
    runCommand,
    readJson: async (...args) => JSON.parse((await runCommand(...args, '--json')).stdout),
  };
}

describe('verify', () => {
  const NO_DIFFERENCE = { slippage: 0, costs: 0, outages: 0, manual: 0, other: 0 };

  test('passes a clean run, and names the bar and field of any modified record', async () => {
    const { directory, runCommand, readJson, terminal } = await createTradedRun();
    const { results, ...summary } = await readJson('verify', '1');
    expect(summary).toMatchObject({ identical: true, bars: 700, signals: 399 });
    expect(results).toMatchObject({
      matched: terminal.trades.length,
      real: results.simulated,
      difference: NO_DIFFERENCE,
    });

    // Each is earlier than the last, so it becomes the first difference.
    const executeSql = (sql, ...values) => withJournal(directory, ({ file }) => file.run(sql, ...values));
    executeSql(`UPDATE signals SET signal = json_set(signal, '$.stopLoss', 7) WHERE bar_time = ?`, bars.time(600));
    expect(await runCommand('verify', '1')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(
        `differs at the bar of ${formatTime(bars.time(600))}, in "stopLoss".\n  recorded: 7`,
      ),
    });
    const { openBar } = terminal.trades[0];
    executeSql(
      `UPDATE signals SET account = json_set(account, '$.paused', json('true')) WHERE bar_time = ?`,
      bars.time(openBar - 1),
    );
    expect((await readJson('verify', '1')).difference).toMatchObject({
      barTime: formatTime(bars.time(openBar - 1)),
      field: 'action',
    });
    withJournal(directory, ({ read, write }) => {
      const segment = read.getSegment(1, 0, 700);
      segment.bars.rows[280 * 8 + 4] += 0.00001;
      write.dropBlocks(1, 0);
      write.addSegment(1, 0, segment);
    });
    expect((await readJson('verify', '1')).difference).toMatchObject({
      barTime: formatTime(bars.time(280)),
      field: expect.stringMatching(/^som\./),
    });
  });

  test('attributes commission and worse prices to costs and slippage', async () => {
    const { readJson, terminal } = await createTradedRun({ conditions: { commission: 3, slippage: 1 } });
    const { results } = await readJson('verify', '1');
    expect(results.matched).toBeGreaterThan(terminal.trades.length / 2);
    expect(results.difference).toMatchObject({ costs: -6 * results.matched, outages: 0, manual: 0 });
    expect(results.difference.slippage).toBeLessThan(0);
    expect((await readJson('verify', '1', '--commission', '3', '--slippage', '1')).results.difference).toEqual(
      NO_DIFFERENCE,
    );
  });

  test.each([
    ['outages', (step, terminal) => step === 100 && Array.from({ length: 40 }, () => terminal.skip())],
    [
      'manual',
      (step, _, monitor) => (step === 100 ? monitor.pause(1, { close: true }) : step === 140 && monitor.resume(1)),
    ],
  ])('attributes an entire difference to %s', async (cause, beforeStep) => {
    const { real, simulated, difference } = (await (await createTradedRun({ beforeStep })).readJson('verify', '1'))
      .results;
    expect(real.netProfit).not.toBe(simulated.netProfit);
    expect(difference).toEqual({ ...NO_DIFFERENCE, [cause]: expect.closeTo(real.netProfit - simulated.netProfit, 6) });
  });

  test('shows the trades that a signals-only run would have made', async () => {
    const { endpoint, directory } = await startTestEngine();
    const client = connectClient(endpoint);
    await client.request(createHello());
    await client.request(createHistory(bars, 0, 300));
    for (let index = 300; index < 400; index++) await client.request(createBarRequest(bars, index, { trading: false }));
    expect((await runBarwire(['verify', '1'], { data: directory })).stdout).toMatch(
      /made no trades.*makes [1-9]\d* trades[^]*\n(long|short) +0.01 +2000-/,
    );
  });
});

test('log lists runs and shows one, and --run stands for a file', async () => {
  const { runCommand, readJson, terminal } = await createTradedRun();
  expect((await runCommand('log')).stdout).toMatch(/1 +live +connected +EURUSD +H1 .* 700 +399/);
  expect((await runCommand('log', '1')).stdout).toMatch(
    /started[^]*signal +(buy|sell) 1 lots.*\n.* deal +(buy|sell) 1 lots to open/,
  );
  expect(await runCommand('log', '9')).toMatchObject({ code: 1, stderr: expect.stringMatching(/no run "9"/) });

  const logged = parseCsv((await runCommand('log', '1', '--csv')).stdout);
  const computed = parseCsv((await runCommand('signals', '--run', '1')).stdout);
  const selectScores = (rows) => rows.map((row) => row.slice(0, 3));
  expect(selectScores(logged)).toEqual(selectScores([computed[0], ...computed.slice(301, 700)]));
  expect(logged.map((row) => row[logged[0].indexOf('rbm.forecast')]).slice(1)).toEqual(
    computed.slice(301, 700).map((row) => row[7]),
  );

  const day = await readJson('log', '1', '--from', '2000-01-20', '--to', '2000-01-20');
  expect(day.signals.map(({ time }) => time.slice(0, 10))).toEqual(Array(24).fill('2000-01-20'));
  expect((await runCommand('log', '1', '--from', '2000-01-21', '--to', '2000-01-20')).stderr).toMatch(/Swap them/);
  expect(day.strategy.sizing).toEqual({ lots: 1 });

  const { trades } = await readJson(
    'backtest',
    '--run',
    '1',
    '--from',
    formatTime(bars.time(301)),
    '--set',
    'sizing.lots=2',
    '--set',
    'limits.maxLots=none',
  );
  expect(trades.map(({ lots, openPrice }) => [lots, openPrice])).toEqual(
    terminal.trades.map(({ openPrice }) => [2, openPrice]),
  );
  expect((await runCommand('signals', '--run', '1', '--timeframe', 'H4')).stderr).toMatch(/cannot be used with/);
});

test.each([[[]], [['--csv']]])(
  'log --follow %j prints each signal once, and continues with a successor',
  async (format) => {
    const { endpoint, directory, monitor } = await startTestEngine();
    const client = connectClient(endpoint);
    await client.request(createHello());
    await client.request(createBarRequest(bars, 0));
    const child = spawn(process.execPath, [BIN, 'log', '1', '--follow', '--data', directory, ...format]);
    onTestFinished(() => void child.kill());
    let output = '';
    child.stdout.on('data', (text) => (output += text));
    for (let count = 1; count <= 4; count++) {
      const times = [...bars.slice(0, count)].map(({ time }) => formatTime(time));
      await expect
        .poll(
          () =>
            output
              .split('\n')
              .filter((line) => line.includes('warming-up'))
              .map((line) => line.slice(0, 19)),
          POLL_OPTIONS,
        )
        .toEqual(times);
      if (count === 2) writeStrategy(directory, 'default.yaml', 'thresholdOpen: 33');
      await monitor.reload(undefined);
      await client.request(createBarRequest(bars, count));
    }
    expect(monitor.findRun(2).link).toBe('connected');
  },
);

test('forget deletes old runs under a running engine, and never one in use', async () => {
  const { endpoint, directory, runCommand, monitor, close } = await createTradedRun();
  const tester = connectClient(endpoint);
  for (let count = 0; count < 3; count++) {
    await tester.request(createHello({ mode: 'tester' }));
    await tester.request(createHistory(bars, 0, 100));
  }
  const listRunIds = () => monitor.listRuns().map(({ id }) => id);
  expect(await runCommand('forget', '2', '1')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Run 1 is in use, so nothing was deleted/),
  });
  expect((await runCommand('forget', '--before', '2001-01-01')).stdout).toBe('Deleted 0 runs.\n');
  expect(listRunIds()).toEqual([4, 3, 2, 1]);
  expect((await runCommand('forget', '--tests')).stdout).toBe('Deleted 2 runs.\n');
  expect(listRunIds()).toEqual([4, 1]);
  await close();
  expect(await runCommand('forget', '1', '4')).toMatchObject({ code: 0, stderr: '' });
  const tables = ['runs', 'blocks', 'signals', 'deals', 'events', 'strategies'];
  expect(
    withJournal(directory, ({ file }) => tables.map((table) => file.selectValue(`SELECT count(*) FROM ${table}`))),
  ).toEqual(tables.map(() => 0));
  expect(await connectClient((await startTestEngine(directory)).endpoint).request(createHello())).toMatchObject({
    run: '5',
    lastBarTime: 0,
  });
});

test('a disconnected run that is deleted is unloaded from the engine', async () => {
  const { endpoint, directory, monitor } = await startTestEngine(undefined, { limits: { disconnectTimeoutMs: 100 } });
  await connectClient(endpoint).request(createHello());
  await expect.poll(() => withJournal(directory, ({ read }) => read.getRun(1).state), POLL_OPTIONS).toBe('silent');
  expect(await runBarwire(['forget', '1'], { data: directory })).toMatchObject({ code: 0 });
  await expect.poll(() => monitor.listRuns(), POLL_OPTIONS).toEqual([]);
});

describe('demo', () => {
  test('labels its bars as synthetic, writes a report, and leaves the data directory alone', async () => {
    const [cwd, data] = [createTempDirectory(), createTempDirectory()];
    const { code, stdout } = await runBarwire(['demo'], { cwd, data });
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /^Synthetic bars[^]*4949 signals[^]*exactly the same trades[^]*says nothing of real markets/,
    );
    expect(readFileSync(join(cwd, 'barwire-demo.html'), 'utf8')).toContain('Synthetic bars');
    expect(readdirSync(data)).toEqual([]);
  });

  const file = findFixturePath('bars/GBPUSD_D1_2015-2026.csv');
  test.skipIf(!file)('trades a real file as a backtest does, under limits', async () => {
    const cwd = createTempDirectory();
    const settings = ['sizing.riskPercent=1', 'limits.dailyLoss.percent=1.5', 'breakEven.atr=1'].flatMap((setting) => [
      '--set',
      setting,
    ]);
    const { stdout } = await runBarwire(['demo', file, '--report', 'out.html', ...settings], { cwd });
    expect(stdout).toMatch(/exactly the same trades/);
    expect(existsSync(join(cwd, 'out.html'))).toBe(true);
  });
});
