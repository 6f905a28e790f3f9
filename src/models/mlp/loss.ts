/** `cross-entropy` is the binary kind, for values from 0 to 1. Huber's turns linear at an error of 1, as in MQL5. */
export const LOSSES = ['huber', 'squared', 'cross-entropy'] as const;
export type Loss = (typeof LOSSES)[number];

// The networks take a loss as its index in LOSSES, which keeps these small enough to be inlined.

export function computeLoss(lossIndex: number, output: number, target: number): number {
  if (lossIndex === 2) return computeCrossEntropy(output, target);
  const error = Math.abs(output - target);
  return lossIndex === 0 && error > 1 ? error - 0.5 : 0.5 * error * error;
}

/** The derivative with respect to `output`. */
export function computeLossGradient(lossIndex: number, output: number, target: number): number {
  const error = output - target;
  if (lossIndex === 0) return error > 1 ? 1 : error < -1 ? -1 : error;
  return lossIndex === 1 ? error : error / Math.max(output * (1 - output), MIN_PROBABILITY);
}

const MIN_PROBABILITY = 1e-12;

function computeCrossEntropy(output: number, target: number): number {
  return (
    -target * Math.log(Math.max(output, MIN_PROBABILITY)) -
    (1 - target) * Math.log(Math.max(1 - output, MIN_PROBABILITY))
  );
}
