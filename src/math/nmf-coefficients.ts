import { Matrix, multiplyTransposed } from './matrix.ts';

/** Relative increase of the diagonal, which keeps the system solvable when components are collinear. */
const DIAGONAL_JITTER = 1e-10;
const GRADIENT_TOLERANCE = 1e-12;
/** Iterations without progress before entries are swapped one at a time, which cannot cycle. */
const MAX_STALLED_ITERATIONS = 3;
const MAX_ITERATIONS = 200;

/**
 * NMF's transform: the non-negative least-squares coefficients of fixed `components` for each row. Kim and Park's block
 * pivoting converges in a few iterations, where coordinate descent takes hundreds on correlated components.
 */
export function solveCoefficients(table: Matrix, components: Matrix): Matrix {
  const products = multiplyTransposed(table, components);
  const coefficients = new Matrix(table.rows, components.rows);
  const solver = new NonNegativeSolver(multiplyTransposed(components, components));
  for (let row = 0; row < table.rows; row++) solver.solve(products.row(row), coefficients.row(row));
  return coefficients;
}

class NonNegativeSolver {
  private readonly size: number;
  private readonly gramMatrix: Float64Array;
  /** 1 for a free coefficient, 0 for one constrained to 0. */
  private readonly isFree: Uint8Array;
  private readonly freeIndexes: Int32Array;
  private readonly choleskyFactor: Float64Array;

  constructor({ rows: size, values }: Matrix) {
    this.size = size;
    this.gramMatrix = values.map((value, offset) =>
      offset % (size + 1) === 0 ? value * (1 + DIAGONAL_JITTER) || 1 : value,
    );
    this.isFree = new Uint8Array(size);
    this.freeIndexes = new Int32Array(size);
    this.choleskyFactor = new Float64Array(size * size);
  }

  solve(products: Float64Array, coefficients: Float64Array): void {
    const { isFree } = this;
    isFree.fill(1);
    for (
      let iteration = 0, minInfeasibleCount = Infinity, remainingStalls = MAX_STALLED_ITERATIONS;
      iteration < MAX_ITERATIONS;
      iteration++
    ) {
      this.solveFree(products, coefficients);
      const infeasible = this.findInfeasibleIndexes(products, coefficients);
      if (infeasible.length === 0) return;
      remainingStalls = infeasible.length < minInfeasibleCount ? MAX_STALLED_ITERATIONS : remainingStalls - 1;
      minInfeasibleCount = Math.min(minInfeasibleCount, infeasible.length);
      for (const component of remainingStalls >= 0 ? infeasible : infeasible.slice(-1)) isFree[component] ^= 1;
    }
    coefficients.set(coefficients.map((coefficient) => Math.max(coefficient, 0)));
  }

  /** Indexes of free coefficients that are negative, and of constrained ones with a negative gradient. */
  private findInfeasibleIndexes(products: Float64Array, coefficients: Float64Array): number[] {
    const { size, gramMatrix, isFree } = this;
    const infeasible: number[] = [];
    for (let component = 0; component < size; component++) {
      let gradient = -products[component];
      if (!isFree[component])
        for (let other = 0; other < size; other++)
          gradient += gramMatrix[component * size + other] * coefficients[other];
      if (isFree[component] ? coefficients[component] < 0 : gradient < -GRADIENT_TOLERANCE) infeasible.push(component);
    }
    return infeasible;
  }

  /** Least squares for the free coefficients by Cholesky factorisation, inlined since it runs several times per row. */
  private solveFree(products: Float64Array, coefficients: Float64Array): void {
    const { size, gramMatrix, isFree, freeIndexes, choleskyFactor } = this;
    let freeCount = 0;
    for (let component = 0; component < size; component++) if (isFree[component]) freeIndexes[freeCount++] = component;
    coefficients.fill(0);
    for (let row = 0; row < freeCount; row++) {
      let residual = products[freeIndexes[row]];
      for (let column = 0; column <= row; column++) {
        let sum = gramMatrix[freeIndexes[row] * size + freeIndexes[column]];
        for (let offset = 0; offset < column; offset++)
          sum -= choleskyFactor[row * size + offset] * choleskyFactor[column * size + offset];
        choleskyFactor[row * size + column] =
          column < row ? sum / choleskyFactor[column * size + column] : Math.sqrt(sum);
        if (column < row) residual -= choleskyFactor[row * size + column] * coefficients[freeIndexes[column]];
      }
      coefficients[freeIndexes[row]] = residual / choleskyFactor[row * size + row];
    }
    for (let row = freeCount - 1; row >= 0; row--) {
      let residual = coefficients[freeIndexes[row]];
      for (let nextRow = row + 1; nextRow < freeCount; nextRow++)
        residual -= choleskyFactor[nextRow * size + row] * coefficients[freeIndexes[nextRow]];
      coefficients[freeIndexes[row]] = residual / choleskyFactor[row * size + row];
    }
  }
}
