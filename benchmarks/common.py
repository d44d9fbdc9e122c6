"""What the benchmarks share: the data sets, shuffling, timing and printing."""

import os
import sys
import time
import warnings
from pathlib import Path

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

CELLS = ["pbmc10k_cite", "teaseq", "snare_cortex", "bmmc600"]
# Relatives, such as the web pages of four universities, are in one family.
FAMILIES = {
    "text": ["3sources", "NGs", "BBCSport", "BBC", "Reuters", "BBC2225", "Reuters600", "bbc-minilm", "BJUT"],
    "images": [
        "100leaves", "HW", "MSRC", "EYaleB", "CUB", "BDGP", "Scene15", "Hdigit", "Caltech20r", "Caltech7r", "PIE",
        "UCI3", "Yale165r",
    ],
    "networks": ["WebKB", "Cora", "ACM", "DBLP", "Freebase", "WebKB1051", "Course3", "Cornell", "Wisconsin"],
    "omics and sensors": ["CESC", "LiverToxicity", "ProteinFold", "Dermatology", "SensIT300"],
    "cells": ["scGEM", *CELLS],
}  # fmt: skip
MORE = [name for names in FAMILIES.values() for name in names if name not in SETS]
ALL_SETS = [*SETS, *MORE]


def load(name):
    if name in MORE:  # converted from their sources, so they must be in the data folder already
        path = Path(os.environ["MANYVIEW_DATA"], "more", name)
        return mv.read(f"{path}.h5mu", labels="cell_type").labelled() if name in CELLS else mv.read(f"{path}.mat")
    return mv.datasets.load(SETS.get(name, name))


def shuffled(data, seed):
    """The views in a random order, with the columns of square ones; their labels, and the number of classes."""
    order = np.random.default_rng(seed).permutation(len(data))
    data = data.take(order)
    return (
        [view[:, order] if view.shape[1] == len(order) else view for view in data.views.values()],
        data.labels,
        len(set(data.labels)),
    )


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
