"""Sparse graphs from neighbour lists."""

import numpy as np
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, Matrix, Sparse
from manyview.graph.neighbours import Neighbours


def edges(rows: Ints, neighbours: Ints, weights: Floats, n_samples: int) -> Sparse:
    """The directed graph that joins each of `rows`, which must ascend, to its listed neighbours."""
    counts = np.zeros(n_samples + 1, dtype=np.int32)
    counts[rows + 1] = neighbours.shape[1]
    values = np.broadcast_to(weights, neighbours.shape).astype(np.float32).ravel()
    columns = neighbours.astype(np.int32).ravel()
    return sparse.csr_array((values, columns, np.cumsum(counts, dtype=np.int32)), shape=(n_samples, n_samples))


def rank_weights(k: int) -> Floats:
    """Weights that fall with log rank and sum to 1.

    Ranks need no bandwidth, and mean the same in dense and sparse regions and in every view.
    """
    weights = np.log((k + 1) / np.arange(1, k + 1))
    return np.asarray(weights / (weights.sum() + TINY))


def rank_graph(found: Neighbours, k: int, n_samples: int) -> Sparse:
    """The directed graph of the first `k` neighbours."""
    nearest = found.indices[:, :k]
    return edges(found.rows, nearest, rank_weights(nearest.shape[1]), n_samples)


def strongest_edges(graph: Sparse, k: int) -> Sparse:
    """The edges that are among the `k` strongest of either end, give or take ties."""
    lengths = np.diff(graph.indptr)
    rows = np.repeat(np.arange(len(lengths)), lengths)
    # One sort orders all rows, as the weights are made fractions and the row number is added.
    ordered = np.sort(rows - graph.data / (2 * float(graph.data.max(initial=TINY))))
    bounds = np.append(ordered, 0)[graph.indptr[:-1] + np.minimum(lengths, k) - 1] - np.arange(len(lengths))
    least = -bounds * 2 * float(graph.data.max(initial=TINY)) * (1 - 1e-6)
    kept = graph.copy()
    kept.data[graph.data < np.minimum(least[rows], least[graph.indices])] = 0
    kept.eliminate_zeros()
    return kept


def random_walk(graph: Sparse) -> Sparse:
    return scale_rows(graph, 1 / (graph.sum(axis=1) + TINY))


def scale_rows(graph: Sparse, factors: Floats) -> Sparse:
    values = graph.data * np.repeat(factors.astype(graph.dtype), np.diff(graph.indptr))
    return sparse.csr_array((values, graph.indices, graph.indptr), shape=graph.shape)


def symmetric(graph: Sparse) -> Sparse:
    both = graph + graph.T.tocsr()
    both.data *= 0.5
    return both


def normalised(graph: Matrix) -> Matrix:
    """D^-1/2 W D^-1/2."""
    scale = (graph.sum(axis=1) + TINY) ** -0.5
    if not sparse.issparse(graph):
        return graph * scale * scale[:, None]
    result = scale_rows(graph, scale)
    result.data *= scale[result.indices]
    return result
