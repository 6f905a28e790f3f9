import { describe, expect, test } from 'vitest';
import { BUY, CLOSE, MONDAY, isCompilerMissing, startTradingChart } from './harness/setup.ts';
import { createSettingCommands } from './harness/terminal.ts';

const DAY = 86_400;
const getLevels = async (terminal) => (await terminal.getPositions()).map(({ stop, take }) => [stop, take]);

describe.skipIf(isCompilerMissing)('an entry that is filled as two tickets', () => {
  const settings = { hedging: true, ticketsPerFill: 2 };

  test.each([
    { behaviour: { dropsStops: true }, expected: [1.0981, 1.1031] },
    { behaviour: { slippage: 7 }, expected: [1.09817, 1.10317] },
  ])('gets its stops on both with $behaviour', async ({ behaviour, expected }) => {
    const { terminal, playSignal } = await startTradingChart({ settings: { ...settings, ...behaviour } });
    await playSignal(BUY);
    expect(await getLevels(terminal)).toEqual([expected, expected]);
  });

  test('has both stops trailed and restored', async () => {
    const { terminal, playSignal } = await startTradingChart({ settings });
    await playSignal(BUY);
    await playSignal({ moveStopTo: 1.099 });
    expect(await getLevels(terminal)).toEqual(Array(2).fill([1.099, 1.1031]));
    await terminal.run(['delete-stop', 1], ['wait', 10]);
    expect(await getLevels(terminal)).toEqual(Array(2).fill([1.099, 1.1031]));
  });
});

describe.skipIf(isCompilerMissing)('a deleted stop is restored', () => {
  test('at its trailed level after more than four weeks', async () => {
    const { terminal, playSignal } = await startTradingChart();
    await terminal.run(...createSettingCommands({ timerStep: 600 }));
    await playSignal(BUY);
    await playSignal({ moveStopTo: 1.099 });
    for (let week = 0; week < 5; week++) await terminal.run(['age-globals', 7 * DAY], ['wait', 3600], ['open']);
    await terminal.run(['delete-stop'], ['move', 0]);
    expect(await getLevels(terminal)).toEqual([[1.099, 1.1031]]);
  });

  test('from the entry deal after the global variables have expired', async () => {
    const { terminal, playSignal } = await startTradingChart();
    await playSignal(BUY);
    await terminal.run(['restart'], ['age-globals', 30 * DAY], ['delete-stop'], ['attach', 0], ['wait', 60]);
    expect(await getLevels(terminal)).toEqual([[1.0981, 1.1031]]);
  });

  test('while the broker rejects a close', async () => {
    const { terminal, playSignal } = await startTradingChart();
    await playSignal(BUY);
    await terminal.run(...Array(9).fill(['answer', 10006, -1, 'close']));
    await playSignal(CLOSE);
    await terminal.run(['delete-stop'], ['wait', 10]);
    expect(await getLevels(terminal)).toEqual([[1.0981, 1.1031]]);
  });
});

describe.skipIf(isCompilerMissing)('a server that rejects stops on market orders', () => {
  test('gets the entry without them, and the stops at once', async () => {
    const { terminal, playSignal, getRequests } = await startTradingChart({ settings: { refusesStops: true } });
    await playSignal(BUY);
    await terminal.run(['wait', 20]);
    expect(await getLevels(terminal)).toEqual([[1.0981, 1.1031]]);
    expect(getRequests().slice(-2)).toEqual(['open 10009', 'stops 10009']);
    expect(terminal.getEvents('request').at(-1)!.time).toBe(terminal.getEvents('deal')[0].time);
  });

  test('gets no entry whose stop is inside the stops level', async () => {
    const { terminal, playSignal } = await startTradingChart({ settings: { refusesStops: true, stopsLevel: 250 } });
    await playSignal(BUY);
    await terminal.run(['wait', 300]);
    expect(terminal.getEvents('deal')).toEqual([]);
  });

  test('gets no second entry without stops if the first could not be protected', async () => {
    const { terminal, playSignal, getCauses } = await startTradingChart({ settings: { refusesStops: true } });
    await terminal.run(...Array(9).fill(['answer', 10016, -1, 'stops']));
    for (let index = 0; index < 3; index++) await playSignal(BUY);
    expect(getCauses()).toEqual(['signal', 'no-stop']);
  });
});

describe.skipIf(isCompilerMissing)('a bar that opens late', () => {
  test.each([
    { failedMinuteReads: 1, expected: [0.1] },
    { failedMinuteReads: 5, expected: [0.1] },
    { failedMinuteReads: 1000, expected: [] },
  ])('with $failedMinuteReads failed M1 reads gives $expected', async ({ failedMinuteReads, expected }) => {
    const { terminal, playSignal, getLots } = await startTradingChart({
      settings: { firstTickDelay: 1800, failedMinuteReads },
    });
    await playSignal(BUY);
    await terminal.run(['wait', 600]);
    expect(await getLots()).toEqual(expected);
  });
});

describe.skipIf(isCompilerMissing)('sizing', () => {
  test.each([
    { settings: { digits: 2, contractSize: 5000, tickValue: 0.01 }, tickValue: 0.01, expected: 50 },
    { settings: { contractSize: 123 }, tickValue: 0.00123, expected: 0.00123 },
    { settings: { orderCalcFactor: 0 }, tickValue: 1, expected: undefined },
  ])('reports the tick value by OrderCalcProfit: $settings', async ({ settings, tickValue, expected }) => {
    const { terminal } = await startTradingChart({ settings });
    const [bar] = terminal.getMessages('sent', 'bar');
    expect([bar.tickValue, bar.orderCalcTickValue]).toEqual([tickValue, expected]);
  });

  test('sends no entry that needs more than the free margin', async () => {
    const { terminal, playSignal, getRequests } = await startTradingChart({ settings: { leverage: 10 } });
    await playSignal({ ...BUY, lots: 1 });
    expect(getRequests()).toEqual([]);
    expect(terminal.getTexts('alert')).toEqual([expect.stringMatching(/margin of 11001.00.*10000.00/)]);
    expect(terminal.getMessages('sent', 'deal')).toMatchObject([{ ticket: 0, retcode: 10019, lots: 1 }]);
    await playSignal({ ...BUY, lots: 0.9 });
    expect(getRequests()).toEqual(['open 10009']);
  });

  test('leaves the margin check to the server if OrderCalcMargin fails', async () => {
    const { playSignal, getRequests } = await startTradingChart({ settings: { leverage: 10, orderCalcFactor: 0 } });
    await playSignal({ ...BUY, lots: 1 });
    expect(getRequests()).toEqual(['open 10019']);
  });

  test.each([
    { reasons: ['implausible-bar', 'implausible-bar', 'below-threshold', 'implausible-bar'], alertCount: 2 },
    { reasons: ['reversal-blocked:bad-tick-value', 'below-threshold', 'bad-tick-value'], alertCount: 1 },
  ])('alerts once while the cause lasts: $reasons', async ({ reasons, alertCount }) => {
    const { terminal, playSignal } = await startTradingChart({ inputs: { InpTrade: false } });
    for (const reason of reasons) await playSignal({ reason });
    expect(terminal.getTexts('alert')).toEqual(Array(alertCount).fill(expect.stringContaining(reasons.at(-1)!)));
  });
});

describe.skipIf(isCompilerMissing)('tickets above 2^53', () => {
  test.each([2n ** 53n + 1n, 2n ** 63n + 1n])('are exact from %s, also across a restart', async (first) => {
    const { terminal, playSignal, getLots } = await startTradingChart({ settings: { hedging: true } });
    await terminal.run(['next-ticket', String(first)]);
    await playSignal(BUY);
    await terminal.run(['crash'], ['close'], ['attach', 0], ['wait', 60]);
    expect(terminal.getMessages('sent', 'deal').slice(-2)).toMatchObject(
      [1n, 2n].map((offset) => ({ ticket: String(first + offset), positionId: String(first) })),
    );
    await playSignal(BUY);
    await terminal.run(['answer', 10006, -1]);
    await playSignal(CLOSE);
    expect(terminal.getMessages('sent', 'deal').at(-1)).toMatchObject({ ticket: 0, positionId: String(first + 3n) });
    await terminal.run(['wait', 10]);
    expect(await getLots()).toEqual([]);
  });
});

describe.skipIf(isCompilerMissing)('a forming bar that is dated ahead', () => {
  test('does not stop the bars after it is corrected', async () => {
    const { terminal, playSignal, getLots } = await startTradingChart();
    const time = MONDAY + 10 * 3600;
    await playSignal();
    await terminal.run(['edit-bar', 10, time + 7200, 1.1, 1.1, 1.1, 1.1], ['wait', 10]);
    await terminal.run(['edit-bar', 10, time, 1.1, 1.1, 1.1, 1.1], ...createSettingCommands({ timerStep: 60 }));
    await playSignal(BUY);
    expect(await getLots()).toEqual([0.1]);
  });
});
