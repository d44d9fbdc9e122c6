import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import manyview as mv
from manyview.graph.hypergraph import hyper_laplacian
from manyview.models.jwhmsc import order_free
from manyview.models.jwhmsc.admm import Schedule, solve
from manyview.models.jwhmsc.graph_basis import GraphBasis
from manyview.models.jwhmsc.row_order import SCHEDULE, RowOrderBasis
from manyview.models.jwhmsc.shrinkage import shrink_samples, shrink_slices
from tests import transcription
from tests.conftest import accuracy, planted, shuffled

OMEGA = np.array([0.5, 1.0, 3.0])


def unit_views(n):
    views, _ = planted(n=n, widths=(6, 15, 50), noise=1)
    return [view / np.linalg.norm(view, axis=1, keepdims=True) for view in views]


@pytest.mark.parametrize("n", [30, 31])
@pytest.mark.parametrize("lambda2", [0, 0.4])
def test_row_order_form_equals_the_published_iteration(n, lambda2):
    views = unit_views(n)
    solved = solve(RowOrderBasis(views, lambda2, 3), np.ones((3, n)), 0.2, OMEGA, SCHEDULE)
    assert_allclose(
        solved.coefficients, transcription.row_order_admm([view.T for view in views], 0.2, lambda2, OMEGA), atol=1e-8
    )
    assert solved.residuals[-1].max() < 1e-7


def graph_problem(convert=np.asarray, n=30):
    views = unit_views(n)
    laplacians = [transcription.hyper_laplacian(view.T, 3) for view in views]
    basis = np.linalg.eigh(sum(laplacians))[1][:, :6]
    roughness = [convert(0.3 * basis.T @ laplacian @ basis) for laplacian in laplacians]
    return GraphBasis(list(map(convert, views)), convert(basis), roughness), (
        [view.T for view in views],
        basis,
        laplacians,
    )


@pytest.mark.parametrize("device", ["numpy", "cpu", "cuda"])
def test_graph_form_equals_its_dense_iteration(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    basis, dense = graph_problem(
        np.asarray if device == "numpy" else lambda array: torch.as_tensor(array.copy(), device=device)
    )
    solved = solve(basis, np.ones((3, 30)), 0.8, OMEGA / 4, Schedule(0.5, 0, 12))
    expected = transcription.graph_admm(*dense, 0.8, 0.3, OMEGA / 4, 0.5, 12)
    assert abs(expected).max() > 0.05
    assert_allclose(torch.as_tensor(solved.coefficients).cpu().mT, expected, atol=1e-9)


@pytest.mark.parametrize("weights", [(0.0, 0.5), (1.0, 0.0)])
def test_each_term_reaches_the_default_forms_coefficients(weights, monkeypatch):
    """On its own, a term must lower what it penalises."""
    seen = []

    def spy(basis, *arguments, **options):
        seen.append((basis, solve(basis, *arguments, **options)))
        return seen[-1][1]

    monkeypatch.setattr(order_free, "solve", spy)
    views, _ = planted(n=200, widths=(6, 15, 50), noise=2)
    for hypergraph, tensor in (weights, (0.0, 0.0)):
        mv.JWHMSC(3, hypergraph_weight=hypergraph, tensor_weight=tensor).fit(views)
    penalties = seen[0][0]._roughness
    with_terms, without = (solved.coefficients for _, solved in seen)

    def roughness(stack):
        return sum(
            np.sum(values[:, None] * (modes.T @ one) ** 2)
            for one, (values, modes) in zip(stack, penalties, strict=True)
        )

    def tensor_norm(stack):
        return np.linalg.svd(stack.transpose(1, 0, 2), compute_uv=False).sum()

    for weight, penalised in zip(weights, (roughness, tensor_norm), strict=True):
        assert not weight or penalised(with_terms) < 0.99 * penalised(without)


def test_graph_form_minimises_its_objective():
    basis, dense = graph_problem()
    thresholds = np.full(3, 0.3)  # equal weights make the problem convex
    found = solve(basis, np.ones((3, 30)), 0.8, thresholds, Schedule(2, 1e-10, 1000, growth=1)).coefficients.mT
    least = transcription.graph_objective(found, *dense, 0.8, 0.3, thresholds)
    for step in np.random.default_rng(0).normal(size=(50, *found.shape)) * 1e-4:
        assert least <= transcription.graph_objective(found + step, *dense, 0.8, 0.3, thresholds)


@pytest.mark.parametrize("seed", range(4))
def test_shrinkage_is_the_proximal_operator(seed):
    rng = np.random.default_rng(seed)
    stack = rng.normal(size=(3, 4, 7)) + (1j * rng.normal(size=(3, 4, 7)) if seed % 2 else 0)

    def cost(candidate):
        return (
            np.sum(np.linalg.svd(candidate.swapaxes(0, 1), compute_uv=False) * OMEGA)
            + np.sum(abs(candidate - stack) ** 2) / 2
        )

    shrunk = shrink_slices(stack, OMEGA)
    for size in np.geomspace(1e-4, 1, 100):
        assert cost(shrunk) <= cost(shrunk + size * rng.normal(size=stack.shape))


def test_a_lacking_view_neither_costs_nor_is_shrunk():
    first, second = shrink_samples([np.array([[3.0, 4.0]]), np.array([[100.0]])], np.array([[1.0], [0.0]]), 1)
    assert_allclose(first, [[2.4, 3.2]])
    assert_allclose(second, [[100]])


def test_hyper_laplacian_equals_the_dense_formula():
    points = unit_views(25)[0]
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    members = np.argsort(distances, axis=1)[:, :4]
    found = hyper_laplacian(members, np.take_along_axis(distances, members, axis=1), 25).toarray()
    assert_allclose(found, transcription.hyper_laplacian(points.T, 4), atol=1e-12)


@pytest.mark.parametrize("basis", ["graph", "row_order"])
def test_residuals_are_exposed_and_fall(basis):
    views, labels = planted(n=90)
    model = mv.JWHMSC(3, basis=basis, error_weight=0.05, tol=1e-4).fit(views)
    assert model.residuals_.shape == (model.n_iter_, 2)
    assert model.residuals_[-1].max() < 1e-4 < model.residuals_[0].max()
    assert accuracy(labels, model.labels_) > 0.95


def test_a_dense_form_too_large_for_memory_is_refused():
    with pytest.raises(mv.InputError, match="GB of memory"):
        mv.JWHMSC(2, basis="row_order").fit([np.ones((1_000_000, 2))])


@pytest.mark.parametrize(
    "options", [{"singular_weights": [2, 1]}, {"singular_weights": [1]}, {"basis": "fft"}, {"hyperedge_size": 1}]
)
def test_bad_options_are_named(options):
    with pytest.raises(mv.InputError, match=next(iter(options))):
        mv.JWHMSC(3, **options).fit(planted()[0])


def test_row_order_leaks_the_labels_of_a_sorted_file(real):
    data = mv.read(real / "BBCSport.mat")
    model = mv.JWHMSC(5, basis="row_order", error_weight=0.02, hypergraph_weight=0.4, scaling="unit", max_rank=None)
    assert accuracy(data.labels, model.fit_predict(data)) >= 0.98
    assert accuracy(shuffled(data).labels, model.fit_predict(shuffled(data))) < 0.92


@pytest.mark.parametrize(
    ("name", "least"), [("BBCSport", 0.975), ("NGs", 0.99), ("100leaves", 0.95), ("Hdigit", 0.993)]
)
def test_accuracy_on_real_data(real, name, least):
    data = shuffled(mv.datasets.load(name, real))
    assert accuracy(data.labels, mv.JWHMSC(len(set(data.labels))).fit_predict(data)) >= least
