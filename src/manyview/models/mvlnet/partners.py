"""For each sample, a short list of others that it should be embedded near."""

import numpy as np

from manyview._arrays import Bools, Floats, Ints, Sparse
from manyview.graph.affinity import edges
from manyview.graph.neighbours import find_neighbours

_DRAWS = 32  # about as many as a sample is visited in training


def graph_partners(graph: Sparse, rng: np.random.Generator) -> Ints:
    """Neighbours drawn by edge weight. A sample without edges is its own partner."""
    running = np.concatenate([[0], np.cumsum(graph.data, dtype=float)])
    low, high = running[graph.indptr[:-1], None], running[graph.indptr[1:], None]
    picks = np.searchsorted(running, low + (high - low) * rng.random((len(low), _DRAWS)), side="right") - 1
    return np.where(high > low, np.pad(graph.indices, (0, 1))[picks], np.arange(len(low))[:, None]).astype(np.int64)


def cluster_partners(labels: Ints, rng: np.random.Generator) -> Ints:
    """Random members of each sample's own cluster."""
    sizes = np.bincount(labels)
    starts = np.cumsum(sizes) - sizes
    return np.argsort(labels, kind="stable")[
        starts[labels, None] + rng.integers(sizes[labels, None], size=(len(labels), _DRAWS))
    ]


def heat_graph(points: Floats, present: Bools, k: int, device: str) -> Sparse:
    """Equations (1) and (15): a Gaussian kernel on the k nearest rows, as wide as their median distance."""
    found = find_neighbours(points, k, rows=np.flatnonzero(present), device=device, euclidean=True)
    squares = np.maximum(-2 * found.similarities, 0)
    width = max(float(np.median(squares)), 1e-12) if squares.size else 1.0
    return edges(found.rows, found.indices, np.exp(-squares / (2 * width)), len(points))
