"""The kinds of out-of-sample extension, which place new samples from whichever views they have."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from manyview._arrays import Floats, closeness, unit_rows
from manyview.inference.encoding import EncodedViews, view_shares
from manyview.inference.steps import Step

RIVALS = 10  # the best matches, among which a partner is looked for; the rest hardly change its probability


class Outputs(NamedTuple):
    support: Floats  # samples x groups, each from about 0 to 1
    embedding: Floats
    shared: Floats  # in the space where all views are comparable


@dataclass(frozen=True, eq=False)
class Regression:
    """Each view's steps give its support for each group, followed by the embedding. The views are averaged."""

    steps: list[list[Step]]
    n_groups: int

    def __call__(self, encoded: EncodedViews, weights: Floats) -> Outputs:
        parts = zip(encoded.through(self.steps), view_shares(weights, encoded.present), strict=True)
        support, embedding = np.hsplit(sum(output * share[:, None] for output, share in parts), [self.n_groups])
        return Outputs(support, embedding, embedding)


@dataclass(frozen=True, eq=False)
class NearestCentroid:
    """Each view's steps lead into one shared space. The groups are Gaussians of unit width in the joined outputs.

    With `details`, the embedding is the joined outputs at length `joint_length`, then each view's details.
    """

    steps: list[list[Step]]
    centroids: Floats
    details: list[list[Step]] | None = None
    joint_length: float = 1.0

    def __call__(self, encoded: EncodedViews, weights: Floats) -> Outputs:
        mean, joint = join_outputs(np.stack(encoded.through(self.steps)), weights, encoded)
        near = closeness(joint, self.centroids)
        odds = np.exp(near - near.max(axis=1, keepdims=True))
        if self.details is not None:
            parts = zip(encoded.through(self.details), np.sqrt(weights).tolist(), strict=True)
            joint = np.hstack([self.joint_length * unit_rows(joint), *(detail * size for detail, size in parts)])
        return Outputs(odds / odds.sum(axis=1, keepdims=True), joint, mean)


@dataclass(frozen=True, eq=False)
class Projection:
    """Each view's steps lead into one shared space, where the views are averaged. There are no groups."""

    steps: list[list[Step]]
    odds: Floats  # views x views x 2: a line from a cosine to the log likelihood ratio of being partners

    def __call__(self, encoded: EncodedViews, weights: Floats) -> Outputs:
        parts = zip(encoded.through(self.steps), view_shares(weights, encoded.present), strict=True)
        mean = np.asarray(sum(output * share[:, None] for output, share in parts))
        return Outputs(mean[:, :0], mean, mean)

    def probabilities(self, cosines: Floats, gallery_size: int, sources: list[int], targets: list[int]) -> Floats:
        """That each of a query's best matches is its partner, if the gallery was as likely to hold one as not."""
        lines = self.odds[np.ix_(sources, targets)].reshape(-1, 2)
        # Views that had no pairs to learn from, such as one and itself, borrow from those that had.
        lines = lines[lines.any(axis=1)] if lines.any() else self.odds[self.odds.any(axis=2)]
        slope, intercept = lines.sum(axis=0) / max(len(lines), 1)
        odds = np.exp(np.minimum(slope * cosines + intercept, 700)) / gallery_size
        return np.asarray(odds / (1 + odds[:, :RIVALS].sum(axis=1, keepdims=True)), dtype=np.float32)


type Extension = Regression | NearestCentroid | Projection


def join_outputs(outputs: Floats, weights: Floats, encoded: EncodedViews) -> tuple[Floats, Floats]:
    """The views' outputs averaged, and side by side with the average standing in for a lacking view."""
    mean = np.einsum("vn,vne->ne", view_shares(weights, encoded.present), outputs)
    filled = np.where(encoded.present[..., None], outputs, mean) * np.sqrt(weights).astype(np.float32)[:, None, None]
    return mean, np.hstack(list(filled))
