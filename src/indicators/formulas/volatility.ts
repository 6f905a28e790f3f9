import { getAppliedPrice } from '../applied-price.ts';
import { Atr } from '../atr.ts';
import { createAverage, Sma } from '../averages.ts';
import { defineIndicator } from '../definition.ts';
import { defineMethod, definePeriod, definePositive, definePrice, defineShift } from '../parameters.ts';
import { Delay } from '../windows.ts';

export const atr = defineIndicator({
  title: 'Average True Range',
  parameters: { period: definePeriod(14) },
  buffers: 'distance',
  create({ period }) {
    const range = new Atr(period);
    return {
      warmup: range.warmup,
      step(bar, out) {
        out[0] = range.next(bar);
      },
    };
  },
});

/** Recomputed each bar: a running sum of squares loses half its digits, prices being far from 0. */
function computeDeviation(center: number, values: Float64Array): number {
  let squares = 0;
  for (let index = 0; index < values.length; index++) squares += (values[index] - center) * (values[index] - center);
  return Math.sqrt(squares / values.length);
}

export const stddev = defineIndicator({
  title: 'Standard Deviation',
  parameters: { period: definePeriod(20), shift: defineShift(), method: defineMethod(), price: definePrice() },
  buffers: 'distance',
  create({ period, method, price }) {
    const average = createAverage(method, period);
    const window = new Delay(period);
    return {
      warmup: period,
      step(bar, out) {
        const value = getAppliedPrice(bar, price);
        window.next(value);
        out[0] = computeDeviation(average.next(value), window.values);
      },
    };
  },
});

export const bands = defineIndicator({
  title: 'Bollinger Bands',
  parameters: {
    period: definePeriod(20),
    shift: defineShift(),
    deviation: definePositive(2, 100),
    price: definePrice(),
  },
  buffers: { middle: 'level', upper: 'level', lower: 'level' },
  create({ period, deviation, price }) {
    const average = new Sma(period);
    const window = new Delay(period);
    return {
      warmup: period + 1,
      step(bar, out) {
        const value = getAppliedPrice(bar, price);
        window.next(value);
        const middle = average.next(value);
        const width = deviation * computeDeviation(middle, window.values);
        out[0] = middle;
        out[1] = middle + width;
        out[2] = middle - width;
      },
    };
  },
});

export const envelopes = defineIndicator({
  title: 'Envelopes',
  parameters: {
    period: definePeriod(14),
    shift: defineShift(),
    method: defineMethod(),
    price: definePrice(),
    deviation: definePositive(0.1, 100),
  },
  buffers: { upper: 'level', lower: 'level' },
  create({ period, method, price, deviation: percent }) {
    const average = createAverage(method, period);
    return {
      warmup: period + 1,
      step(bar, out) {
        const middle = average.next(getAppliedPrice(bar, price));
        out[0] = middle * (1 + percent / 100);
        out[1] = middle * (1 - percent / 100);
      },
    };
  },
});
