import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BridgeClient, Reply } from '../src/bridge/client.ts';
import type { BarSeries } from '../src/market/bar-series.ts';
import { createHistory } from '../test/support/messages.ts';
import { BIN, createTempDirectory } from './harness.ts';

const THREAD_COUNT = 2;

export interface EngineProcess extends AsyncDisposable {
  endpoint: string;
  dashboardUrl: string;
  /** In megabytes: the live memory of all threads after a garbage collection, and the resident set size. */
  measureMemory(): Promise<{ inUse: number; resident: number }>;
}

/** `barwire serve` as users run it, with `commitDelayMs` added to each commit. Disposing of it removes `directory`. */
export async function spawnEngine(commitDelayMs = 0, directory = createTempDirectory()): Promise<EngineProcess> {
  const child = fork(
    BIN,
    ['serve', '--bind', 'tcp://127.0.0.1:*', '--http', '0', '--threads', `${THREAD_COUNT}`, '--data', directory.path],
    {
      execArgv: ['--expose-gc', '--import', pathToFileURL(join(import.meta.dirname, 'engine-probe.mjs')).href],
      env: { COMMIT_DELAY_MS: `${commitDelayMs}` },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    },
  );
  const { endpoint, output } = await waitUntilListening(child);
  return {
    endpoint,
    dashboardUrl: String(/http:[\d./:]+\//.exec(output)),
    measureMemory: async () => (child.send(THREAD_COUNT), (await once(child, 'message'))[0]),
    async [Symbol.asyncDispose]() {
      child.kill('SIGKILL');
      await once(child, 'close');
      directory.remove();
    },
  };
}

/** Resolves to the endpoint in the server's "listening on" log line, and its log up to that line. */
export function waitUntilListening(server: ChildProcess): Promise<{ endpoint: string; output: string }> {
  return new Promise((resolve, reject) => {
    let output = '';
    const onOutput = (text: Buffer): void => {
      const match = /listening on (\S+)\s/.exec((output += text));
      if (!match) return;
      server.stderr?.off('data', onOutput).resume();
      resolve({ endpoint: match[1], output });
    };
    server.stderr?.on('data', onOutput);
    server.once('close', () => reject(new Error(output)));
  });
}

/** Throws on an error reply, which is fast and would distort the measurement. */
export async function sendRequest(client: BridgeClient, message: { type: string }): Promise<Reply> {
  const reply = await client.request(message);
  if (reply.type === 'error') throw new Error(String(reply.message));
  return reply;
}

export async function sendHistory(client: BridgeClient, bars: BarSeries, barCount: number): Promise<void> {
  for (let start = 0; start < barCount; start += 1000)
    await sendRequest(client, createHistory(bars, start, Math.min(barCount, start + 1000)));
}
