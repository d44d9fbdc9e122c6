"""From a method's solution to the fitted model, and to results for every row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.data.multiview import MultiView
from manyview.graph.affinity import symmetric
from manyview.graph.fusion import neighbour_count
from manyview.inference.extension import Outputs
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
class Evidence:
    """How sure one level is."""

    confidence: Floats  # of each sample
    stability: Floats  # of each cluster
    view_support: Floats  # views x clusters


@dataclass
class Conclusion:
    model: FittedModel  # its record has the labels
    embedding: Floats
    evidence: dict[int, Evidence]  # by level


def conclude(problem: Problem, solution: Solution) -> Conclusion:
    solution = with_copies_together(problem, solution)
    fusion, order, levels = problem.fusion, problem.order, solution.levels or [solution.labels]
    chosen = list(map(count, levels)).index(count(solution.labels))
    certainties = _certainties(problem, solution, levels)
    certain = certainties[chosen]
    names = [encoder.name for encoder in problem.encoders]
    verdict = judge(problem.tree, solution.labels, certain.inside, certain.stability, names, problem.rng)
    # Where there are no clusters, a sample is no surer of its own than of any other.
    trust = 1 / max(count(solution.labels), 2) if verdict.word == "none" else 1.0

    ancestors = np.zeros((len(levels), count(levels[-1])), dtype=np.intp)  # of each finest cluster, at each level
    ancestors[:, levels[-1]] = levels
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
        parts = levels[-1], solution.embedding, *(one.confidence * trust for one in certainties)
        results: list[Any] = [part[order.places] for part in parts]
    else:
        results = _place_all(model, problem.data)
        results[0] = stored[results[0]]
    finest, embedding, *confidences = results

    known = problem.data.known_names
    cluster_names = keep_known(known, finest, ancestors[chosen]) if len(known) else []

    numbers = [_numbers_by_size(level, np.bincount(finest, minlength=len(level))) for level in ancestors]
    ancestors = np.array([own[level] for own, level in zip(numbers, ancestors, strict=True)])
    by_size, neighbours = list(map(np.argsort, numbers)), fusion.nearest.neighbours
    evidence = {
        len(own): Evidence(confidence, one.stability[own] * trust, view_support(neighbours, level, len(own))[:, own])
        for own, level, one, confidence in zip(by_size, levels, certainties, confidences, strict=True)
    }
    record = {
        "labels_": ancestors[chosen, finest],
        "finest_": finest,
        "ancestors_": ancestors,
        "cluster_names_": [cluster_names[at] for at in by_size[chosen]] if cluster_names else [],
        "n_clusters_": count(solution.labels),
        "n_clusters_scores_": {} if problem.asked or len(known) else problem.tree.scores,
        "verdict_": verdict.word,
        "explanation_": verdict.reason,
        "warnings_": verdict.warnings + batch_warnings(problem.data, ancestors[chosen, finest]),
        "cluster_stability_": evidence[count(solution.labels)].stability,
        "view_support_": evidence[count(solution.labels)].view_support,
        "view_agreement_": fusion.agreement.found,
    }
    model = replace(model, hierarchy=replace(model.levels, clusters=ancestors[:, stored]), record=record)
    return Conclusion(model, embedding, evidence)


def adopt(model: FittedModel, data: MultiView) -> Conclusion:
    """The results of a model that was concluded elsewhere, for these rows."""
    groups, embedding, confidence = _place_all(model, data)  # such a model has one level
    clusters = model.levels.clusters
    record = model.record | {
        "labels_": clusters[model.levels.chosen, groups],
        "finest_": groups,
        "ancestors_": clusters,
    }
    evidence = Evidence(confidence, model.cluster_stability_, model.view_support_)
    return Conclusion(replace(model, record=record), embedding, {model.n_clusters_: evidence})


def _numbers_by_size(clusters: Ints, sizes: Ints) -> Ints:
    """New numbers for the clusters that these parts make up, the largest first."""
    return np.argsort(np.argsort(-np.bincount(clusters, sizes), kind="stable"))


def _place_all(model: FittedModel, data: MultiView) -> list[Any]:
    """The groups, the embedding, and the confidence at each level."""

    def pick(_: Any, outputs: Outputs) -> list[Any]:
        groups, confidence = model.levels.best_groups(outputs.support)
        own = (
            confidence if at == model.levels.chosen else model.levels.confidence(outputs.support, groups, level)
            for at, level in enumerate(model.levels.counts)
        )
        return [groups, outputs.embedding, *own]

    return model.collect(data, pick)


def _certainties(problem: Problem, solution: Solution, levels: list[Ints]) -> list[Certainty]:
    affinity, alternatives, n_clusters = solution.affinity, solution.alternatives, count(solution.labels)
    if affinity is None:
        n_neighbours = neighbour_count(len(solution.labels), n_clusters)
        affinity = symmetric(problem.fusion.nearest.mean_graph(solution.view_weights, n_neighbours))
    if not alternatives:
        cuts = spectral_cuts(cut_eigenvectors(affinity, n_clusters, problem.rng), n_clusters, problem.rng)
        alternatives = runners_up(cuts, qualities(problem.fusion, cuts))
    graph = Graph(affinity)
    return [
        certainty(
            graph, level, count(level), alternatives if count(level) == n_clusters else problem.tree.alternatives(level)
        )
        for level in levels
    ]
