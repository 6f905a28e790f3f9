import { expect, it } from 'vitest';
import { suggestName } from '../../src/common/suggest-name.ts';

const KNOWN_NAMES = ['drawdown', 'seed', 'thresholdOpen', 'rsi'];

it.each([
  ['sede', 'seed'],
  ['tresholdopen', 'thresholdOpen'],
  ['iRSI', 'rsi'],
])('suggests a name for the typo %s', (input, expected) => {
  expect(suggestName(input, KNOWN_NAMES)).toBe(` Did you mean "${expected}"?`);
});

it.each(['cooldown', 'side', 'rcx', ''])('suggests nothing for the unrelated name "%s"', (input) => {
  expect(suggestName(input, KNOWN_NAMES)).toBe('');
});
