import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, vi } from 'vitest';
import { parseDocument } from 'yaml';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { getHealth } from '../../src/dashboard/health.ts';
import { createTempDirectory, runBarwire } from '../support/cli.ts';
import {
  createBarRequest,
  connectClient,
  startTestEngine,
  createHello,
  createHistory,
  withJournal,
  writeStrategy,
} from '../support/engine.ts';

export const bars = madeUpBars({ count: 1200, seed: 4 });
export const POLL_OPTIONS = { timeout: 20_000 };
export const LONG_POSITION = { position: 0.01, entryPrice: 1.1 };
export const ENTRY = { action: expect.stringMatching(/^(buy|sell)$/), reason: 'signal' };

/** Fails every commit with SQLITE_FULL. Returns the function that ends the failure. */
export function fillDisk() {
  const { exec } = DatabaseSync.prototype;
  const spy = vi.spyOn(DatabaseSync.prototype, 'exec').mockImplementation(function (sql) {
    if (sql === 'COMMIT') throw Object.assign(new Error('database or disk is full'), { errcode: 13 });
    return exec.call(this, sql);
  });
  onTestFinished(() => spy.mockRestore());
  return () => spy.mockRestore();
}

/** The bars are noise, so the cost gate is off in `mine.yaml` unless a test sets it. */
function writeLiveFile(directory, file, text) {
  if (file !== 'mine.yaml' || text.includes('minCostRatio')) return writeStrategy(directory, file, text);
  const document = parseDocument(text);
  document.setIn(['limits', 'minCostRatio'], 'none');
  writeStrategy(directory, file, String(document));
}

/** Starts an engine and one live run on the strategy `mine`, with 300 bars of history. */
export async function startLiveRun(strategy = 'thresholdOpen: 0', { options = {}, files = {} } = {}) {
  const directory = createTempDirectory();
  for (const [file, text] of Object.entries({ 'mine.yaml': strategy, ...files })) writeLiveFile(directory, file, text);
  const live = {
    directory,
    nextIndex: 300,
    writeFile: (text, file = 'mine.yaml') => writeLiveFile(directory, file, text),
    send: (message) => live.client.request(message),
    sendHello: (fields = {}) => live.send(createHello({ strategy: 'mine', ...fields })),
    sendBar: (fields = {}) => live.send(createBarRequest(bars, live.nextIndex++, fields)),
    repeatBar: (fields = {}) => live.send(createBarRequest(bars, live.nextIndex - 1, fields)),
    sendPing: (position) => live.send({ type: 'ping', position }),
    readEvents: (runId) =>
      withJournal(directory, ({ read }) => read.listEvents(runId))
        .map(({ text }) => text)
        .join('\n'),
    readLog: () => readFileSync(join(directory, 'logs/barwire.log'), 'utf8'),
    getProblems: () => getHealth(live.monitor).problems.join('\n'),
    runCommand: (...args) => runBarwire(args, { data: directory }),
    async restartEngine() {
      await live.engine?.close();
      live.engine = await startTestEngine(directory, options);
      live.monitor = live.engine.monitor;
      live.client = connectClient(live.engine.endpoint);
    },
  };
  await live.restartEngine();
  await live.sendHello();
  await live.send(createHistory(bars, 0, 300));
  return live;
}
