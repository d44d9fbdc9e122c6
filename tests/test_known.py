"""A few known labels guide the clusters."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.semi_supervised import LabelSpreading

import manyview as mv
from manyview.graph import landmarks
from manyview.models import problem
from tests.conftest import QUICK, accuracy, planted, run, shuffled

NAMES = np.array(list("abcdef"), dtype=object)


def few(labels, classes, each=5):
    known = np.full(len(labels), None)
    for label in classes:
        known[np.flatnonzero(labels == label)[:each]] = NAMES[label]
    return known


@pytest.mark.parametrize(
    "model", [mv.AutoCluster(), mv.AutoCluster(5), mv.JWHMSC(), mv.MvLNet(5, recipe=QUICK)], ids=repr
)
def test_clusters_take_the_names_and_other_groups_get_their_own(model, tmp_path):
    views, labels = planted(n=500, k=5)
    model.fit([view[:400] for view in views], known=few(labels, [0, 1, 2])[:400])
    expected = np.where(labels < 3, NAMES[labels], "")
    assert accuracy(labels[:400], model.labels_) == 1
    assert_array_equal(model.to_frame()["name"], expected[:400])
    mv.save(model, tmp_path / "model")
    assert_array_equal(mv.load(tmp_path / "model").assign([view[400:] for view in views])["name"], expected[400:])


def test_labels_choose_between_two_ways_to_split_the_samples():
    (first, _), one = planted(n=400, k=2, seed=1)
    (_, second), other = planted(n=400, k=2, seed=2)
    for labels in (one, other):
        model = mv.AutoCluster(2).fit([first, second], known=few(labels, [0, 1], 8))
        assert np.mean(model.to_frame()["name"] == NAMES[labels]) > 0.97
        for coarse, fine in zip(model.levels_.columns, model.levels_.columns[1:], strict=False):
            assert model.levels_.groupby(fine)[coarse].nunique().max() == 1


def test_the_order_of_the_rows_and_the_form_of_the_labels_change_nothing():
    views, labels = planted(noise=2.5)
    known, order = few(labels, [0, 1, 2]), np.random.default_rng(0).permutation(180)
    first = mv.AutoCluster().fit_predict(views, known=known)
    assert_array_equal(mv.AutoCluster().fit_predict([view[order] for view in views], known=known[order]), first[order])
    for form in (pd.Series(known).dropna(), pd.Series(known).dropna().to_dict(), [one or np.nan for one in known]):
        assert_array_equal(mv.AutoCluster().fit_predict(views, known=form), first)


def test_known_samples_keep_their_names_beyond_the_landmarks(monkeypatch):
    monkeypatch.setattr(landmarks, "MOST_LANDMARKS", 300)
    monkeypatch.setattr(problem, "_POOL_ROWS", 600)
    views, labels = planted(n=3000)
    known = few(labels, [0, 1, 2])
    known[np.flatnonzero(labels == 0)[-1]] = "b"
    names = mv.AutoCluster().fit(views, known=known).to_frame()["name"].to_numpy()
    assert_array_equal(names[pd.notna(known)], known[pd.notna(known)])
    assert np.mean(names == NAMES[labels]) > 0.99


@pytest.mark.parametrize(
    ("k", "known", "message"),
    [(2, {0: "a", 1: "b", 2: "c"}, "name 3 classes"), (3, {900: "a"}, "None of the known"), (3, ["a"], "have shape")],
)
def test_labels_that_cannot_guide_are_refused(k, known, message):
    with pytest.raises(mv.InputError, match=message):
        mv.AutoCluster(k).fit(planted()[0], known=known)


@pytest.mark.parametrize("where", ["few.csv:kind", "few.csv", "kind"])
def test_the_command_names_the_clusters_and_scores_only_the_other_rows(folder, where):
    kinds = pd.read_csv("kinds.csv", index_col=0)
    given = kinds.groupby("kind").head(2)
    given.to_csv("few.csv")
    if where == "kind":
        pd.read_csv("rna.csv", index_col=0).join(given).to_csv("rna.csv")
    kinds.mask(kinds.index.isin(given.index)[:, None], "wrong").to_csv("truth.csv")
    summary = json.loads(run(f"cluster rna.csv protein.csv --known {where} --labels truth.csv --json").stdout)
    assert (summary["known"], summary["scores"]["acc"], summary["views"][0]["columns"]) == (6, 1, 12)
    assert_array_equal(pd.read_csv("manyview-results/labels.csv")["name"], kinds["kind"])


def test_five_labels_per_topic_beat_label_spreading(real):
    data = shuffled(mv.read(real / "more" / "bbc-minilm.mat"))
    labels = pd.factorize(data.labels)[0]
    rest = pd.isna(known := few(labels, range(5)))
    ours = mv.AutoCluster().fit(data, known=known).to_frame()["name"][rest] == NAMES[labels[rest]]
    theirs = LabelSpreading("knn").fit(next(iter(data.views.values())), np.where(rest, -1, labels)).transduction_
    assert ours.mean() > max(np.mean(theirs[rest] == labels[rest]), 0.93)
