import { describe, expect, test } from 'vitest';
import { parseOverride } from '../../src/config/overrides.ts';
import { readStrategyDocument } from '../../src/config/strategy-document.ts';
import { loadStrategy } from '../../src/config/strategy-file.ts';
import { matchInputError } from '../data/input-errors.ts';
import { writeTempFile } from '../data/spellings.ts';

const loadText = (text, ...overrides) => loadStrategy(writeTempFile('a.yaml', text), overrides.map(parseOverride));

describe('double quotes', () => {
  const LITERAL_PATHS = [
    'C:\\Users\\me\\m.mjs',
    'D:\\trading\\new.mjs',
    'models\\new.mjs',
    '\\\\nas\\bars\\news.csv',
    'D:\\temp',
  ];

  test.each([
    ...LITERAL_PATHS.map((path) => [path, path]),
    ['C:\\\\Users\\\\caf\\u00e9\\\\m.mjs', 'C:\\Users\\café\\m.mjs'],
    ['one\\ttwo', 'one\ttwo'],
  ])('around %s give %j', (source, expected) => {
    expect(readStrategyDocument(writeTempFile('a.yaml', `module: "${source}"`)).settings.module).toBe(expected);
    expect(parseOverride(`models.a.module="${source}"`).value).toBe(expected);
  });

  test('around another invalid escape advise single quotes', () => {
    expect(() => loadText('seed: 1\nname: "a\\qb"')).toThrow(
      matchInputError('invalid-yaml', 'line 2', 'single quotes'),
    );
  });
});

test('<< merges a group, whose settings the others override', () => {
  const { models } = loadText('models:\n  a: &base { type: som, rows: 3, horizon: 2 }\n  b: { horizon: 5, <<: *base }');
  expect(models.b).toEqual({ ...models.a, horizon: 5 });
});

test.each([
  ['CR line endings', '# Mine\rseed: 7\rlimits:\r  flatAt: "22:00"\r'],
  ['no-break spaces', 'seed:\u00a07\nlimits\u00a0:\n\u00a0\u00a0flatAt: "22:00"\n'],
  ['a Markdown code fence', '```yaml\nseed: 7\nlimits:\n  flatAt: "22:00"\n```\n'],
])('a file with %s is read', (_, text) => {
  expect(loadText(text)).toEqual(loadText('seed: 7\nlimits: { flatAt: "22:00" }'));
});

describe('a quoted number', () => {
  test('is a number wherever the setting takes one', () => {
    const text =
      'thresholdOpen: "4"\ntakeProfit: { atr: \'1.5\' }\nmodels: { a: { type: mlp, mlp: { hidden: ["8"] } } }';
    expect(loadText(text, 'seed="7"')).toEqual(loadText(text.replace(/["']/g, ''), 'seed=7'));
  });

  test("stays text in a plugin's options", () => {
    const { models } = loadText('models: { a: { type: plugin, module: a.mjs, options: { id: "007" } } }');
    expect(models.a.options).toEqual({ id: '007' });
  });

  test('is still validated', () => expect(() => loadText('thresholdOpen: "400"')).toThrow(/thresholdOpen: 400/));
});

test('20,000 unknown keys are refused in linear time', () => {
  const measureCpuTime = (count) => {
    const text = Array.from({ length: count }, (_, index) => `key${index}: 1`).join('\n');
    const start = process.cpuUsage();
    expect(() => loadText(text)).toThrow(/line 1: key0/);
    return process.cpuUsage(start).user;
  };
  const smallTime = measureCpuTime(2000);
  expect(measureCpuTime(20_000)).toBeLessThan(20 * smallTime);
});

test('an unrelated setting is not suggested', () => {
  expect(() => loadText('limits: { cooldown: 3 }')).toThrow(/limits\.cooldown/);
  expect(() => loadText('limits: { cooldown: 3 }')).not.toThrow(/Did you mean/);
});
