"""Trades the votes of whole-job-models.py in vectorbt. The first call, which compiles, is not timed."""
import json
import sys
import time

import numpy as np
import vectorbt as vbt

opens, highs, lows, closes, atr, votes = np.load(sys.argv[1])


def measure_backtest_ms() -> float:
    start = time.perf_counter()
    vote, distance = np.roll(votes, 1), np.roll(atr, 1) / opens
    portfolio = vbt.Portfolio.from_signals(
        closes, vote >= 20, vote <= -10, vote <= -20, vote >= 10,
        open=opens, high=highs, low=lows, price=opens, sl_stop=2 * distance, tp_stop=3 * distance,
        size=1000, slippage=5e-5, init_cash=10_000,
    )
    portfolio.total_profit(), portfolio.max_drawdown(), portfolio.trades.count()
    return (time.perf_counter() - start) * 1000


measure_backtest_ms()
print(json.dumps({"milliseconds": measure_backtest_ms()}))
