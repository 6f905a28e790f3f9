// Utilities for the long numeric arrays of charts.

const OVERVIEW_BUCKETS = 1000;

export function createArray(length: number, getValue: (index: number) => number): number[] {
  const values = new Array<number>(length);
  for (let index = 0; index < length; index++) values[index] = getValue(index);
  return values;
}

/** Shortens a number for the page's JSON. */
export function roundForChart(value: number, digits: number): number {
  const scale = 10 ** digits;
  return Math.round(value * scale) / scale;
}

/** The minimum and maximum of the finite values. Spreading into `Math.min` would overflow the stack. */
export function computeExtent(values: Iterable<number>): [number, number] {
  let min = Infinity;
  let max = -Infinity;
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return [min, max];
}

/** The index of the last time at or before `time`, or 0 when there is none. */
export function findIndexAtTime(times: readonly number[], time: number): number {
  let low = 0;
  let high = times.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >>> 1;
    if (times[middle] <= time) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** About two thousand indexes that summarise a long curve: its ends, and each bucket's maximum of `peaks` and minimum of `troughs`. */
export function selectOverviewIndexes(peaks: ArrayLike<number>, troughs: ArrayLike<number> = peaks): number[] {
  const { length } = peaks;
  if (length <= 2 * OVERVIEW_BUCKETS) return createArray(length, (index) => index);
  const indexes = new Set([0, length - 1]);
  for (let bucket = 0; bucket < OVERVIEW_BUCKETS; bucket++) {
    const start = Math.floor((bucket * length) / OVERVIEW_BUCKETS);
    const end = Math.floor(((bucket + 1) * length) / OVERVIEW_BUCKETS);
    // Starting from opposite ends keeps two points in a flat bucket, so the time axis stays even.
    let peak = start;
    let trough = end - 1;
    for (let index = start; index < end; index++) {
      if (peaks[index] > peaks[peak]) peak = index;
      if (troughs[index] < troughs[trough]) trough = index;
    }
    indexes.add(peak).add(trough);
  }
  return [...indexes].sort((a, b) => a - b);
}
