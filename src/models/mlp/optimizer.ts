export const OPTIMIZERS = ['sgd', 'adam'] as const;
export type OptimizerName = (typeof OPTIMIZERS)[number];

/** A network after a forward pass on one sample. */
export interface Differentiable {
  readonly parameters: Float64Array;
  /** Adds `scale` times that sample's gradient to `sum`, which may be `parameters` itself. */
  addGradient(sum: Float64Array, scale: number): void;
}

export interface Optimizer {
  /** The state between steps, for the weights file. */
  readonly state: Float64Array;
  step(network: Differentiable, rate: number): void;
}

export function createOptimizer(name: OptimizerName, parameterCount: number): Optimizer {
  return name === 'adam' ? new Adam(parameterCount) : new Sgd();
}

class Sgd implements Optimizer {
  readonly state = new Float64Array(0);

  step(network: Differentiable, rate: number): void {
    network.addGradient(network.parameters, -rate);
  }
}

const BETA1 = 0.9;
const BETA2 = 0.999;
const EPSILON = 1e-8;

/** Kingma and Ba (2015), with their constants. */
class Adam implements Optimizer {
  /** The two bias corrections, then each parameter's mean gradient and mean squared gradient. */
  readonly state: Float64Array;
  private readonly gradient: Float64Array;

  constructor(parameterCount: number) {
    this.state = new Float64Array(2 + 2 * parameterCount);
    this.gradient = new Float64Array(parameterCount);
  }

  step(network: Differentiable, rate: number): void {
    const { state, gradient } = this;
    const parameters = network.parameters;
    network.addGradient(gradient, 1);
    const meanCorrection = (state[0] = BETA1 * state[0] + (1 - BETA1));
    const squareCorrection = (state[1] = BETA2 * state[1] + (1 - BETA2));
    for (let index = 0, offset = 2; index < gradient.length; index++, offset += 2) {
      const derivative = gradient[index];
      const mean = (state[offset] = BETA1 * state[offset] + (1 - BETA1) * derivative);
      const square = (state[offset + 1] = BETA2 * state[offset + 1] + (1 - BETA2) * derivative * derivative);
      parameters[index] -= (rate * (mean / meanCorrection)) / (Math.sqrt(square / squareCorrection) + EPSILON);
      gradient[index] = 0;
    }
  }
}
