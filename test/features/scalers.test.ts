import { expect, it } from 'vitest';
import { MinMaxScaler, StandardScaler, Volatility } from '../../src/features/scalers.ts';

function fitAndScale(scaler, sample) {
  for (const firstColumn of [2, 4, 4, 4, 5, 5, 7, 9]) scaler.observe(Float64Array.of(firstColumn, -3));
  const values = Float64Array.from(sample);
  scaler.scale(values);
  return [...values];
}

it('standardises, and gives 0 for a column that never varied', () => {
  expect(fitAndScale(new StandardScaler(2), [9, 1])).toEqual([expect.closeTo(2, 12), 0]);
});

it('standardises only the selected columns', () => {
  expect(fitAndScale(new StandardScaler([0]), [4, 1])).toEqual([expect.closeTo(-0.5, 12), 1]);
});

it('maps the range seen onto 0 to 1', () => {
  expect(fitAndScale(new MinMaxScaler(2), [5.5, 1])).toEqual([0.5, 0]);
});

it('measures volatility as a plain mean at first, then as an exponential one', () => {
  const volatility = new Volatility(2);
  expect([1, -7, 5].map((change) => volatility.next(change))).toEqual([1, 5, 5]);
  expect(volatility.next(0)).toBe(Math.sqrt(12.5));
});
