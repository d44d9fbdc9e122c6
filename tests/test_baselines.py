import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import manyview as mv
from manyview import baselines
from manyview.baselines.algebra import onto_simplex
from manyview.graph.fusion import Fusion
from tests.conftest import accuracy, planted, shuffled

OPTIONS = {  # only to save time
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
def test_planted_clusters_are_found_and_a_saved_model_places_new_samples(name, tmp_path):
    views, labels = subspaces()
    mv.save(fit(name, [view[:120] for view in views], 4), tmp_path / "model")
    model = mv.load(tmp_path / "model")
    assert accuracy(labels, np.r_[model.labels_, model.predict([view[120:] for view in views])]) > 0.95


@pytest.mark.parametrize("name", ["LRR", "MvDMF"])
@pytest.mark.parametrize(("n", "k"), [(100, 3), (300, 4), (900, 6)])
def test_defaults_hold_for_other_numbers_of_rows_and_clusters(name, n, k):
    views, labels = planted(n=n, k=k, widths=(25, 30), noise=0.25, seed=n)
    assert accuracy(labels, fit(name, views, k).labels_) > 0.95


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


LEARNERS = ("AMGL", "AWP", "BMVC", "GMC", "MCGL", "MvDMF", "NESE", "SwMC", "WeightedSpectral")


def disagreeing():
    (first, _), one = planted(n=120, k=3, widths=(25, 30), noise=0.05, seed=1)
    (_, second), other = planted(n=120, k=3, widths=(25, 30), noise=0.05, seed=2)
    return [first, second], one, other


@pytest.mark.parametrize("name", baselines.__all__)
def test_view_weights_are_honoured_or_refused(name):
    views, one, other = disagreeing()
    model = getattr(baselines, name)(3, **OPTIONS.get(name, {}))
    if name in LEARNERS:
        with pytest.raises(mv.InputError, match="learns its own view weights"):
            model.set_params(view_weights=[1, 0.01]).fit(views)
    small = 0 if name in LEARNERS else 0.01
    found = []
    for weights in ([1, small], [small, 1]):
        found.append(model.set_params(view_weights=weights).fit_predict(views))
        assert_allclose(model.view_weights_, np.divide(weights, 1 + small))
    assert accuracy(one, found[0]) > accuracy(one, found[1])
    assert accuracy(other, found[1]) > accuracy(other, found[0])


@pytest.mark.parametrize("name", LEARNERS)
def test_learned_weights_are_reported(name):
    views, _ = subspaces()
    weights = fit(name, [*views, np.random.default_rng(0).normal(size=(160, 20))], 4).view_weights_
    assert weights.sum() == pytest.approx(1)
    assert np.ptp(weights) > 0


def test_a_single_view_is_the_one_that_was_asked_for():
    views, _, other = disagreeing()
    model = baselines.Spectral(3, view=1).fit(views)
    assert model.view_weights_.tolist() == [0, 1]
    assert accuracy(other, model.predict(views)) == 1
    with pytest.raises(mv.InputError, match="view or view_weights"):
        baselines.Spectral(3, view=1, view_weights=[0, 1]).fit(views)
    assert mv.JWHMSC(3, basis="row_order").fit(views).view_weights_.tolist() == [0.5, 0.5]


def test_a_baseline_does_not_build_the_fused_graph(monkeypatch):
    monkeypatch.delattr(Fusion, "graph")
    views, labels = subspaces()
    assert accuracy(labels, baselines.GMC(4).fit_predict(views)) == 1
