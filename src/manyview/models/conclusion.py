"""From a method's solution to the fitted model, and to results for every row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.data.multiview import MultiView
from manyview.graph.affinity import symmetric
from manyview.graph.fusion import neighbour_count
from manyview.inference.levels import Levels
from manyview.inference.model import FittedModel
from manyview.models.batches import batch_warnings
from manyview.models.copies import with_copies_together
from manyview.models.extension import fit_regression
from manyview.models.groups import stored_groups
from manyview.models.guiding import keep_known
from manyview.models.outliers import fit_outliers
from manyview.models.problem import Problem, Solution
from manyview.partition.certainty import Certainty, certainty, view_support
from manyview.partition.consensus import runners_up
from manyview.partition.cuts import Graph, count
from manyview.partition.quality import qualities
from manyview.partition.spectral import cut_eigenvectors, spectral_cuts
from manyview.partition.verdict import judge


@dataclass
class Conclusion:
    model: FittedModel  # its record has the labels
    embedding: Floats
    confidence: Floats


def conclude(problem: Problem, solution: Solution) -> Conclusion:
    solution = with_copies_together(problem, solution)
    fusion, order, levels = problem.fusion, problem.order, solution.levels or [solution.labels]
    certain = _certainty(problem, solution)
    names = [encoder.name for encoder in problem.encoders]
    verdict = judge(problem.tree, solution.labels, certain.inside, certain.stability, names, problem.rng)
    # Where there are no clusters, a sample is no surer of its own than of any other.
    trust = 1 / max(count(solution.labels), 2) if verdict.word == "none" else 1.0

    ancestors = np.zeros((len(levels), count(levels[-1])), dtype=np.intp)  # of each finest cluster, at each level
    ancestors[:, levels[-1]] = levels
    chosen = list(map(count, levels)).index(count(solution.labels))
    groups, stored = stored_groups(levels[-1])
    model = FittedModel(
        problem.encoders,
        solution.view_weights,
        solution.extension or fit_regression(fusion.encoded, groups, solution.embedding, len(order.rows)),
        fit_outliers(fusion.encoded, problem.encoders, solution.view_weights, groups, len(stored)),
        Levels(list(map(count, levels)), ancestors[:, stored], chosen, trust),
        correction=problem.correction,
    )
    if len(problem.landmarks) == len(order.rows):
        results: list[Any] = [
            part[order.places] for part in (levels[-1], certain.confidence * trust, solution.embedding)
        ]
    else:
        results = _place_all(model, problem.data)
        results[0] = stored[results[0]]
    finest, confidence, embedding = results

    known = problem.data.known_names
    cluster_names = keep_known(known, finest, ancestors[chosen]) if len(known) else []

    numbers = [_numbers_by_size(level, np.bincount(finest, minlength=len(level))) for level in ancestors]
    ancestors = np.array([own[level] for own, level in zip(numbers, ancestors, strict=True)])
    by_size = np.argsort(numbers[chosen])
    record = {
        "labels_": ancestors[chosen, finest],
        "finest_": finest,
        "ancestors_": ancestors,
        "cluster_names_": [cluster_names[at] for at in by_size] if cluster_names else [],
        "n_clusters_": count(solution.labels),
        "n_clusters_scores_": {} if problem.asked or len(known) else problem.tree.scores,
        "verdict_": verdict.word,
        "explanation_": verdict.reason,
        "warnings_": verdict.warnings + batch_warnings(problem.data, ancestors[chosen, finest]),
        "cluster_stability_": certain.stability[by_size] * trust,
        "view_support_": view_support(fusion.nearest.neighbours, solution.labels, len(by_size))[:, by_size],
        "view_agreement_": fusion.agreement.found,
    }
    model = replace(model, hierarchy=replace(model.levels, clusters=ancestors[:, stored]), record=record)
    return Conclusion(model, embedding, confidence)


def adopt(model: FittedModel, data: MultiView) -> Conclusion:
    """The results of a model that was concluded elsewhere, for these rows."""
    groups, confidence, embedding = _place_all(model, data)
    clusters = model.levels.clusters
    record = model.record | {
        "labels_": clusters[model.levels.chosen, groups],
        "finest_": groups,
        "ancestors_": clusters,
    }
    return Conclusion(replace(model, record=record), embedding, confidence)


def _numbers_by_size(clusters: Ints, sizes: Ints) -> Ints:
    """New numbers for the clusters that these parts make up, the largest first."""
    return np.argsort(np.argsort(-np.bincount(clusters, sizes), kind="stable"))


def _place_all(model: FittedModel, data: MultiView) -> list[Any]:
    return model.collect(data, lambda _, outputs: [*model.levels.best_groups(outputs.support), outputs.embedding])


def _certainty(problem: Problem, solution: Solution) -> Certainty:
    affinity, alternatives, n_clusters = solution.affinity, solution.alternatives, count(solution.labels)
    if affinity is None:
        n_neighbours = neighbour_count(len(solution.labels), n_clusters)
        affinity = symmetric(problem.fusion.nearest.mean_graph(solution.view_weights, n_neighbours))
    if not alternatives:
        cuts = spectral_cuts(cut_eigenvectors(affinity, n_clusters, problem.rng), n_clusters, problem.rng)
        alternatives = runners_up(cuts, qualities(problem.fusion, cuts))
    return certainty(Graph(affinity), solution.labels, n_clusters, alternatives)
