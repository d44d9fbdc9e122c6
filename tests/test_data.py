"""Scaling, text and categories, and precomputed views."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import StandardScaler

import manyview as mv
from manyview.inference.steps import scale
from manyview.preprocessing.recognition import choose_scaling
from manyview.preprocessing.scaling import fit_scaling
from tests.conftest import accuracy, planted

rng = np.random.default_rng(0)
KINDS = [
    ("tfidf", rng.poisson(0.05, (100, 400))),
    ("counts", rng.poisson(rng.lognormal(1, 2, 200) * rng.lognormal(0, 0.5, (100, 1)))),
    ("histogram", rng.dirichlet(np.ones(20), 100)),
    ("standard", rng.normal(size=(100, 10))),
    ("standard", np.c_[rng.integers(20, 90, 100), rng.integers(10**4, 10**5, 100), rng.integers(4, size=100)]),
    ("standard", rng.normal([48.1, 11.6], 0.05, (100, 2))),
    ("standard", rng.normal(36.8, 0.2, (100, 1))),
    ("centred", rng.integers(2, size=(100, 64)) * 255),
    ("centred", rng.normal(size=(100, 12)) * 0.7 ** np.arange(12)),
    ("centred", 1 * (rng.random((100, 40)) < 0.05)),
    ("tfidf", 1 * (rng.random((100, 900)) < 0.05)),
    ("centred", rng.normal(size=(200, 3)) + np.outer(np.arange(200) % 4, [12, 0, 0])),
    ("standard", rng.normal(size=(200, 3)) * [12, 1, 1]),
    ("unit", rng.normal(size=(100, 400)) * (rng.random((100, 400)) < 0.02)),
]


@pytest.mark.parametrize(("kind", "view"), KINDS, ids=[kind for kind, _ in KINDS])
def test_scaling_is_chosen_by_content_and_can_be_overridden(kind, view):
    assert choose_scaling(view) == choose_scaling(sparse.csr_array(view)) == kind
    assert mv.AutoCluster(2, scaling={"b": "none"}).fit({"a": view, "b": view}).scalings_ == {"a": kind, "b": "none"}


def test_scalings_agree_with_scikit_learn():
    counts, measurements = KINDS[0][1], KINDS[4][1].astype(float)
    assert_allclose(
        scale(fit_scaling(counts, "tfidf"), counts).toarray(),
        TfidfTransformer().fit_transform(np.log1p(counts)).toarray(),
        atol=1e-6,
    )
    measurements[3, 1] = np.nan
    assert_allclose(
        scale(fit_scaling(measurements, "standard"), measurements),
        np.nan_to_num(StandardScaler().fit_transform(measurements)),
        atol=2.1 / len(measurements),  # the stored mean is rounded
    )


def test_sparse_views_are_never_made_dense():
    labels = np.arange(4000) % 4
    words = 10_000 * labels[:, None] + rng.integers(300, size=(4000, 20))
    view = sparse.coo_array((np.ones(words.size), (np.arange(4000).repeat(20), words.ravel())), shape=(4000, 100_000))
    tracemalloc.start()
    model = mv.AutoCluster(4, max_rank=16).fit([view])
    mv.Report(model, [view]).html()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy(labels, model.labels_) == 1
    assert peak < 4000 * 100_000 / 2


def records(n, seed):
    rng, labels = np.random.default_rng(seed), np.arange(n) % 2
    words = np.array([["goal", "match", "team", "coach", "league"], ["bank", "rates", "shares", "profit", "market"]])
    notes = [" ".join(rng.choice(words[label], 6)) + f" name{seed}x{row}" for row, label in enumerate(labels)]
    table = {"note": notes, "stage": np.array(["I", "III"])[labels], "grade": labels + 1, "age": rng.normal(50, 9, n)}
    return pd.DataFrame(table, [f"p{row}" for row in range(n)]), labels


def test_a_saved_model_applies_text_and_categories_to_new_tables(tmp_path):
    train, labels = records(80, 0)
    data = mv.MultiView({"clinic": train}, text=["note"], categorical=["stage", "grade"])
    assert list(data.columns["clinic"]) == ["age", "stage=I", "stage=III", "grade=1", "grade=2"]
    mv.save(mv.AutoCluster(2).fit(data), tmp_path / "model")
    assert b"name0x" not in (tmp_path / "model").read_bytes()
    model, (new, new_labels) = mv.load(tmp_path / "model"), records(20, 1)
    found = model.predict({"clinic": new})
    assert accuracy(np.r_[labels, new_labels], np.r_[model.labels_, found]) == 1
    assert_array_equal(model.predict({"note": new["note"]}), found)
    assert model.predict({"note": ["the TEAM scored a goal"]}) == found[0]
    odd = new[1:2].assign(stage="IV", grade=2.0, note="unheard of")
    assert model.predict({"clinic": odd}) == found[1]
    new.to_csv(tmp_path / "later.csv")
    assert_array_equal(model.predict(mv.read(tmp_path / "later.csv", like=model)), found)


PAIRWISE = {
    "distance": cdist,
    "kernel": lambda new, old: np.exp(-cdist(new, old, "sqeuclidean") / 30),
    "graph": lambda new, old: sparse.csr_array(cdist(new, old).argsort(axis=1).argsort(axis=1) < 8),
}


@pytest.mark.parametrize("kind", PAIRWISE)
def test_precomputed_views_cluster_predict_and_ignore_order(kind):
    (points, _), labels = planted(n=240, noise=0.8)
    old, new, order = points[:200], points[200:], np.random.default_rng(0).permutation(200)
    model = mv.AutoCluster(3, scaling=kind).fit([PAIRWISE[kind](old, old)])
    assert accuracy(labels, np.r_[model.labels_, model.predict([PAIRWISE[kind](new, old)])]) > 0.97
    assert_array_equal(
        mv.AutoCluster(3, scaling=kind).fit_predict([PAIRWISE[kind](old[order], old[order])]), model.labels_[order]
    )


@pytest.mark.parametrize("kind", PAIRWISE)
def test_precomputed_views_are_recognised_and_square_tables_are_not(kind):
    (points, _), labels = planted(n=120, widths=(120, 2), noise=1)
    data = mv.MultiView(
        {"pairs": PAIRWISE[kind](points / 3, points / 3), "features": points * np.arange(1, 121), "ticks": points > 2}
    )
    assert [view["scaling"] for view in mv.describe(data)["views"]] == [kind, "standard", "centred"]
    model = mv.AutoCluster(3).fit(data.select(["pairs"]))
    assert model.scalings_ == {"pairs": kind}
    assert accuracy(labels, model.labels_) > 0.97


def test_a_precomputed_table_is_matched_by_ids_on_both_sides():
    (points, other), labels = planted(noise=0.8)
    ids = np.array([f"s{row}" for row in range(180)])
    graph = pd.DataFrame(kneighbors_graph(points[:150], 8).toarray(), ids[:150], ids[:150]).iloc[
        ::-1, np.r_[75:150, :75]
    ]
    model = mv.AutoCluster(3, scaling={"links": "graph"}).fit({"other": pd.DataFrame(other, ids), "links": graph})
    assert accuracy(labels, model.labels_) > 0.97
    with pytest.raises(mv.InputError, match="needs a column for each"):
        mv.AutoCluster(3, scaling="kernel").fit([points])
