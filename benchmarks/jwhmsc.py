"""JWHMSC: what each term adds, what row order leaks, and speed against a dense transcription."""

import resource
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pandas as pd
from scipy import sparse

import manyview as mv
from benchmarks import peers
from benchmarks.common import ALL_SETS, load, main, over_seeds, score, show, shuffled, timed
from manyview.models.jwhmsc.admm import Objective
from manyview.models.jwhmsc.order_free import best_cuts, learn_affinity
from manyview.partition.spectral import basis_eigenvectors, cut_eigenvectors
from tests import transcription

PUBLISHED = {"basis": "row_order", "error_weight": 0.02, "hypergraph_weight": 0.4, "scaling": "unit", "max_rank": None}
VARIANTS = {
    "self-representation only": Objective(hypergraph_weight=0, tensor_weight=0),
    "+ hypergraph": Objective(tensor_weight=0),
    "+ tensor": Objective(hypergraph_weight=0),
    "both (default)": Objective(),
    "both, equal omega": Objective(singular_weights=1.5),
    "both, tensor x 4": Objective(tensor_weight=2),
    "both, no robust error": Objective(error_weight=30),
}


class Ablated(mv.JWHMSC):
    """Runs every variant on one basis graph, and keeps each one's labels for the distinct rows."""

    def _solve(self, problem):
        fusion, k, rng = problem.fusion, problem.n_clusters, problem.rng
        fused = fusion.graph(k)
        basis = basis_eigenvectors(fused.affinity, k, rng)
        graphs = {"basis graph alone": fused.affinity} | {
            title: learn_affinity(fusion, fused, basis, objective)[0] for title, objective in VARIANTS.items()
        }
        self.variants_ = {
            title: best_cuts(fusion, graph, cut_eigenvectors(graph, k, rng, basis), k, rng)[0]
            for title, graph in graphs.items()
        }
        solution = super()._solve(problem)
        return replace(solution, embedding=np.column_stack(list(self.variants_.values())).astype(np.float32))


def _scrambled(view, rows, rng):
    """The given rows take their values from random samples, column by column."""
    view = view.toarray() if sparse.issparse(view) else view.copy()
    has = _present(view)
    view[rows & has] = rng.permuted(view[has], axis=0)[rows[has]]
    return view


def _swapped(view, rows, rng):
    """The given rows are those of random samples."""
    has, sources = _present(view), np.arange(view.shape[0])
    sources[rows & has] = rng.permutation(sources[has])[rows[has]]
    return view[sources]


def _present(view):
    return np.ones(view.shape[0], dtype=bool) if sparse.issparse(view) else ~np.isnan(view).all(axis=1)


def ablation():
    def corrupt(views, damage, rng):
        n = views[0].shape[0]
        if damage == "20% of samples are noise":
            rows = rng.random(n) < 0.2
            return [_scrambled(view, rows, rng) for view in views], ~rows
        if damage == "40% of samples have one view of another sample":
            swapped = np.where(rng.random(n) < 0.4, rng.integers(len(views), size=n), -1)
            views = [_swapped(view, swapped == at, rng) for at, view in enumerate(views)]
        return views, np.ones(n, dtype=bool)

    results = {}
    for damage in ("clean", "20% of samples are noise", "40% of samples have one view of another sample"):

        def measure(views, labels, k, seed, damage=damage):
            views, scored = corrupt(views, damage, np.random.default_rng(seed))
            model = Ablated(k, random_state=seed).fit(views)
            return {
                title: score(labels[scored], found[scored])
                for title, found in zip(model.variants_, model.embedding_.T, strict=True)
            }

        results[damage] = over_seeds(measure, ALL_SETS).loc["mean"]
    show("Mean ACC over the 41 sets", pd.DataFrame(results))


def row_order_ablation():
    def measure(views, labels, k, seed):
        terms = {
            "self-representation only": {"hypergraph_weight": 0, "tensor_weight": 0},
            "+ hypergraph": {"tensor_weight": 0},
            "+ tensor": {"hypergraph_weight": 0},
            "both": {},
        }
        return {
            title: score(labels, mv.JWHMSC(k, random_state=seed, **PUBLISHED | options).fit_predict(views))
            for title, options in terms.items()
        }

    show(
        "The row-order form's ACC on shuffled rows", over_seeds(measure, ("3sources", "BBCSport", "BBC", "NGs", "MSRC"))
    )


def row_order():
    rows = {}
    for name in ("BBCSport", "BBC", "NGs"):
        data = load(name)
        views, labels, k = shuffled(data, 0)
        rows[name] = {
            "row order, as stored": score(data.labels, mv.JWHMSC(k, **PUBLISHED).fit_predict(data)),
            "row order, shuffled": score(labels, mv.JWHMSC(k, **PUBLISHED).fit_predict(views)),
            "default, as stored": score(data.labels, mv.JWHMSC(k).fit_predict(data)),
            "default, shuffled": score(labels, mv.JWHMSC(k).fit_predict(views)),
        }
    show("ACC", rows)


def _transcribed(views, k):
    thresholds = Objective().thresholds(len(views))
    return transcription.spectral_clusters(
        transcription.row_order_admm([view.T for view in views], 0.3, 1.0, thresholds), k
    )


def _peak_megabytes():
    mv.JWHMSC(10).fit(load("Hdigit"))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def speed():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        print(f"Peak memory on Hdigit: {pool.submit(_peak_megabytes).result():.0f} MB")
    rows = {}
    mv.JWHMSC(5).fit(load("NGs"))  # imports are not timed
    for name in ("BBC", "100leaves"):
        views, _, k = shuffled(load(name), 0)
        scaled = peers.scaled(views)
        rows[name] = {
            "default": timed(mv.JWHMSC(k).fit, views)[1],
            "row order": timed(mv.JWHMSC(k, basis="row_order", scaling="unit", max_rank=None).fit, scaled)[1],
            "transcription": timed(_transcribed, scaled, k)[1],
        }
    show("Seconds", rows, 2)


if __name__ == "__main__":
    main(ablation, row_order_ablation, row_order, speed)
