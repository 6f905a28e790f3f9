/** Squares of larger values overflow. They come from a terminal's uninitialised memory, and count as missing. */
const MAX_MAGNITUDE = 1e100;
/** A column whose range is below this fraction of its magnitude varies only by rounding. */
const CONSTANT_TOLERANCE = 1e-13;

export const isPresent = (value: number): boolean => Math.abs(value) <= MAX_MAGNITUDE;

export function selectRows(values: Float64Array, rows: Int32Array): Float64Array {
  return new Float64Array(rows.length).map((_, index) => values[rows[index]]);
}

export function isConstant(values: Float64Array): boolean {
  const low = values.reduce((min, value) => Math.min(min, value));
  const high = values.reduce((max, value) => Math.max(max, value));
  return high - low <= CONSTANT_TOLERANCE * Math.max(Math.abs(low), Math.abs(high));
}

/**
 * The mean and its standard error (NaN below two values). Changes over `overlap` rows are autocorrelated, so the
 * effective sample size is the count divided by `overlap`.
 */
export function estimateMean(values: ArrayLike<number>, overlap: number): { mean: number; standardError: number } {
  const sample = Float64Array.from(values);
  const count = sample.length;
  const mean = sample.reduce((sum, value) => sum + value, 0) / count;
  const variance = sample.reduce((sum, value) => sum + (value - mean) * (value - mean), 0) / (count - 1);
  return { mean, standardError: Math.sqrt((variance * Math.min(overlap, count)) / count) };
}
