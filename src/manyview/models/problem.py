"""What a method is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from manyview._arrays import Floats, Ints, Sparse
from manyview.data.multiview import MultiView
from manyview.graph.fusion import Fusion
from manyview.graph.landmarks import MOST_LANDMARKS, choose_landmarks
from manyview.inference.batches import Correction
from manyview.inference.encoding import EncodedViews, encode
from manyview.inference.extension import Extension
from manyview.models.batches import fit_correction
from manyview.partition.cuts import evenly
from manyview.partition.tree import ClusterTree
from manyview.preprocessing.encoders import LearnedView
from manyview.preprocessing.ordering import RowOrder

_POOL_ROWS = 200_000  # landmarks and networks draw on at most this many samples, which bounds memory


class Problem:
    """Distinct samples, encoded. `pool` is all of them or, if they are very many, a fair sample.

    Graphs are built on the landmarks, which are all of the pool unless that is large.
    """

    def __init__(
        self,
        data: MultiView,
        order: RowOrder,
        views: list[LearnedView],
        weights: Floats | None,
        n_clusters: int | None,
        device: str,
        rng: np.random.Generator,
        agree: Callable[[Callable[[], Correction]], Correction],
    ):
        self.data, self.order, self.asked = data, order, n_clusters
        # Apart, so that asking for the number of clusters that was chosen gives the same fit.
        self.rng, tree_rng = rng.spawn(2)
        self.encoders = [view.encoder for view in views]
        known, classes = _known_places(data, order)
        places = np.union1d(np.arange(min(len(order.rows), _POOL_ROWS)), known)
        self.rows = order.rows[places]  # of the input
        self.pool: EncodedViews = encode(self.encoders, data, self.rows)
        self.correction = None
        if data.batch is not None:
            batches = data.batch[self.rows]
            self.correction = agree(lambda: fit_correction(self.pool, batches, weights, self.rng))
            covering, positions = self.correction.covering(batches, self.pool.take)
            covering(self.pool, positions)
        self.landmarks = choose_landmarks(self.pool, self.rng) if order.by_content else np.arange(len(self.pool))
        known = np.searchsorted(places, known)
        self.landmarks = np.union1d(self.landmarks, known)
        self.examples = np.searchsorted(self.landmarks, known), classes  # landmarks whose class is known
        self.fusion = Fusion(self.pool.take(self.landmarks), views, weights, device)
        self.tree = ClusterTree(self.fusion, tree_rng)

    @property
    def n_clusters(self) -> int:
        return self.asked or self.tree.n_clusters


def _known_places(data: MultiView, order: RowOrder) -> tuple[Ints, Ints]:
    """Where the samples with a known label stand in the order, and their classes. Copies count once."""
    known = data.known_names
    pairs = np.unique(np.column_stack([order.places[known.index], pd.factorize(known, sort=True)[0]]), axis=0)
    pairs = pairs[np.unique(pairs[:, 0], return_index=True)[1]]
    pairs = pairs[evenly(pairs[:, 1], MOST_LANDMARKS)]
    return pairs[:, 0], np.unique(pairs[:, 1], return_inverse=True)[1]


@dataclass
class Solution:
    """What a method finds for the landmarks."""

    labels: Ints
    embedding: Floats
    view_weights: Floats  # those that the method used
    affinity: Sparse | None = None  # the graph that confidence is measured on; by default the views' own graphs
    alternatives: list[Ints] = field(default_factory=list)  # other partitions that were nearly as good
    levels: list[Ints] = field(default_factory=list)  # nested partitions, coarse to fine, with `labels` among them
    extension: Extension | None = None  # for a method that has its own way to place new samples
