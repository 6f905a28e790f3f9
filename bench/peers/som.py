"""MiniSom's time for one step of a 10x10 map with 5 inputs."""
import json
import statistics
import time

import numpy as np
from minisom import MiniSom

samples = np.random.default_rng(1).normal(size=(10_000, 5))


def measure_step_ns() -> float:
    som = MiniSom(10, 10, 5, sigma=2, learning_rate=0.2, random_seed=1)
    start = time.perf_counter()
    som.train(samples, len(samples))
    return (time.perf_counter() - start) / len(samples) * 1e9


print(json.dumps({"step": statistics.median(measure_step_ns() for _ in range(5))}))
