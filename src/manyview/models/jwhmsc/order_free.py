"""JWHMSC on the graph basis, from fused views to an affinity and its partitions."""

import numpy as np

from manyview._arrays import TINY, Floats, Ints, Sparse, to_device, to_numpy, unit_rows
from manyview.graph.affinity import rank_graph, symmetric
from manyview.graph.fusion import FusedGraph, Fusion
from manyview.graph.hypergraph import hyper_laplacian
from manyview.graph.neighbours import Neighbours, find_neighbours
from manyview.inference.encoding import view_shares
from manyview.models.jwhmsc.admm import Objective, Schedule, solve
from manyview.models.jwhmsc.graph_basis import GraphBasis
from manyview.partition.candidates import Candidates
from manyview.partition.consensus import runners_up
from manyview.partition.cuts import Graph
from manyview.partition.quality import qualities
from manyview.partition.spectral import spectral_cuts

# Only neighbour ranks are read from the result, so it need not be exact.
SCHEDULE = Schedule(penalty=0.5, tolerance=0.02, max_iter=30)
_RESTARTS = 6  # of k-means; more than AutoCluster's, as there is only this graph to cut
_COMMUNITY_RUNS = 3
REFERENCE_SAMPLES = 4000  # the error is a mean over samples, which lambda1 weighs as a sum over this many
_VIEW_ENERGY = 50.0  # each view's sum of squares in the solver, which balances its two constraints


def learn_affinity(
    fusion: Fusion, fused: FusedGraph, eigenvectors: Floats, objective: Objective, schedule: Schedule = SCHEDULE
) -> tuple[Sparse, Floats]:
    """The graph that joins samples whose coefficients are alike, and the solver's residuals."""
    present, device = fusion.encoded.present, fusion.device
    n_views, n_samples = present.shape
    scale = (_VIEW_ENERGY / n_samples) ** 0.5
    sizes = scale * np.sqrt(n_views * fusion.weights)
    basis = GraphBasis(
        [to_device(points * float(size), device) for points, size in zip(fusion.whitened, sizes, strict=True)],
        to_device(eigenvectors, device),
        [to_device(_roughness(found, eigenvectors, objective), device) for found in fusion.nearest.neighbours],
    )
    # Both norms grow as the root of the number of views, and the hypergraph term as the number itself.
    error_weight = objective.error_weight * REFERENCE_SAMPLES / n_samples / scale * n_views**0.5
    thresholds = objective.thresholds(n_views) * n_views**0.5
    solved = solve(basis, present, error_weight, thresholds, schedule, unit=scale)
    mean = np.einsum("vfn,vn->nf", to_numpy(solved.coefficients), view_shares(fusion.weights, present), order="C")
    found = find_neighbours(_profiles(mean, eigenvectors), fused.n_neighbours, device=device)
    return symmetric(rank_graph(found, fused.n_neighbours, n_samples)), solved.residuals


def best_cuts(
    fusion: Fusion, affinity: Sparse, eigenvectors: Floats, n_clusters: int, rng: np.random.Generator
) -> list[Ints]:
    """The good partitions of an affinity, best first. Communities keep the classes that eigenvectors can miss."""
    cuts = spectral_cuts(eigenvectors, n_clusters, rng, _RESTARTS)
    cuts += Candidates(fusion, rng, affinity).communities(n_clusters, _COMMUNITY_RUNS)
    cuts = list(map(Graph(fusion.graph(n_clusters).affinity).refine, cuts))
    return runners_up(cuts, qualities(fusion, cuts))


def _roughness(found: Neighbours, eigenvectors: Floats, objective: Objective) -> Floats:
    """lambda2 Phi' L Phi, for the hypergraph that joins each sample to its nearest few in one view."""
    others = slice(objective.hyperedge_size - 1)
    members = np.column_stack([found.rows, found.indices[:, others]])
    distances = np.sqrt(np.maximum(2 - 2 * found.similarities[:, others], 0))
    laplacian = hyper_laplacian(members, np.pad(distances, ((0, 0), (1, 0))), len(eigenvectors))
    mean_degree = float(laplacian.trace()) / max(len(members), 1) + TINY
    return np.asarray(eigenvectors.T @ (laplacian @ eigenvectors) * (objective.hypergraph_weight / mean_degree))


def _profiles(coefficients: Floats, eigenvectors: Floats) -> Floats:
    """Short vectors with the inner products of each sample's row and column of Z = C Phi'."""
    squares, axes = np.linalg.eigh(coefficients.T @ coefficients)
    columns = eigenvectors @ (axes * np.sqrt(np.abs(squares)))
    return np.asarray(unit_rows(np.hstack([unit_rows(coefficients), unit_rows(columns)])))
