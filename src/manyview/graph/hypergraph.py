"""The Laplacian of a nearest-neighbour hypergraph."""

import numpy as np
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, Sparse


def hyper_laplacian(members: Ints, distances: Floats, n_samples: int) -> Sparse:
    """diag(Hw) - H diag(w / size) H' for hyperedges given as rows of `members`.

    `distances` holds each member's distance from its hyperedge's first member. A hyperedge weighs the sum
    of a heat kernel over them, so tight ones count most.
    """
    n_edges, size = members.shape
    weights = np.exp(-(distances**2) / (float(distances.sum()) / max(distances.size, 1) + TINY) ** 2).sum(axis=1)
    ones = np.ones(members.size, dtype=distances.dtype)
    incidence = sparse.csr_array((ones, members.ravel(), np.arange(n_edges + 1) * size), shape=(n_edges, n_samples)).T
    spread = incidence @ sparse.diags_array(weights / size) @ incidence.T
    return (sparse.diags_array(incidence @ weights) - spread).tocsr()
