import * as z from 'zod';
import type { Instrument } from '../market/instrument.ts';
import { getPairName, findStandardSymbol } from '../market/standard-symbols.ts';
import { TIMEFRAMES } from '../market/timeframe.ts';
import { savedModel } from '../models/saved-model.ts';

export const WEIGHTS_FORMAT = 'barwire-weights';
export const WEIGHTS_VERSION = 1;
/** Seconds, past the year 2286: a larger time is in milliseconds. */
const MAX_BAR_TIME = 1e10;

/** What `barwire train` writes. */
export const savedWeightsSchema = z.strictObject({
  format: z.literal(WEIGHTS_FORMAT),
  version: z.literal(WEIGHTS_VERSION),
  symbol: z.string(),
  timeframe: z.enum(TIMEFRAMES),
  lastBarTime: z.int().positive().max(MAX_BAR_TIME),
  models: z.record(z.string(), savedModel),
});

export type SavedWeights = z.output<typeof savedWeightsSchema>;

/** Weights may be meant for another market, but more often the wrong file was named. Only standard names are compared. */
export function getInstrumentMismatchWarning(
  weights: SavedWeights,
  { symbol, timeframe }: Instrument,
): string | undefined {
  const [trainedPair, tradedPair] = [weights.symbol, symbol].map((name) => getPairName(findStandardSymbol(name)));
  if (weights.timeframe === timeframe && (trainedPair === tradedPair || !trainedPair || !tradedPair)) return undefined;
  return `The saved weights were learned on ${weights.symbol} ${weights.timeframe}, but these bars are ${symbol} ${timeframe}.`;
}
