# yaml-language-server: $schema=./strategy.schema.json
#
# The default strategy. Copy it into the "strategies" subdirectory of your data directory and edit the copy; "barwire doctor"
# prints where that is. Whatever you leave out keeps the value shown here. docs/settings.md lists every setting.
#
# These values were chosen on synthetic bars and are not tuned to any market. Run "barwire validate" before you trade.

warmupBars: 2000 # the least history that the EA sends. It sends more if the models' memory needs it
# learnFrom: 2022-01-01 # the first bar to learn from. It makes histories that are shorter than the memory agree
seed: 42

models: # any number, under any names. Their weighted scores are averaged
  som:
    type: som # a Kohonen map: forecasts what followed earlier bars that looked like this one
    weight: 1 # from 0 to 1
    features: [lwma(10), lwma(20), lwma(30), lwma(50), lwma(100)]
    training: { memory: auto } # forecasts depend only on the last 6,765 bars. With none, on all bars since the first
  rbm:
    type: rbm-mlp # an RBM embeds the last price changes, and a small network forecasts the next from that
    weight: 1
    features: [changes(8)]

# Scores run from 0 to 100.
thresholdOpen: 20 # enter when the long or short score reaches this
thresholdClose: 10 # close when the opposite score reaches this

takeProfit: { atr: 3 } # or { points: 500 }, or none. Points are the symbol's points, not pips
stopLoss: { atr: 2 } # the same
sizing: { lots: 0.01 } # or { riskPercent: 0.5 }: the percentage of the balance that the stop may lose

limits:
  minCostRatio: 1 # enter only if the forecast covers this multiple of the round-trip cost, or none
  minSkill: none # or a probability such as 0.9: enter only while the models' out-of-sample record shows skill
  maxLots: 1 # set it to the EA's maximum lot size
