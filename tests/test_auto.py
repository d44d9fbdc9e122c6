import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer

import manyview as mv
from manyview.partition.null import has_clusters
from manyview.preprocessing.valleys import deepest_valley
from tests import shapes
from tests.conftest import accuracy, planted, shuffled


@pytest.mark.parametrize(("n", "k"), [(40, 2), (200, 2), (300, 5), (600, 17), (2800, 140)])
def test_the_number_of_clusters_is_found(n, k):
    views, labels = planted(n=n, k=k, widths=(20, 30))
    model = mv.AutoCluster().fit(views)
    assert model.n_clusters_ == next(iter(model.n_clusters_scores_)) == k
    assert accuracy(labels, model.labels_) > 0.99
    assert_array_equal(model.labels_, mv.AutoCluster(k).fit_predict(views))


@pytest.mark.parametrize(
    "centres", [[[0, 0], [9, 0]], [[0, 0], [9, 0], [4, 8]], [[0, 0], [9, 0], [0, 9], [9, 9], [20, 20]]]
)
def test_blobs_in_two_columns_are_counted(centres):
    rng = np.random.default_rng(0)
    assert mv.AutoCluster().fit(
        [np.repeat(centres, 200, axis=0) + rng.normal(size=(200 * len(centres), 2))]
    ).n_clusters_ == len(centres)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["independent", "correlated", "counts", "uniform"])
def test_data_without_clusters_gives_one_and_says_why(kind, seed):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(400, 4))
    draw = {
        "independent": lambda width: rng.normal(size=(400, width)),
        "correlated": lambda width: factors @ rng.normal(size=(4, width)) + rng.normal(size=(400, width)),
        "counts": lambda width: rng.poisson(0.05, (400, 30 * width)),
        "uniform": lambda width: rng.random((400, width)),
    }[kind]
    model = mv.AutoCluster().fit([draw(10), draw(30)])
    assert not model.labels_.any()
    assert model.verdict_ == "none"
    assert "one cloud" in model.explanation_


@pytest.mark.parametrize("n_real", [1, 2])
def test_a_noise_view_gets_the_least_weight_and_does_no_harm(n_real):
    views, labels = planted(n=400, k=5, noise=0.9)
    views = views[-n_real:]
    model = mv.AutoCluster(5).fit([*views, np.random.default_rng(1).normal(size=(400, 40))])
    assert model.view_weights_[-1] < model.view_weights_[:-1].min() / 2
    assert accuracy(labels, model.labels_) >= accuracy(labels, mv.AutoCluster(5).fit_predict(views)) - 0.02


def test_views_that_each_tell_half_are_combined():
    (first, _), one = planted(n=400, k=2, seed=1)
    (_, second), other = planted(n=400, k=2, seed=2)
    assert accuracy(2 * one + other, mv.AutoCluster(4).fit_predict([first, second])) > 0.98


@pytest.mark.parametrize("shape", shapes.SHAPES, ids=lambda shape: shape.__name__)
def test_plain_shapes_come_out_right_in_nine_draws_of_ten(shape):
    def is_right(seed):
        views, labels = shape(np.random.default_rng(seed))
        model, k = mv.AutoCluster().fit(views), len(set(labels))
        right = model.n_clusters_ == k and accuracy(labels, model.labels_) > 0.95
        return right and model.verdict_ == ("clear" if k > 1 else "none")

    assert sum(map(is_right, range(1000, 1020))) >= 18


@pytest.mark.parametrize("shape", [shapes.small_distant_group, shapes.moons, shapes.identical_rows, shapes.checklist])
def test_plain_shapes_come_out_right_with_the_number_given(shape):
    views, labels = shape(np.random.default_rng(0))
    model = mv.AutoCluster(len(set(labels))).fit(views)
    assert accuracy(labels, model.labels_) > 0.95
    assert accuracy(labels, model.predict(views)) > 0.95


def test_a_small_distant_group_is_found_beside_rich_structure():
    view = mv.datasets.digits().views["outline"][:900]
    far = view.mean(axis=0) + 20 * view.std(axis=0) + 0.2 * view.std(axis=0) * planted(n=8, widths=(32,))[0][0]
    for model in (mv.AutoCluster(), mv.AutoCluster(10)):
        labels = model.fit_predict(np.r_[view, far])
        assert_array_equal(np.flatnonzero(labels == labels[-1]), np.arange(900, 908))


def test_a_narrow_view_and_a_copied_one_do_not_outvote_a_rich_one():
    (rich, _), labels = planted(n=400, widths=(60, 2), noise=2)
    other = np.random.default_rng(1).normal(size=(400, 2))
    assert accuracy(labels, mv.AutoCluster(3).fit_predict([rich, other])) > 0.95
    first, second = planted(noise=1)[0]
    assert_allclose(mv.AutoCluster(3).fit([first, second, second]).view_weights_, [0.5, 0.25, 0.25], atol=0.06)


def test_overlapping_classes_are_weak_clusters_and_not_dozens():
    model = mv.AutoCluster().fit(load_breast_cancer().data)
    assert model.verdict_ != "none"
    assert model.n_clusters_ <= 8


def test_forty_mice_have_clusters(real):
    assert mv.AutoCluster().fit(mv.datasets.load("nutrimouse", real)).verdict_ != "none"


def test_the_verdict_is_given_with_the_number_too():
    noise, views = np.random.default_rng(0).normal(size=(500, 10)), planted(n=300)[0]
    model = mv.AutoCluster(5).fit(noise)
    assert model.verdict_ == "none"
    assert max(model.confidence_.max(), model.assign(noise)["confidence"].max()) < 0.21
    assert [mv.AutoCluster(k).fit(views).verdict_ for k in (1, 2, 3, 7)] == ["weak", "clear", "clear", "weak"]
    assert mv.AutoCluster(8).fit(planted(n=900, k=8, noise=1.6)[0]).verdict_ == "weak"


def test_mispaired_and_outvoted_views_are_named():
    (first, second), _ = planted(n=300)
    assert mv.AutoCluster().fit([first, second]).warnings_ == []
    assert "The views agree no more than chance" in mv.AutoCluster().fit([first, second[::-1]]).warnings_[0]
    unpaired, outvoted = mv.AutoCluster(3).fit({"a": first, "b": second, "c": second[::-1]}).warnings_
    assert unpaired.startswith("View 'c' agrees with the others no more than chance")
    assert outvoted.startswith("View 'c' has clear clusters of its own")


@pytest.mark.parametrize("source", ["digits", "blobs"])
def test_levels_nest_and_each_can_be_asked_for(source, tmp_path):
    data = mv.datasets.digits().take(slice(700)) if source == "digits" else mv.MultiView(planted(n=400, k=12)[0])
    model = mv.AutoCluster().fit(data)
    mv.save(model, tmp_path / "model")
    levels, loaded = model.levels_, mv.load(tmp_path / "model")
    assert 2 < levels.shape[1] <= 5
    assert list(levels.nunique()) == list(levels.columns) == sorted(levels.columns)
    assert_array_equal(levels[model.n_clusters_], model.labels_)
    assert_array_equal(loaded.levels_, levels)
    placed = pd.DataFrame({k: loaded.predict(data, level=k) for k in levels}, levels.index)
    assert (placed == levels).mean().min() > 0.85
    for table in (levels, placed):
        assert len(table.drop_duplicates()) == table.iloc[:, -1].nunique()
    for k in levels:
        assert_array_equal(mv.AutoCluster(k).fit_predict(data), levels[k])
    with pytest.raises(mv.InputError, match="no level 99"):
        model.predict(data, level=99)


def test_a_new_topic_is_flagged_though_the_axes_never_saw_it(real):
    data = shuffled(mv.read(real / "more/bbc-minilm.mat"))
    old, new, topic = data.take(slice(1000)), data.take(slice(1000, None)), data.labels[0]
    model = mv.AutoCluster().fit(old.take(old.labels != topic))
    flagged = model.assign(new)["outlier"]
    assert flagged[new.labels == topic].mean() > 0.5
    assert flagged[new.labels != topic].mean() < 0.04
    assert model.assign([np.zeros((1, 384)), None])["outlier"].all()


def test_samples_do_not_group_by_the_views_they_lack():
    views, labels = planted(n=600, k=4, noise=0.8)
    views[0][:200], views[1][400:] = np.nan, np.nan
    assert accuracy(labels, mv.AutoCluster().fit_predict(views)) > 0.95


def test_confidence_sorts_out_the_errors_and_stability_the_made_up_clusters():
    views, labels = planted(n=900, k=4, noise=2.2)
    model = mv.AutoCluster(4).fit(views)
    surest = np.argsort(-model.confidence_)[:450]
    assert 0 < 1 - accuracy(labels, model.labels_) > 4 * (1 - accuracy(labels[surest], model.labels_[surest]))
    views, _ = planted(n=900, k=3)
    assert mv.AutoCluster(3).fit(views).cluster_stability_.min() > 0.99
    assert mv.AutoCluster(6).fit(views).cluster_stability_.min() < 0.8


def test_a_model_of_three_omics_tables_predicts_from_two(real):
    folder = real / "tcga_breast"
    train = mv.read([folder / f"train_{view}.csv" for view in ("mrna", "mirna", "protein")])
    test = shuffled(mv.read([folder / "test_mirna.csv", folder / "test_mrna.csv"], labels=folder / "test_subtype.csv"))
    assert accuracy(test.labels, mv.AutoCluster(3).fit(train).predict(test)) > 0.85


@pytest.mark.parametrize("k", [4, 7, 11, "auto"])
def test_many_copies_of_a_row_stay_together_and_no_cluster_is_lost(k):
    view = np.round(planted(n=200, widths=(3,), noise=1)[0][0])
    view[:90] = view[0]
    model = mv.AutoCluster(k).fit(view)
    assert k == "auto" or len(set(model.labels_)) == k
    assert list(model.levels_.nunique()) == list(model.levels_.columns)
    assert (model.levels_[:90].nunique() == 1).all()


def test_a_view_that_is_blank_or_constant_has_no_valley():
    assert deepest_valley(np.float32([1, 1, 1 + 1e-7])).significance == 0
    assert not has_clusters(np.zeros((0, 3), dtype=np.float32), np.random.default_rng(0))


def test_means_help_to_place_the_samples_of_small_round_clusters(monkeypatch):
    def mean_accuracy():
        drawn = (planted(60, widths=(12,), seed=seed, noise=0.9) for seed in range(20))
        return np.mean([accuracy(labels, mv.AutoCluster(3).fit_predict(views)) for views, labels in drawn])

    with_means = mean_accuracy()
    monkeypatch.setattr("manyview.partition.consensus._settle_borders", lambda graph, points, labels: labels)
    assert with_means > mean_accuracy() + 0.005
