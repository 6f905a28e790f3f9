import type { Bar } from '../../market/bar.ts';
import { computeTrueRange } from '../atr.ts';
import { Ema, Smma, type Average } from '../averages.ts';
import { defineIndicator } from '../definition.ts';
import { definePeriod, definePositive } from '../parameters.ts';
import { Channel, Delay } from '../windows.ts';

/** How far a bar reaches beyond the one before. Only the larger direction counts, and neither on the first bar. */
class DirectionalMove {
  up = 0;
  down = 0;
  range = NaN;
  private high = NaN;
  private low = NaN;
  private close = NaN;

  push(bar: Bar): void {
    const up = bar.high - this.high;
    const down = this.low - bar.low;
    this.up = up > down && up > 0 ? up : 0;
    this.down = down > up && down > 0 ? down : 0;
    this.range = computeTrueRange(bar, this.close);
    this.high = bar.high;
    this.low = bar.low;
    this.close = bar.close;
  }
}

function toPercent(numerator: number, denominator: number): number {
  return denominator > 0 ? (100 * numerator) / denominator : 0;
}

function writeAdx(main: Average, plus: number, minus: number, out: Float64Array): void {
  out[0] = main.next(toPercent(Math.abs(plus - minus), plus + minus));
  out[1] = plus;
  out[2] = minus;
}

const ADX = {
  parameters: { period: definePeriod(14) },
  buffers: { main: 'plain', plus: 'plain', minus: 'plain' },
} as const;

/** Not Wilder's: it divides before it smooths, and smooths about twice as fast. */
export const adx = defineIndicator({
  ...ADX,
  title: 'Average Directional Movement Index',
  create({ period }) {
    const move = new DirectionalMove();
    const [main, plus, minus] = [new Ema(period), new Ema(period), new Ema(period)];
    return {
      warmup: 2 * period + 1,
      step(bar, out) {
        move.push(bar);
        writeAdx(main, plus.next(toPercent(move.up, move.range)), minus.next(toPercent(move.down, move.range)), out);
      },
    };
  },
});

export const adxwilder = defineIndicator({
  ...ADX,
  title: 'Average Directional Movement Index by Welles Wilder',
  create({ period }) {
    const move = new DirectionalMove();
    const [main, ups, downs, ranges] = Array.from({ length: 4 }, () => new Smma(period));
    let skippedCount = 0;
    return {
      warmup: 2 * period + 1,
      step(bar, out) {
        move.push(bar);
        // MT5 starts each average from 0 at bar `period`, not from a mean.
        if (skippedCount < period) {
          skippedCount++;
          move.up = move.down = move.range = 0;
        }
        const range = ranges.next(move.range);
        writeAdx(main, toPercent(ups.next(move.up), range), toPercent(downs.next(move.down), range), out);
      },
    };
  },
});

export const ichimoku = defineIndicator({
  title: 'Ichimoku Kinko Hyo',
  parameters: { tenkan: definePeriod(9), kijun: definePeriod(26), spanB: definePeriod(52) },
  buffers: { tenkan: 'level', kijun: 'level', spanA: 'level', spanB: 'level', chikou: 'distance' },
  create({ tenkan, kijun, spanB }) {
    const [short, medium, long] = [new Channel(tenkan), new Channel(kijun), new Channel(spanB)];
    const [spansA, spansB, closes] = [new Delay(kijun), new Delay(kijun), new Delay(kijun)];
    return {
      warmup: Math.max(tenkan, kijun, spanB) + kijun,
      step(bar, out) {
        short.push(bar.high, bar.low);
        medium.push(bar.high, bar.low);
        long.push(bar.high, bar.low);
        out[0] = short.middle;
        out[1] = medium.middle;
        out[2] = spansA.next((out[0] + out[1]) / 2);
        out[3] = spansB.next(long.middle);
        // As drawn, Chikou holds a later bar's close. What it shows a trader is today's close against that older one.
        out[4] = bar.close - closes.next(bar.close);
      },
    };
  },
});

/** Starts short. A touch does not reverse it. */
class ParabolicSar {
  private readonly increment: number;
  private readonly maximum: number;
  private isLong = false;
  private factor: number;
  private stop = NaN;
  private extreme = NaN;
  private highSinceReversal = -Infinity;
  private lowSinceReversal = Infinity;
  private previousHigh = NaN;
  private previousLow = NaN;

  constructor(increment: number, maximum: number) {
    this.increment = increment;
    this.maximum = maximum;
    this.factor = increment;
  }

  next({ high, low }: Bar): number {
    const pairHigh = Math.max(high, this.previousHigh);
    const pairLow = Math.min(low, this.previousLow);
    this.previousHigh = high;
    this.previousLow = low;
    this.highSinceReversal = Math.max(this.highSinceReversal, high);
    this.lowSinceReversal = Math.min(this.lowSinceReversal, low);
    if (Number.isNaN(this.stop)) {
      this.stop = pairHigh;
      this.extreme = low;
    }

    if (this.isLong ? low < this.stop : high > this.stop) this.reverseDirection(high, low);
    else if (this.isLong ? high > this.extreme : low < this.extreme) {
      this.extreme = this.isLong ? high : low;
      this.factor = Math.min(this.factor + this.increment, this.maximum);
    }

    const stop = this.stop;
    const projected = stop + this.factor * (this.extreme - stop);
    this.stop = this.isLong ? Math.min(projected, pairLow) : Math.max(projected, pairHigh);
    return stop;
  }

  private reverseDirection(high: number, low: number): void {
    this.isLong = !this.isLong;
    this.stop = this.isLong ? this.lowSinceReversal : this.highSinceReversal;
    this.extreme = this.isLong ? high : low;
    this.factor = this.increment;
    this.highSinceReversal = high;
    this.lowSinceReversal = low;
  }
}

export const sar = defineIndicator({
  title: 'Parabolic SAR',
  parameters: { step: definePositive(0.02, 1), maximum: definePositive(0.2, 1) },
  buffers: 'level',
  create({ step, maximum }) {
    const parabola = new ParabolicSar(step, maximum);
    return {
      warmup: 2,
      step(bar, out) {
        out[0] = parabola.next(bar);
      },
    };
  },
});
