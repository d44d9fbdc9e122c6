"""A gallery embedded once, for many searches."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from manyview._arrays import Floats, Ints, unit_rows
from manyview._checks import check_amount, check_count
from manyview.data.multiview import Views
from manyview.inference.model import FittedModel, as_fitted
from manyview.tasks.inverted import InvertedFile, invert
from manyview.tasks.search import Gallery, best_matches, match_table, matches_needed

SLACK = 0.65  # the most that still finds 95% of the ten nearest, in a million points of nine dimensions
_TREE_UP_TO, _EXACT_UP_TO = 16, 10_000  # dimensions that a k-d tree can prune; points that are quick to compare


@dataclass
class SearchIndex:
    """Build with `SearchIndex.build`; keep with `manyview.save`. It holds the model and the gallery's ids.

    Few dimensions are searched with a k-d tree, and many, such as a Matcher's, with an inverted file.
    """

    model: FittedModel
    ids: Any
    points: Floats
    views: list[str] = field(default_factory=list)  # that the gallery had
    inverted: InvertedFile | None = None

    @classmethod
    def build(cls, model: Any, gallery: Views) -> SearchIndex:
        model = as_fitted(model)
        data = model.prepare(gallery)
        points = unit_rows(model.transform_shared(data))
        order: Ints = np.arange(len(points))
        inverted = None
        if points.shape[1] <= _TREE_UP_TO:
            order = _tree(points).indices  # neighbours in space become neighbours in memory
        elif len(points) > _EXACT_UP_TO:
            order, inverted = invert(points)
        ids = data.ids[order] if data.ids.dtype.kind in "iuf" else data.ids[order].astype(str).astype(object)
        return cls(model, ids, points[order], list(data.views), inverted)

    @cached_property
    def _tree(self) -> Any:
        return _tree(self.points)

    def search(self, queries: Views, *, top: int = 10, slack: float = SLACK) -> pd.DataFrame:
        """As `manyview.search`. It finds about 95% of the ten nearest; a lower `slack` finds more, and 0 all."""
        data = self.model.prepare(queries)
        rows, scores = self.nearest(self.model.transform_shared(data), top=matches_needed(self.model, top), slack=slack)
        return match_table(self.model, data, Gallery(self.ids, self.views), rows, scores, top)

    def nearest(self, points: Floats, *, top: int = 10, slack: float = SLACK) -> tuple[Ints, Floats]:
        """Rows of the index and their cosines, for points that are already in the shared space."""
        points, top = unit_rows(points), min(check_count("top", top), len(self.points))
        if check_amount("slack", slack) and self.inverted:
            return self.inverted.nearest(self.points, points, top, SLACK / slack)
        if points.shape[1] > _TREE_UP_TO and (self.inverted or len(self.points) <= _EXACT_UP_TO):
            return best_matches(points, self.points, top)
        order = _tree(points).indices  # like queries in a row find the tree's nodes in the cache
        distances, rows = self._tree.query(points[order], range(1, top + 1), slack, workers=-1)
        back = np.argsort(order)
        return rows[back], (1 - distances[back] ** 2 / 2).astype(np.float32)


def _tree(points: Floats) -> Any:
    from scipy.spatial import KDTree  # slow to import, and `load` needs this module

    return KDTree(points, leafsize=24, balanced_tree=False)
