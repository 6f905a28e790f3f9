import { BarSeries } from '../../src/market/bar-series.ts';
import { inferSymbolSpec, findStandardSymbol } from '../../src/market/standard-symbols.ts';
import { HOUR, parseTime } from '../../src/market/time.ts';
import { ForecastTable } from '../../src/models/forecast-table.ts';
import { Random } from '../../src/math/random.ts';
import { parseStrategy } from '../../src/strategy/schema.ts';
import { UNGATED_LIMITS } from '../../src/strategy/trading-settings.ts';

export const toTime = (text) => parseTime(text)!;

export function createInstrument(symbol = 'EURUSD', digits = 5, spec?, timeframe = 'H1') {
  const standard = findStandardSymbol(symbol);
  const specSource = spec ? 'broker' : standard ? 'name' : 'unknown';
  return { symbol, timeframe, specSource, spec: { ...inferSymbolSpec(digits, standard), ...spec } };
}

/** Rows of open, high, low, close and, unless an hour after the row before, a time. They start on a Monday at 10:00. */
export function createBars(rows) {
  let time = toTime('2024-01-08 09:00');
  return BarSeries.from(
    rows.map(([open, high = open, low = open, close = open, timeText]) => {
      time = timeText ? toTime(timeText) : time + HOUR;
      return { time, open, high, low, close, tickVolume: 1, spread: 0, realVolume: 0 };
    }),
  );
}

/** A strategy with one model, whose scores the test supplies. The gates and the lot cap are off by default. */
export const createStrategy = (settings = {}) =>
  parseStrategy({ models: { only: { type: 'som' } }, ...settings, limits: { ...UNGATED_LIMITS, ...settings.limits } });

export function createForecasts(scores) {
  const table = ForecastTable.ofLength(scores.length);
  scores.forEach((score, row) => table.setReady(row, 0, score, row % 7, Math.abs(score) / 30, 0));
  return [table];
}

/** Autocorrelated scores that are independent of any prices. */
export function generateRandomScores(count, seed) {
  const random = new Random(seed);
  let level = 0;
  return Array.from({ length: count }, () => {
    level = 0.8 * level + 15 * random.normal();
    return Math.round(Math.max(-100, Math.min(100, level)));
  });
}
