import { FORECAST_FIELDS, FORECAST_WIDTH } from '../models/forecast-table.ts';
import { toBytes, type Segment } from '../persistence/segments.ts';
import type { Strategy } from '../strategy/schema.ts';

/** The first value in which a replay differs from the record. */
export interface ReplayMismatch {
  barTime: number;
  /** A signal's field, or a model's such as `som.change`. */
  field: string;
  recorded: unknown;
  replayed: unknown;
}

/** The earliest forecast that is not equal bit for bit. Both segments have the same bars. */
export function findForecastMismatch(
  strategy: Strategy,
  recorded: Segment,
  replayed: Segment,
): ReplayMismatch | undefined {
  const mismatches = Object.keys(strategy.models).flatMap((name, modelIndex) => {
    const expected = recorded.forecasts[modelIndex]?.rows ?? new Float64Array(0);
    const actual = replayed.forecasts[modelIndex].rows;
    if (toBytes(expected).equals(toBytes(actual))) return [];
    const offset = actual.findIndex((value, index) => !Object.is(value, expected[index]));
    if (offset < 0) return [];
    const barTime = recorded.bars.time(Math.floor(offset / FORECAST_WIDTH));
    const field = `${name}.${FORECAST_FIELDS[offset % FORECAST_WIDTH]}`;
    return { barTime, field, recorded: expected[offset], replayed: actual[offset] };
  });
  return mismatches.sort((a, b) => a.barTime - b.barTime)[0];
}
