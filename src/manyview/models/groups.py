"""Which samples a model may store means of.

A mean must not give one sample away, alone or set against other means. So a sample that is alone in its cluster
is left out of them all, and the others are split into cells of two or more. Every stored mean is then that of
whole cells. Samples that are left out have the group or cell -1.
"""

import numpy as np

from manyview._arrays import Bools, Floats, Ints, row_blocks
from manyview.graph.kmeans import group_means

_SAMPLES_PER_CELL = 2.5  # the fewest on average that leave most cells the two members they need


def stored_groups(labels: Ints) -> tuple[Ints, Ints]:
    """Each sample's group, and each group's cluster. If all samples are alone, there is one empty group."""
    clusters = np.flatnonzero(np.bincount(labels) > 1)
    groups = np.full(labels.max() + 1, -1)
    groups[clusters] = np.arange(len(clusters))
    return groups[labels], clusters if len(clusters) else labels[:1]


def groups_in_view(groups: Ints, present: Bools) -> Ints:
    """Also without the samples that lack a view, or are the only ones of their group to have it."""
    groups = np.where(present, groups, -1)
    return np.where(np.bincount(groups + 1)[groups + 1] > 1, groups, -1)


def stored_means(points: Floats, groups: Ints, n_groups: int) -> Floats:
    return group_means(points[groups >= 0], groups[groups >= 0], n_groups)


def cell_means(components: Floats, points: Floats, groups: Ints, most: int) -> Floats:
    """The mean components of about `most` cells at most. A cell's members are near each other in `points`."""
    cells, sizes = np.full(len(groups), -1), np.bincount(groups + 1)[1:]
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups + 1)))[1:-1]
    # By the root of their size, as a large cluster is denser rather than wider.
    shares = most * np.sqrt(sizes) / max(np.sqrt(sizes).sum(), 1)
    n_cells = 0
    for rows, count in zip(members, np.minimum(shares, sizes / _SAMPLES_PER_CELL), strict=True):
        if len(rows):
            cells[rows] = n_cells + _split(points[rows], max(round(count), 1))
            n_cells = cells[rows].max() + 1
    return stored_means(components, cells, max(n_cells, 1))


def _split(points: Floats, count: int) -> Ints:
    """Around the first few points, which are as good as random. A cell of one joins the nearest other."""

    def nearest(queries: Floats, seeds: Floats) -> Ints:
        return np.concatenate([(queries[rows] @ seeds.T).argmax(axis=1) for rows in row_blocks(len(queries), count)])

    cells = nearest(points, points[:count])
    sizes = np.bincount(cells)
    if (alone := sizes[cells] == 1).any():
        kept = np.flatnonzero(sizes > 1)
        cells[alone] = kept[nearest(points[alone], points[kept])]
    return np.unique(cells, return_inverse=True)[1]
