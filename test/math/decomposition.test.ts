import * as fc from 'fast-check';
import { Matrix as Reference } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { Matrix, multiplyTransposed } from '../../src/math/matrix.ts';
import { computeMoments } from '../../src/math/moments.ts';
import { fitNmf, NMF_SOLVERS } from '../../src/math/nmf.ts';
import { solveCoefficients } from '../../src/math/nmf-coefficients.ts';
import { initializeRandomly, initializeFromSvd } from '../../src/math/nmf-initialization.ts';
import { Random } from '../../src/math/random.ts';
import { ReducedRegression, REDUCTIONS } from '../../src/models/regression/reduced-regression.ts';
import { fitRidge, computeRSquared } from '../../src/math/ridge.ts';
import { selectComponentCount, computeSvd } from '../../src/math/svd.ts';
import sklearn from './fixtures/scikit-learn.json';

const train = Matrix.from(sklearn.train);
const targets = Float64Array.from(sklearn.trainTargets);
const moments = computeMoments(train);
const nmf = { solver: 'coordinate-descent', start: 'svd', iterations: 5000, tolerance: 0 } as const;

function expectNear(actual: ArrayLike<number>, expected: number[] | number[][], tolerance = 1e-10) {
  expect(actual).toHaveLength(expected.flat().length);
  expect(Math.max(...expected.flat().map((value, index) => Math.abs(value - actual[index])))).toBeLessThan(tolerance);
}

function createRandomMatrix(rows: number, columns: number, seed: number) {
  const random = new Random(seed);
  return new Matrix(
    rows,
    columns,
    new Float64Array(rows * columns).map(() => random.next()),
  );
}

const toReference = ({ rows, columns, values }: Matrix) => Reference.from1DArray(rows, columns, values);

test('products agree with ml-matrix in every shape, with full or partial tiles', async () => {
  const size = fc.integer({ min: 1, max: 11 });
  await fc.assert(
    fc.property(size, size, size, (leftRows, rightRows, length) => {
      const left = createRandomMatrix(leftRows, length, 1);
      for (const right of [left, createRandomMatrix(rightRows, length, 2)]) {
        expectNear(
          multiplyTransposed(left, right).values,
          toReference(left).mmul(toReference(right).transpose()).to2DArray(),
        );
      }
    }),
  );
});

test('moments agree with ml-matrix over several blocks of rows, far from 0', () => {
  const table = createRandomMatrix(777, 5, 3);
  const centered = toReference(table).center('column');
  const shifted = new Matrix(
    777,
    5,
    table.values.map((value) => value + 1e6),
  );
  expectNear(computeMoments(shifted).scatter.values, centered.transpose().mmul(centered).to2DArray(), 1e-7);
});

describe('against scikit-learn', () => {
  test.each([
    ['pca', true],
    ['svd', false],
  ] as const)('%s', (name, center) => {
    const { singularValues, components, varianceCurve } = computeSvd(moments, { center });
    expectNear(singularValues.slice(0, 3), sklearn[name].singularValues);
    expectNear(components.slice(0, 3).values, sklearn[name].components);
    expectNear([varianceCurve[2]], [sklearn[name].explained]);
  });

  test('explained variance, and the automatic count of components', () => {
    const pca = computeSvd(moments, { center: true });
    expectNear(
      pca.varianceCurve.map((fraction, index) => fraction - (pca.varianceCurve[index - 1] ?? 0)),
      sklearn.pca.ratios,
    );
    for (const [fraction, count] of Object.entries(sklearn.componentsFor))
      expect(selectComponentCount(pca, Number(fraction))).toBe(count);
    expect(selectComponentCount(pca, 1)).toBe(7);
  });

  test.each(NMF_SOLVERS)('NMF by %s, from the same start through 30 iterations, and on new rows', (solver) => {
    const factors = initializeFromSvd(train, 3, computeSvd(moments, { center: false }));
    const losses = fitNmf(train, factors, { solver, iterations: 30, tolerance: 0, sweeps: 1 });
    const expected = sklearn.nmf[solver];
    expectNear(factors.coefficients.values, expected.coefficients);
    expectNear(factors.components.values, expected.components);
    expectNear(losses.slice(29), [expected.error]);
    expectNear(
      solveCoefficients(Matrix.from(sklearn.test), factors.components).values,
      expected.testCoefficients,
      1e-8,
    );
  });

  test.each([
    ['leastSquares', train, 0],
    ['ridge', train, 0.5],
    ['repeatedColumn', train.appendColumn(train.transpose().row(0)), 0],
  ] as const)('regression: %s', (name, inputs, alpha) => {
    const { weights, intercept } = fitRidge(computeMoments(inputs.appendColumn(targets)), alpha);
    expectNear([...weights, intercept], [...sklearn[name].weights, sklearn[name].intercept]);
  });

  // NMF has many solutions of about the same error, and the fixture must clip new rows to keep them non-negative.
  test.each([
    ['none', 2, 1e-10],
    ['pca', 2, 1e-10],
    ['svd', 0, 1e-10],
    ['nmf', 0, 0.05],
  ] as const)('scaling, %s and regression together, on new rows', (reduction, ridge, tolerance) => {
    const regression = new ReducedRegression(7, { reduction, components: 3, varianceShare: 1, ridge, nmf });
    regression.fit(createRandomMatrix(31, 7, 4), targets, new Random(1));
    regression.fit(train, targets, new Random(1));
    const forecasts = regression.predict(regression.reduce(Matrix.from(sklearn.test)));
    expectNear(forecasts, sklearn.pipelines[reduction].forecasts, tolerance);
    expectNear(
      [computeRSquared(Float64Array.from(sklearn.testTargets), forecasts)],
      [sklearn.pipelines[reduction].r2],
      tolerance,
    );
  });
});

test.each(NMF_SOLVERS)('NMF by %s never raises its error, stays non-negative and stops at its tolerance', (solver) => {
  const factors = initializeRandomly(train, 3, new Random(5));
  const losses = fitNmf(train, factors, { solver, iterations: 5000, tolerance: 1e-4, sweeps: 2 });
  expect(losses).toEqual(losses.toSorted((a, b) => b - a));
  expect(losses.length).toBeLessThan(5000);
  expect(losses.at(-1)).toBeLessThan(1.02 * sklearn.nmf['coordinate-descent'].error);
  expect(Math.min(...factors.coefficients.values, ...factors.components.values)).toBeGreaterThanOrEqual(0);
});

test.each(REDUCTIONS)(
  '%s gives finite forecasts from a constant table, and from fewer rows than columns',
  (reduction) => {
    for (const table of [new Matrix(3, 7), train.slice(0, 3)]) {
      const regression = new ReducedRegression(7, { reduction, components: 5, varianceShare: 1, ridge: 0, nmf });
      const { explainedVariance } = regression.fit(table, targets.subarray(0, 3), new Random(1));
      expect([explainedVariance, ...regression.predict(regression.reduce(train))].every(Number.isFinite)).toBe(true);
    }
  },
);

test('NMF coefficients meet the KKT conditions, even where components repeat, are zero or outnumber the columns', async () => {
  const size = fc.integer({ min: 1, max: 12 });
  await fc.assert(
    fc.property(size, size, fc.nat(), (count, columns, seed) => {
      const baseComponents = createRandomMatrix(count, columns, seed);
      const components = new Matrix(
        count + 2,
        columns,
        Float64Array.from([...baseComponents.values, ...baseComponents.row(0), ...Array(columns).fill(0)]),
      );
      const table = createRandomMatrix(5, columns, seed + 1);
      const coefficients = solveCoefficients(table, components);
      const residuals = toReference(coefficients).mmul(toReference(components)).sub(toReference(table));
      const gradients = residuals.mmul(toReference(components).transpose()).to1DArray();
      expectNear(
        coefficients.values.map((coefficient, index) => Math.min(coefficient, gradients[index])),
        Array(gradients.length).fill(0),
        1e-8,
      );
    }),
    { numRuns: 500, seed: 1 },
  );
});
