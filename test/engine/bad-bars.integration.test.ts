import { describe, expect, test } from 'vitest';
import { createBarRequest, createHistory } from '../support/engine.ts';
import { bars, ENTRY, LONG_POSITION, POLL_OPTIONS, startLiveRun } from './live-fixture.ts';

const WARN = { options: { logLevel: 'warn' } };

/** The `bar` request for `index`, dated `hours` later. */
function createMisdatedBar(index, hours, fields = {}) {
  const message = createBarRequest(bars, index, fields);
  message.bar[0] += hours * 3600;
  message.nextTime += hours * 3600;
  return message;
}

describe('after a bar that is dated ahead', () => {
  test('a successor without it answers the next real bar as an undisturbed run does', async () => {
    const [live, reference] = [await startLiveRun(undefined, WARN), await startLiveRun()];
    const misdated = createMisdatedBar(300, 60);
    await live.send(misdated);
    // The EA names the engine's last bar in `after`, and follows the `gap` error.
    expect(await live.send(createBarRequest(bars, 300, { after: misdated.bar[0] }))).toMatchObject({
      code: 'gap',
      lastBarTime: bars.time(299),
    });
    for (let count = 0; count < 5; count++) {
      expect({ ...(await live.sendBar()), id: 0 }).toEqual({ ...(await reference.sendBar()), id: 0 });
    }
    await expect.poll(live.readLog, POLL_OPTIONS).toMatch(/"warn".*takes over from run 1.*dated ahead/);
    await live.restartEngine();
    expect(await live.sendHello()).toMatchObject({ run: '2', lastBarTime: bars.time(304) });
    for (const run of ['1', '2']) expect(await live.runCommand('verify', run)).toMatchObject({ code: 0 });
  });

  test('the daily loss still counts from the start of the real day', async () => {
    const live = await startLiveRun('thresholdOpen: 0\nlimits: { dailyLoss: { percent: 5 } }');
    await live.sendBar();
    await live.sendBar({ balance: 9600, equity: 9600 });
    await live.send(createMisdatedBar(302, 20, { balance: 9600, equity: 9600 }));
    await live.send(createBarRequest(bars, 302, { balance: 9600, equity: 9600 }));
    live.nextIndex = 303;
    expect(await live.sendBar({ ...LONG_POSITION, balance: 9600, equity: 9400 })).toMatchObject({
      action: 'close',
      reason: 'daily-loss',
    });
  });
});

test('bars that the run already has, as after a clock change, are logged and still close at a loss limit', async () => {
  const live = await startLiveRun('thresholdOpen: 0\nlimits: { equityFloor: 9000 }', WARN);
  await live.sendBar();
  const sendOldBar = (index, fields) => live.send(createBarRequest(bars, index, fields));
  expect(await sendOldBar(290)).toMatchObject({ action: 'hold', reason: 'old-bar' });
  expect(await sendOldBar(291, { ...LONG_POSITION, equity: 8000 })).toMatchObject({
    action: 'close',
    reason: 'equity-floor',
  });
  expect(live.getProblems()).toMatch(/older than/);
  await expect.poll(() => live.readLog().match(/older than/g), POLL_OPTIONS).toHaveLength(1);
  expect(await live.sendBar()).toMatchObject(ENTRY);
  expect(live.getProblems()).toBe('');
  await live.monitor.pause(1, { close: true });
  expect(await sendOldBar(292, LONG_POSITION)).toMatchObject({ action: 'close', reason: 'close-request' });
  expect(await live.runCommand('verify', '1')).toMatchObject({ code: 0 });
});

describe.each([
  ['times 100', (bar) => bar.map((value, field) => (field >= 1 && field <= 4 ? value * 100 : value))],
  ['with its high times 100', (bar) => bar.with(2, bar[2] * 100)],
  ['with a low of 0', (bar) => bar.with(3, 0)],
])('a bar %s', (_, corruptBar) => {
  test('causes no entry, and is a failure until the next bar', async () => {
    const live = await startLiveRun(undefined, WARN);
    const signal = await live.sendBar({ bar: corruptBar(createBarRequest(bars, 300).bar) });
    expect(signal).toMatchObject({ action: 'hold', reason: 'implausible-bar' });
    expect(live.getProblems()).toMatch(/implausibly/);
    await expect.poll(live.readLog, POLL_OPTIONS).toMatch(/"warn".*implausibly/);
    await live.restartEngine();
    await live.sendHello();
    expect(live.getProblems()).toMatch(/implausibly/);
    expect(await live.sendBar()).toMatchObject(ENTRY);
    expect(live.getProblems()).toBe('');
    expect(live.readEvents(1).match(/implausibly/g)).toHaveLength(1);
    expect(await live.runCommand('verify', '1')).toMatchObject({ code: 0 });
  });

  test('is logged when it is part of the history', async () => {
    const live = await startLiveRun(undefined, WARN);
    const message = createHistory(bars, 300, 400);
    for (const index of [10, 90]) message.bars[index] = corruptBar(message.bars[index]);
    expect(await live.send(message)).toMatchObject({ type: 'ack' });
    await expect.poll(live.readLog, POLL_OPTIONS).toMatch(/"warn".*implausibly.*1 later bar/);
    expect(live.getProblems()).toBe('');
  });
});

test('conflicting tick values are a failure until they agree, through bars that signal no entry', async () => {
  const live = await startLiveRun('thresholdOpen: 0\nsizing: { riskPercent: 1 }', WARN);
  const conflict = { tickValue: 0.01, orderCalcTickValue: 30 };
  expect(await live.sendBar(conflict)).toMatchObject({ action: 'hold', reason: 'bad-tick-value' });
  expect(await live.sendBar({ ...conflict, blocked: 'guard-daily-loss' })).toMatchObject({
    reason: 'guard-daily-loss',
  });
  expect(live.getProblems()).toMatch(/bad-tick-value.*OrderCalcProfit 30/);
  await expect.poll(live.readLog, POLL_OPTIONS).toMatch(/"warn".*bad-tick-value/);
  expect(await live.sendBar({ orderCalcTickValue: 1 })).toMatchObject(ENTRY);
  expect(live.getProblems()).toBe('');
  expect(live.readEvents(1).match(/bad-tick-value/g)).toHaveLength(1);
  expect(await live.runCommand('verify', '1')).toMatchObject({ code: 0 });
});
