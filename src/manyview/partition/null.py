"""Set samples against a single cloud without clusters."""

from math import ceil

import numpy as np

from manyview._arrays import Floats, Ints, closeness
from manyview.graph.affinity import rank_graph, symmetric
from manyview.graph.eigen import graph_eigenvectors
from manyview.graph.fusion import leading_components
from manyview.graph.neighbours import find_neighbours
from manyview.partition.cuts import count
from manyview.partition.modes import find_modes, is_flat
from manyview.preprocessing.pca import orthonormal
from manyview.preprocessing.valleys import SIGNIFICANT, deepest_valley
from manyview.preprocessing.whitening import FAINT, fit_whitening

_FEWEST_SAMPLES, _MOST_SAMPLES = 20, 1500  # fewer cannot be told from a cloud; more only cost time
_NEIGHBOURS = 10  # few, so that small clusters show
_EIGENVALUES = 16  # a few clusters show in the first, and many small ones in the sum
_SLACK = 0.02  # keeps the ratio of two sums near zero from being noise
_CLEARLY_EASIER = 0.7  # Gaussian and uniform samples stay above this, and real data with classes mostly below 0.6
_NOISE = 5  # over the number of samples: how much lower one of many small clouds gets by chance
_ABOVE_EDGE = 1.2  # the largest variance of pure noise scatters about the edge
_STEADY_FROM = 150  # samples; for fewer, several clouds are drawn


def are_clouds(points: Floats, modes: Ints, rng: np.random.Generator) -> bool:
    largest_first = np.argsort(-np.bincount(modes), kind="stable")
    return all(is_one_cloud(points[modes == mode], rng, len(largest_first) > 1) for mode in largest_first)


def is_one_cloud(mode: Floats, rng: np.random.Generator, one_of_many: bool = False) -> bool:
    """For the points of one mode. If they are flat, then a dip would have been seen, whatever their shape."""
    if len(mode) < _FEWEST_SAMPLES or is_flat(mode):
        return True
    samples = [mode[:_MOST_SAMPLES]]
    if len(mode) > _MOST_SAMPLES:  # a fair sample breaks up small clusters, which one region keeps whole
        samples.append(mode[np.argsort(-closeness(mode[:1], mode)[0])[:_MOST_SAMPLES]])
    if len(mode) >= _STEADY_FROM and (signal := _above_noise(samples[0])) is not None:
        if any(deepest_valley(axis).significance >= SIGNIFICANT for axis in signal.T[-2:]):
            return False
        samples.append(signal)
    return all(
        cut_ratio(sample, rng, one_of_many) > _CLEARLY_EASIER - one_of_many * _NOISE / len(mode) for sample in samples
    )


def _components(points: Floats) -> tuple[Floats, Floats]:
    """All principal components and their sums of squares, the weakest first."""
    centred = points - points.mean(axis=0)
    squares, axes = np.linalg.eigh(centred.T @ centred)
    return centred @ axes, np.abs(squares)


def _above_noise(points: Floats) -> Floats | None:
    """The components above the noise, if they are few. The others can blur clusters that these still show."""
    components, variances = _components(points)
    edge = np.median(variances) * (1 + np.sqrt(points.shape[1] / len(points))) ** 2  # Marchenko and Pastur
    rank = int(np.count_nonzero(variances > _ABOVE_EDGE * edge))
    return components[:, -max(rank, 2) :] if 0 < rank < points.shape[1] / 2 else None


def cut_ratio(points: Floats, rng: np.random.Generator, one_of_many: bool) -> float:
    """How hard the points' neighbour graph is to cut, against that of a Gaussian cloud with their covariance.

    It is about 1 without clusters, and near 0 for separate ones. Sums of the Laplacian's first eigenvalues stand in
    for the conductance of the best cuts.
    """
    rank = min(points.shape[1], len(points) - 1)
    points, squares = (part[..., -rank:] for part in _components(points))
    n_draws = 1 if one_of_many else ceil(_STEADY_FROM / len(points))
    draws = rng.standard_normal((n_draws, *points.shape), dtype=np.float32)
    clouds = (orthonormal(noise - noise.mean(axis=0)) * np.sqrt(squares) for noise in draws)
    own = np.cumsum(_laplacian_spectrum(points, rng))
    chance = np.cumsum(np.mean([_laplacian_spectrum(cloud, rng) for cloud in clouds], axis=0))
    return float(np.min((own + _SLACK) / (chance + _SLACK)))


def _laplacian_spectrum(points: Floats, rng: np.random.Generator) -> Floats:
    k = min(_NEIGHBOURS, len(points) // 4)
    found = find_neighbours(fit_whitening(points, np.ones(len(points), dtype=bool), FAINT)(points), k)
    graph = symmetric(rank_graph(found, k, len(points)))
    return 1 - graph_eigenvectors(graph, min(_EIGENVALUES, len(points) // 5 + 1), rng)[0][1:]


def has_clusters(points: Floats, rng: np.random.Generator) -> bool:
    if len(points) < 2:
        return False
    points = leading_components(points[:_MOST_SAMPLES])
    return count(find_modes(points, None, "cpu", rng).labels) > 1 or not is_one_cloud(points, rng)
