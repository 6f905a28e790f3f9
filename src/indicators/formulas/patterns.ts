import { loadTechnicalIndicators, type IndicatorPackage } from '../../common/lazy-packages.ts';
import { Atr } from '../atr.ts';
import { defineIndicator } from '../definition.ts';
import { definePeriod } from '../parameters.ts';

/** Each buffer is 1 where the library finds the first pattern, -1 where it finds the second, and otherwise 0. */
const PATTERNS = {
  doji: ['doji', undefined],
  dragonfly: ['dragonflydoji', 'gravestonedoji'],
  marubozu: ['bullishmarubozu', 'bearishmarubozu'],
  spinningTop: ['bullishspinningtop', 'bearishspinningtop'],
  engulfing: ['bullishengulfingpattern', 'bearishengulfingpattern'],
  harami: ['bullishharami', 'bearishharami'],
  haramiCross: ['bullishharamicross', 'bearishharamicross'],
  piercing: ['piercingline', 'darkcloudcover'],
  star: ['morningstar', 'eveningstar'],
  dojiStar: ['morningdojistar', 'eveningdojistar'],
  soldiers: ['threewhitesoldiers', 'threeblackcrows'],
  abandonedBaby: ['abandonedbaby', undefined],
  tasukiGap: [undefined, 'downsidetasukigap'],
  hammer: ['hammerpattern', 'hangingman'],
  shootingStar: [undefined, 'shootingstar'],
  tweezer: ['tweezerbottom', 'tweezertop'],
} as const satisfies Record<string, [keyof IndicatorPackage | undefined, keyof IndicatorPackage | undefined]>;

const MAX_PATTERN_LENGTH = 5;
const FIELDS = ['open', 'high', 'low', 'close'] as const;
type Candles = Record<(typeof FIELDS)[number], number[]>;

/**
 * The library calls two prices equal within 0.1% of their level, which makes most forex bars a doji. It is given
 * prices near this level, in units of the average true range, so that equal means within a tenth of that range.
 */
const NORMALIZED_LEVEL = 100;

export const patterns = defineIndicator({
  title: 'Candlestick patterns',
  parameters: { atrPeriod: definePeriod(14) },
  buffers: Object.fromEntries(Object.keys(PATTERNS).map((name) => [name, 'plain'])),
  create({ atrPeriod }) {
    const detectors = loadTechnicalIndicators();
    const pairs = Object.values(PATTERNS).map((pair) => pair.map((name) => (name ? detectors[name] : () => false)));
    const atr = new Atr(atrPeriod);
    const prices: Candles = { open: [], high: [], low: [], close: [] };
    const normalized = { ...prices };
    return {
      warmup: Math.max(atr.warmup, MAX_PATTERN_LENGTH),
      step(bar, out) {
        const unit = atr.next(bar) || 1;
        for (const field of FIELDS) {
          if (prices[field].push(bar[field]) > MAX_PATTERN_LENGTH) prices[field].shift();
          normalized[field] = prices[field].map((price) => NORMALIZED_LEVEL + (price - bar.close) / unit);
        }
        if (prices.close.length < MAX_PATTERN_LENGTH) return;
        for (const [index, [first, second]] of pairs.entries())
          out[index] = Number(first(normalized)) - Number(second(normalized));
      },
    };
  },
});
