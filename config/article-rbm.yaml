# yaml-language-server: $schema=./strategy.schema.json
#
# The RBM price embedding of the MQL5 article "MQL5 Wizard Techniques you should know, Part 34", as near as is published.
# It is here to compare with, not to trade: constant weights keep the four hidden units identical, and raw price changes
# are too small for the networks to see much.
#
# Guesses, where the article prints nothing:
# - the MLP's hidden layer (8), the starting weight and bias, and the score come from the same author's other articles;
# - 3 epochs over 10 bars at a rate of 0.1, once a bar;
# - thresholds and take-profit are the MQL5 Wizard's defaults, and there is no stop-loss, as the article optimises none.
# Changes, where the article's way is undefined or wrong:
# - squared error for the RBM, since cross-entropy has no value on signed price changes;
# - true gradients, with the biases in the derivatives.

models:
  rbm:
    type: rbm-mlp
    features: [changes(8)]
    scaling: none
    start: { weight: 0.1, bias: 0.01 }
    rbm:
      hidden: 4
      output: softsign
      loss: squared
      learningRate: { schedule: constant, start: 0.1 }
    mlp:
      hidden: [8]
      output: softsign
      loss: huber
      learningRate: { schedule: constant, start: 0.1 }
      steps: 3 # the article's MLP loops over the epochs again on each sample
    training: { every: 1, epochs: 3, window: 10, minSamples: 10, memory: none }
    score: { against: last-change, factor: 1 }

thresholdOpen: 10
thresholdClose: 10
takeProfit: { points: 500 }
stopLoss: none

limits: { minCostRatio: none } # the article has no cost gate
