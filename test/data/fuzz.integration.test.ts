import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../src/common/errors.ts';
import { readBarFile } from '../../src/data/bar-file.ts';
import { readBlackouts } from '../../src/data/blackouts.ts';
import {
  DATE_ORDERS,
  isValue,
  parseClock,
  parseDate,
  parseTimeNumber,
  splitDateTime,
} from '../../src/data/csv/dates.ts';
import { readNumericTable } from '../../src/data/numeric-table.ts';
import { validateBar } from '../../src/market/bar.ts';
import { writeTempFile } from './spellings.ts';

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const MAX_CPU_MS = 3000;
const FIXTURES = join(import.meta.dirname, 'fixtures');
const SAMPLES = [
  ...readdirSync(FIXTURES)
    .filter((name) => /\.(csv|txt)$/.test(name))
    .map((name) => readFileSync(join(FIXTURES, name), 'utf8')),
  'from,to\n2024-01-05 15:25,2024-01-05 15:45\n2024-01-31 20:55,2024-01-31 22:00\n',
  '15.01.2024   10:00   1,1011   1,1201   1,0901   1,1101\n15.01.2024   11:00   1,1101   1,1201   1,0901   1,1001\n',
];
const TOKENS = [
  ...'",;|\t\n\r .:-+/#e09(%$',
  '',
  '  ',
  '1e308',
  '-0',
  '9999',
  '0000',
  'null',
  'Nov',
  'PM',
  'T',
  'Z',
  '\uFEFF',
  '年',
  'bid',
  'Date',
];
const token = fc.constantFrom(...TOKENS);
const path = writeTempFile('EURUSD.csv', '');

/** Runs every reader on `text`. Each must return valid data or throw `InputError`, within `MAX_CPU_MS`. */
function checkReaders(text, options = {}) {
  writeFileSync(path, text);
  const readers = [
    () => expect([...readBarFile(path, options).bars].map(validateBar).filter(Boolean)).toEqual([]),
    () => readNumericTable(path, options),
    () => readBlackouts(path),
  ];
  for (const read of readers) {
    const start = process.cpuUsage();
    try {
      read();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
    expect(process.cpuUsage(start).user / 1000).toBeLessThan(MAX_CPU_MS);
  }
}

test('mutated files give valid bars or input errors', async () => {
  const edits = fc.array(fc.tuple(fc.nat(1000), fc.nat(12), token, fc.boolean()), { minLength: 1, maxLength: 4 });
  const options = fc.record({
    symbol: fc.constantFrom('X', 'X', undefined),
    timeframe: fc.constantFrom(undefined, 'M1', 'W1'),
    skipBadRows: fc.boolean(),
    utc: fc.boolean(),
  });
  const applyEdit = (text, [position, deleteCount, insertion, isPerLine]) => {
    const edit = (part) => {
      const offset = position % (part.length + 1);
      return part.slice(0, offset) + insertion + part.slice(offset + deleteCount);
    };
    return isPerLine ? text.split('\n').map(edit).join('\n') : edit(text);
  };
  const property = fc.property(fc.constantFrom(...SAMPLES), edits, options, (sample, list, readOptions) =>
    checkReaders(list.reduce(applyEdit, sample), readOptions),
  );
  await fc.assert(property, { seed: SEED, numRuns: 1000 });
});

test.each(['1', ' ', ',', '"', '(', '1,', '1 ', '1:', 'a,', '\n', 'a\n', '1\n', '1.111'])(
  'a long run of %j is handled quickly',
  (unit) => {
    const run = unit.repeat(30_000 / unit.length);
    for (const text of [
      run,
      `${run}x${SAMPLES[0]}`,
      `a${run}x,${SAMPLES[0]}`,
      `${SAMPLES[0]}1${run}x\n`,
      SAMPLES[0].replace(',60.40', `,1${run}x`),
    ])
      checkReaders(text);
  },
);

test('the date parsers return a finite time or undefined for any text', async () => {
  const part = fc.oneof(token, fc.nat(99).map(String), fc.nat(3000).map(String), fc.nat().map(String), fc.string());
  const property = fc.property(fc.array(part, { maxLength: 9 }), (parts) => {
    const text = parts.join('');
    const [date, clock] = splitDateTime(text);
    const times = [
      ...DATE_ORDERS.map((order) => parseDate(date, order)),
      parseClock(clock)?.seconds,
      parseTimeNumber(text),
    ];
    return (
      typeof isValue(text) === 'boolean' && times.every((time) => time === undefined || Number.isSafeInteger(time))
    );
  });
  await fc.assert(property, { seed: SEED, numRuns: 20_000 });
});
