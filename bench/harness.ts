import { execFileSync } from 'node:child_process';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

/** One row of the results. With a `peer`, the ratio is the peer's `cost` over `value`, so higher is better. */
export interface BenchmarkResult {
  name: string;
  unit: string;
  value: number;
  peer?: { name: string; cost: number };
  /** The minimum ratio; a bound of "within 3x" is 1/3. */
  targetRatio?: number;
  /** The maximum `value`. */
  targetMax?: number;
  /** The minimum `value`. */
  targetMin?: number;
}

/** What each `bench/suites/NAME.ts` exports as its default. */
export type Suite = () => AsyncIterable<BenchmarkResult> | Iterable<BenchmarkResult>;

export const BIN = resolve(import.meta.dirname, '../dist/barwire.js');

export function createTempDirectory(): ReturnType<typeof mkdtempDisposableSync> {
  return mkdtempDisposableSync(join(tmpdir(), 'barwire-bench-'));
}

/** The bundled library that users get, which runs a few percent faster than its source. */
export async function importBuiltLibrary(): Promise<typeof import('../src/index.ts')> {
  return import(new URL('../dist/index.js', import.meta.url).href);
}

export function computeQuantile(values: readonly number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(fraction * sorted.length))];
}

/** Median milliseconds of each job. The jobs alternate, after one warm-up round, so that noise affects them equally. */
export async function measureInterleaved(jobs: (() => unknown)[], roundCount = 5): Promise<number[]> {
  const times = jobs.map((): number[] => []);
  for (let round = 0; round <= roundCount; round++) {
    for (const [index, job] of jobs.entries()) {
      const start = performance.now();
      await job();
      if (round > 0) times[index].push(performance.now() - start);
    }
  }
  return times.map((samples) => computeQuantile(samples, 0.5));
}

/**
 * Runs `bench/peers/SCRIPT` on one thread and returns the JSON it prints, or undefined, with a notice, when the
 * variable that names its interpreter is unset. vectorbt and TA-Lib cannot share an environment, hence two.
 */
export function runPythonPeer<Metrics>(
  variable: 'BENCH_PYTHON' | 'BENCH_PYTHON_VECTORBT',
  script: string,
  args: string[] = [],
): Metrics | undefined {
  const python = process.env[variable];
  if (!python) {
    console.error(
      `Skipping the peer ${script}: set ${variable} to a Python interpreter with its packages (docs/performance.md).`,
    );
    return undefined;
  }
  const env = { OMP_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1', NUMBA_NUM_THREADS: '1', HOME: process.env.HOME };
  const output = execFileSync(python, [join(import.meta.dirname, 'peers', script), ...args], { env, encoding: 'utf8' });
  return JSON.parse(output) as Metrics;
}
