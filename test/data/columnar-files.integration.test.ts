import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readBarFile } from '../../src/data/bar-file.ts';
import { HOUR, parseTime } from '../../src/market/time.ts';
import { runBarwire } from '../support/cli.ts';
import { matchInputError } from './input-errors.ts';
import { writeTempFile } from './spellings.ts';

// fixtures/make-columnar.py wrote these files with pandas.
const FIXTURES = join(import.meta.dirname, 'fixtures');
const EXPECTED_ROWS = Array.from({ length: 40 }, (_, index) => [
  parseTime('2024-01-15') + index * HOUR,
  ...[100, 101.75, 99.5, 101].map((price) => price + index),
  ...[10 * index, 0, 0],
]).flat();

test.each(readdirSync(FIXTURES).filter((name) => /\.(parquet|feather)$/.test(name)))('reads %s', (name) => {
  const { bars, notes } = readBarFile(join(FIXTURES, name));
  expect([[...bars.rows], notes]).toEqual([EXPECTED_ROWS, []]);
});

test.each(['bars-snappy.parquet', 'bars-lz4.feather'])('refuses a truncated %s', (name) => {
  const path = writeTempFile(name, readFileSync(join(FIXTURES, name)).subarray(0, 2000));
  expect(() => readBarFile(path)).toThrow(matchInputError('corrupt-file', name));
});

test.each([
  ['bars-lz4.feather', '2024-01-15 00:00:00,100,101.75,99.5,101,0,0,0'],
  ['EURUSD_D1.csv.gz', '2022-02-14 00:00:00,1.13512,1.13688,1.12803,1.13061,0,0,0'],
])('the built command reads %s', async (name, firstRow) => {
  expect((await runBarwire(['bars', join(FIXTURES, name)])).stdout.split('\n')[1]).toBe(firstRow);
});
