import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import manyview as mv
from manyview import baselines
from manyview.baselines.algebra import onto_simplex
from tests.conftest import accuracy, planted, shuffled

OPTIONS = {
    "LRR": {"error_weight": 0.1},
    "TSVDMSC": {"error_weight": 0.03},
    "WTNNM": {"error_weight": 0.03},
    "MvDMF": {"layers": (20, 8)},
    "DCCA": {"steps": 30},
    "DCCAE": {"steps": 30},
    "BimodalAE": {"epochs": 3},
    "CorrAE": {"epochs": 3},
}
DIRECT = ("CCA", "CFA", "KCCA", "SMVSC", "Spectral")


def fit(name, views, k):
    return getattr(baselines, name)(k, **OPTIONS.get(name, {})).fit(views)


def subspaces():
    """Each cluster near a ray, which suits both the graph and the subspace methods."""
    return planted(n=160, k=4, widths=(25, 30), noise=0.25)


@pytest.mark.parametrize("name", baselines.__all__)
def test_planted_clusters_are_found_and_new_samples_placed(name):
    views, labels = subspaces()
    model = fit(name, [view[:120] for view in views], 4)
    assert accuracy(labels, np.r_[model.labels_, model.predict([view[120:] for view in views])]) > 0.95


@pytest.mark.parametrize("name", sorted(set(baselines.__all__) - set(DIRECT)))
def test_the_objective_or_residual_falls(name):
    model = fit(name, planted(n=120, k=4, widths=(25, 30, 10), noise=2)[0], 4)
    history = model.residuals_.max(axis=1) if hasattr(model, "residuals_") else model.history_
    assert len(history) > 1
    assert history[-1] < history[0]


@pytest.mark.parametrize("name", ["CCA", "CFA", "KCCA", "DCCA", "DCCAE", "BimodalAE", "CorrAE"])
def test_projections_put_the_views_in_one_space(name):
    views, labels = subspaces()
    first, second = (fit(name, views, 4).transform_view(view, at) for at, view in enumerate(views))
    assert mv.mean_average_precision(first, labels, second, labels) > 0.9


def test_the_simplex_projection_agrees_with_the_sorting_rule():
    rows = np.random.default_rng(0).normal(size=(30, 7))
    ordered = -np.sort(-rows, axis=1)
    shifts = ((ordered.cumsum(axis=1) - 1) / np.arange(1, 8)).max(axis=1, keepdims=True)
    assert_allclose(onto_simplex(sparse.csr_array(rows)).toarray(), np.maximum(rows - shifts, 0), atol=1e-12)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("100leaves", 82.38),
        ("3sources", 69.23),
        ("BBC", 69.34),
        ("BBCSport", 80.70),
        ("NGs", 98.20),
        ("WebKB", 75.86),
        ("HW", 88.20),
    ],
)
def test_gmc_reproduces_its_reference_values(real, name, expected):
    data = shuffled(mv.datasets.load(name, real))
    model = baselines.GMC(len(set(data.labels)), scaling="sample", max_rank=None).fit(data)
    assert 100 * accuracy(data.labels, model.labels_) == pytest.approx(expected, abs=3 if name == "WebKB" else 1)
