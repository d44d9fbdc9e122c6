"""What the benchmarks share: the data sets, shuffling, timing and printing."""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from tabulate import tabulate

import manyview as mv

SEEDS = range(3)
SETS = {
    "3sources": "3sources", "NGs": "NGs", "BBCSport": "BBCSport", "BBC": "BBC", "100leaves": "100leaves", "HW": "HW",
    "WebKB": "WebKB", "MSRC": "MSRC_v1", "EYaleB": "EYaleB10_mtv", "CUB": "cub_googlenet_doc2vec_c10",
    "Reuters": "Reuters-1200", "BDGP": "BDGP", "Cora": "Cora", "Scene15": "Scene-15", "Hdigit": "Hdigit",
}  # fmt: skip


def load(name):
    return mv.datasets.load(SETS.get(name, name))


def shuffled(data, seed):
    """The views in a random row order, their labels, and the number of classes."""
    data = data.take(np.random.default_rng(seed).permutation(len(data)))
    return list(data.views.values()), data.labels, len(set(data.labels))


def score(labels, clusters, metric="acc"):
    return 100 * mv.clustering_scores(labels, clusters)[metric]


def timed(function, *arguments, repeats=1, **options):
    """The result, and the shortest time in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return result, min(times)


def over_seeds(measure, names=SETS, seeds=SEEDS):
    """A table of the mean of `measure(views, labels, k, seed)` for each set, and a last row of means."""
    rows = {}
    for name in names:
        data = load(name)
        rows[name] = pd.DataFrame([measure(*shuffled(data, seed), seed) for seed in seeds]).mean()
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    return table


def show(title, table, digits=1):
    table = pd.DataFrame.from_dict(table, orient="index") if isinstance(table, dict) else table
    cells = table.astype(object).where(table.notna(), None)
    print(f"\n{title}\n\n{tabulate(cells, 'keys', 'github', floatfmt=f'.{digits}f', missingval='')}", flush=True)


def main(*parts):
    """Run the parts named on the command line, or all of them."""
    warnings.simplefilter("ignore")
    for part in parts:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
