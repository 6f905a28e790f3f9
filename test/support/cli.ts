import { execFile } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { inject } from 'vitest';

export const BIN = resolve(import.meta.dirname, '../../dist/barwire.js');

/** A new empty directory, removed after the last test. */
export function createTempDirectory(): string {
  return mkdtempSync(join(inject('tempRoot'), 'f-'));
}

/** Runs the built command line to completion. `cwd` and `data` default to new temporary directories. */
export function runBarwire(
  args: string[],
  { cwd = createTempDirectory(), data = createTempDirectory(), env = {} } = {},
): Promise<{ code: number; stdout: string; stderr: string }> {
  const options = { cwd, env: { ...process.env, BARWIRE_DATA: data, ...env }, maxBuffer: 1 << 30 };
  return new Promise((resolveResult) => {
    execFile(process.execPath, [BIN, ...args], options, (error, stdout, stderr) =>
      resolveResult({ code: error ? Number(error.code ?? -1) : 0, stdout, stderr }),
    );
  });
}
