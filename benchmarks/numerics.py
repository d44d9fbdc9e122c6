"""manyview's own eigensolver, truncated SVD and k-means, beside the libraries' that could take their place."""

import sys
from contextlib import ExitStack
from unittest import mock

import numpy as np
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

import manyview as mv
from benchmarks.common import SEEDS, load, main, score, show, shuffled, timed
from manyview._arrays import unit_rows
from manyview.graph import eigen, kmeans
from manyview.graph.affinity import normalised, rank_graph, symmetric
from manyview.graph.neighbours import find_neighbours
from manyview.preprocessing import pca


def _eigsh(operator, count, rng, start, tolerance):
    first = rng.standard_normal(operator.shape[0]) if start is None else start.sum(axis=1)
    values, vectors = eigsh(operator.astype(np.float32), count, which="LA", v0=first, tol=1e-3)
    return values[::-1], np.ascontiguousarray(vectors[:, ::-1])


def _randomized_svd(tall, block):
    _, values, vectors = randomized_svd(tall, block, n_oversamples=0, n_iter=4, random_state=0)
    return values[::-1] ** 2, vectors[::-1].T


def _kmeans(points, n_groups, rng, *, restarts=1):
    return KMeans(n_groups, n_init=restarts, random_state=int(rng.integers(2**31))).fit_predict(points).astype(np.intp)


SWAPS = {
    "ours": (None, None),
    "eigsh": (eigen.operator_eigenvectors, _eigsh),
    "randomized_svd": (pca._iterate, _randomized_svd),
    "KMeans": (kmeans.kmeans, _kmeans),
}


def _swapped(ours, theirs):
    stack = ExitStack()
    for name, module in list(sys.modules.items()):
        if ours and name.startswith("manyview.") and vars(module).get(ours.__name__) is ours:
            stack.enter_context(mock.patch.object(module, ours.__name__, theirs))
    return stack


def fits():
    rows = {}
    for name in ("BBC", "100leaves", "HW", "Cora", "Scene15", "Hdigit"):
        views, labels, k = shuffled(load(name), 0)
        mv.AutoCluster(k).fit(views)
        rows[name] = {}
        for title, swap in SWAPS.items():
            with _swapped(*swap):
                runs = [timed(mv.AutoCluster(k, random_state=seed).fit_predict, views) for seed in SEEDS]
            rows[name][f"{title}, s"] = min(seconds for _, seconds in runs)
            rows[name][f"{title}, ACC"] = np.mean([score(labels, found) for found, _ in runs])
    show("Whole fits, with one routine exchanged", rows, 2)


def disconnected():
    rows = {}
    for n_parts in (5, 20, 100):
        rng = np.random.default_rng(0)
        points = rng.normal(size=(n_parts, 30))[np.arange(4000) % n_parts] + 0.05 * rng.normal(size=(4000, 30))
        operator = normalised(symmetric(rank_graph(find_neighbours(unit_rows(points), 10), 10, 4000)))
        rows[f"{n_parts} components"] = {}
        for title, solver in (("ours", eigen.operator_eigenvectors), ("eigsh", _eigsh)):
            (values, _), seconds = timed(solver, operator, n_parts + 8, rng, None, 0.03, repeats=3)
            rows[f"{n_parts} components"] |= {f"{title}, s": seconds, f"{title}, found": np.sum(values > 0.999)}
    show("Eigenvectors of a disconnected graph: each component should be found", rows, 3)


if __name__ == "__main__":
    main(fits, disconnected)
