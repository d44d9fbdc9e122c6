"""Turn a method's solution into one that follows the known labels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from manyview._arrays import Ints
from manyview.graph.eigen import spectral_embedding
from manyview.inference.extension import NearestCentroid
from manyview.models.extension import fit_centroids
from manyview.models.problem import Problem, Solution
from manyview.partition.cuts import Graph, compact, count
from manyview.partition.guidance import class_scores, with_uncovered

_FINER = (1.5, 2, 3)  # times the number asked for; finer partitions have more clusters without a label


def guided(problem: Problem, solution: Solution) -> Solution:
    tree, fusion, (rows, classes) = problem.tree, problem.fusion, problem.examples
    n_clusters = problem.asked or count(classes)
    affinity = fusion.graph(n_clusters).affinity
    partitions = [solution.labels, tree.partition(tree.n_clusters if problem.asked else n_clusters).labels]
    labels = class_scores(fusion, affinity, rows, classes, partitions).argmax(axis=1)
    labels[rows] = classes
    if problem.asked is None:
        labels = with_uncovered(labels, solution.labels, Graph(affinity), rows, None)
    elif n_more := problem.asked - count(classes):
        labels = with_uncovered(
            labels, _with_room(problem, solution.labels, rows, n_more), Graph(affinity), rows, n_more
        )
    solution = replace(solution, labels=compact(labels), affinity=affinity, alternatives=[])
    if solution.levels:  # the method has no space of its own
        embedding = spectral_embedding(tree.eigenvectors(count(labels)), solution.labels)
        return replace(solution, levels=tree.levels_around(solution.labels), embedding=embedding)
    if isinstance(own := solution.extension, NearestCentroid):
        fitted = fit_centroids(own.steps, solution.view_weights, fusion.encoded, solution.labels)
        return replace(solution, extension=replace(own, steps=fitted.steps, centroids=fitted.centroids))
    return solution


def _with_room(problem: Problem, labels: Ints, rows: Ints, n_more: int) -> Ints:
    for factor in _FINER:
        if count(labels) - len(np.unique(labels[rows])) >= n_more:
            break
        labels = problem.tree.partition(min(int(factor * problem.n_clusters), len(labels))).labels
    return labels


def keep_known(known: pd.Series[str], finest: Ints, clusters: Ints) -> list[str]:
    """Each cluster's name. Also moves any known sample that landed elsewhere into the cluster of its name.

    `clusters` holds the cluster of each of the `finest` ones.
    """
    table = pd.crosstab(clusters[finest[known.index]], known.to_numpy())
    names = table.idxmax(axis=1).reindex(range(count(clusters)))
    for cluster, name in names.dropna().items():
        rows = known.index[known == name].to_numpy()
        finest[rows[clusters[finest[rows]] != cluster]] = np.argmax(clusters == cluster)
    return list(map(str, names.fillna("")))
