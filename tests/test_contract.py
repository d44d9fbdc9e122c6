"""What every estimator promises."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import manyview as mv
from manyview.graph import landmarks
from tests.conftest import QUICK, accuracy, frames, planted


@pytest.fixture(params=[mv.AutoCluster, mv.JWHMSC, partial(mv.MvLNet, recipe=QUICK)], ids=["auto", "jwhmsc", "mvlnet"])
def make(request):
    return request.param


def random_views(seed):
    """Measurements with gaps and absent rows, beside word counts, with some samples repeated."""
    rng = np.random.default_rng(seed)
    (dense, _), labels = planted(n=rng.integers(60, 200), seed=seed, noise=1.5)
    counts = rng.poisson(0.3 * (rng.random((3, 300)) < 0.2)[labels] + 0.01)
    dense[rng.random(dense.shape) < 0.02] = np.nan
    dense[rng.random(len(dense)) < 0.1] = np.nan
    rows = np.r_[np.arange(len(labels)), rng.integers(len(labels), size=10)]
    return [dense[rows], counts[rows]]


@pytest.mark.parametrize("seed", range(3))
def test_results_follow_the_rows_and_ignore_their_order_and_storage(make, seed):
    views = random_views(seed)
    order = np.random.default_rng(seed).permutation(len(views[0]))
    stored = [sparse.csr_matrix, sparse.csc_array, sparse.coo_array][seed]
    first, second = make(3).fit(views), make(3).fit([stored(view[order]) for view in views])
    assert_array_equal(first.labels_[order], second.labels_)
    assert_allclose(first.embedding_[order], second.embedding_, atol=1e-5)
    assert_allclose(first.confidence_[order], second.confidence_, atol=1e-5)


def test_input_is_left_unchanged_and_labels_are_never_read(make):
    views = random_views(0)
    for view in views:
        view.setflags(write=False)
    noise = np.random.default_rng(0).integers(3, size=len(views[0]))
    assert_array_equal(make(3).fit(mv.MultiView(views, labels=noise), noise).labels_, make(3).fit_predict(views))


def test_follows_scikit_learn(make):
    views, labels = planted()
    model = make(3, random_state=1)
    with pytest.raises(NotFittedError):
        model.predict(views)
    assert clone(model).get_params() == model.get_params()
    assert accuracy(labels, model.fit_predict(views)) == 1
    assert model.n_clusters_ == 3
    assert model.view_weights_.sum() == pytest.approx(1)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(views), model.labels_)
    assert_array_equal(clone(model).fit_transform(views), model.embedding_)


def test_new_samples_from_any_views_alone_or_in_a_batch(make):
    views, labels = planted(n=300)
    model = make(3).fit([view[:200] for view in views])
    first, second = (view[200:] for view in views)
    found = model.predict([first, second])
    assert accuracy(labels, np.r_[model.labels_, found]) == 1
    assert_array_equal(model.predict([first, None]), found)
    assert_array_equal(model.predict({"view2": second}), found)
    assert_allclose(model.transform([first[:1], second[:1]]), model.transform([first, second])[:1], atol=1e-4)
    assert_allclose(model.transform([first, second * np.nan]), model.transform([first, None]), atol=1e-5)
    assert_array_equal(model.transform_view(second, 1), model.transform_view(second, "view2"))
    assert model.transform([first, None]).shape[1] == model.embedding_.shape[1]


def test_tables_are_matched_by_id_and_column_name(make):
    views, labels = planted()
    tables = frames(views)
    model = make(3).fit({"rna": tables["rna"][:150], "protein": tables["protein"][30:][::-1]})
    assert accuracy(pd.Series(labels, tables["rna"].index)[model.ids_], model.labels_) == 1
    reordered = tables["protein"].iloc[:, ::-1].assign(extra=1.0)
    assert_allclose(model.transform({"protein": reordered}), model.transform({"protein": tables["protein"]}), atol=1e-5)
    with pytest.raises(mv.InputError, match=r"'protein' lacks 3 columns.*protein_0"):
        model.predict({"protein": tables["protein"].iloc[:, 3:]})
    with pytest.raises(mv.InputError, match="no view 'dna'"):
        model.predict({"dna": tables["rna"]})


def awkward_inputs():
    views, labels = planted()
    yield "copies", [np.repeat(view[:30], 20, axis=0) for view in views], np.repeat(labels[:30], 20)
    yield "zero rows", [np.where(np.arange(180)[:, None] < 4, 0, view) for view in views], labels
    yield "constant columns", [np.c_[views[0], np.full((180, 3), 0.1)], np.ones((180, 4))], labels
    yield "a view of zeros", [views[0], np.zeros((180, 4))], labels
    yield "a view of one sample", [views[0], np.where(np.arange(180)[:, None] == 7, views[1], np.nan)], labels
    yield "other number types", [(views[0] > 0), (10 * views[1]).astype(np.int8), views[1].astype(np.float16)], labels
    yield "two columns", [np.array([[0, 0], [4, 4], [8, 8]])[labels] + views[0][:, :2] % 0.8], labels
    yield "one column", [labels[:, None] + 0.05 * views[0][:, :1], views[1]], labels
    yield "one view", views[:1], labels
    yield "disconnected", *planted(noise=0.01)
    yield "few rows", *planted(n=15, noise=0.1)
    yield "large offset", [1e9 + views[0] * 1e-3, views[1] * 1e-40], labels
    yield "very unequal", *planted(n=700, shares=[0.9, 0.06, 0.04])


@pytest.mark.parametrize(("views", "labels"), [pytest.param(*case, id=name) for name, *case in awkward_inputs()])
def test_awkward_input_gives_sensible_clusters(make, views, labels):
    model = make(3).fit(views)
    assert accuracy(labels, model.labels_) > 0.95
    assert np.isfinite(model.embedding_).all()


@pytest.mark.parametrize(("n", "k"), [(1, 1), (2, 2), (3, 2), (5, 5), (40, 1), (3, "auto"), (9, "auto")])
def test_the_smallest_cases_run(make, n, k):
    views, _ = planted(n=n)
    model = make(k).fit(views)
    assert model.predict(views).shape == (n,)
    assert k == "auto" or len(set(model.labels_)) == k


@pytest.mark.parametrize(
    ("views", "message"),
    [
        ([], "No views"),
        ([np.zeros((0, 3))], "'view1' is empty"),
        ([np.ones((5, 2)), np.ones((6, 2))], "'view1' has 5, 'view2' has 6"),
        ([pd.DataFrame(np.ones((5, 2))), pd.DataFrame(np.ones((6, 2)))], "differ in their number of rows"),
        ({"a": np.array([[1, 2], [3, np.inf]])}, "'a', row 1, column 1 is infinite"),
        ({"a": sparse.csr_array([[1, 0], [-np.inf, 2]])}, "'a', row 1, column 0 is infinite"),
        ({"a": pd.DataFrame({"x": [1, "two"]}, ["p", "q"])}, "'a', row 'q', column 'x': 'two'"),
        ({"a": pd.DataFrame({"x": [1, 2]}, ["p", "p"])}, "repeats the id 'p'"),
        ([pd.DataFrame({"x": [1]}, ["p"]), pd.DataFrame({"x": [1]}, ["q"])], "no ids in common"),
        ([np.arange(5.0)], r"shape \(5,\)"),
        ([np.eye(2)], "n_clusters is 3, but there are only 2 samples"),
        ([np.ones((9, 2))], "only 1 distinct"),
        ([np.r_[np.eye(4), np.full((1, 4), np.nan)]], "'4' has no values in any view"),
        ("file.csv", "use manyview.read"),
    ],
)
def test_bad_input_is_named(make, views, message):
    with pytest.raises(mv.InputError, match=message):
        make(3).fit(views)


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 0}, {"n_clusters": 2.5}, {"scaling": "log"}, {"scaling": {"dna": "unit"}}, {"max_rank": 0},
        {"view_weights": [1]}, {"view_weights": [0, 0]}, {"view_weights": [1, -1]}, {"device": "abacus"},
    ],
)  # fmt: skip
def test_bad_options_are_refused(make, options):
    with pytest.raises(mv.InputError):
        make(3).set_params(**options).fit(planted()[0])


def test_given_weights_decide_between_views_that_disagree(make):
    (first, _), one = planted(seed=1)
    (_, second), other = planted(seed=2)
    assert accuracy(one, make(3, view_weights=[1, 0]).fit_predict([first, second])) > 0.98
    assert accuracy(other, make(3, view_weights={"view1": 0.02}).fit_predict([first, second])) > 0.98


def test_a_new_sample_far_from_all_clusters_is_flagged(make):
    views, labels = planted(n=600, k=4)
    model = make(3).fit([view[:400][labels[:400] < 3] for view in views])
    placed, novel = model.assign([view[400:] for view in views]), labels[400:] == 3
    assert placed["outlier"][novel].all()
    assert placed["outlier"][~novel].mean() < 0.03
    assert placed["confidence"][novel].max() < placed["confidence"][~novel].min()


def test_landmarks_keep_rare_clusters(make, monkeypatch):
    monkeypatch.setattr(landmarks, "MOST_LANDMARKS", 1000)
    views, labels = planted(n=8000, k=4, shares=[0.6, 0.3, 0.094, 0.006], noise=0.3)
    model = make(4).fit(views)
    assert mv.clustering_scores(labels, model.labels_)["f_measure"] > 0.98
    assert_array_equal(model.labels_, model.predict(views))
