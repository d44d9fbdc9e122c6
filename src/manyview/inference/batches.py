"""Remove the effects of batches from the views' components.

A batch may shift each kind of sample in its own way. So samples are shared out among many small groups, and each is
moved back by its batch's shift in its groups. This follows Harmony (Korsunsky et al., Nature Methods 16, 2019).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from manyview._arrays import TINY, Floats, Ints, row_blocks, unit_rows
from manyview.inference.encoding import EncodedViews, view_shares

LEADING = 30  # components, by which samples are shared out; the rest are mostly noise
FEWEST_SAMPLES = 5  # the shift of a smaller batch would be its samples themselves
MOST_SAMPLES = 30_000  # shifts are learned from so many
_SHARPNESS = 20  # per unit of cosine, as in Harmony
_PRIOR_SAMPLES = 10  # a batch's shift in a group of fewer leans on its mean shift
_FEWEST_IN_GROUP = 3  # a shift from fewer could give a sample away
_PASSES, _NEW_BATCH_PASSES = 2, 5


@dataclass(frozen=True, eq=False)
class Correction:
    names: list[str]  # of the batches
    weights: Floats  # of the views, in sharing samples out
    means: list[Floats]  # for each view: groups x components
    shifts: list[Floats]  # for each view: batches x groups x components
    log_priors: Floats  # batches x groups; they draw a batch into the groups where it is rare
    sizes: Floats  # of the groups, as shares

    def __call__(self, encoded: EncodedViews, batches: Ints) -> EncodedViews:
        """Corrects in place. `batches` are positions in `names`."""
        for batch in np.unique(batches).tolist():
            members = np.flatnonzero(batches == batch)
            for block in row_blocks(len(members), len(self.sizes)):
                part = encoded.take(rows := members[block])
                views = self.corrected(part, batch, np.tile(self.sizes, (len(rows), 1)))
                for _ in range(_PASSES):
                    views = self.corrected(part, batch, self.memberships(views, part, batch))
                for at, (new, old) in enumerate(zip(views, part.views, strict=True)):
                    encoded.views[at][rows] = new
                    encoded.squares[at, rows] += np.vecdot(new, new) - np.vecdot(old, old)
        return encoded

    def corrected(self, part: EncodedViews, batch: int, memberships: Floats) -> list[Floats]:
        parts = zip(part.views, self.shifts, part.present, strict=True)
        return [view - memberships @ shifts[batch] * has[:, None] for view, shifts, has in parts]

    def likeness(self, views: list[Floats], part: EncodedViews) -> Floats:
        """Samples x groups: the mean cosine over the views that each sample has."""
        parts = zip(views, self.means, view_shares(self.weights, part.present), strict=True)
        cosines = (
            unit_rows(view[:, :LEADING]) * share[:, None] @ unit_rows(means[:, :LEADING]).T
            for view, means, share in parts
        )
        return np.asarray(sum(cosines))

    def memberships(self, views: list[Floats], part: EncodedViews, batch: int) -> Floats:
        logits = _SHARPNESS * self.likeness(views, part) + self.log_priors[batch]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def covering(self, batches: Any, encode: Callable[[Ints], EncodedViews]) -> tuple[Correction, Ints]:
        """With any of these samples' batches that it does not know, and the position of each sample's batch."""
        found, (codes, names) = self, pd.factorize(batches)
        for code in np.flatnonzero(~pd.Index(names).isin(self.names)):
            members = np.flatnonzero(codes == code)
            found = found.with_batch(names[code], encode(members[:: 1 + len(members) // MOST_SAMPLES]))
        return found, pd.Index(found.names).get_indexer(pd.Index(names))[codes]

    def with_batch(self, name: str, part: EncodedViews) -> Correction:
        """With a further batch, whose shifts take these samples of it onto the groups."""
        means = zip(part.views, part.present, self.means, strict=True)
        centring = [view[has].mean(axis=0) - self.sizes @ own if has.any() else 0 * own[0] for view, has, own in means]
        # Centring helps where the shift is large, and harms where the batch has only some kinds of sample.
        starts = [
            self._extended(name, [np.tile(size * one, (len(self.sizes), 1)) for one in centring]) for size in (0, 1)
        ]
        if len(part) < FEWEST_SAMPLES:
            return starts[0]
        even = np.tile(self.sizes, (len(part), 1))
        found = max(starts, key=lambda one: one.likeness(one.corrected(part, -1, even), part).max(axis=1).mean())
        memberships = even
        for _ in range(_NEW_BATCH_PASSES):
            memberships = found.memberships(found.corrected(part, -1, memberships), part, -1)
            parts = zip(part.views, part.present, self.means, strict=True)
            found = self._extended(
                name, [shifts_from(*totals(memberships, view, has), own) for view, has, own in parts]
            )
        return found

    def _extended(self, name: str, shifts: list[Floats]) -> Correction:
        stacked: list[Floats] = [
            np.concatenate([old, new[None]], dtype=np.float32) for old, new in zip(self.shifts, shifts, strict=True)
        ]
        priors = np.pad(self.log_priors, ((0, 1), (0, 0)))
        return replace(self, names=[*self.names, name], shifts=stacked, log_priors=priors)


def totals(memberships: Floats, view: Floats, has: Any) -> tuple[Floats, Floats]:
    """Each group's share of the samples that have this view, and its sum of their components."""
    return has.astype(np.float32) @ memberships, memberships.T @ view


def shifts_from(counts: Floats, sums: Floats, means: Floats) -> Floats:
    """How far one batch lies from each group's mean."""
    if counts.sum() < FEWEST_SAMPLES - 0.5:
        return np.zeros_like(means)
    excess = sums - counts[:, None] * means
    usual, enough = excess.sum(axis=0) / (counts.sum() + TINY), (counts >= _FEWEST_IN_GROUP)[:, None]
    return np.asarray((enough * excess + _PRIOR_SAMPLES * usual) / (enough * counts[:, None] + _PRIOR_SAMPLES))
