# yaml-language-server: $schema=./strategy.schema.json
#
# An example for a prop firm that allows a 5% daily loss and a 10% drawdown, and no position over the
# weekend. Copy it into the "strategies" subdirectory of your data directory, and put your firm's rules in the copy.
# docs/risk.md explains each rule. Every time here is your broker's, as Market Watch shows it.
#
# The models are the default ones. Limits cap a loss and give no edge: run "barwire validate" before you trade.
#
# The engine sees the account once a bar. Set the EA's daily-loss and equity-floor inputs as well: they are checked on
# every tick, and work with the engine down.

sizing: { riskPercent: 0.5 } # of the balance, lost if the stop fills at its price. Lots round down
stopLoss: { atr: 2 }
takeProfit: { atr: 3 }
breakEven: { atr: 1.5 } # once a bar closes this far in profit, the stop moves to the entry
trailingStop: none # or { atr: 2 }

limits:
  minSkill: 0.9 # no entry until the models' own out-of-sample record gives a 90% probability of skill
  minCostRatio: 1 # no entry unless the forecast covers the round-trip cost
  cost: { spread: auto, commissionPoints: 0 } # 7 points for 3.5 USD a lot each way on EURUSD

  # 0.5% of a large account is often several lots. To trade that, raise this and the EA's maximum lot size together.
  maxLots: 1

  # Keep these inside the firm's limits, because a gap or slippage can overshoot a stop.
  dailyLoss: { percent: 3.5 } # of the day's starting balance or equity, whichever is higher. Or { money: 3500 }
  dayStartsAt: '00:00' # when the firm's day starts. Midnight in Prague is 01:00 on most brokers' clocks
  drawdown: { percent: 8 } # a trailing drawdown, from the high-water mark
  equityFloor: none # for a fixed maximum loss, such as 92000 on an account of 100000

  flatAt: 'Fri 22:00' # at least an hour before the usual close, which comes early for some weeks in March and October
  resumeAt: 'Mon 02:00'
  hours: '02:00-22:00' # no entries around rollover. A daily bar's entry waits for 02:00
  maxSpread: none # in the symbol's points, such as 25 on EURUSD. An entry waits for it
  maxNovelty: 4 # no entry when the market is unlike anything the SOM has seen

  # Be flat for news, and for holidays on which the market shuts before flatAt. Or name a CSV file: blackouts: news.csv
  blackouts:
    - { from: '2025-04-17 22:00', to: '2025-04-21 02:00' } # Easter
    - { from: '2025-07-04 18:00', to: '2025-07-07 02:00' } # Independence Day
