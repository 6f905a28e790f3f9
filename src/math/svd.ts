import { computeEigenpairs, Matrix } from './matrix.ts';
import { computeTotalScatter, type Moments } from './moments.ts';

export interface Svd {
  /** Largest first. */
  singularValues: number[];
  /** One right singular vector per row, its largest entry positive. Truncating is keeping the first rows. */
  components: Matrix;
  /**
   * The fraction of the variance that the first 1, 2, 3… components explain. Centred, it is the running sum of s² over
   * the sum of s². Uncentred, the mean is not counted as variance, or one component would seem to explain nearly all.
   */
  varianceCurve: number[];
}

/**
 * The SVD of a table, from its moments; with `center` it is PCA. Decomposing the Gram matrix is fast for
 * long tables, but singular values under 1e-7 of the largest are noise.
 */
export function computeSvd(moments: Moments, { center }: { center: boolean }): Svd {
  const { count, means, scatter } = moments;
  const size = means.length;
  const products = scatter.values.map((value, at) =>
    center ? value : value + count * means[Math.floor(at / size)] * means[at % size],
  );
  const { values: eigenvalues, vectors: components } = computeEigenpairs(new Matrix(size, size, products));
  for (let index = 0; index < size; index++) normalizeSign(components.row(index));

  const total = computeTotalScatter(moments);
  const varianceCurve = new Array<number>(size);
  for (let index = size - 1, residual = 0; index >= 0; residual += eigenvalues[index--]) {
    varianceCurve[index] = total > 0 ? Math.max(0, 1 - residual / total) : 1;
  }
  return { singularValues: eigenvalues.map(Math.sqrt), components, varianceCurve };
}

/** The minimum number of components that explain `fraction` of the variance, within rounding error. */
export function selectComponentCount({ varianceCurve }: Svd, fraction: number): number {
  return varianceCurve.findIndex((explained) => explained >= fraction - 1e-12) + 1;
}

/** A singular vector's sign is arbitrary; this is scikit-learn's choice. */
function normalizeSign(vector: Float64Array): void {
  const largest = vector.reduce((extreme, value) => (Math.abs(value) > Math.abs(extreme) ? value : extreme));
  if (largest < 0) vector.forEach((value, index) => (vector[index] = -value));
}
