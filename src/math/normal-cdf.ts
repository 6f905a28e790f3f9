/** The standard normal CDF, to about 1e-15 absolute. */
export function computeNormalCdf(z: number): number {
  if (Math.abs(z) > 8.5) return z > 0 ? 1 : 0;
  // Phi(z) = 1/2 + density(z) * (z + z^3/3 + z^5/(3*5) + ...). The terms share a sign, so none cancels.
  let sum = z;
  for (let term = z, odd = 3; Math.abs(term) > Math.abs(sum) * Number.EPSILON; odd += 2) {
    term *= (z * z) / odd;
    sum += term;
  }
  return Math.min(1, Math.max(0, 0.5 + (sum * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI)));
}
