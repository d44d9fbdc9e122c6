"""Let a few known labels guide the clusters."""

import numpy as np

from manyview._arrays import TINY, Floats, Ints, Sparse, unit_rows
from manyview.graph.affinity import normalised, random_walk
from manyview.graph.fusion import Fusion, join
from manyview.graph.kmeans import group_means
from manyview.partition.cuts import Graph, contingency, count, evenly

_RIDGE, _MOST_EXAMPLES = 0.3, 2000  # against a kernel of cosines; the regression takes the cube of the second
_KEPT, _WALK_STEPS = 0.95, 40  # of a label, with each step along the graph
_VOTE = 0.7  # of a sample's clusters, against 1 for itself
_APART = 0.003  # the chance of having no label times the share of edges to the class: a twentieth of a twentieth or so


def class_scores(fusion: Fusion, affinity: Sparse, rows: Ints, classes: Ints, partitions: list[Ints]) -> Floats:
    """Samples x classes, from the `rows` whose `classes` are known.

    A regression learns which directions tell the classes apart. Spreading along the graph follows their shapes (Zhou
    et al. 2003). Each unguided cluster then draws its members towards the class that most of them favour.
    """
    marks = np.zeros((affinity.shape[0], count(classes)), dtype=np.float32)
    marks[rows, classes] = 1
    scores = _evened(
        _evened(_regressed(fusion, affinity, rows, classes, marks)) + _evened(_spread(affinity, marks)) / 2
    )
    votes = [group_means(scores, labels, count(labels))[labels] for labels in partitions]
    return np.asarray(scores + _VOTE * np.mean(votes, axis=0))


def _regressed(fusion: Fusion, affinity: Sparse, rows: Ints, classes: Ints, marks: Floats) -> Floats:
    points = join([unit_rows(view - view.mean(axis=0)) for view in fusion.completed(fusion.points)], fusion.weights)
    walk = random_walk(affinity)
    points = unit_rows(np.hstack([points, unit_rows(walk @ points)]))
    rows = rows[evenly(classes, _MOST_EXAMPLES)]
    examples = points[rows]
    factors = np.linalg.solve(examples @ examples.T + _RIDGE * np.eye(len(rows), dtype=np.float32), marks[rows])
    fitted = points @ (examples.T @ factors)
    return np.asarray(fitted + walk @ fitted)


def _spread(affinity: Sparse, marks: Floats) -> Floats:
    """Each class has the same mass in the end, however many labels it has and however well they are linked."""
    step, spread = _KEPT * normalised(affinity), marks
    for _ in range(_WALK_STEPS):
        spread = step @ spread + marks
    spread = spread / (spread.sum(axis=0) + TINY)
    return np.asarray(spread / (spread.sum(axis=1, keepdims=True) + TINY))


def _evened(scores: Floats) -> Floats:
    centred = scores - scores.mean(axis=1, keepdims=True)
    return np.asarray(centred / (centred.std() + TINY))


def with_uncovered(labels: Ints, unguided: Ints, graph: Graph, rows: Ints, n_more: int | None) -> Ints:
    """Keep the unguided clusters that the labels do not cover: `n_more` of them, or as many as stand out.

    A cluster may have no label by chance. It stands out as far as that is unlikely for its size, and it lies apart.
    """
    n_classes, sizes = count(labels[rows]), np.bincount(unguided)
    n_known = np.bincount(unguided[rows], minlength=len(sizes))
    classes = contingency(unguided, labels).argmax(axis=1)
    covered = np.bincount(labels[n_known[unguided] > 0], minlength=n_classes)[classes]
    by_chance = (covered / (covered + sizes)) ** np.bincount(labels[rows])[classes]
    marked = np.where(n_known[unguided] > 0, labels, n_classes + unguided)
    between = np.pad(graph.between(marked), (0, n_classes + len(sizes) - count(marked)))[n_classes:]
    ties = between[np.arange(len(sizes)), classes] / (between.sum(axis=1) + TINY)
    doubt = np.where(n_known > 0, np.inf, by_chance * ties)
    n_kept = np.sum(doubt < _APART) if n_more is None else min(n_more, np.sum(n_known == 0))
    chosen = np.argsort(doubt, kind="stable")[:n_kept]
    numbers = np.full(len(sizes), -1)
    numbers[chosen] = n_classes + np.arange(len(chosen))
    return np.where(numbers[unguided] >= 0, numbers[unguided], labels)
