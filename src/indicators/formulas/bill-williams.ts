import type { Bar } from '../../market/bar.ts';
import { getAppliedPrice, getAppliedVolume } from '../applied-price.ts';
import { createAverage, Sma } from '../averages.ts';
import { defineIndicator, type Formula, type ValuesOf } from '../definition.ts';
import { defineMethod, definePeriod, definePrice, defineShift, VOLUME_PARAMETER } from '../parameters.ts';
import { Delay } from '../windows.ts';

class AwesomeOscillator {
  private readonly fast = new Sma(5);
  private readonly slow = new Sma(34);

  next(bar: Bar): number {
    const median = getAppliedPrice(bar, 'median');
    return this.fast.next(median) - this.slow.next(median);
  }
}

export const ao = defineIndicator({
  title: 'Awesome Oscillator',
  parameters: {},
  buffers: 'distance',
  create() {
    const awesome = new AwesomeOscillator();
    return {
      warmup: 34,
      step(bar, out) {
        out[0] = awesome.next(bar);
      },
    };
  },
});

export const ac = defineIndicator({
  title: 'Accelerator Oscillator',
  parameters: {},
  buffers: 'distance',
  create() {
    const awesome = new AwesomeOscillator();
    const average = new Sma(5);
    return {
      warmup: 38,
      step(bar, out) {
        const value = awesome.next(bar);
        out[0] = value - average.next(value);
      },
    };
  },
});

const ALLIGATOR_PARAMETERS = {
  jaw: definePeriod(13),
  jawShift: defineShift(8),
  teeth: definePeriod(8),
  teethShift: defineShift(5),
  lips: definePeriod(5),
  lipsShift: defineShift(3),
  method: defineMethod('smma'),
  price: definePrice('median'),
};

function createAlligatorFormula(values: ValuesOf<typeof ALLIGATOR_PARAMETERS>): Formula {
  const shifts = [values.jawShift, values.teethShift, values.lipsShift];
  const averages = [values.jaw, values.teeth, values.lips].map((barCount) => createAverage(values.method, barCount));
  const delays = shifts.map((barCount) => new Delay(barCount));
  return {
    warmup: Math.max(...averages.map(({ warmup }, line) => warmup + shifts[line])),
    step(bar, out) {
      const value = getAppliedPrice(bar, values.price);
      for (let line = 0; line < 3; line++) out[line] = delays[line].next(averages[line].next(value));
    },
  };
}

export const alligator = defineIndicator({
  title: 'Alligator',
  parameters: ALLIGATOR_PARAMETERS,
  buffers: { jaw: 'level', teeth: 'level', lips: 'level' },
  create: createAlligatorFormula,
});

export const gator = defineIndicator({
  title: 'Gator Oscillator',
  parameters: ALLIGATOR_PARAMETERS,
  buffers: { upper: 'distance', lower: 'distance' },
  create(values) {
    const { warmup, step } = createAlligatorFormula(values);
    const lines = new Float64Array(3);
    return {
      warmup,
      step(bar, out) {
        step(bar, lines);
        out[0] = Math.abs(lines[0] - lines[1]);
        out[1] = -Math.abs(lines[1] - lines[2]);
      },
    };
  },
});

/** Finds a peak two values after it. Of several equal values, the last is the peak. */
class PeakDetector {
  private readonly last = new Float64Array(4);

  next(value: number): number {
    const last = this.last;
    const middle = last[2];
    const isPeak = middle >= Math.max(last[0], last[1]) && middle > Math.max(last[3], value);
    last[0] = last[1];
    last[1] = middle;
    last[2] = last[3];
    last[3] = value;
    return isPeak ? middle : NaN;
  }
}

/** MT5 draws the mark on the extreme bar. Here it comes on the bar that confirms it, two later. */
export const fractals = defineIndicator({
  title: 'Fractals',
  parameters: {},
  buffers: { upper: 'level', lower: 'level' },
  create() {
    const [highs, lows] = [new PeakDetector(), new PeakDetector()];
    return {
      warmup: 5,
      step(bar, out) {
        out[0] = highs.next(bar.high);
        out[1] = -lows.next(-bar.low);
      },
    };
  },
});

export const bwmfi = defineIndicator({
  title: 'Market Facilitation Index',
  parameters: { volume: VOLUME_PARAMETER },
  buffers: 'plain',
  create({ volume }, point) {
    const latest = { value: 0 };
    return {
      warmup: 1,
      step(bar, out) {
        const tradedVolume = getAppliedVolume(bar, volume);
        if (tradedVolume > 0) latest.value = (bar.high - bar.low) / point / tradedVolume;
        out[0] = latest.value;
      },
    };
  },
});
