import json

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.cross_decomposition import CCA
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

import manyview as mv
from manyview._arrays import unit_rows
from manyview.models.matcher import selection
from manyview.models.matcher.contrast import gradients
from manyview.models.matcher.pairs import Map, Pairs
from manyview.models.matcher.starts import Correlations
from manyview.preprocessing.encoders import learn_view
from manyview.tasks.inverted import invert
from manyview.tasks.search import best_matches
from tests.conftest import frames, run


def paired(n=900, widths=(40, 30), noise=2.0, seed=0):
    """Views that are different mixtures of 20 hidden values."""
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=(n, 20))
    return [hidden @ rng.normal(size=(20, width)) + noise * rng.normal(size=(n, width)) for width in widths]


def recall(queries, gallery):
    return np.mean(cosine_similarity(queries, gallery).argmax(axis=1) == np.arange(len(queries)))


@pytest.fixture(scope="module")
def fitted():
    tables = frames(paired())
    train, test = ({name: table[rows] for name, table in tables.items()} for rows in (slice(600), slice(600, None)))
    return mv.Matcher().fit(train), train, test


def test_it_finds_partners_about_as_well_as_cca_that_is_told_the_hidden_width(fitted):
    model, train, test = fitted
    ours = recall(*(model.transform_view(table, name) for name, table in test.items()))
    assert ours >= recall(*CCA(20).fit(*train.values()).transform(*test.values())) - 0.02 > 0.9
    assert model.score(test) == pytest.approx(ours, abs=0.03)


def test_without_a_ridge_the_start_is_plain_cca():
    data, rows = mv.MultiView(paired(widths=(8, 6))), np.arange(900)
    encoders = [learn_view(data, name, rows, "standard", None).encoder for name in data.views]
    maps, _ = Correlations(encoders, pairs := Pairs.of(encoders, data, rows)).variates(0, 3)
    for own, view, theirs in zip(maps, pairs.views, CCA(3, tol=1e-12).fit_transform(*pairs.views), strict=True):
        assert abs(np.corrcoef(own(view).T, theirs.T).diagonal(3)) == pytest.approx(1, abs=1e-3)


def test_the_gradient_is_that_of_infonce():
    rng, views = np.random.default_rng(0), paired(50, (6, 5, 4))
    maps, present = (
        [Map(rng.normal(size=(width, 3)), rng.normal(size=3)) for width in (6, 5, 4)],
        rng.random((3, 50)) < 0.8,
    )
    matrices, loss = [torch.tensor(own.matrix, requires_grad=True) for own in maps], 0
    outputs = [torch.tensor(x) @ w + torch.tensor(own.offsets) for x, w, own in zip(views, matrices, maps, strict=True)]
    for one in range(3):
        for other in {0, 1, 2} - {one}:
            a, b = (torch.nn.functional.normalize(outputs[at][present[one] & present[other]]) for at in (one, other))
            loss += torch.nn.functional.cross_entropy(a @ b.T / 0.2, torch.arange(len(a)), reduction="sum")
    (0.2 * loss).backward()
    for found, matrix in zip(gradients(maps, Pairs(views, present), 0.2, "cpu"), matrices, strict=True):
        assert_allclose(found, matrix.grad, atol=1e-4)


def test_views_that_share_a_space_already_need_few_pairs():
    rng = np.random.default_rng(0)
    first = rng.normal(size=(330, 100))
    second = first + rng.normal(size=first.shape)
    model = mv.Matcher().fit([first[:30], second[:30]])
    assert model.settings_["ridge"] is None
    assert model.score([first[30:], second[30:]]) > 0.97


def test_three_views_with_gaps_link_even_two_that_are_never_paired():
    views = paired(1500, (40, 40, 40), noise=1)
    train = [view[:1200].copy() for view in views]
    train[0][:600], train[2][600:] = np.nan, np.nan
    model = mv.Matcher().fit(train)
    found = mv.search(model, {"view1": views[0][1200:]}, {"view3": views[2][1200:]}, top=1)
    assert (found["query"] == found["match"]).mean() > 0.9
    assert found["probability"].median() > 0.5


def test_the_probability_tells_a_partner_from_none(fitted):
    model, _, test = fitted
    found = mv.search(model, {"rna": test["rna"]}, {"protein": test["protein"][:150]}, top=1)
    right = found["query"] == found["match"]
    assert roc_auc_score(right, found["probability"]) > 0.97
    assert found["probability"].mean() == pytest.approx(right.mean(), abs=0.06)


@pytest.mark.parametrize("at_once", [20_000, 300])
def test_row_order_storage_and_labels_change_nothing(at_once, monkeypatch):
    monkeypatch.setattr(selection, "_MOST_AT_ONCE", at_once)
    views, order = [np.floor(np.maximum(view - 6, 0)) for view in paired(500, (200, 200))], np.arange(500)[::-1]
    first = mv.Matcher().fit(views)
    second = clone(first).fit(mv.MultiView([sparse.csr_array(view[order]) for view in views], labels=order % 2))
    assert at_once > 500 or first.settings_["steps"] > 0
    assert_allclose(first.transform(views), second.transform(views), atol=1e-4)
    assert_allclose(mv.Matcher(device="cpu:0").fit_transform(views), first.transform(views), atol=1e-2)


def test_a_batch_is_corrected():
    views, batch = paired(noise=1), np.arange(900) % 2
    data = mv.MultiView([view + 12 * batch[:, None] for view in views], batch=batch)
    points = mv.Matcher().fit_transform(data)
    assert np.linalg.norm(points[::2].mean(axis=0) - points[1::2].mean(axis=0)) < 0.1


@pytest.mark.parametrize(
    ("views", "message"), [(paired()[:1], "two or more views"), (paired(9), "shares 9 distinct samples")]
)
def test_too_little_is_refused(views, message):
    with pytest.raises(mv.InputError, match=message):
        mv.Matcher().fit(views)


def test_evaluate_needs_no_labels_and_counts_ranks_as_a_full_sort_does(fitted):
    model, _, test = fitted
    data = mv.MultiView(test)
    data.parts = np.where(np.arange(300) < 100, "train", "test")
    cosines = cosine_similarity(*(model.transform_view(table[100:], name) for name, table in test.items()))
    ranks = 1 + np.argsort(np.argsort(-cosines, axis=1), axis=1).diagonal()
    expected = [np.mean(ranks <= 1), np.mean(ranks <= 5), np.mean(ranks <= 10), np.median(ranks), 200]
    assert mv.evaluate(model, data).loc["matching", "rna -> protein"].tolist() == pytest.approx(expected)


def test_an_inverted_file_finds_nearly_all_of_the_nearest():
    rng = np.random.default_rng(0)
    points = unit_rows(rng.normal(size=(300, 40))[rng.integers(300, size=13_000)] + rng.normal(size=(13_000, 40)))
    gallery, queries = np.split(points.astype(np.float32), [12_000])
    order, inverted = invert(gallery)
    true, cosines = best_matches(queries, gallery[order], 10)
    rows, scores = inverted.nearest(gallery[order], queries, 10)
    assert np.mean(rows[:, :, None] == true[:, None]) * 10 > 0.95
    assert_allclose(scores, np.einsum("qd,qkd->qk", queries, gallery[order][rows]), atol=1e-5)
    assert_allclose(inverted.nearest(gallery[order], queries, 10, effort=99)[1], cosines, atol=1e-5)
    assert all(len(set(own)) == 500 for own in inverted.nearest(gallery[order], queries[:3], 500)[0])


def test_a_saved_index_of_a_large_gallery_answers_as_before(fitted, tmp_path):
    model, _, test = fitted
    gallery = np.vstack([test["protein"], np.random.default_rng(0).normal(0, 5, (11_000, 30))])
    index, queries = mv.SearchIndex.build(model, {"protein": gallery}), {"rna": test["rna"]}
    mv.save(index, tmp_path / "index")
    assert index.inverted
    pd.testing.assert_frame_equal(mv.load(tmp_path / "index").search(queries), index.search(queries))
    assert_array_equal(
        index.search(queries, slack=0)["match"], mv.search(model, queries, {"protein": gallery})["match"]
    )


def test_the_commands(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in frames(paired(noise=1)).items():
        table.to_csv(f"{name}.csv")
    assert "found their own partner first" in run("fit rna.csv protein.csv --method matcher").stdout
    for _ in range(2):
        run("search model.manyview rna.csv --gallery protein.csv --top 1")
    assert pd.read_csv("matches.csv").eval("query == match and probability > 0.5").mean() > 0.9
    assert json.loads(run("evaluate rna.csv protein.csv --method matcher --json").stdout)[0]["recall@1"] > 0.9
    assert "median_rank" in run("evaluate rna.csv protein.csv --model model.manyview").stdout
    assert "has no clusters" in run("predict model.manyview rna.csv", 1).output
    assert "finds no clusters" in run("cluster rna.csv protein.csv --method matcher", 2).output
    assert "no option 'n_clusters'" in run("fit rna.csv protein.csv --method matcher -k 3", 1).output


def test_translations_are_found_by_their_words(real):
    table = pd.read_csv(real / "more" / "multi30k.csv.gz")
    data = mv.MultiView(table[["en", "de"]], text=["en", "de"])
    assert mv.Matcher().fit(data[table["part"] == "train"]).score(data[table["part"] == "test"]) > 0.92
