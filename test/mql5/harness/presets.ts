import { readFileSync } from 'node:fs';
import { expect } from 'vitest';

/** Each input of a .set or .ini file, as its value, start, step, stop and whether it is swept. */
export function readPresetInputs(path: string): [string, string[]][] {
  const text = readFileSync(path, 'utf16le');
  expect(text[0]).toBe('\uFEFF');
  return [...text.matchAll(/^(Inp\w+)=(.*)\r$/gm)].map(([, name, value]) => [name, value.split('||')]);
}
