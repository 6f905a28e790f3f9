import type { Random } from '../../math/random.ts';
import { sampleDistinctPoints, sampleRandomPoint } from './points.ts';
import type { Point, Range } from './ranges.ts';

/** After this many consecutive duplicate offspring, a random point is sampled instead. */
const MAX_DUPLICATE_OFFSPRING = 20;

export interface GeneticOptions<Trial> {
  /** How many combinations to evaluate. Must be less than the number of combinations. */
  budget: number;
  random: Random;
  /** May omit invalid combinations. */
  evaluate(points: Point[]): Promise<Trial[]>;
  /** Sorts the better trial first. */
  compare(a: Trial, b: Trial): number;
}

/** An elitist genetic algorithm that never evaluates a combination twice. */
export async function runGeneticSearch<Trial extends { point: Point }>(
  ranges: readonly Range[],
  { budget, random, evaluate, compare }: GeneticOptions<Trial>,
): Promise<Trial[]> {
  // The population size depends only on `budget`, so the thread count cannot change the result.
  const populationSize = Math.min(256, Math.max(8, Math.round(budget / 10)));
  const visitedKeys = new Set<string>();
  const trials: Trial[] = [];
  let population: Trial[] = [];
  // Binary tournament selection: the population is sorted, so the lower index is the better trial.
  const selectParent = (): Point =>
    population[Math.min(random.integer(population.length), random.integer(population.length))].point;
  const samplePoint = (duplicateCount: number): Point =>
    population.length === 0 || duplicateCount > MAX_DUPLICATE_OFFSPRING
      ? sampleRandomPoint(ranges, random)
      : createOffspring(ranges, selectParent(), selectParent(), random);

  while (visitedKeys.size < budget) {
    const generation = await evaluate(
      sampleDistinctPoints(Math.min(populationSize, budget - visitedKeys.size), samplePoint, visitedKeys),
    );
    trials.push(...generation);
    population = [...population, ...generation].sort(compare).slice(0, populationSize);
  }
  return trials;
}

/** Uniform crossover, then Gaussian mutation of one setting on average. */
function createOffspring(ranges: readonly Range[], parentA: Point, parentB: Point, random: Random): Point {
  return ranges.map(({ values }, dimension) => {
    const inherited = (random.next() < 0.5 ? parentA : parentB)[dimension];
    if (random.next() >= 1 / ranges.length) return inherited;
    const mutated = inherited + Math.round(random.normal() * Math.max(1, values.length / 8));
    return Math.min(values.length - 1, Math.max(0, mutated));
  });
}
