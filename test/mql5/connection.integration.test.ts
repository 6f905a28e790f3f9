import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BarSeries } from '../../src/market/bar-series.ts';
import { createTempDirectory } from '../support/cli.ts';
import { startTestEngine, spawnEngine } from '../support/engine.ts';
import { findFreePort } from '../support/free-port.ts';
import {
  attachProgram,
  BUY,
  MONDAY,
  isCompilerMissing,
  startScriptedEngine,
  SELL,
  startTradingChart,
  generateRandomBars,
  NO_COST_GATE,
} from './harness/setup.ts';
import { REASON, createSettingCommands } from './harness/terminal.ts';

const findUnusedEndpoint = async () => `tcp://127.0.0.1:${await findFreePort()}`;
const getSignalTimes = (terminal) =>
  terminal.getMessages('received', 'signal').map(({ barTime }) => (barTime - MONDAY) / 3600);

async function collectAlerts(scenario): Promise<string[]> {
  const terminal = await attachProgram(scenario);
  await terminal.run(['wait', 120]);
  return terminal.getTexts('alert');
}

describe.skipIf(isCompilerMissing)('the connection', () => {
  const modes = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => ({
    program: 'live',
    settings: { phantomReadable: !!(bits & 1), timeoutCloses: !!(bits & 2), partialReads: !!(bits & 4) },
  }));

  test.each([...modes, { program: 'tester', settings: {} }])(
    'handles split, late and repeated replies on one connection: %j',
    async (mode) => {
      const { terminal, playSignal } = await startTradingChart({
        program: mode.program,
        settings: { ...mode.settings, sendLimit: 50 },
      });
      for (const fault of ['split', 'late', 'repeat']) {
        await terminal.run(['reply', fault, 'signal', 3000]);
        await playSignal();
      }
      await playSignal();
      expect(getSignalTimes(terminal)).toEqual([8, 9, 10, 11, 12]);
      expect(terminal.getMessages('sent', 'hello')).toHaveLength(1);
    },
  );

  test('asks again for a lost signal, and acts on a repeated one only once', async () => {
    const { terminal, playSignal, getRequests } = await startTradingChart();
    await terminal.run(['reply', 'lose', 'signal', 0]);
    await playSignal(BUY);
    await terminal.run(['wait', 60], ['stop-out'], ['reply', 'cut', 'ack', 0], ['wait', 120]);
    expect([getSignalTimes(terminal), getRequests()]).toEqual([[8, 9, 9], ['open 10009']]);
    expect(terminal.getTexts('alert')).toEqual([]);
  });

  test('gives one alert for an outage, and sends the missed bars as history', async () => {
    const engine = await spawnEngine();
    const terminal = await attachProgram({
      endpoint: engine.endpoint,
      settings: { timerStep: 60 },
      inputs: { InpNotify: true },
    });
    await terminal.run(['play', 2]);
    await engine.stop();
    await terminal.run(['play', 5]);
    expect(await terminal.getStatus()).toContain('NOT CONNECTED');
    await spawnEngine(engine.data, { bind: engine.endpoint });
    await terminal.run(['play', 1]);
    expect(terminal.getTexts('alert')).toEqual([expect.stringContaining("Start it with 'barwire serve'")]);
    expect(terminal.getTexts('push')).toEqual([
      expect.stringContaining('engine lost'),
      expect.stringContaining('is back'),
    ]);
    expect(
      terminal
        .getMessages('sent', 'history')
        .at(-1)
        .bars.map(([time]) => (time - MONDAY) / 3600),
    ).toEqual([11, 12, 13, 14, 15]);
    expect(getSignalTimes(terminal)).toEqual([8, 9, 10, 16]);
  });

  test('leaves out a bar that the engine refuses, in history or as the newest', async () => {
    const bars = BarSeries.from(
      [...generateRandomBars(20)].map((bar, index) => (index % 7 === 4 ? { ...bar, high: bar.low / 2 } : bar)),
    );
    const terminal = await attachProgram({
      endpoint: (await startTestEngine()).endpoint,
      bars,
      settings: { timerStep: 300 },
    });
    await terminal.run(['play', 5]);
    expect(getSignalTimes(terminal)).toEqual([8, 9, 10, 12, 13]);
    expect(terminal.getTexts('print').filter((text) => text.includes('A bar is left out'))).toHaveLength(2);
  });

  test('starts at learnFrom, and not before the history has arrived', async () => {
    const scenario = { bars: generateRandomBars(60), history: 50, settings: { synchronized: false } };
    const terminal = await attachProgram({
      ...scenario,
      endpoint: (await startTestEngine()).endpoint,
      inputs: { InpOverrides: 'learnFrom=2025-01-07' },
    });
    await terminal.run(['wait', 60]);
    expect(terminal.getMessages('sent', 'history')).toEqual([]);
    expect(await terminal.getStatus()).toContain('waiting for the terminal to load its history');
    await terminal.run(...createSettingCommands({ synchronized: true }), ['wait', 10]);
    expect(terminal.getMessages('sent', 'history')[0].bars[0][0]).toBe(MONDAY + 86_400);
  });

  test('leaves the run expected back when the terminal shuts down, and ends it when the EA is removed', async () => {
    const { endpoint, monitor } = await startTestEngine();
    const terminal = await attachProgram({ endpoint });
    await terminal.run(['wait', 10], ['restart']);
    expect(monitor.listRuns()[0].link).toBe('silent');
    await terminal.run(['attach', 0], ['wait', 10], ['detach', 0, REASON.remove]);
    expect(monitor.listRuns().map(({ link }) => link)).toEqual(['ended']);
  });

  test('escapes any string in a name', async () => {
    const { endpoint, monitor } = await startTestEngine();
    const server = 'Брокер "\\€\u0001';
    await (await attachProgram({ endpoint, settings: { server } })).run(['wait', 10]);
    expect(monitor.listRuns()[0].account).toBe(`${server}:1001`);
  });

  test('brings "close and pause" from the real engine with a ping', async () => {
    const { endpoint, monitor } = await startTestEngine();
    const inputs = { InpTrade: true, InpOverrides: `${NO_COST_GATE};thresholdOpen=0` };
    const terminal = await attachProgram({ endpoint, bars: generateRandomBars(310), history: 300, inputs });
    await terminal.run(['open']);
    expect(await terminal.getPositions()).toHaveLength(1);
    await monitor.pause(undefined, { close: true });
    await terminal.run(['wait', 16]);
    expect(terminal.getMessages('sent', 'deal').map(({ cause }) => cause)).toEqual(['signal', 'close-request']);
  });
});

describe.skipIf(isCompilerMissing)('an error message names its fix', () => {
  test('an address that is not on the allowed list', async () => {
    const alerts = await collectAlerts({ endpoint: await findUnusedEndpoint(), inputs: { InpHost: 'localhost' } });
    expect(alerts).toEqual([expect.stringContaining('add exactly localhost to the list')]);
  });

  test("the dashboard's port", async () => {
    const server = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const alerts = await collectAlerts({ endpoint: `tcp://127.0.0.1:${server.address().port}` });
    expect(alerts).toEqual([expect.stringContaining('is not a Barwire engine')]);
  });

  test('a misspelt strategy', async () => {
    const alerts = await collectAlerts({
      endpoint: (await startTestEngine()).endpoint,
      inputs: { InpStrategy: 'defualt' },
    });
    expect(alerts).toEqual([expect.stringMatching(/bad-strategy.*"defualt".*default/)]);
  });

  test.each([
    { file: undefined, expected: [expect.stringContaining('first line of C:\\Common\\Files\\barwire-password.txt')] },
    { file: 'wrong', expected: [expect.stringContaining('refused the password')] },
    { file: '\uFEFFsésame ouvre-toi \r\n', expected: [] },
  ])('a password file of $file', async ({ file, expected }) => {
    const { endpoint } = await spawnEngine(undefined, { env: { BARWIRE_PASSWORD: 'sésame ouvre-toi' } });
    const directory = createTempDirectory();
    if (file) writeFileSync(join(directory, 'common-barwire-password.txt'), file);
    const terminal = await attachProgram({ endpoint, directory });
    await terminal.run(['wait', 60]);
    expect(terminal.getTexts('alert')).toEqual(expected);
    expect(terminal.getMessages('received', 'signal')).toHaveLength(expected.length > 0 ? 0 : 1);
  });

  test('a password file that the engine does not ask for', async () => {
    const directory = createTempDirectory();
    writeFileSync(join(directory, 'common-barwire-password.txt'), 'secret');
    const terminal = await attachProgram({ endpoint: (await startScriptedEngine()).endpoint, directory });
    await terminal.run(['wait', 60], ['reply', 'cut', 'pong', 0], ['wait', 60]);
    expect(terminal.getTexts('alert')).toEqual([expect.stringMatching(/asks for no password.*barwire-password.txt/)]);
    expect(terminal.getMessages('received', 'welcome')).toHaveLength(2);
  });

  test.each([
    { program: 'live', expected: 'Test BarwireTester instead' },
    { program: 'tester', expected: "Start it with 'barwire serve'" },
    { program: 'wizard', expected: "Start it with 'barwire serve'" },
  ] as const)('$program in the tester without an engine', async ({ program, expected }) => {
    const terminal = await attachProgram({ program, endpoint: await findUnusedEndpoint(), settings: { tester: true } });
    expect(terminal.getEvents('init')).toMatchObject([{ result: 1 }]);
    expect(terminal.getTexts('print')).toEqual([expect.stringContaining(expected)]);
  });

  test('an engine that dies during a pass', async () => {
    const engine = await spawnEngine();
    const terminal = await attachProgram({ program: 'tester', endpoint: engine.endpoint, settings: { tester: true } });
    await terminal.run(['play', 3]);
    await engine.stop();
    await terminal.run(['play', 3], ['finish']);
    expect(terminal.getTexts('print').at(-1)).toContain('THIS PASS IS INCOMPLETE');
    expect([terminal.getEvents('stopped').length, terminal.getEvents('result')[0].criterion]).toEqual([1, -1e12]);
  });
});

describe.skipIf(isCompilerMissing)('the chart', () => {
  test('shows the state, arrows and regimes, pushes trades, and is left clean', async () => {
    const { terminal, playSignal } = await startTradingChart({ inputs: { InpNotify: true } });
    await playSignal({ ...BUY, regime: 4, regimeScore: 35 });
    await playSignal({
      ...SELL,
      short: 41.26,
      thresholdOpen: 20,
      thresholdClose: 10,
      regime: 9,
      regimeScore: -3,
      closeBy: MONDAY + 86_400,
    });
    const events = await terminal.run(['charts']);
    expect(events[0].text.trim().split('\n')).toEqual([
      'Barwire: EURUSD H1, strategy default, magic 20270101',
      'Engine: connected, run 1',
      'Trading: ON',
      'Scores: long 0.0, short 41.3 (opens at 20, closes at 10)',
      'Signal: 2025.01.06 10:00 sell, signal',
      'Position: short 0.1 at 1.10000, closes by 2025.01.07 00:00',
    ]);
    const objects = events.filter(({ kind }) => kind === 'object');
    expect(objects.map(({ type, text }) => text || type)).toEqual(['buy', '4+', '9', 'sell']);
    expect(objects[1].colour).not.toBe(objects[2].colour);
    expect(terminal.getTexts('push')).toEqual([
      'Barwire EURUSD: long 0.1 at 1.10010',
      'Barwire EURUSD: short 0.1 at 1.10000',
    ]);
    expect(
      (await terminal.run(['detach', 0, REASON.remove], ['charts'])).filter(
        ({ kind, text }) => kind === 'object' || (kind === 'chart' && text),
      ),
    ).toEqual([]);
  });
});
