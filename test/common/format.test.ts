import { describe, expect, it } from 'vitest';
import { formatCount, formatDecimal, formatPercent, formatProbability, roundDecimal } from '../../src/common/format.ts';

describe('number formatters', () => {
  it('pluralise and group counts', () => {
    expect([0, 1, 2600].map((count) => formatCount(count, 'bar'))).toEqual(['0 bars', '1 bar', '2,600 bars']);
  });

  it('pad decimals, and keep the sign of a small negative value unless it is rounded first', () => {
    expect(formatDecimal(1234.5)).toBe('1234.50');
    expect(formatDecimal(-0.00001, 4)).toBe('-0.0000');
    expect(formatDecimal(roundDecimal(-0.00001, 4), 4)).toBe('0.0000');
  });

  it('format a fraction as a percentage', () => {
    expect([formatPercent(0.125), formatPercent(0), formatPercent(0.5, 0)]).toEqual(['12.5%', '0.0%', '50%']);
  });

  it.each([null, undefined, NaN])('return the placeholder for %s', (value) => {
    expect([formatDecimal(value), formatDecimal(value, 2, '')]).toEqual(['-', '']);
    expect([formatPercent(value), formatPercent(value, 1, '')]).toEqual(['-', '']);
  });

  it('never round a probability up to 100%', () => {
    expect([0.95, 0.9734, 0.99996].map(formatProbability)).toEqual(['95%', '97.3%', 'over 99.9%']);
  });
});
