"""Pick the samples that stand for a large data set."""

import numpy as np

from manyview._arrays import Floats, Ints, row_blocks
from manyview._threads import thread_map
from manyview.graph.fusion import join
from manyview.inference.encoding import EncodedViews
from manyview.preprocessing.whitening import FAINT, whiten

MOST_LANDMARKS = 20_000  # graphs of this size take about a second, and a larger sample adds little
_LANDMARKS_PER_ANCHOR, _ROUNDS = 26, 3  # enough for a cluster with one anchor to fill its neighbour lists


def choose_landmarks(encoded: EncodedViews, rng: np.random.Generator, most: int | None = None) -> Ints:
    """Ascending row numbers: all of them for small data, else a sample that favours thinly peopled regions.

    A uniform sample leaves a rare cluster too few members to be found. Here anchors are added where samples
    are far from those so far, and a sample's chance falls with the number that share its anchor.
    """
    most = most or MOST_LANDMARKS
    if len(encoded) <= most:
        return np.arange(len(encoded))
    points = join(whiten(encoded, FAINT), np.ones(len(encoded.views)))
    cells, likeness = np.zeros(len(points), dtype=np.intp), np.full(len(points), -1, dtype=np.float32)
    per_round = max(most // (_LANDMARKS_PER_ANCHOR * _ROUNDS), 1)
    for first in range(0, _ROUNDS * per_round, per_round):
        anchors = points[_sample((1.001 - likeness) ** 4, per_round, rng)]

        def assign(rows: slice, anchors: Floats = anchors, first: int = first) -> None:
            products = points[rows] @ anchors.T
            nearest = products.argmax(axis=1)
            best = products[np.arange(len(nearest)), nearest]
            closer = best > likeness[rows]
            cells[rows][closer], likeness[rows][closer] = first + nearest[closer], best[closer]

        thread_map(assign, row_blocks(len(points), per_round))
    return np.sort(_sample(1 / np.bincount(cells)[cells], most, rng))


def _sample(odds: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Without replacement, by the exponential race."""
    return np.argpartition(rng.exponential(size=len(odds)) / odds, count)[:count]
