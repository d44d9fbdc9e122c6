"""How much each view should count, judged without labels."""

from typing import NamedTuple

import numpy as np

from manyview._arrays import TINY, Bools, Floats, Sparse

_PROBE_AXES = 16  # the leading axes, where a view has its signal
_STANDARD_ERRORS = 3  # seldom reached by chance, even by the best of several views
_OWN_STRUCTURE = 0.1  # small, so that it decides only where the views say nothing of each other
_ENOUGH_SUPPORT = 0.05  # for half a share; more agreement does not show a better view, only a more alike one
_FULL_WIDTH = 8  # axes; enough for a handful of clusters
_PRECISION = 1e-5  # of float32 components; closer rows are the same row
_SAMENESS = 16  # the power of their relative agreement to which two views count as one: a half at 0.96


class Agreement(NamedTuple):
    """Views x views."""

    found: Floats  # how alike one view's neighbours are in the other, 0 being chance and 1 identical
    chance: Floats  # the most that rows paired at random would show

    @property
    def beyond_chance(self) -> Floats:
        """Each view's best with another."""
        return np.asarray(np.maximum((self.found - self.chance) * (1 - np.eye(len(self.found))), 0).max(axis=1))


def view_agreement(points: list[Floats], graphs: list[Sparse], present: Bools) -> Agreement:
    probes = []
    for view, has in zip(points, present, strict=True):
        leading = view[:, :_PROBE_AXES]
        probes.append((leading - leading.sum(axis=0) / max(has.sum(), 1)) * has[:, None])
    stacked = np.hstack(probes).astype(np.float32)
    starts = np.cumsum([0, *(probe.shape[1] for probe in probes[:-1])])
    found, chance = np.zeros((2, len(points), len(points)))
    for at, (graph, has) in enumerate(zip(graphs, present, strict=True)):
        alike = np.add.reduceat(np.einsum("ij,ij->j", stacked, graph @ stacked), starts)
        squares = (has @ stacked**2).astype(float)
        spread = np.add.reduceat(squares, starts) + TINY
        found[at] = alike / spread
        # The standard error of a sum of products over the edges, each of which may be returned.
        per_row = 2 * float(graph.data @ graph.data) / max(has.sum(), 1)
        shared = np.maximum(np.count_nonzero(present & has, axis=1), 1)
        chance[at] = np.sqrt(per_row * np.add.reduceat(squares**2, starts) / shared) / spread
    return Agreement(np.maximum(found + found.T, 0) / 2, _STANDARD_ERRORS * (chance + chance.T) / 2)


def view_weights(agreement: Agreement, structure: Floats, capacity: Floats) -> Floats:
    """Weights that sum to 1. Views get equal shares, unless they are noise, can say little, or are copies.

    Noise agrees with no other view and has no structure of its own.
    """
    with_others = agreement.found - np.diag(np.diag(agreement.found))
    support = agreement.beyond_chance + _OWN_STRUCTURE * structure + 1e-4
    own = np.sqrt(np.diag(agreement.found)) + TINY
    copies = 1 + (np.minimum(with_others / np.outer(own, own), 1) ** _SAMENESS).sum(axis=1)
    weights = support / (support + _ENOUGH_SUPPORT) * capacity / copies
    return np.asarray(weights / weights.sum())


def capacity(components: Floats, n_neighbours: int) -> float:
    """From 0 to 1. A view with few axes or few distinct rows can tell few groups apart.

    Its neighbours are crisp all the same, and would dominate those of a richer view.
    """
    marks = components @ np.linspace(1, 2, components.shape[1])
    shares = np.unique(np.round(marks / (_PRECISION * np.abs(marks).max(initial=TINY))), return_counts=True)[1] / max(
        len(marks), 1
    )
    needed = np.log(max(len(marks) / n_neighbours, 2))  # the entropy at which neighbours stop being ties
    variety = min(float(-shares @ np.log(shares)) / needed, 1)
    return float(min(components.shape[1] / _FULL_WIDTH, 1) * variety + 1e-3)
