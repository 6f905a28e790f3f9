import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withJournal } from '../support/engine.ts';
import { ENTRY, LONG_POSITION, POLL_OPTIONS, startLiveRun } from './live-fixture.ts';

const CLOSE_REQUEST = { action: 'close', reason: 'close-request' };
const PAUSED = { action: 'hold', reason: 'paused' };

describe('a paused run', () => {
  test('reports the pause in welcome', async () => {
    const live = await startLiveRun();
    expect(await live.sendHello()).toMatchObject({ paused: false });
    for (const close of [false, true]) {
      await live.monitor.pause(1, { close });
      await live.restartEngine();
      expect(await live.sendHello()).toMatchObject({ paused: true });
    }
    expect(await live.sendHello({ mode: 'tester' })).toMatchObject({ paused: false });
  });

  test('withholds the recorded entry from a repeated bar, and still verifies', async () => {
    const live = await startLiveRun();
    const entry = await live.sendBar();
    expect(entry).toMatchObject(ENTRY);
    await live.monitor.pause(1, { close: false });
    await live.restartEngine();
    await live.sendHello();
    expect(await live.repeatBar()).toMatchObject({ ...PAUSED, lots: 0, long: entry.long, barTime: entry.barTime });
    expect(await live.runCommand('verify', '1')).toMatchObject({ code: 0 });
  });

  test('keeps the closing half of a repeated reversal', async () => {
    const live = await startLiveRun('models: { p: { type: plugin, module: p.mjs } }', {
      files: { 'p.mjs': 'export default () => ({ learn() {}, predict: () => -1 });' },
    });
    expect(await live.sendBar(LONG_POSITION)).toMatchObject({ action: 'sell', reason: 'reversal' });
    await live.monitor.pause(1, { close: false });
    expect(await live.repeatBar(LONG_POSITION)).toMatchObject({ action: 'close', reason: 'reversal-blocked:paused' });
    expect(await live.repeatBar({ position: -0.01 })).toMatchObject(PAUSED);
  });

  test('opens no position on a bar that was being forecast when the pause arrived', async () => {
    const plugin = `import { existsSync, writeFileSync } from 'node:fs';
      const resolve = (name) => new URL(name, import.meta.url);
      export default () => ({ learn() {}, predict() {
        while (existsSync(resolve('block'))) writeFileSync(resolve('blocked'), '');
        return 1;
      } });`;
    const live = await startLiveRun('models: { p: { type: plugin, module: p.mjs } }', { files: { 'p.mjs': plugin } });
    live.writeFile('', 'block');
    const reply = live.sendBar();
    await expect.poll(() => existsSync(join(live.directory, 'strategies/blocked')), POLL_OPTIONS).toBe(true);
    await live.monitor.pause(1, { close: false });
    rmSync(join(live.directory, 'strategies/block'));
    expect(await reply).toMatchObject(PAUSED);
  });
});

describe('a close request', () => {
  test('survives an entry that was already sent', async () => {
    const live = await startLiveRun();
    expect(await live.sendBar()).toMatchObject(ENTRY);
    await live.monitor.pause(1, { close: true });
    expect(await live.repeatBar()).toMatchObject(PAUSED);
    expect(await live.repeatBar(LONG_POSITION)).toMatchObject(CLOSE_REQUEST);
    expect(await live.sendPing(0.01)).toMatchObject(CLOSE_REQUEST);
  });

  test('survives a flat bar from an EA that is blocked, as by an order with an unknown outcome', async () => {
    const live = await startLiveRun();
    await live.monitor.pause(1, { close: true });
    await live.sendBar({ blocked: 'order-pending' });
    expect(await live.sendPing(0.01)).toMatchObject(CLOSE_REQUEST);
  });

  test('is not downgraded by a pause, and repeated commands add no event', async () => {
    const live = await startLiveRun();
    for (const close of [false, false, true, true, false]) await live.monitor.pause(undefined, { close });
    expect(await live.sendPing(0.01)).toMatchObject(CLOSE_REQUEST);
    expect(
      withJournal(live.directory, ({ read }) => read.listEvents(1)).filter(({ kind }) => kind === 'pause'),
    ).toHaveLength(2);
  });

  test.each([true, false])('does not outlive forget (engine running: %s)', async (isEngineRunning) => {
    const live = await startLiveRun();
    await live.monitor.pause(1, { close: true });
    await live.send({ type: 'bye', returning: true });
    if (!isEngineRunning) await live.engine.close();
    expect(await live.runCommand('forget', '1')).toMatchObject({ code: 0 });
    if (!isEngineRunning) await live.restartEngine();
    expect(await live.sendHello()).toMatchObject({ run: '2' });
    expect(await live.sendPing(0.01)).toMatchObject(PAUSED);
  });

  test('survives the deletion of an earlier run of the chart', async () => {
    const live = await startLiveRun();
    await live.sendHello({ overrides: 'seed=1' });
    await live.monitor.pause(2, { close: true });
    expect(await live.runCommand('forget', '1')).toMatchObject({ code: 0 });
    expect(await live.sendPing(0.01)).toMatchObject(CLOSE_REQUEST);
  });
});
