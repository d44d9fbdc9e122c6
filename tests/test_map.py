"""The map shows the data's neighbours, and nothing else."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from sklearn.manifold import trustworthiness
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors

import manyview as mv
from manyview.report import findings, layout, mapping
from tests.conftest import planted


def places(views, k="auto"):
    return mv.Report(mv.AutoCluster(k).fit(views), views).map[["x", "y"]].to_numpy()


def beside_their_own(points, labels):
    return np.mean(labels[NearestNeighbors().fit(points).kneighbors(n_neighbors=1)[1][:, 0]] == labels)


@pytest.mark.parametrize(("n", "width"), [(200, 20), (1500, 20), (1500, 5)])
def test_noise_is_one_cloud_whatever_the_number_of_clusters_and_the_order(n, width):
    views = list(np.random.default_rng(0).normal(size=(2, n, width)))
    drawn = places(views, 5)
    assert_allclose(places([view[::-1] for view in views], 2)[::-1], drawn)
    # An even disc scores 0.38, and five islands over 0.7.
    assert silhouette_score(drawn, KMeans(5, n_init=3, random_state=0).fit_predict(drawn)) < 0.45


@pytest.mark.parametrize(("n", "k"), [(10, 2), (12, 3), (12, 4), (40, 4), (300, 3), (1500, 100)])
def test_clear_groups_hold_together(n, k):
    views, labels = planted(n, k, noise=0.3)
    assert beside_their_own(drawn := places(views, k), labels) == 1
    assert silhouette_score(drawn, labels) > 0.7


def test_a_sampled_map_keeps_a_rare_group_and_puts_no_sample_between_groups(monkeypatch):
    monkeypatch.setattr(findings, "MOST_POINTS", 1200)
    monkeypatch.setattr(mapping, "_ANCHORS", 400)
    views, labels = planted(n=4000, shares=[0.6, 0.394, 0.006], noise=0.3)
    table = mv.Report(mv.AutoCluster(3).fit(views), views).map
    assert (len(table), np.sum(labels[table.index] == 2) >= 10) == (1200, True)
    assert beside_their_own(table[["x", "y"]], labels[table.index]) == 1


def test_neighbours_are_kept():
    data = mv.datasets.digits()
    assert trustworthiness(data.views["pixels"], layout.map_points(data.views["pixels"].astype(np.float32))) > 0.985


def test_the_grid_gives_nearly_the_exact_repulsion(monkeypatch):
    points = (np.random.default_rng(0).normal(0, 6, (600, 2)) @ [1, 1j]).astype(np.complex64)
    by_grid = layout._repulsion(points)
    monkeypatch.setattr(layout, "_EXACT_UP_TO", 600)
    assert np.linalg.norm(by_grid - layout._repulsion(points)) < 0.15 * np.linalg.norm(by_grid)
