import { BridgeClient } from '../../src/bridge/client.ts';
import { startEngine } from '../../src/bridge/start-engine.ts';
import { loadStrategy } from '../../src/config/strategy-file.ts';
import { getPackagePath, getPackageVersion } from '../../src/io/package-files.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { JournalFile } from '../../src/persistence/journal-file.ts';
import { Journal } from '../../src/persistence/journal.ts';
import { sliceSegment, type Segment } from '../../src/persistence/segments.ts';
import { forecastBars } from '../../src/strategy/forecast-bars.ts';
import type { RunOrigin } from '../../src/strategy/run-record.ts';
import { createBarRequest, createHello, SPEC } from '../../test/support/messages.ts';
import { sendRequest } from '../engine-process.ts';
import { createTempDirectory, type BenchmarkResult } from '../harness.ts';

const CHART_COUNT = 20;
const BAR_COUNTS = [100_000, 20_000];

const strategy = loadStrategy(getPackagePath('examples', 'three-models.yaml'));
const bars = madeUpBars({ count: Math.max(...BAR_COUNTS) + 1, seed: 1 });

/** Writes the runs directly, since an engine would train the same models once for each. */
async function writeRuns(directory: string, segment: Segment): Promise<void> {
  const journal = new Journal(JournalFile.openForEngine(directory));
  const { account, symbol, strategy: strategyName, overrides } = createHello();
  const instrument = { symbol, timeframe: 'H1', spec: SPEC, specSource: 'broker' } as const;
  const source = { account, instrument, strategyName, overrides, engineVersion: getPackageVersion(), startedAt: 0 };
  for (let magic = 0; magic < CHART_COUNT; magic++) {
    const origin: RunOrigin = { ...source, mode: 'live', magic };
    await journal.commit(() => {
      const runId = journal.write.addRun(origin, strategy);
      journal.write.addSegment(runId, 0, segment);
      journal.write.activateRun(runId, origin);
    });
  }
  journal.close();
}

/** The engine runs in this process, so that the CPU time includes its threads. Times count from its start. */
async function* benchmarkRestart(segment: Segment): AsyncIterable<BenchmarkResult> {
  using directory = createTempDirectory();
  await writeRuns(directory.path, segment);
  const barCount = segment.bars.length;
  const [startedAt, startUsage] = [performance.now(), process.cpuUsage()];
  await using cleanup = new AsyncDisposableStack();
  const options = { endpoint: 'tcp://127.0.0.1:*', dataDirectory: directory.path, loadStrategy: () => strategy };
  const engine = cleanup.adopt(await startEngine({ ...options, logLevel: 'error' }), (started) => started.close());
  const resumeChart = async (magic: number): Promise<{ seconds: number; cpuSeconds: number }> => {
    const client = cleanup.adopt(new BridgeClient(engine.monitor.endpoint), (opened) => opened.close());
    const { run } = await sendRequest(client, createHello({ magic }));
    if (run !== `${magic + 1}`) throw new Error(`Expected run ${magic + 1} to resume, received run ${String(run)}.`);
    await sendRequest(client, createBarRequest(bars, barCount));
    const { user, system } = process.cpuUsage(startUsage);
    return { seconds: (performance.now() - startedAt) / 1000, cpuSeconds: (user + system) / 1e6 };
  };
  const replies = await Promise.all(Array.from({ length: CHART_COUNT }, (_, magic) => resumeChart(magic)));
  replies.sort((a, b) => a.seconds - b.seconds);
  const name = `Restart with ${CHART_COUNT} charts of ${barCount.toLocaleString('en-US')} bars and three models`;
  for (const [label, { seconds, cpuSeconds }, targetMax] of [
    ['first signal', replies[0], 2],
    ['last signal', replies[CHART_COUNT - 1], 20],
  ] as const) {
    yield { name: `${name}: ${label}`, unit: 's', value: seconds, targetMax };
    yield { name: 'CPU time until then', unit: 's', value: cpuSeconds };
  }
}

export default async function* runSuite(): AsyncIterable<BenchmarkResult> {
  const segment = { bars, forecasts: forecastBars(strategy, bars).tables };
  for (const barCount of BAR_COUNTS) yield* benchmarkRestart(sliceSegment(segment, 0, barCount));
}
