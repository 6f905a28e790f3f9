# The methods of all three articles in one vote.
# barwire backtest FILE --strategy examples/three-models.yaml
models:
  som: { type: som, weight: 1 }
  rbm: { type: rbm-mlp, weight: 1 }
  svd: { type: regression, weight: 0.5 }

# The vote is divided by the number of models, so more models give lower scores.
thresholdOpen: 15
thresholdClose: 8
