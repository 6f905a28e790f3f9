import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { RotatingFileTransport } from '../../src/io/rotating-file-transport.ts';
import { createTempDirectory } from '../support/cli.ts';

function createTransport(directory, onError = vi.fn()) {
  return new RotatingFileTransport({ path: join(directory, 'a.log'), maxFileBytes: 100, maxFileCount: 3, onError });
}

async function writeEntries(transport, entries) {
  for (const entry of entries) transport.log(entry, () => {});
  await transport.flush();
}

/** Each is 10 bytes as a JSON line. */
const ENTRIES = Array.from({ length: 105 }, (_, index) => ({ n: 100 + index }));
const formatLines = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join('');

test('a burst keeps the newest lines, complete and in order, across rotations and a restart', async () => {
  const directory = join(createTempDirectory(), 'logs');
  await writeEntries(createTransport(directory), ENTRIES.slice(0, 93));
  await writeEntries(createTransport(directory), ENTRIES.slice(93));
  const names = ['a2.log', 'a1.log', 'a.log'];
  expect(readdirSync(directory).sort().reverse()).toEqual(names);
  const text = names.map((name) => readFileSync(join(directory, name), 'utf8')).join('');
  expect(text).toBe(formatLines(ENTRIES.slice(80)));
});

test('a write failure is reported once, and logging resumes when it ends', async () => {
  const directory = join(createTempDirectory(), 'logs');
  writeFileSync(directory, 'a file in place of the directory');
  const onError = vi.fn();
  const transport = createTransport(directory, onError);
  for (const entry of ENTRIES.slice(0, 3)) await writeEntries(transport, [entry]);
  expect(onError).toHaveBeenCalledOnce();
  rmSync(directory);
  await writeEntries(transport, [ENTRIES[3]]);
  expect(readFileSync(join(directory, 'a.log'), 'utf8')).toBe(formatLines([ENTRIES[3]]));
});

test('logging continues in the current file when a rename fails', async () => {
  const directory = createTempDirectory();
  writeFileSync(join(directory, 'a1.log'), 'older');
  mkdirSync(join(directory, 'a2.log'));
  const transport = createTransport(directory);
  for (const entry of ENTRIES.slice(0, 15)) await writeEntries(transport, [entry]);
  expect(readFileSync(join(directory, 'a.log'), 'utf8')).toBe(formatLines(ENTRIES.slice(0, 15)));
  expect(readFileSync(join(directory, 'a1.log'), 'utf8')).toBe('older');
});
