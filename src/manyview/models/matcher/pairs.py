"""The samples that have two or more views, and how well some maps match them."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from manyview._arrays import Array, Bools, Floats, Ints, Matrix, unit_rows
from manyview.data.multiview import MultiView
from manyview.inference.encoding import ViewEncoder
from manyview.inference.steps import scale

_SHARPNESS = 2.0 ** np.arange(1, 7.5, 0.5)  # per unit of cosine: from views that hardly agree to near-copies


class Map(NamedTuple):
    """From one view's scaled rows into the shared space."""

    matrix: Array
    offsets: Array

    def __call__(self, rows: Matrix) -> Array:
        return rows @ self.matrix + self.offsets


@dataclass
class Pairs:
    views: list[Matrix]  # scaled
    present: Bools  # views x samples

    @classmethod
    def of(cls, encoders: list[ViewEncoder], data: MultiView, rows: Ints) -> Pairs:
        views, present = [], []
        for encoder in encoders:
            raw = encoder.pick_columns(data.views[encoder.name][rows], encoder.match_columns(data))
            views.append(scale(encoder.steps, raw).astype(np.float32))
            present.append(data.present[encoder.name][rows] & ((views[-1] != 0).sum(axis=1) > 0))
        return cls(views, np.array(present))

    def __len__(self) -> int:
        return int(self.present.shape[1])

    def take(self, rows: Ints | slice) -> Pairs:
        return replace(self, views=[view[rows] for view in self.views], present=self.present[:, rows])

    def view_pairs(self) -> list[tuple[int, int, Ints]]:
        """Each two views, with the samples that have both."""
        found = (
            (*two, np.flatnonzero(self.present[[*two]].all(axis=0))) for two in combinations(range(len(self.views)), 2)
        )
        return [(first, second, rows) for first, second, rows in found if len(rows) > 1]

    def cosines(self, maps: list[Map]) -> dict[tuple[int, int], Floats]:
        """For each two views, of all their samples with each other. Partners are on the diagonal."""
        points = [unit_rows(own(view)) for own, view in zip(maps, self.views, strict=True)]
        return {
            (first, second): points[first][rows] @ points[second][rows].T for first, second, rows in self.view_pairs()
        }

    def loss(self, maps: list[Map]) -> float:
        """How surprising the true partners are, in nats. Unlike recall, it tells near-perfect maps apart."""
        return float(np.mean([_least_surprise(cosines) for cosines in self.cosines(maps).values()] or 0))


def _least_surprise(cosines: Floats) -> float:
    behind, least = cosines - cosines.max(axis=1, keepdims=True), np.inf
    for sharpness in _SHARPNESS.tolist():
        surprise = np.mean(
            np.log(np.exp(np.maximum(sharpness * behind, -30)).sum(axis=1)) - sharpness * behind.diagonal()
        )
        if surprise > least:  # it is convex
            break
        least = float(surprise)
    return least
