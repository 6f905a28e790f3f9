# yaml-language-server: $schema=./strategy.schema.json
#
# The regression of the MQL5 article "Data Science and Machine Learning, Part 18", as near as is published: the 56
# buffers of MT5's 38 indicators over 100 bars, a centred truncated SVD, and least squares.
# It is here to compare with, not to trade: 100 bars are too few for so many inputs. `barwire reduce` sets the
# article's methods side by side.
#
# Not as published, because these leak the future or give NaN:
# - the target is the next change, not the window's own closes, and rows stay in time order;
# - Chikou and Fractals hold only what is known when the bar closes, and no EMPTY_VALUE goes in;
# - columns are standardised, and the components are the fewest that reach a fraction of the variance.
#
# Guesses, since the article fits once and does not trade:
# - it is fitted again every 100 bars, and keeps 99% of the variance;
# - the trading settings are the defaults.

models:
  regression:
    type: regression
    features: all
    stationary: false
    reduction: pca # the article's SVD is centred, which is PCA; the alternative is nmf
    varianceShare: 0.99
    ridge: 0
    nmf: { solver: multiplicative, start: random, iterations: 200, tolerance: 0.0001 }
    training: { every: 100, window: 100, memory: none }

limits: { minCostRatio: none } # the article has no cost gate
