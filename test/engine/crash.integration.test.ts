import { expect, test } from 'vitest';
import { Random } from '../../src/math/random.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { SimulatedMarket } from '../../src/backtest/simulated-market.ts';
import { readBarFile } from '../../src/data/bar-file.ts';
import { SimulatedTerminal } from '../../src/metatrader/simulated-terminal.ts';
import { runBarwire, createTempDirectory } from '../support/cli.ts';
import { connectClient, startTestEngine, withJournal, spawnEngine, SPEC } from '../support/engine.ts';
import { findFixturePath } from '../support/prerequisites.ts';

const KILL_COUNT = 50;
const FIRST_SIGNAL_INDEX = 300;
const INPUTS = {
  mode: 'live',
  overrides:
    'sizing.riskPercent=1;limits.dailyLoss.percent=1.5;limits.drawdown.percent=30;trailingStop.atr=1;limits.flatAt=Fri 20:00',
};

const path = findFixturePath('bars/GBPUSD_H4_2015-2026.csv');
const { bars, instrument } = path
  ? readBarFile(path, {})
  : {
      bars: madeUpBars({ count: 10_000, seed: 1 }),
      instrument: { symbol: 'EURUSD', timeframe: 'H1', spec: SPEC, specSource: 'broker' },
    };
const market = new SimulatedMarket(instrument, bars.slice(0, 10_000));

const readRecords = (directory) =>
  withJournal(directory, ({ read }) => ({ decisions: [...read.iterateDecisions(1)], deals: read.listDeals(1) }));

test(`a live run with limits that is killed ${KILL_COUNT} times loses nothing, and equals one that was not`, async () => {
  const random = new Random(7);
  const data = createTempDirectory();
  const received = new Map();
  let engine, client;
  let killCount = 0;
  let remainingRequests;

  async function restartEngine() {
    client?.close();
    engine = await spawnEngine(data);
    client = connectClient(engine.endpoint);
    remainingRequests = 1 + random.integer(60);
  }

  // A timer sends the kill, so it can interrupt any request at any point.
  async function sendRequest(message) {
    if (killCount < KILL_COUNT && --remainingRequests === 0)
      setTimeout(() => engine.stop('SIGKILL'), 5 * random.next());
    const reply = await Promise.race([client.request(message), engine.exited.then(() => undefined)]);
    if (reply?.type === 'signal') {
      const signal = { ...reply, type: undefined, id: undefined, matchesFrom: undefined };
      expect(received.get(reply.barTime) ?? signal).toEqual(signal);
      received.set(reply.barTime, signal);
    }
    if (reply) return reply;
    expect(
      readRecords(data)
        .decisions.slice(0, received.size)
        .map(({ signal }) => signal),
    ).toEqual([...received.values()]);
    killCount++;
    await restartEngine();
    return { type: 'error', code: 'no-run' };
  }

  await restartEngine();
  const terminal = new SimulatedTerminal({ request: sendRequest }, market, FIRST_SIGNAL_INDEX, INPUTS);
  while (terminal.hasBars && killCount < KILL_COUNT) await terminal.step();
  expect(killCount).toBe(KILL_COUNT);
  expect(terminal.run).toBe('1');
  await engine.stop('SIGKILL');

  const referenceEngine = await startTestEngine();
  const referenceTerminal = new SimulatedTerminal(
    connectClient(referenceEngine.endpoint),
    market,
    FIRST_SIGNAL_INDEX,
    INPUTS,
  );
  for (let step = 0; step < received.size; step++) await referenceTerminal.step();

  const { decisions, deals } = readRecords(data);
  expect(decisions.map(({ signal }) => signal)).toEqual([...received.values()]);
  expect({ decisions, deals }).toEqual(readRecords(referenceEngine.directory));
  expect(deals.length).toBeGreaterThan(20);
  expect(decisions.map(({ signal }) => signal.reason)).toContain('flat-at');
  const result = await runBarwire(['verify', '1', '--json'], { data });
  expect(JSON.parse(result.stdout)).toMatchObject({ identical: true, signals: received.size });
}, 600_000);
