import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { BridgeClient } from '../../src/bridge/client.ts';
import { startEngine } from '../../src/bridge/start-engine.ts';
import { JournalFile } from '../../src/persistence/journal-file.ts';
import { Journal } from '../../src/persistence/journal.ts';
import { BIN, createTempDirectory } from './cli.ts';

export * from './messages.ts';

export const ANY_PORT = 'tcp://127.0.0.1:*';

/** A client that is closed when the test ends. */
export function connectClient(endpoint, options = {}) {
  const client = new BridgeClient(endpoint, options);
  onTestFinished(() => client.close());
  return client;
}

/** An engine in this process, closed when the test ends. Strategies are looked up in `directory`. */
export async function startTestEngine(directory = createTempDirectory(), options = {}) {
  process.env.BARWIRE_DATA = directory;
  const engine = await startEngine({ endpoint: ANY_PORT, dataDirectory: directory, logLevel: 'error', ...options });
  onTestFinished(() => engine.close());
  return { ...engine, directory, endpoint: engine.monitor.endpoint };
}

/** `barwire serve` in a process of its own, once it listens. It is killed when the test ends. */
export async function spawnEngine(
  data = createTempDirectory(),
  { args = [], env = {}, node = [], bind = ANY_PORT, http = ['--http', 'off'] } = {},
) {
  const child = spawn(process.execPath, [...node, BIN, 'serve', '--bind', bind, ...http, ...args], {
    env: { ...process.env, BARWIRE_DATA: data, ...env },
  });
  const exited = once(child, 'close');
  const stop = (signal = 'SIGKILL') => (child.kill(signal), exited);
  onTestFinished(() => stop());
  let stderr = '';
  const endpoint = await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => {
      stderr += text;
      const match = /listening on (\S+) /.exec(stderr);
      if (match) resolve(match[1]);
    });
    exited.then(() => reject(new Error(stderr)));
  });
  return { endpoint, data, pid: child.pid, stop, exited, stderr: () => stderr };
}

/** Writes `fileName` into the `strategies` subdirectory of a data directory. */
export function writeStrategy(directory, fileName, text) {
  mkdirSync(join(directory, 'strategies'), { recursive: true });
  writeFileSync(join(directory, 'strategies', fileName), text);
}

/** Calls `callback` with a data directory's journal, opened from outside the engine. */
export function withJournal(directory, callback) {
  const journal = new Journal(JournalFile.openExisting(directory));
  try {
    return callback(journal);
  } finally {
    journal.close();
  }
}
