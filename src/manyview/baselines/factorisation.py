"""Baselines that factorise the views into one shared code."""

from functools import reduce
from typing import ClassVar

import numpy as np

from manyview._arrays import TINY, Floats, Sparse, closeness, unit_rows
from manyview.baselines.algebra import heat_kernel_graph
from manyview.baselines.base import Baseline
from manyview.graph.kmeans import kmeans, membership
from manyview.models.base import estimator
from manyview.models.problem import Solution
from manyview.partition.spectral import spectral_clustering
from manyview.preprocessing.pca import principal_axes


def _semi_nmf_terms(data: Floats, code: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """Numerator and denominator of the multiplicative step for data = code @ basis with code >= 0."""
    cross, gram = data @ basis.T, basis @ basis.T
    return np.maximum(cross, 0) + code @ np.maximum(-gram, 0), np.maximum(-cross, 0) + code @ np.maximum(gram, 0)


def _least_squares(code: Floats, data: Floats) -> Floats:
    gram = code.T @ code
    return np.linalg.solve(gram + (1e-9 * np.trace(gram) + TINY) * np.eye(len(gram)), code.T @ data)


def _semi_nmf(data: Floats, width: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    width = min(width, len(data))
    code = membership(kmeans(data, width, rng), width).toarray().astype(float) + 0.2
    for _ in range(10):
        basis = _least_squares(code, data)
        above, below = _semi_nmf_terms(data, code, basis)
        code *= np.sqrt(above / (below + TINY))
    return code, basis


@estimator
class MvDMF(Baseline):
    """Multi-view deep matrix factorisation (Zhao, Ding and Fu 2017).

    min sum_v a_v^exponent (|X_v - Z_v1 ... Z_vm H|^2 + smoothness tr(H L_v H')), with H >= 0 shared. `history_`
    is the views' summed cost. By default the layers have two units per cluster, and then one.
    """

    layers: tuple[int, ...] | None = None
    smoothness: float = 0.01
    exponent: float = 0.1
    _learns_weights: ClassVar[bool] = True

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        graphs: list[Sparse] = [heat_kernel_graph(view, 5) for view in views]
        degrees = [graph.sum(axis=1)[:, None] for graph in graphs]
        code, layers = np.hstack(views), []
        for width in self.layers or (2 * n_clusters, n_clusters):
            code, basis = _semi_nmf(code, width, rng)
            layers.append(basis)
        # Once the lower layers are fitted, the product of a view's layers is its least-squares basis.
        bases = np.split(
            reduce(lambda lower, upper: upper @ lower, layers),
            np.cumsum([view.shape[1] for view in views])[:-1],
            axis=1,
        )
        for _ in range(100):
            above, below, costs = np.zeros_like(code), np.zeros_like(code), []
            for view, basis, graph, degree, weight in zip(views, bases, graphs, degrees, weights, strict=True):
                up, down = _semi_nmf_terms(view, code, basis)
                near = graph @ code
                above += weight * (up + self.smoothness * near)
                below += weight * (down + self.smoothness * degree * code)
                costs.append(
                    np.sum((view - code @ basis) ** 2) + self.smoothness * np.sum(code * (degree * code - near)) + TINY
                )
            code *= np.sqrt(above / (below + TINY))
            bases = [_least_squares(code, view) for view in views]
            shares = np.array(costs) ** (1 / (1 - self.exponent))
            weights = (shares / shares.sum()) ** self.exponent
            if self._settled(sum(costs), 1e-5):
                break
        return Solution(*spectral_clustering(heat_kernel_graph(code, 5), n_clusters, rng), weights)


@estimator
class BMVC(Baseline):
    """Binary multi-view clustering (Zhang, Liu, Shen, Shen and Shao 2019).

    min sum_v a_v^r (|B - U_v phi_v|^2 + beta |U_v|^2 - gamma |U_v phi_v|^2) + lambda |B - CG|^2, over binary codes
    B and binary centroids C, with phi_v a view's Gaussian kernel on anchors and the published constants.
    """

    n_bits: int = 128
    n_anchors: int = 1000
    _learns_weights: ClassVar[bool] = True

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        ridge, spread, coupling, exponent = 0.003, 0.01, 1e-5, 5
        anchors = rng.permutation(len(views[0]))[: min(self.n_anchors, len(views[0]) // 2 + 1)]
        features = [self._features(view, view[anchors]) for view in views]
        solvers = [np.linalg.inv((1 - spread) * one.T @ one + ridge * np.eye(len(anchors))) for one in features]
        # Randomly turned, as in iterative quantisation: the signs of the weak components alone are noise.
        components = features[0] @ principal_axes(features[0], self.n_bits)[0]
        codes = np.where(components @ rng.standard_normal((components.shape[1], self.n_bits)) > 0, 1.0, -1.0)
        weights, labels = np.full(len(views), len(views) ** -float(exponent)), None
        centroids = np.zeros((1, codes.shape[1]))
        for _ in range(7):
            maps = [solver @ (one.T @ codes) for solver, one in zip(solvers, features, strict=True)]
            images = [one @ mapping for one, mapping in zip(features, maps, strict=True)]
            pull = centroids[0 if labels is None else labels]
            codes = np.where(np.tensordot(weights, images, axes=1) + coupling * pull > 0, 1.0, -1.0)
            labels = kmeans(codes, n_clusters, rng) if labels is None else labels
            for _ in range(10):
                centroids = np.where(membership(labels, n_clusters).T @ codes > 0, 1.0, -1.0)
                labels = (codes @ centroids.T).argmax(axis=1)
            costs = np.array(
                [
                    np.sum((codes - image) ** 2) + ridge * np.sum(mapping**2) - spread * np.sum(image**2)
                    for image, mapping in zip(images, maps, strict=True)
                ]
            )
            shares = np.maximum(costs, TINY) ** (1 / (1 - exponent))
            weights = (shares / shares.sum()) ** exponent
            self.history_.append(float(weights @ costs + coupling * np.sum((codes - centroids[labels]) ** 2)))
        return Solution(np.asarray(labels), unit_rows(codes), weights)

    @staticmethod
    def _features(points: Floats, anchors: Floats) -> Floats:
        squares = np.maximum(np.vecdot(points, points)[:, None] - 2 * closeness(points, anchors), 0)
        kernel = np.exp(-squares / (2 * (2 * np.sqrt(squares.min(axis=1)).mean()) ** 2 + TINY))
        return np.asarray(kernel - kernel.mean(axis=0))
