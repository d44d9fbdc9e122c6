from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from manyview._arrays import unit_rows
from manyview.graph.affinity import normalised, rank_graph, strongest_edges, symmetric
from manyview.graph.eigen import graph_eigenvectors
from manyview.graph.kmeans import group_means, kmeans
from manyview.graph.neighbours import find_neighbours, top_k
from manyview.partition.communities import Dendrogram, merge_order
from manyview.partition.cuts import Graph, adjusted_rand, compact
from manyview.partition.nesting import nest_around, nest_inside
from manyview.partition.quality import view_modularity
from manyview.preprocessing.pca import principal_axes
from tests.conftest import planted


@pytest.mark.parametrize(("width", "k"), [(5, 5), (40, 3), (1003, 10), (5000, 1)])
def test_top_k_equals_a_sort(width, k):
    scores = np.random.default_rng(0).normal(size=(20, width))
    assert_array_equal(top_k(scores, k)[0], np.argsort(-scores, axis=1)[:, :k])


@pytest.mark.parametrize(("n", "least"), [(500, 1), (6000, 0.9)])
@pytest.mark.parametrize("euclidean", [False, True])
def test_neighbours_agree_with_scikit_learn(n, least, euclidean):
    points = planted(n=n, k=10)[0][0]
    points = points if euclidean else unit_rows(points)
    truth = NearestNeighbors(n_neighbors=10).fit(points).kneighbors(return_distance=False)
    found = find_neighbours(points, 10, euclidean=euclidean).indices
    assert (found[:, :, None] == truth[:, None]).any(axis=2).mean() >= least


def neighbour_graph(noise):
    (points, _), labels = planted(n=600, k=6, noise=noise)
    return symmetric(rank_graph(find_neighbours(unit_rows(points), 10), 10, 600)), labels


@pytest.mark.parametrize("noise", [0.05, 1.5], ids=["disconnected", "connected"])
def test_eigenvalues_agree_with_a_full_solve(noise):
    graph, _ = neighbour_graph(noise)
    values, vectors = graph_eigenvectors(graph, 10, np.random.default_rng(0))
    assert_allclose(values, np.linalg.eigvalsh(normalised(graph).toarray())[::-1][:10], atol=3e-3)
    assert_allclose(vectors.T @ vectors, np.eye(10), atol=1e-4)


@pytest.mark.parametrize("n", [300, 1600])
def test_a_dense_affinity_with_faint_blocks_is_solved(n):
    labels = np.arange(n) % 3
    affinity = 1 + 0.02 * (labels[:, None] == labels)
    vectors = graph_eigenvectors(affinity, 3, np.random.default_rng(0))[1]
    assert_allclose(vectors, group_means(vectors, labels, 3)[labels], atol=1e-3)


def test_modularity_follows_its_definition():
    (points, _), labels = planted(n=600, k=6, noise=1.5)
    found = find_neighbours(unit_rows(points), 25)
    dense, same = rank_graph(found, 25, 600).toarray(), labels[:, None] == labels
    assert view_modularity(found, labels) == pytest.approx(np.sum((dense - 1 / 600) * same) / 600, 1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_rand_index_agrees_with_scikit_learns(seed):
    first, second = np.random.default_rng(seed).integers(5, size=(2, 80))
    second[:40] = first[:40]
    assert adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


@pytest.mark.parametrize("seed", range(3))
def test_communities_merge_as_a_plain_search_would_merge_them(seed):
    between = np.random.default_rng(seed).random((12, 12)) ** 4
    between, groups = between + between.T, [[one] for one in range(12)]
    dendrogram = Dendrogram(np.arange(12), merge_order(between))
    while len(groups) > 1:
        one, other = max(
            combinations(groups, 2),
            key=lambda pair: between[np.ix_(*pair)].sum() / between[pair[0]].sum() / between[pair[1]].sum(),
        )
        groups = [one + other, *(group for group in groups if group not in (one, other))]
        labels = dendrogram.cut(len(groups))
        assert {tuple(np.flatnonzero(labels == at)) for at in set(labels)} == {tuple(sorted(one)) for one in groups}


@pytest.mark.parametrize("seed", range(5))
def test_nesting_keeps_the_number_of_clusters(seed):
    graph, rng = Graph(neighbour_graph(1.5)[0]), np.random.default_rng(seed)
    coarse, fine = (compact(rng.zipf(1.3, 600) % k) for k in (rng.integers(2, 6), rng.integers(6, 60)))
    for outer, inner in ((coarse, nest_inside(fine, coarse, graph)), (nest_around(coarse, fine, graph), fine)):
        assert (len(set(outer)), len(set(inner))) == (len(set(coarse)), len(set(fine)))
        assert len(set(zip(outer, inner, strict=True))) == len(set(inner))


def test_the_strongest_edges_are_kept():
    weights = np.triu(np.random.default_rng(0).random((30, 30)), 1)
    weights += weights.T
    kept = weights >= np.sort(weights, axis=1)[:, [-4]]
    assert_allclose(strongest_edges(sparse.csr_array(weights), 4).toarray(), weights * (kept | kept.T))


def test_kmeans_is_as_good_as_scikit_learns_and_leaves_no_group_empty():
    points, rng = planted(n=800, k=40, noise=1)[0][0], np.random.default_rng(0)
    labels = kmeans(points, 40, rng, restarts=10)
    assert (
        np.sum((points - group_means(points, labels, 40)[labels]) ** 2)
        < 1.02 * KMeans(40, n_init=10, random_state=0).fit(points).inertia_
    )
    assert len(set(kmeans(np.ones((6, 2)), 4, rng))) == 4


@pytest.mark.parametrize("shape", [(300, 20), (20, 300), (500, 400), (400, 900)])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_principal_axes_agree_with_an_svd(shape, store):
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(shape[0], 15)) * 0.7 ** np.arange(15) @ rng.normal(size=(15, shape[1]))).astype(np.float32)
    axes, variances = principal_axes(store(rows), 5)
    _, values, right = np.linalg.svd(rows, full_matrices=False)
    assert_allclose(variances, values[:5] ** 2 / shape[0], rtol=1e-3)
    assert_allclose(abs(right[:5] @ axes), np.eye(5), atol=1e-2)
