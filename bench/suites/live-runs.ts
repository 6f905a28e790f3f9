import { setTimeout as sleep } from 'node:timers/promises';
import { BridgeClient } from '../../src/bridge/client.ts';
import { MINUTE } from '../../src/market/time.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { createBarRequest, createHello } from '../../test/support/messages.ts';
import { sendRequest, sendHistory, spawnEngine } from '../engine-process.ts';
import type { BenchmarkResult } from '../harness.ts';

const CHART_COUNT = 200;
const WARMUP_BAR_COUNT = 2000;
const LONG_RUN_BAR_COUNT = 500_000;
const AGENT_COUNT = 8;
const PASS_COUNT = 1000;
/** More than the engine holds at once, so that it is full before the first measurement. */
const WARMUP_PASS_COUNT = 400;
const ROUND_INTERVAL_MS = 100;

const bars = madeUpBars({ count: LONG_RUN_BAR_COUNT, seed: 1, barSeconds: MINUTE });
const createHelloM1 = (fields: object): { type: string } => createHello({ timeframe: 'M1', ...fields });

/** Live charts whose bars close together. */
class LiveClients {
  private readonly clients: BridgeClient[];
  private nextIndex = WARMUP_BAR_COUNT;

  constructor(endpoint: string) {
    this.clients = Array.from({ length: CHART_COUNT }, () => new BridgeClient(endpoint));
  }

  async attach(): Promise<void> {
    for (const [magic, client] of this.clients.entries()) {
      await sendRequest(client, createHelloM1({ magic }));
      await sendHistory(client, bars, WARMUP_BAR_COUNT);
    }
  }

  /** The longest time, over rounds that repeat until `backgroundTask` settles, from the bar's close to the last signal. */
  async measureSlowestRound(backgroundTask: Promise<unknown>): Promise<number> {
    let isFinished = false;
    const finished = backgroundTask.finally(() => (isFinished = true));
    let slowest = 0;
    for (; !isFinished; await sleep(ROUND_INTERVAL_MS)) {
      const message = createBarRequest(bars, this.nextIndex++);
      const start = performance.now();
      await Promise.all(this.clients.map((client) => sendRequest(client, message)));
      slowest = Math.max(slowest, performance.now() - start);
    }
    await finished;
    return slowest;
  }

  close(): void {
    for (const client of this.clients) client.close();
  }
}

/** Without `bye`, the pass is abandoned, as after Stop in the tester. */
async function runPass(
  endpoint: string,
  seed: number,
  warmupBarCount: number,
  signalCount: number,
  sendsBye: boolean,
): Promise<void> {
  const client = new BridgeClient(endpoint);
  await sendRequest(client, createHelloM1({ mode: 'optimization', overrides: `seed=${seed}` }));
  await sendHistory(client, bars, warmupBarCount);
  for (let index = warmupBarCount; index < warmupBarCount + signalCount; index++)
    await sendRequest(client, createBarRequest(bars, index));
  if (sendsBye) await sendRequest(client, { type: 'bye' });
  client.close();
}

async function runOptimization(endpoint: string): Promise<void> {
  const runAgent = async (first: number): Promise<void> => {
    for (let seed = first; seed < 3 * AGENT_COUNT; seed += AGENT_COUNT)
      await runPass(endpoint, seed, WARMUP_BAR_COUNT, 1500, true);
  };
  await Promise.all(Array.from({ length: AGENT_COUNT }, (_, first) => runAgent(first)));
}

async function* benchmarkLatency(): AsyncIterable<BenchmarkResult> {
  await using engine = await spawnEngine(5);
  const charts = new LiveClients(engine.endpoint);
  const longRunClient = new BridgeClient(engine.endpoint);
  const resume = (): Promise<unknown> => sendRequest(longRunClient, createHelloM1({ symbol: 'LONG' }));
  const name = `${CHART_COUNT} live runs whose bars close together, 5 ms added to each commit: slowest round`;
  try {
    await resume();
    await sendHistory(longRunClient, bars, LONG_RUN_BAR_COUNT);
    await sendRequest(longRunClient, { type: 'bye' });
    const start = performance.now();
    await resume();
    yield {
      name: 'Resume a run of 500,000 bars',
      unit: 's',
      value: (performance.now() - start) / 1000,
      targetMax: 3,
    };
    await sendRequest(longRunClient, { type: 'bye' });

    await charts.attach();
    yield { name, unit: 'ms', value: await charts.measureSlowestRound(sleep(4000)), targetMax: 150 };
    yield {
      name: 'The same, during that resume',
      unit: 'ms',
      value: await charts.measureSlowestRound(resume()),
      targetMax: 250,
    };
    const value = await charts.measureSlowestRound(runOptimization(engine.endpoint));
    yield { name: `The same, during an optimisation on ${AGENT_COUNT} agents`, unit: 'ms', value, targetMax: 250 };
  } finally {
    charts.close();
    longRunClient.close();
  }
}

async function* benchmarkMemory(): AsyncIterable<BenchmarkResult> {
  await using engine = await spawnEngine();
  const runPasses = async (count: number): ReturnType<typeof engine.measureMemory> => {
    for (let seed = 0; seed < count; seed++) await runPass(engine.endpoint, seed, 300, 5, seed % 4 === 0);
    return engine.measureMemory();
  };
  const before = await runPasses(WARMUP_PASS_COUNT);
  const after = await runPasses(PASS_COUNT);
  const name = `Memory in use after 1,000 more tester passes, three in four abandoned, from ${before.inUse.toFixed(1)} MB`;
  yield { name, unit: 'MB', value: after.inUse, targetMax: 1.1 * before.inUse };
  yield {
    name: `Resident set size after them, from ${Math.round(before.resident)} MB`,
    unit: 'MB',
    value: after.resident,
  };
}

export default async function* runSuite(): AsyncIterable<BenchmarkResult> {
  yield* benchmarkLatency();
  yield* benchmarkMemory();
}
