# yaml-language-server: $schema=./strategy.schema.json
#
# The Kohonen map of the MQL5 article "Data Science and Machine Learning, Part 14", as near as is published.
# It is here to compare with, not to trade: on price levels its two units only say "high" and "low".
#
# Guesses, since the article clusters once and does not trade:
# - it trains again every 100 bars, from the weights that it has;
# - min-max scaling covers all bars so far, not the last 100;
# - a unit's forecast is what followed its bars, and the trading settings are the defaults.

models:
  som:
    type: som
    features: [lwma(10), lwma(20), lwma(30), lwma(50), lwma(100)]
    stationary: false
    scaling: min-max
    rows: 1
    columns: 2
    start: random
    radius: { schedule: constant, start: 0 } # only the winner moves, which is online k-means
    learningRate: { schedule: constant, start: 0.01 }
    training: { every: 100, epochs: 1000, window: 100, memory: none }

limits: { minCostRatio: none } # the article has no cost gate
