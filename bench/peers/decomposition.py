"""scikit-learn's default TruncatedSVD and NMF on a table of doubles: FILE COLUMNS COMPONENTS."""
import json
import statistics
import sys
import time
import warnings

import numpy as np
from sklearn.decomposition import NMF, TruncatedSVD

warnings.simplefilter("ignore")
table = np.fromfile(sys.argv[1]).reshape(-1, int(sys.argv[2]))


def measure_median_ms(model) -> float:
    times = []
    for _ in range(6):
        start = time.perf_counter()
        model.fit_transform(table)
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times[1:])


svd = TruncatedSVD(int(sys.argv[3]), random_state=0)
nmf = NMF(int(sys.argv[3]), random_state=0)
print(json.dumps({"svd": measure_median_ms(svd), "nmf": measure_median_ms(nmf), "nmfError": nmf.reconstruction_err_}))
