import { computeDotProduct, computeEigenpairs, Matrix } from './matrix.ts';
import type { Moments } from './moments.ts';

export interface LinearFit {
  weights: Float64Array;
  intercept: number;
}

/** A direction with less than this fraction of the largest one's variance is rounding error. */
const MIN_VARIANCE_RATIO = 1e-12;

/**
 * Least squares for a table's last column from the others, plus `alpha` times the squared weights. The intercept is
 * not penalised. For collinear columns it returns the minimum-norm solution, so `alpha` may be 0.
 */
export function fitRidge({ means, scatter }: Moments, alpha: number): LinearFit {
  const size = means.length - 1;
  const inputs = Matrix.from(Array.from({ length: size }, (_, row) => scatter.row(row).subarray(0, size)));
  const { values, vectors } = computeEigenpairs(inputs);
  const weights = new Float64Array(size);
  for (let index = 0; index < size && values[index] > MIN_VARIANCE_RATIO * values[0]; index++) {
    const direction = vectors.row(index);
    const coefficient = computeDotProduct(direction, scatter.row(size)) / (values[index] + alpha);
    for (let column = 0; column < size; column++) weights[column] += coefficient * direction[column];
  }
  return { weights, intercept: means[size] - computeDotProduct(weights, means) };
}

/** 1 - SSE / SST. For constant `targets` it is 1 if `forecasts` match exactly, and otherwise 0. */
export function computeRSquared(targets: Float64Array, forecasts: Float64Array): number {
  const mean = targets.reduce((sum, value) => sum + value, 0) / targets.length;
  const residuals = targets.map((value, index) => value - forecasts[index]);
  const deviations = targets.map((value) => value - mean);
  const [error, variance] = [computeDotProduct(residuals, residuals), computeDotProduct(deviations, deviations)];
  return variance > 0 ? 1 - error / variance : Number(error === 0);
}
