"""Scores, search, recognition and evaluation."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import cosine_similarity

import manyview as mv
from tests.conftest import QUICK, frames, planted


@pytest.fixture(scope="module")
def fitted():
    views, labels = planted(n=300, k=4, noise=1)
    tables = frames(views)
    return mv.MvLNet(4, recipe=QUICK).fit(tables), tables, labels


def test_clustering_scores_on_a_worked_example():
    scores = mv.clustering_scores(["a", "a", "a", "a", "b", "b", None], [5, 5, 5, 1, 1, 1, 1])
    expected = {
        "acc": 5 / 6,
        "purity": 5 / 6,
        "precision": (1 + 2 / 3) / 2,
        "f_measure": (6 / 7 + 4 / 5) / 2,
        "ari": 12 / 37,
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    assert mv.clustering_scores([0, 0, 1, 1], [0, 1, 2, 3])["acc"] == 0.5


def test_map_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    queries, gallery, asked, held = (
        rng.normal(size=(30, 4)),
        rng.normal(size=(70, 4)),
        np.arange(30) % 4,
        np.arange(70) % 3,
    )
    pairs = zip(asked, cosine_similarity(queries, gallery), strict=True)
    expected = np.mean([average_precision_score(held == label, row) if label < 3 else 0 for label, row in pairs])
    assert mv.mean_average_precision(queries, asked, gallery, held) == pytest.approx(expected)


def test_search_equals_a_full_ranking_however_the_gallery_is_cut(fitted, monkeypatch, tmp_path):
    model, tables, _ = fitted
    queries, gallery = tables["rna"][:7], tables["protein"]
    cosines = cosine_similarity(model.transform_view(queries, "rna"), model.transform_view(gallery, "protein"))
    monkeypatch.setattr("manyview.tasks.search._GALLERY_ROWS_AT_ONCE", 37)
    mv.save(mv.SearchIndex.build(model, {"protein": gallery}), tmp_path / "index")
    for found in (
        mv.search(model, {"rna": queries}, {"protein": gallery}, top=5),
        mv.load(tmp_path / "index").search({"rna": queries}, top=5, slack=0),
    ):
        assert_array_equal(found["query"], queries.index.repeat(5))
        assert_allclose(found["score"], -np.sort(-cosines)[:, :5].ravel(), atol=1e-5)
        assert_allclose(
            found["score"], cosines[np.arange(7).repeat(5), gallery.index.get_indexer(found["match"])], atol=1e-5
        )
    assert len(mv.search(model, {"rna": queries}, {"protein": gallery[:2]})) == 14


def test_classify_from_two_examples_per_class_even_across_views(fitted):
    model, tables, labels = fitted
    truth = pd.Series(np.array(list("wxyz"))[labels], tables["rna"].index)
    few = truth.groupby(truth).head(2)
    assert (mv.classify(model, tables, tables, few)["label"] == truth).mean() > 0.95
    assert (
        mv.classify(model, {"protein": tables["protein"]}, {"rna": tables["rna"]}, few)["label"] == truth
    ).mean() > 0.85
    with pytest.raises(mv.InputError, match="No sample has a label"):
        mv.classify(model, tables, tables)


def test_evaluate_scores_each_view_and_the_joint_on_unseen_rows():
    (good, _), labels = planted(n=300)
    data = mv.MultiView(
        {"good": good, "also": good[:, :6] ** 3, "noise": np.random.default_rng(1).normal(size=(300, 9))}, labels=labels
    )
    table = mv.evaluate(mv.MvLNet(3, recipe=QUICK), data)
    for task in ("clustering", "recognition"):
        assert table.loc[(task, "joint"), "acc"] > 0.95 > 0.55 > table.loc[(task, "noise"), "acc"]
    assert (
        table.loc[("retrieval", "good -> also"), "map"] > 0.8 > 0.5 > table.loc[("retrieval", "good -> noise"), "map"]
    )


def test_noisy_mnist_pairs_other_images_of_the_class_within_each_part(tmp_path):
    for part, first in (("train", 0), ("t10k", 30)):
        images, labels = 255 * np.eye(64, dtype=np.uint8)[first : first + 30], np.arange(30, dtype=np.uint8) % 3
        header = b"\0\0\x08\x03" + np.array([30, 8, 8], ">u4").tobytes()
        (tmp_path / f"{part}-images-idx3-ubyte.gz").write_bytes(gzip.compress(header + images.tobytes()))
        (tmp_path / f"{part}-labels-idx1-ubyte").write_bytes(b"\0\0\x08\x01\0\0\0\x1e" + labels.tobytes())
    data, again = (mv.datasets.noisy_mnist(tmp_path, n_train=30, n_test=20) for _ in range(2))
    own, partner = (view.argmax(axis=1) for view in data.views.values())
    assert_array_equal(data.views["noisy"], again.views["noisy"])
    assert (own != partner).all()
    assert_array_equal(partner % 3, data.labels)
    assert_array_equal(partner >= 30, data.parts == "test")
    assert data.views["noisy"].mean() == pytest.approx(0.5, abs=0.03)
