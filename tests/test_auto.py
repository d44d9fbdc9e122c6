import numpy as np
import pytest
from numpy.testing import assert_array_equal

import manyview as mv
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
    assert "Gaussian cloud" in model.explanation_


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
