"""Reads MT5's export with pandas, times included. Prints the median milliseconds and a check on the result."""

import json
import statistics
import sys
import time

import pandas as pd


def read_bars(path):
    frame = pd.read_csv(path, sep="\t")
    frame["time"] = pd.to_datetime(frame["<DATE>"] + " " + frame["<TIME>"], format="%Y.%m.%d %H:%M:%S")
    return frame


def measure_median_ms(job):
    times = []
    for _ in range(4):
        start = time.perf_counter()
        job()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


path = sys.argv[1]
print(
    json.dumps(
        {
            "withTimes": measure_median_ms(lambda: read_bars(path)),
            "textTimes": measure_median_ms(lambda: pd.read_csv(path, sep="\t")),
            "lastTime": read_bars(path)["time"].iloc[-1].timestamp(),
        }
    )
)
