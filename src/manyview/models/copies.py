"""Keep the copies of one row in one cluster. A fit sees many copies as samples, and may have parted them."""

from dataclasses import replace

import numpy as np

from manyview._arrays import Ints
from manyview.graph.kmeans import kmeans
from manyview.models.problem import Problem, Solution
from manyview.partition.cuts import compact, count


def with_copies_together(problem: Problem, solution: Solution) -> Solution:
    _, firsts, distinct = np.unique(problem.rows[problem.landmarks], return_index=True, return_inverse=True)
    if len(firsts) == len(distinct) or solution.extension:  # an extension gives equal rows equal labels
        return solution
    labels = compact(solution.labels[firsts])
    levels = {count(one): one for one in (compact(level[firsts]) for level in solution.levels)}
    while count(labels) < min(count(solution.labels), len(firsts)):  # a cluster had nothing but later copies
        labels, levels = _with_largest_halved(labels, problem, firsts), {}
    return replace(solution, labels=labels[distinct], levels=[level[distinct] for level in levels.values()])


def _with_largest_halved(labels: Ints, problem: Problem, rows: Ints) -> Ints:
    members = np.flatnonzero(labels == np.bincount(labels).argmax())
    halved = labels.copy()
    halved[members[kmeans(problem.fusion.components[rows[members]], 2, problem.rng) == 1]] = count(labels)
    return halved
