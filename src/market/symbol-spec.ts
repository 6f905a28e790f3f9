import { roundToInteger } from './price-grid.ts';

/** The broker's specification of a symbol. The required fields are those of the protocol's `hello`. */
export interface SymbolSpec {
  digits: number;
  point: number;
  tickSize: number;
  /** The value of one tick on one lot, in the deposit currency. */
  tickValue: number;
  contractSize: number;
  volumeMin: number;
  volumeStep: number;
  volumeMax: number;
  /** The minimum distance of a stop from the closing price, in points. */
  stopsLevel: number;
  /** What the broker computes profit from, by `SYMBOL_TRADE_CALC_MODE`: a future's follows its tick value. */
  profitMode?: 'contract' | 'tick-value';
  currencyBase?: string;
  currencyProfit?: string;
  currencyMargin?: string;
  /** The deposit currency, in which `tickValue` is stated. */
  currencyAccount?: string;
  /** The decimals of the deposit currency: `ACCOUNT_CURRENCY_DIGITS`. */
  currencyDigits?: number;
  swapMode?: SwapMode;
  swapLong?: number;
  swapShort?: number;
  /** The weekday whose night counts three times: 0 for Sunday to 6 for Saturday. */
  swapTripleDay?: number;
  /** How many times each weekday's night is charged, from Sunday: `SYMBOL_SWAP_SUNDAY` and so on. Overrides `swapTripleDay`. */
  swapMultipliers?: readonly number[];
}

/** MT5's `SYMBOL_SWAP_MODE_*`. */
export const SWAP_MODES = [
  'disabled',
  'points',
  'currency-symbol',
  'currency-margin',
  'currency-deposit',
  'interest-current',
  'interest-open',
  'reopen-current',
  'reopen-bid',
  'currency-profit',
] as const;

export type SwapMode = (typeof SWAP_MODES)[number];

/** 0.07 / 0.01 is not exactly 7 in floating point. */
const VOLUME_EPSILON = 1e-9;
/** MT5 keeps volumes to eight decimals. */
const VOLUME_SCALE = 1e8;

/** The largest volume that the broker accepts and that is no more than `lots`; 0 when there is none. */
export function normalizeVolume(lots: number, { volumeMin, volumeStep, volumeMax }: SymbolSpec): number {
  const stepCount = Math.floor(Math.min(lots, volumeMax) / volumeStep + VOLUME_EPSILON);
  const volume = roundToInteger(stepCount * volumeStep * VOLUME_SCALE) / VOLUME_SCALE;
  return volume >= volumeMin - VOLUME_EPSILON ? volume : 0;
}
