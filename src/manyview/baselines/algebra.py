"""Small matrix operations that several baselines need."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from manyview._arrays import TINY, Floats, Sparse
from manyview.graph.affinity import edges, symmetric
from manyview.graph.eigen import graph_eigenvectors
from manyview.graph.neighbours import Neighbours, find_neighbours

_TIE = 1e-5  # equal distances differ by rounding error, which must not turn into weights


def nearest_rows(points: Floats, k: int) -> tuple[Neighbours, Floats]:
    """Euclidean neighbours, and their squared distances."""
    found = find_neighbours(points, k, euclidean=True)
    return found, np.maximum(-2 * found.similarities, 0)


def adaptive_weights(costs: Floats) -> Floats:
    """Nie's adaptive neighbours: weights that fall in line with cost, and reach zero at the last column."""
    gaps = costs[:, -1:] - costs
    gaps[np.abs(gaps) < _TIE * np.abs(costs).mean()] = 0
    return np.asarray(np.maximum(gaps / (gaps.sum(axis=1, keepdims=True) + np.finfo(float).eps), 0))


def adaptive_graph(points: Floats, k: int) -> Sparse:
    found, squares = nearest_rows(points, k + 1)
    graph = edges(found.rows, found.indices, adaptive_weights(squares), len(points))
    graph.eliminate_zeros()
    return graph


def heat_kernel_graph(points: Floats, k: int) -> Sparse:
    """Symmetric, with the mean squared distance between samples as the kernel's variance."""
    found, squares = nearest_rows(points, k)
    graph = edges(found.rows, found.indices, np.exp(-squares / (4 * points.var(axis=0).sum() + TINY)), len(points))
    return graph.maximum(graph.T).tocsr()


def smoothest(operator: Sparse, count: int, rng: np.random.Generator, start: Floats | None = None) -> Floats:
    """The eigenvectors of the unnormalised Laplacian of a graph that have the smallest eigenvalues."""
    graph = symmetric(operator)
    degrees = graph.sum(axis=1)
    # Loops that make all degrees equal leave the Laplacian as it is, and make normalising harmless.
    even = (graph + sparse.diags_array(degrees.max() - degrees)).tocsr()
    return graph_eigenvectors(even, count, rng, start, tolerance=3e-4)[1].astype(float)


def onto_simplex(graph: Sparse) -> Sparse:
    """Project the stored entries of each row onto the probability simplex, by Michelot's iteration."""
    rows = np.repeat(np.arange(graph.shape[0]), np.diff(graph.indptr))
    active = np.ones(graph.nnz, dtype=bool)
    while True:
        totals, counts = (np.bincount(rows, part, graph.shape[0]) for part in (graph.data * active, active))
        lowered = graph.data - ((totals - 1) / np.maximum(counts, 1))[rows]
        if (lowered[active] >= 0).all():
            return sparse.csr_array((lowered * active, graph.indices, graph.indptr), shape=graph.shape)
        active &= lowered >= 0


def polar(matrix: Floats) -> Floats:
    """The nearest matrix with orthonormal columns."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return np.asarray(left @ right)


def conjugate_gradients(apply: Callable[[Floats], Floats], target: Floats, start: Floats, steps: int = 20) -> Floats:
    """Solve a positive definite system for each column at once. The operator may differ between columns."""
    solution, residual = start.copy(), target - apply(start)
    direction, size = residual.copy(), np.sum(residual**2, axis=0)
    for _ in range(steps):
        if size.sum() <= 1e-12 * np.sum(target**2):
            break
        image = apply(direction)
        step = size / (np.sum(direction * image, axis=0) + TINY**2)
        solution += step * direction
        residual -= step * image
        previous, size = size, np.sum(residual**2, axis=0)
        direction = residual + size / (previous + TINY**2) * direction
    return solution
