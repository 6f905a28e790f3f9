import { spawn } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createTempDirectory } from '../support/cli.ts';
import { findExecutable } from '../support/prerequisites.ts';

const LINE_COUNT = 2000;
const SCRIPT = `import { writeFileSync } from 'node:fs';
  import { setImmediate } from 'node:timers/promises';
  import { openLog } from '${new URL('../../src/io/logger.ts', import.meta.url).href}';
  const log = openLog('info');
  for (let index = 0; index < ${LINE_COUNT}; index++) await setImmediate(log.write('info', 'Zürich 円 ' + 'x'.repeat(500)));
  writeFileSync('finished', '');
  await log.close();`;

/** Runs the script without reading its output until it has logged 1 MB, then checks that no line was lost. */
async function expectNonBlockingLog(command, args, outputName) {
  const cwd = createTempDirectory();
  writeFileSync(join(cwd, 'log.mjs'), SCRIPT);
  const child = spawn(command, args, { cwd });
  onTestFinished(() => void child.kill());
  await vi.waitUntil(() => existsSync(join(cwd, 'finished')), { timeout: 30_000 });
  expect((await text(child[outputName])).match(/info {2}Zürich 円/g)).toHaveLength(LINE_COUNT);
}

test('an unread standard error pipe does not block the event loop', () =>
  expectNonBlockingLog(process.execPath, ['log.mjs'], 'stderr'));

const scriptPath = process.platform === 'linux' && findExecutable('script');
test.skipIf(!scriptPath)('a paused terminal does not block the event loop', () =>
  expectNonBlockingLog(scriptPath, ['-qec', `"${process.execPath}" log.mjs`, '/dev/null'], 'stdout'),
);
