"""From a method's solution to the fitted model, and to results for every row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.data.multiview import MultiView
from manyview.graph.affinity import symmetric
from manyview.graph.fusion import neighbour_count
from manyview.inference.model import FittedModel, best_groups
from manyview.models.extension import fit_regression
from manyview.models.groups import stored_groups
from manyview.models.outliers import fit_ellipsoids
from manyview.models.problem import Problem, Solution
from manyview.partition.certainty import Certainty, certainty, view_support
from manyview.partition.consensus import best_cuts
from manyview.partition.cuts import Graph
from manyview.partition.spectral import cut_eigenvectors, spectral_cuts


@dataclass
class Conclusion:
    model: FittedModel  # its record has the labels
    embedding: Floats
    confidence: Floats


def conclude(problem: Problem, solution: Solution) -> Conclusion:
    """Clusters are numbered by size, the largest first."""
    fusion, order = problem.fusion, problem.order
    # A method that cuts a graph into its components can end with another number than it was asked for.
    n_clusters = problem.n_clusters if solution.extension else 0
    n_clusters = max(n_clusters, int(solution.labels.max()) + 1)
    groups, clusters = stored_groups(solution.labels)
    extension = solution.extension or fit_regression(fusion.encoded, groups, solution.embedding, len(order.rows))
    ellipsoids = fit_ellipsoids(fusion.encoded, groups, len(clusters))
    model = FittedModel(problem.encoders, solution.view_weights, extension, ellipsoids, clusters)
    certain = _certainty(problem, solution, n_clusters)

    if len(problem.landmarks) == len(order.rows):
        results: list[Any] = [part[order.places] for part in (solution.labels, certain.confidence, solution.embedding)]
    else:
        results = _place_all(model, problem.data)
    labels, confidence, embedding = results
    by_size = np.argsort(-np.bincount(labels, minlength=n_clusters), kind="stable")
    numbers: Ints = np.argsort(by_size)
    record = {
        "labels_": numbers[labels],
        "n_clusters_": n_clusters,
        "n_clusters_scores_": problem.count.scores,
        "explanation_": " ".join(filter(None, [problem.count.explanation, solution.explanation])),
        "cluster_stability_": certain.stability[by_size],
        "view_support_": view_support(fusion.whitened.neighbours, solution.labels, n_clusters)[:, by_size],
        "view_agreement_": fusion.agreement,
    }
    return Conclusion(replace(model, clusters=numbers[clusters], record=record), embedding, confidence)


def adopt(model: FittedModel, data: MultiView) -> Conclusion:
    """The results of a model that was concluded elsewhere, for these rows."""
    labels, confidence, embedding = _place_all(model, data)
    return Conclusion(replace(model, record=model.record | {"labels_": labels}), embedding, confidence)


def _place_all(model: FittedModel, data: MultiView) -> list[Any]:
    groups, *rest = model.collect(data, lambda _, outputs: [*best_groups(outputs), outputs.embedding])
    return [model.clusters[groups], *rest]


def _certainty(problem: Problem, solution: Solution, n_clusters: int) -> Certainty:
    affinity, alternatives = solution.affinity, solution.alternatives
    if affinity is None:
        n_neighbours = neighbour_count(len(solution.labels), n_clusters)
        affinity = symmetric(problem.fusion.whitened.mean_graph(solution.view_weights, n_neighbours))
    graph = Graph(affinity)
    if not alternatives:
        vectors = cut_eigenvectors(affinity, problem.n_clusters, problem.rng)
        alternatives = [cut.labels for cut in best_cuts(spectral_cuts(graph, vectors, problem.n_clusters, problem.rng))]
    return certainty(graph, solution.labels, n_clusters, alternatives)
