import { copyFileSync, readdirSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createTempDirectory, runBarwire } from '../support/cli.ts';
import { connectClient, createDeal, createHello, createHistory, withJournal } from '../support/engine.ts';
import { bars, ENTRY, fillDisk, LONG_POSITION, POLL_OPTIONS, startLiveRun } from './live-fixture.ts';

const STRATEGY = 'thresholdOpen: 0\nlimits: { drawdown: { percent: 10 } }';
const IN_DRAWDOWN = { ...LONG_POSITION, balance: 8000, equity: 8000 };
const CLOSE_REQUEST = { action: 'close', reason: 'close-request' };

function replaceFile(path) {
  writeFileSync(`${path}.new`, 'other');
  renameSync(`${path}.new`, path);
}

/** Stops the engine, and starts it on `backupPath`, or on a new journal. */
async function restartOnBackup(live, backupPath) {
  await live.engine.close();
  for (const suffix of ['', '-wal', '-shm']) rmSync(join(live.directory, `journal.db${suffix}`), { force: true });
  if (backupPath) copyFileSync(backupPath, join(live.directory, 'journal.db'));
  await live.restartEngine();
}

// Windows does not let an open file be replaced.
describe.skipIf(process.platform === 'win32').each([
  ['truncated', truncateSync, ['journal-failed', 'drawdown']],
  ['replaced', replaceFile, ['signal', 'journal-failed', 'drawdown']],
])('after the journal is %s', (_, damageFile, reasons) => {
  async function damageJournal(live) {
    damageFile(join(live.directory, 'journal.db'));
    await expect.poll(live.getProblems, POLL_OPTIONS).toMatch(/recovery-/);
    return join(
      live.directory,
      readdirSync(live.directory).find((name) => name.startsWith('recovery-')),
    );
  }

  test('signals and deals go to a recovery journal, and the watermarks hold', async () => {
    const live = await startLiveRun(STRATEGY);
    await live.sendBar();
    const data = await damageJournal(live);
    expect(await live.sendBar()).toMatchObject({ action: 'hold', reason: 'journal-failed' });
    await live.send({ type: 'bye', returning: true });
    expect(await live.sendHello()).toMatchObject({ run: '1', lastBarTime: bars.time(301) });
    expect(await live.sendBar(IN_DRAWDOWN)).toMatchObject({ action: 'close', reason: 'drawdown' });
    await live.send(createDeal({ ticket: 77 }));
    const { signals, deals } = JSON.parse((await runBarwire(['log', '1', '--json'], { data })).stdout);
    expect(signals.map(({ reason }) => reason)).toEqual(reasons);
    expect(deals).toMatchObject([{ ticket: 77 }]);
  });

  test('a chart that was disconnected connects, and gets its close request', async () => {
    const live = await startLiveRun(STRATEGY);
    await live.monitor.pause(1, { close: true });
    await live.restartEngine();
    await damageJournal(live);
    expect(await live.sendHello()).toMatchObject({ type: 'welcome', paused: true });
    expect(await live.sendPing(0.01)).toMatchObject(CLOSE_REQUEST);
  });

  test('a restored backup gets the later bars, deals, close request and resume', async () => {
    const live = await startLiveRun(STRATEGY);
    const backupPath = join(createTempDirectory(), 'backup.db');
    const otherHello = createHello({ magic: 8 });
    await connectClient(live.engine.endpoint).request(otherHello);
    await live.monitor.pause(2, { close: true });
    await live.engine.close();
    copyFileSync(join(live.directory, 'journal.db'), backupPath);
    await live.restartEngine();
    await live.sendHello();
    await live.monitor.resume(2);
    await live.sendBar();
    await live.send(createDeal());
    await damageJournal(live);
    await live.monitor.pause(1, { close: true });

    await restartOnBackup(live, backupPath);
    expect(await connectClient(live.engine.endpoint).request(otherHello)).toMatchObject({ run: '2', paused: false });
    expect(await live.sendHello()).toMatchObject({ run: '1', lastBarTime: bars.time(299), lastDealTime: 0 });
    await live.send(createHistory(bars, 300, 301));
    await live.send(createDeal());
    expect(await live.sendPing(0.01)).toMatchObject(CLOSE_REQUEST);
    await live.monitor.resume(1);
    expect(await live.sendBar()).toMatchObject(ENTRY);
    expect(withJournal(live.directory, ({ read }) => read.listDeals(1))).toHaveLength(1);
    expect(await live.runCommand('verify', '1')).toMatchObject({ code: 0 });
  });

  test('a close request survives a restart on a new journal', async () => {
    const live = await startLiveRun(STRATEGY);
    await damageJournal(live);
    await live.monitor.pause(1, { close: true });
    await restartOnBackup(live);
    await live.sendHello();
    expect(await live.sendPing(0.01)).toMatchObject(CLOSE_REQUEST);
  });
});

test('unsaved writes are bounded, closes go on, and the chart resends its bars and deals afterwards', async () => {
  const live = await startLiveRun(STRATEGY, { options: { limits: { maxUnsavedWrites: 10 } } });
  const endFailure = fillDisk();
  for (let count = 0; count < 30; count++) await live.sendBar();
  await live.send(createDeal());
  expect(await live.sendBar(IN_DRAWDOWN)).toMatchObject({ action: 'close', reason: 'drawdown' });
  endFailure();
  await expect.poll(() => live.sendPing(0), POLL_OPTIONS).toMatchObject({ code: 'no-run' });
  const { run, lastBarTime, lastDealTime } = await live.sendHello();
  expect([run, lastDealTime]).toEqual(['1', 0]);
  expect(lastBarTime).toBeGreaterThan(bars.time(300));
  expect(lastBarTime).toBeLessThan(bars.time(310));
  await live.send(createHistory(bars, bars.indexFrom(lastBarTime) + 1, live.nextIndex));
  expect(await live.sendBar()).toMatchObject(ENTRY);
  expect(await live.runCommand('verify', '1')).toMatchObject({ code: 0 });
});

test('magic numbers above 2^53 stay distinct, and the first to connect takes over a rounded one', async () => {
  const live = await startLiveRun();
  await live.monitor.pause(1, { close: true });
  await live.send(createDeal());
  await live.engine.close();
  const roundedKey = JSON.stringify(['Demo-Server:1001', 'EURUSD', 2 ** 53]);
  withJournal(live.directory, ({ file }) => {
    file.run(`UPDATE runs SET seat = ?, origin = json_set(origin, '$.magic', ${2 ** 53})`, roundedKey);
    file.run('UPDATE pauses SET seat = ?', roundedKey);
    file.run('UPDATE deals SET scope = ?', roundedKey);
  });
  await live.restartEngine();
  expect(await live.sendHello({ magic: '9007199254740993' })).toMatchObject({ run: '1' });
  expect(await live.sendPing(0.01)).toMatchObject(CLOSE_REQUEST);
  await live.send(createDeal());
  expect(withJournal(live.directory, ({ read }) => read.listDeals(1))).toHaveLength(1);
  const otherHello = createHello({ magic: 2 ** 53, instance: 'b' });
  expect(await connectClient(live.engine.endpoint).request(otherHello)).toMatchObject({ run: '2', paused: false });
  expect(live.monitor.listRuns().map(({ magic }) => magic)).toEqual(['9007199254740992', '9007199254740993']);
});
