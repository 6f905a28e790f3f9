# barwire backtest FILE --strategy examples/plugin.yaml
models:
  echo:
    type: plugin
    module: ./echo-model.mjs
    features: [changes(3)]
    options: { memory: 1000 }
