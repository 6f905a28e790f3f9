// A model of your own: each input's running covariance with what followed it, used as that input's weight.
// docs/plugins.md explains the parts.

/** @type {import('barwire').Plugin} */
export default function echoModel({ inputs, options }) {
  const rate = 1 / Number(options.memory ?? 500);
  const weights = new Float64Array(inputs.length);
  return {
    // What "barwire train" saves, and "pretrained" fills in again.
    state: [weights],
    learn(sample, label) {
      for (let i = 0; i < weights.length; i++) weights[i] += rate * (sample[i] * label - weights[i]);
    },
    predict(sample) {
      return weights.reduce((sum, weight, i) => sum + weight * sample[i], 0);
    },
  };
}
