import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { validateEndpoint } from '../../src/bridge/server.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { runBarwire, createTempDirectory } from '../support/cli.ts';
import {
  ANY_PORT,
  createBarRequest,
  connectClient,
  createDeal,
  createHello,
  createHistory,
  withJournal,
  spawnEngine,
} from '../support/engine.ts';

const bars = madeUpBars({ count: 1000, seed: 6 });
const POLL_OPTIONS = { timeout: 60_000 };
const readLogLines = (data) =>
  readFileSync(join(data, 'logs/barwire.log'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const matchFailure = (pattern) => ({ code: 1, stderr: expect.stringMatching(pattern) });

// Windows has no signals to send: there `kill` ends a process outright.
test.skipIf(process.platform === 'win32').each(['SIGINT', 'SIGTERM'])(
  '%s saves every run and log line, and exits with 0',
  async (signal) => {
    const engine = await spawnEngine();
    for (const mode of ['live', 'optimization', 'tester']) {
      const client = connectClient(engine.endpoint);
      await client.request(createHello({ mode }));
      for (let index = 0; index < 200; index++) await client.request(createBarRequest(bars, index));
    }
    expect(await engine.stop(signal)).toEqual([0, null]);
    const runs = withJournal(engine.data, ({ read }) =>
      read.listRuns().map(({ id, state }) => [state, read.countSignals(id)]),
    );
    expect(runs).toEqual([
      ['ended', 200],
      ['ended', 0],
      ['silent', 200],
    ]);
    const signals = readLogLines(engine.data).filter((line) => line.action);
    expect(signals.map(({ run, barTime }) => [run, barTime])).toEqual(
      [...bars.slice(0, 200)].map(({ time }) => [1, time]),
    );
    expect(engine.stderr()).toMatch(
      /info {2}run 1 EURUSD H1 2000-01-03 00:00:00: hold \(warming-up\), long 0, short 0, forecast 0\.00 x cost\n/,
    );
  },
);

test('a port or a data directory that is in use is refused, and the first engine continues', async () => {
  const { endpoint, data } = await spawnEngine();
  expect(await runBarwire(['serve', '--http', 'off', '--bind', endpoint])).toMatchObject(
    matchFailure(/has that port.*--bind/),
  );
  expect(await runBarwire(['serve', '--http', 'off', '--bind', ANY_PORT], { data })).toMatchObject(
    matchFailure(/Another engine.*--data/),
  );
  expect(await runBarwire(['serve', '--bind', ANY_PORT, '--http', endpoint.split(':')[2]])).toMatchObject(
    matchFailure(/--http/),
  );
  expect(await runBarwire(['serve', '--bind', '5555'])).toMatchObject(matchFailure(/Write it as tcp:/));
  expect(await connectClient(endpoint).request(createHello())).toMatchObject({ type: 'welcome' });
});

test("the engine serves its charts even if the dashboard's default port is unavailable", async () => {
  const preload = pathToFileURL(join(import.meta.dirname, 'reserved-ports.mjs')).href;
  const engine = await spawnEngine(undefined, { node: ['--import', preload], http: [] });
  expect(engine.stderr()).toMatch(/dashboard cannot listen on port.*continues without/);
  expect(await connectClient(engine.endpoint).request(createHello())).toMatchObject({ type: 'welcome' });
});

test('journal.db alone, as a backup would copy it, is soon complete', async () => {
  const { endpoint, data } = await spawnEngine();
  const client = connectClient(endpoint);
  await client.request(createHello());
  await client.request(createBarRequest(bars, 0));
  const countSignalsInBackup = () => {
    const backup = createTempDirectory();
    copyFileSync(join(data, 'journal.db'), join(backup, 'journal.db'));
    return withJournal(backup, ({ read }) => read.countSignals(1));
  };
  await expect.poll(countSignalsInBackup, { ...POLL_OPTIONS, interval: 300 }).toBe(1);
});

test('no report replaces the journal that it is made from', async () => {
  const { endpoint, data } = await spawnEngine();
  const client = connectClient(endpoint);
  await client.request(createHello());
  await client.request(createHistory(bars, 0, 300));
  for (const file of ['journal.db', 'journal.db-wal']) {
    const args = ['backtest', '--run', '1', '--report', join(data, file)];
    expect(await runBarwire(args, { data })).toMatchObject(matchFailure(/would be overwritten/));
  }
  expect(await runBarwire(['verify', '1'], { data })).toMatchObject({ code: 0 });
});

describe('access', () => {
  test('any address but loopback is refused without a password', () => {
    for (const local of ['tcp://127.0.0.1:5555', 'tcp://127.3.2.1:*', 'tcp://[::1]:5555', 'tcp://localhost:5555'])
      validateEndpoint(local, undefined);
    for (const host of ['*', '0.0.0.0', '[::]', 'eth0', '127.0.0.1.example']) {
      expect(() => validateEndpoint(`tcp://${host}:5555`, '')).toThrow(
        expect.objectContaining({ code: 'password-required' }),
      );
      validateEndpoint(`tcp://${host}:5555`, 'secret');
    }
  });

  test('a password admits only clients that send it, and reaches no log', async () => {
    const file = join(createTempDirectory(), 'password.txt');
    writeFileSync(file, 'right-sécret\r\n');
    const engine = await spawnEngine(undefined, { args: ['--password-file', file, '--verbose'] });
    for (const password of ['wrong-secret', undefined]) {
      await expect(connectClient(engine.endpoint, { password, timeoutMs: 700 }).request(createHello())).rejects.toThrow(
        /same password/,
      );
    }
    expect(
      await connectClient(engine.endpoint, { password: 'right-sécret' }).request(createHello({ instance: 'b' })),
    ).toMatchObject({ run: '1' });
    await expect.poll(() => JSON.stringify(readLogLines(engine.data)), POLL_OPTIONS).toMatch(/wrong password.*Started/);
    expect(engine.stderr() + JSON.stringify(readLogLines(engine.data))).not.toMatch(/cret/);
  });
});

test('text from the wire stays text in the log, the journal and CSV', async () => {
  const symbol = "=1+1'); DROP TABLE runs;--\n12:00:00 info  forged \u001b[2J\0\ud800";
  const { endpoint, data, stderr } = await spawnEngine();
  const client = connectClient(endpoint);
  await client.request(createHello({ symbol, account: '../../@x' }));
  await client.request(createBarRequest(bars, 0));
  await client.request(createDeal({ cause: '=HYPERLINK("x")' }));
  await expect.poll(stderr, POLL_OPTIONS).toMatch(/HYPERLINK/);
  expect(withJournal(data, ({ read }) => read.getRun(1).instrument.symbol)).toBe(symbol);
  const printLog = async (...args) => (await runBarwire(['log', ...args], { data })).stdout;
  const verifyOutput = (await runBarwire(['verify', '1'], { data })).stdout;
  for (const text of [stderr(), await printLog(), await printLog('1'), verifyOutput]) {
    expect(text).toContain('--\\u000a12:00:00 info  forged \\u001b[2J');
    expect(text.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  }
  expect(await printLog('--csv')).toContain(`"'=1+1`);
  expect(await printLog('1', '--deals')).toContain(`"'=HYPERLINK`);
});
