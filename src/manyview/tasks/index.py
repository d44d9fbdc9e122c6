"""A gallery embedded once, for many searches."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from manyview._arrays import Floats, Ints, unit_rows
from manyview._checks import check_amount, check_count
from manyview.data.multiview import Views
from manyview.inference.model import FittedModel, as_fitted
from manyview.tasks.search import match_table

SLACK = 0.65  # the most that still finds 95% of the ten nearest, in a million points of nine dimensions


@dataclass
class SearchIndex:
    """Build with `SearchIndex.build`; keep with `manyview.save`. It holds the model and the gallery's ids.

    The shared space has about as many dimensions as there are clusters, few enough for a k-d tree.
    """

    model: FittedModel
    ids: Any
    points: Floats

    @classmethod
    def build(cls, model: Any, gallery: Views) -> "SearchIndex":
        model = as_fitted(model)
        data = model.prepare(gallery)
        points = unit_rows(model.transform_shared(data))
        order = _tree(points).indices  # neighbours in space become neighbours in memory
        ids = data.ids[order]
        return cls(model, ids if ids.dtype.kind in "iuf" else ids.astype(str).astype(object), points[order])

    @cached_property
    def _tree(self) -> Any:
        return _tree(self.points)

    def search(self, queries: Views, *, top: int = 10, slack: float = SLACK) -> pd.DataFrame:
        """As `manyview.search`. A match is at most 1 + `slack` times as far as the true one; 0 is exact."""
        data = self.model.prepare(queries)
        rows, scores = self.nearest(self.model.transform_shared(data), top=top, slack=slack)
        return match_table(data.ids, self.ids[rows], scores)

    def nearest(self, points: Floats, *, top: int = 10, slack: float = SLACK) -> tuple[Ints, Floats]:
        """Rows of the index and their cosines, for points that are already in the shared space."""
        points, top = unit_rows(points), min(check_count("top", top), len(self.points))
        order = _tree(points).indices  # like queries in a row find the tree's nodes in the cache
        distances, rows = self._tree.query(points[order], range(1, top + 1), check_amount("slack", slack), workers=-1)
        back = np.argsort(order)
        return rows[back], (1 - distances[back] ** 2 / 2).astype(np.float32)


def _tree(points: Floats) -> Any:
    from scipy.spatial import KDTree  # slow to import, and `load` needs this module

    return KDTree(points, leafsize=24, balanced_tree=False)
