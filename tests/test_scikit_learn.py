"""scikit-learn's tools, and other libraries' containers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import manyview as mv
from tests.conftest import QUICK, accuracy, frames, planted

OWN_WORDS = "the input is refused, but in a message that names the view, not in scikit-learn's words"
EXTENSION = "embedding_ comes from the graph, and transform from an extension that only approximates it"
ROUNDING = "BLAS rounds a float32 row by its place in the matrix; the test below allows for that"
EXPECTED_FAILURES = {
    "check_methods_sample_order_invariance": ROUNDING,
    "check_complex_data": OWN_WORDS,
    "check_estimators_empty_data_messages": OWN_WORDS,
    "check_fit2d_predict1d": OWN_WORDS,
    "check_n_features_in_after_fitting": OWN_WORDS,
    "check_dtype_object": "a cell that is not a number raises InputError, which is a ValueError and not a TypeError",
    "check_transformer_general": EXTENSION,
    "check_transformer_data_not_an_array": EXTENSION,
}
TINY_RECIPE = mv.Recipe(embedding_widths=(16,), embedding_schedule=mv.Schedule(3, 10, learning_rate=0.02))


each_model = pytest.mark.parametrize(
    "model",
    [mv.AutoCluster(), mv.JWHMSC(), mv.MvLNet(recipe=TINY_RECIPE), mv.baselines.Spectral()],
    ids=lambda model: type(model).__name__,
)


@each_model
def test_scikit_learns_own_checks(model):
    results = check_estimator(model, expected_failed_checks=EXPECTED_FAILURES, on_fail=None, on_skip=None)
    assert {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"} == {}
    assert sum(one["status"] == "passed" for one in results) > 30


@each_model
def test_the_order_of_new_samples_changes_nothing_but_rounding(model):
    rng = np.random.default_rng(0)
    rows, order = 3 * rng.random((20, 3)), rng.permutation(20)
    model = clone(model).set_params(n_clusters=2).fit(rows)
    np.testing.assert_array_equal(model.predict(rows[order]), model.predict(rows)[order])
    np.testing.assert_allclose(model.transform(rows[order]), model.transform(rows)[order], atol=1e-5)


def test_model_selection_splits_a_multiview_and_needs_no_labels():
    views, labels = planted(n=300, k=4)
    data = mv.MultiView(frames(views))
    assert GridSearchCV(mv.AutoCluster(), {"n_clusters": [2, 4, 8]}, cv=3).fit(data).best_params_ == {"n_clusters": 4}
    assert 0.5 < cross_val_score(mv.AutoCluster(4), data, cv=3).mean() <= 0.75  # the most that four can reach
    assert cross_val_score(mv.AutoCluster(4), data, labels, scoring="adjusted_rand_score", cv=3).min() > 0.95
    assert cross_val_score(make_pipeline(mv.AutoCluster(4), LogisticRegression()), data, labels, cv=3).min() > 0.95
    assert [len(part) for part in train_test_split(data)] == [225, 75]


def test_outputs_can_be_tables_by_id():
    tables = frames(planted()[0])
    model = clone(mv.AutoCluster(3).set_output(transform="pandas"))
    fitted, new = model.fit_transform(tables), model.transform(views={"rna": tables["rna"][::-1]})
    assert model.n_features_in_ == 32
    assert list(fitted.columns) == list(new.columns) == list(model.get_feature_names_out())
    assert list(fitted.index) == list(new.index[::-1]) == list(tables["rna"].index)
    assert len(mv.classify(model, tables, tables, model.labels_)) == 180
    assert isinstance(model.set_output(transform="polars").transform(tables), pl.DataFrame)


CONTAINERS = {
    "pandas": lambda view: pd.DataFrame(view).add_prefix("x").rename(columns={"x0": "mod"}),
    "polars": pl.DataFrame,
    "dok": sparse.dok_array,
    "rows": np.ndarray.tolist,
    "bfloat16": lambda view: torch.tensor(view, dtype=torch.bfloat16),
    "gradients": lambda view: torch.tensor(view, requires_grad=True),
    "sparse tensor": lambda view: torch.tensor(view).to_sparse(),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_one_view_in_any_container(name):
    view = np.round(8 * planted()[0][0])  # which bfloat16 holds exactly
    expected, given = mv.AutoCluster(3).fit(view), CONTAINERS[name](view)
    for views in (given, [given], {"a": given}):
        model = mv.AutoCluster(3).fit(views)
        assert_array_equal(model.labels_, expected.labels_)
        assert_allclose(model.transform(views), expected.transform(view), atol=1e-5)


def test_polars_columns_are_matched_by_name():
    table = pl.DataFrame(planted()[0][0])
    model = mv.AutoCluster(3).fit(table)
    assert_array_equal(model.predict(table.select(table.columns[::-1])), model.labels_)


@pytest.mark.parametrize("setting", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize(
    "model", [mv.MvLNet(3, recipe=QUICK), mv.baselines.CorrAE(3, epochs=2), mv.baselines.DCCA(3, steps=10)], ids=type
)
def test_training_ignores_pytorchs_global_settings(model, setting):
    views, labels = planted()
    expected = clone(model).fit(views).embedding_
    torch.set_default_dtype(torch.float64)
    try:
        with setting():
            assert_array_equal(model.fit(views).embedding_, expected)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    assert accuracy(labels, model.labels_) == 1
