import { Dense, type Activation, type Initializer } from '../mlp/dense.ts';
import { LOSSES, computeLossGradient, type Loss } from '../mlp/loss.ts';
import type { Differentiable } from '../mlp/optimizer.ts';

export interface RbmShape {
  hidden: number;
  activation: Activation;
  /** The activation of the reconstruction. */
  output: Activation;
  loss: Loss;
}

/**
 * A restricted Boltzmann machine's layout (one weight matrix used both ways, two bias vectors), trained by
 * backpropagating the reconstruction error instead of contrastive divergence.
 */
export class Rbm implements Differentiable {
  /** Each hidden unit's weights, then the hidden biases, then the visible biases. */
  readonly parameters: Float64Array;
  private readonly encoder: Dense;
  private readonly decoder: Dense;
  private readonly loss: number;
  private input: Float64Array;

  static size(inputs: number, hidden: number): number {
    return Dense.countParameters(inputs, hidden) + inputs;
  }

  /** `embedding` receives the hidden values. Several machines can each write into their own part of one array. */
  constructor(inputs: number, shape: RbmShape, initializer: Initializer, embedding: Float64Array) {
    const { hidden, activation, output } = shape;
    const biasOffset = inputs * hidden;
    this.parameters = new Float64Array(Rbm.size(inputs, hidden));
    this.encoder = new Dense(
      { inputs, units: hidden, activation, weightOffset: 0, biasOffset, isFirst: true },
      embedding,
    );
    const tied = { weightOffset: 0, biasOffset: biasOffset + hidden, isTied: true, isFirst: false };
    this.decoder = new Dense({ inputs: hidden, units: inputs, activation: output, ...tied });
    this.loss = LOSSES.indexOf(shape.loss);
    this.input = new Float64Array(inputs);
    this.encoder.initialize(this.parameters, initializer);
    this.decoder.initialize(this.parameters, initializer);
  }

  embed(input: Float64Array): void {
    this.encoder.forward(this.parameters, input, this.encoder.output);
  }

  /** Embeds a sample and reconstructs it, which prepares `addGradient`. `input` must not change before that. */
  reconstruct(input: Float64Array): Float64Array {
    this.input = input;
    this.embed(input);
    this.decoder.forward(this.parameters, this.encoder.output, this.decoder.output);
    return this.decoder.output;
  }

  /** The gradient is that of the mean loss over the inputs. */
  addGradient(sum: Float64Array, scale: number): void {
    const { encoder, decoder, input, loss } = this;
    const { delta, output } = decoder;
    const scalePerInput = scale / input.length;
    for (let index = 0; index < input.length; index++)
      delta[index] = scalePerInput * computeLossGradient(loss, output[index], input[index]);
    // A tied weight has two gradients: the decoder's and the encoder's.
    decoder.backward(this.parameters, sum, encoder.output, output, delta, encoder.delta);
    encoder.backward(this.parameters, sum, input, encoder.output, encoder.delta, encoder.delta);
  }
}
