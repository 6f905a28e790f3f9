import { describe, expect, test } from 'vitest';
import { spawnEngine } from '../support/engine.ts';
import { attachProgram, BUY, CLOSE, MONDAY, isCompilerMissing, SELL, startTradingChart } from './harness/setup.ts';
import { createInputCommands, PERIOD, REASON, createSettingCommands } from './harness/terminal.ts';

const applyInputs = (values: object) => [
  ...createInputCommands(values),
  ['reinitialise', 0, 'EURUSD', PERIOD.H1, REASON.parameters],
];
const getReportedLots = (terminal) =>
  terminal.getMessages('sent', 'deal').map(({ side, lots }) => (side === 'buy' ? lots : -lots));

describe.skipIf(isCompilerMissing)('foreign volume on a netting account', () => {
  async function openMergedPosition(scenario = {}) {
    const context = await startTradingChart(scenario);
    await context.playSignal(BUY);
    await context.terminal.run(['trade', 0.5, 0], ['wait', 10]);
    return context;
  }

  test('blocks entries, with one alert', async () => {
    const { terminal, playSignal, getRequests } = await startTradingChart();
    await terminal.run(['trade', 0.5, 0]);
    await playSignal(SELL);
    expect(getRequests()).toEqual([]);
    expect(terminal.getMessages('sent', 'bar').at(-1)).toMatchObject({ position: 0, blocked: 'foreign-position' });
    expect(terminal.getTexts('alert')).toEqual([expect.stringContaining("volume that is not this EA's")]);
  });

  test("does not stop the equity guard from closing the EA's own volume", async () => {
    const { terminal, getLots, getCauses } = await openMergedPosition({ inputs: { InpEquityFloor: 9950 } });
    await terminal.run(['move', -150], ['wait', 120]);
    expect([await getLots(), getCauses()]).toEqual([[0.5], ['signal', 'guard-equity-floor']]);
  });

  test('does not stop the closing half of a reversal', async () => {
    const { terminal, playSignal, getLots } = await openMergedPosition();
    await playSignal(SELL);
    await terminal.run(['wait', 120]);
    expect(terminal.getMessages('sent', 'bar').at(-1)).toMatchObject({ position: 0.1, blocked: 'foreign-position' });
    expect([await getLots(), getReportedLots(terminal)]).toEqual([[0.5], [0.1, -0.1]]);
  });

  test.each([
    { delay: 300, expected: ['close 10012'] },
    { delay: -1, expected: ['close 10012', 'close 10009'] },
  ])('is not reduced by a close that is executed after $delay s', async ({ delay, expected }) => {
    const { terminal, playSignal, getLots, getRequests } = await openMergedPosition();
    await terminal.run(['answer', 10012, delay]);
    await playSignal(CLOSE);
    await terminal.run(['wait', 1000]);
    expect([await getLots(), getRequests().slice(1)]).toEqual([[0.5], expected]);
  });

  test('does not delay the equity guard behind a close with an unknown outcome', async () => {
    const { terminal, playSignal, getLots } = await openMergedPosition({ inputs: { InpEquityFloor: 9950 } });
    await terminal.run(['answer', 10012, -1]);
    await playSignal(CLOSE);
    await terminal.run(['move', -150], ['wait', 60]);
    expect(await getLots()).toEqual([0.5]);
  });

  test("keeps its stops, and if it has none the EA's own volume is closed", async () => {
    const { terminal, playSignal, getLots, getRequests, getCauses } = await openMergedPosition();
    await playSignal({ moveStopTo: 1.099 });
    await terminal.run(['delete-stop'], ['wait', 60]);
    expect([await getLots(), getRequests(), getCauses()[1]]).toEqual([[0.5], ['open 10009', 'close 10009'], 'no-stop']);
  });

  test.each([
    { command: ['trade', -0.5, 0], expected: [0.1], position: 0.1 },
    { command: ['trade', -0.54, 0], expected: [0.1, -0.04], position: 0.06 },
    { command: ['trade', -1, 0], expected: [0.1, -0.1], position: 0 },
    { command: ['move', -500], expected: [0.1, -0.1], position: 0 },
    { command: ['roll-over'], expected: [0.1, -0.1, 0.1], position: 0.1 },
  ])('is left out of the reported deals after $command', async ({ command, expected, position }) => {
    const { terminal } = await openMergedPosition();
    await terminal.run(command, ['wait', 20]);
    expect(getReportedLots(terminal)).toEqual(expected);
    expect(terminal.getMessages('sent', 'ping').at(-1).position).toBe(position);
  });
});

describe.skipIf(isCompilerMissing)('with a position open', () => {
  test.each([{ restart: false }, { restart: true }])(
    'a new magic number applies only once it is closed: %j',
    async ({ restart }) => {
      const { terminal, playSignal, getLots } = await startTradingChart({ settings: { hedging: true } });
      await playSignal(BUY);
      await terminal.run(...applyInputs({ InpMagic: 7 }), ['wait', 10]);
      expect(terminal.getTexts('alert')).toEqual([expect.stringMatching(/20270101.* 7 /)]);
      if (restart) await terminal.run(['crash'], ['attach', 0]);
      await playSignal(SELL);
      await terminal.run(['wait', 60]);
      expect(await getLots()).toEqual([]);
      await playSignal(BUY);
      expect(await terminal.getPositions()).toMatchObject([{ magic: 7, lots: 0.1 }]);
    },
  );

  test.each([{ InpMagic: 0 }, { InpMaxLots: 0 }, { InpPort: 0 }, { InpHost: '' }, { InpEquityFloor: -1 }])(
    '%j leaves the EA managing it with the last valid inputs',
    async (invalidInputs) => {
      const { terminal, playSignal, getLots, getCauses } = await startTradingChart({
        inputs: { InpEquityFloor: 9990 },
      });
      await playSignal(BUY);
      await terminal.run(...applyInputs(invalidInputs), ['wait', 10], ['crash'], ['attach', 0], ['wait', 60]);
      expect(terminal.getTexts('alert')[0]).toContain('last valid inputs');
      await playSignal();
      expect(terminal.getMessages('sent', 'bar').at(-1).blocked).toBe('invalid-input');
      await terminal.run(['move', -150]);
      expect([await getLots(), getCauses().at(-1)]).toEqual([[], 'guard-equity-floor']);
    },
  );

  test('switching "Place orders" off sends no order, and alerts once', async () => {
    const { terminal, playSignal, getRequests } = await startTradingChart();
    await playSignal(BUY);
    await terminal.run(...applyInputs({ InpTrade: false }));
    await playSignal(CLOSE);
    expect([getRequests(), terminal.getTexts('alert')]).toEqual([
      ['open 10009'],
      [expect.stringContaining('unmanaged')],
    ]);
  });

  test('removing the EA alerts', async () => {
    const { terminal, playSignal } = await startTradingChart();
    await playSignal(BUY);
    await terminal.run(['detach', 0, REASON.remove]);
    expect(terminal.getTexts('alert')).toEqual([expect.stringContaining('unmanaged')]);
  });
});

describe.skipIf(isCompilerMissing)('two charts with one magic number', () => {
  test('send one close while the engine is down', async () => {
    const { engine, terminal, playSignal } = await startTradingChart();
    await playSignal({ ...BUY, closeBy: MONDAY + 10 * 3600 + 600 });
    engine.stop();
    await terminal.run(['attach', 1], ['answer', 10004, -1], ['answer', 10024, -1], ['wait', 900]);
    expect(terminal.getEvents('request').map(({ chart }) => chart)).toEqual([0, 0, 0, 0]);
    expect(await terminal.getPositions()).toEqual([]);
  });

  test('hand the position over while the engine is down', async () => {
    const { engine, terminal, playSignal } = await startTradingChart();
    await playSignal({ ...BUY, closeBy: MONDAY + 10 * 3600 + 600 });
    engine.stop();
    await terminal.run(['attach', 1], ['wait', 60], ['detach', 0, REASON.remove], ['wait', 900]);
    expect(terminal.getEvents('deal')[1]).toMatchObject({ chart: 1, comment: 'Barwire close-by' });
  });

  test('in two terminals are separated by a new magic number on the second', async () => {
    const { endpoint } = await spawnEngine();
    await (await attachProgram({ endpoint })).run(['wait', 60]);
    const second = await attachProgram({ endpoint, settings: { hedging: true } });
    await second.run(['trade', 1, 20270101], ['wait', 120], ...applyInputs({ InpMagic: 7 }), ['wait', 20]);
    expect(await second.getStatus()).toMatch(/magic 7\nEngine: connected/);
  });

  test('in two terminals leave the position to the first while the engine is down', async () => {
    const engine = await spawnEngine();
    await (await attachProgram({ endpoint: engine.endpoint })).run(['wait', 60]);
    const second = await attachProgram({ endpoint: engine.endpoint, inputs: { InpTrade: true, InpEquityFloor: 9900 } });
    await second.run(['trade', 1, 20270101], ['wait', 120]);
    await engine.stop();
    await second.run(['wait', 60], ['move', -200], ['wait', 60]);
    expect(second.getEvents('request')).toEqual([]);
  });
});

describe.skipIf(isCompilerMissing)('a saved timeframe', () => {
  test.each([
    { after: 'a crash, on another chart', commands: [['crash']], chart: 1 },
    { after: 'a crash that lost the EA from the chart', commands: [['crash'], ['delete-objects', 0]], chart: 0 },
    { after: 'a template', commands: [['detach', 0, REASON.template]], chart: 0 },
    {
      after: 'another magic number',
      commands: [...applyInputs({ InpMagic: 7 }), ['wait', 10], ['detach', 0, REASON.remove]],
      chart: 0,
    },
  ])('does not override a fresh attach after $after', async ({ commands, chart }) => {
    const { terminal } = await startTradingChart();
    await terminal.run(
      ...commands,
      ...createInputCommands({ InpMagic: 20270101 }),
      ...createSettingCommands({ period: PERIOD.M5 }),
    );
    await terminal.run(['chart-period', chart, PERIOD.M5], ['attach', chart], ['wait', 6]);
    expect(terminal.getMessages('sent', 'hello').at(-1).timeframe).toBe('M5');
  });

  test('applies when the terminal restores the EA after a crash', async () => {
    const { terminal } = await startTradingChart();
    await terminal.run(['reinitialise', 0, 'EURUSD', PERIOD.M5, REASON.chartChange], ['crash'], ['attach', 0]);
    await terminal.run(['wait', 6]);
    expect(terminal.getMessages('sent', 'hello').at(-1).timeframe).toBe('H1');
  });
});

describe.skipIf(isCompilerMissing)('the global variables of release 0.1.0', () => {
  /** The FNV-1a hash of "Sim-Demo:1001|EURUSD|20270101". */
  const PREFIX = 'Barwire.1712081277.';

  async function upgrade(variables: object, inputs = {}, period = PERIOD.M5) {
    const context = await startTradingChart({ settings: { login: 0, hedging: true } });
    await context.terminal.run(
      ['detach', 0, REASON.remove],
      ...createInputCommands(inputs),
      ['trade', 0.1, 20270101],
      ...Object.entries(variables).map(([name, value]) => ['set-global', PREFIX + name, value]),
      ...createSettingCommands({ login: 1001 }),
      ['chart-period', 0, period],
      ['attach', 0],
      ['wait', 120],
    );
    return context;
  }

  test('give the timeframe and the stops, and the position is kept', async () => {
    const { terminal } = await upgrade({ timeframe: PERIOD.H1, stopPoints: 200, takePoints: 300, stopMovedTo: 1.099 });
    expect(terminal.getMessages('sent', 'hello').at(-1).timeframe).toBe('H1');
    expect(await terminal.getPositions()).toMatchObject([{ lots: 0.1, stop: 1.099, take: 1.1031 }]);
  });

  test('keep the position managed when the magic number changes with the upgrade', async () => {
    const { terminal, playSignal, getLots } = await upgrade({ timeframe: PERIOD.H1 }, { InpMagic: 7 }, PERIOD.H1);
    await playSignal(CLOSE);
    await terminal.run(['wait', 60]);
    expect(await getLots()).toEqual([]);
    await playSignal(BUY);
    expect(await terminal.getPositions()).toMatchObject([{ magic: 7 }]);
  });

  test('are required for taking over a position with another magic number', async () => {
    const { playSignal, getLots } = await upgrade({}, { InpMagic: 7 }, PERIOD.H1);
    await playSignal(CLOSE);
    expect(await getLots()).toEqual([0.1]);
  });

  test('give a pending close', async () => {
    const { terminal } = await upgrade({ timeframe: PERIOD.H1, closeCause: 3 });
    expect(terminal.getEvents('deal')[1].comment).toBe('Barwire close-request');
  });
});
