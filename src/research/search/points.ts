import type { Random } from '../../math/random.ts';
import type { Point, Range } from './ranges.ts';

/** Every combination, the last range changing fastest. No ranges make one empty combination. */
export function enumerateGridPoints(ranges: readonly Range[]): Point[] {
  return ranges.reduce<Point[]>(
    (points, { values }) => points.flatMap((point) => values.map((_, index) => [...point, index])),
    [[]],
  );
}

export function sampleRandomPoint(ranges: readonly Range[], random: Random): Point {
  return ranges.map(({ values }) => random.integer(values.length));
}

/** Samples `count` points that are not in `visitedKeys`, and adds them to it. That many must exist. */
export function sampleDistinctPoints(
  count: number,
  samplePoint: (duplicateCount: number) => Point,
  visitedKeys = new Set<string>(),
): Point[] {
  const points: Point[] = [];
  for (let duplicateCount = 0; points.length < count;) {
    const point = samplePoint(duplicateCount++);
    if (visitedKeys.has(String(point))) continue;
    visitedKeys.add(String(point));
    points.push(point);
    duplicateCount = 0;
  }
  return points;
}
