"""Learn a correction of batches, and notice when one is needed."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from manyview._arrays import TINY, Floats, Ints, unit_rows
from manyview.data.multiview import MultiView
from manyview.graph.kmeans import kmeans
from manyview.inference.batches import FEWEST_SAMPLES, LEADING, MOST_SAMPLES, Correction, shifts_from, totals
from manyview.inference.encoding import EncodedViews
from manyview.partition.cuts import evenly

_SAMPLES_PER_GROUP, _MOST_GROUPS = 30, 100  # as in Harmony
_DIVERSITY = 2  # Harmony's theta: how strongly each group is drawn towards the batches' overall shares
_ROUNDS = 10
_BATCH_NAME = re.compile(
    r"batch|(^|[_. :])(run|lane|plate|chip|site|donor|sample|library|dataset|chemistry|orig.ident)(.?id)?$", re.I
)
_PURE, _MOST_PURE = 0.95, 0.25  # of a cluster from one batch; of all samples in such clusters


def fit_correction(encoded: EncodedViews, batches: Any, weights: Floats | None, rng: np.random.Generator) -> Correction:
    codes, names = pd.factorize(batches, sort=True)
    rows = evenly(codes, MOST_SAMPLES)
    parts = [encoded.take(rows[codes[rows] == batch]) for batch in range(len(names))]
    # A view that only one batch has cannot help to match the batches.
    shared = np.sum([part.present.any(axis=1) for part in parts], axis=0) > 1
    weights = (np.ones(len(shared)) if weights is None else weights) * (shared + 1e-3)
    memberships = _first_groups(parts, weights, rng)
    found = Correction(
        list(names), weights, [], [], np.zeros((len(names), memberships[0].shape[1]), np.float32), np.ones(0)
    )
    for _ in range(_ROUNDS):
        found, memberships = _learn(found, parts, memberships)
        views = (found.corrected(part, batch, memberships[batch]) for batch, part in enumerate(parts))
        memberships = [found.memberships(own, parts[batch], batch) for batch, own in enumerate(views)]
    return _learn(found, parts, memberships)[0]


def _first_groups(parts: list[EncodedViews], weights: Floats, rng: np.random.Generator) -> list[Floats]:
    """By k-means, with each batch centred."""

    def centred(view: Floats, has: Any, weight: float) -> Floats:
        leading = view[:, :LEADING]
        leading = (leading - leading.sum(axis=0) / max(has.sum(), FEWEST_SAMPLES)) * has[:, None]
        return np.asarray(unit_rows(leading) * weight**0.5)

    points = np.vstack(
        [np.hstack(list(map(centred, part.views, part.present, weights, strict=True))) for part in parts],
        dtype=np.float32,
    )
    n_groups = int(np.clip(len(points) // _SAMPLES_PER_GROUP, 1, _MOST_GROUPS))
    members = np.eye(n_groups, dtype=np.float32)[kmeans(points, n_groups, rng)]
    return np.split(members, np.cumsum(list(map(len, parts)))[:-1])


def _learn(found: Correction, parts: list[EncodedViews], memberships: list[Floats]) -> tuple[Correction, list[Floats]]:
    """The groups' means and the batches' shifts. Groups that are too small to be stored go."""
    observed = np.array([one.sum(axis=0) for one in memberships])
    kept = observed.sum(axis=0) >= min(FEWEST_SAMPLES, observed.sum(axis=0).max())
    observed, memberships = observed[:, kept], [one[:, kept] for one in memberships]
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    # Half a step, as a whole one would swing back and forth.
    priors = (found.log_priors[:, kept] + _DIVERSITY * np.log((expected + 1) / (observed + 1))) / 2
    means: list[Floats] = []
    shifts: list[Floats] = []
    for view in range(len(found.weights)):
        each = [totals(one, part.views[view], part.present[view]) for one, part in zip(memberships, parts, strict=True)]
        means.append(_group_means(*map(np.array, zip(*each, strict=True))))
        shifts.append(np.array([shifts_from(*own, means[-1]) for own in each], dtype=np.float32))
    sizes = observed.sum(axis=0) / observed.sum()
    return replace(found, means=means, shifts=shifts, log_priors=priors, sizes=sizes), memberships


def _group_means(counts: Floats, sums: Floats) -> Floats:
    """From batches x groups, as in an additive model, so that no mean leans towards the batch that fills its group."""
    in_batch, in_group = counts.sum(axis=1, keepdims=True) + TINY, counts.sum(axis=0)[:, None] + TINY
    means = np.tile(sums.sum(axis=(0, 1)) / in_batch.sum(), (len(in_group), 1))
    for _ in range(_ROUNDS):
        usual = (sums.sum(axis=1) - counts @ means) / in_batch
        means = (sums.sum(axis=0) - counts.T @ usual) / in_group
    return np.asarray(means * (in_group >= 2), dtype=np.float32)


def batch_warnings(data: MultiView, labels: Ints) -> list[str]:
    """For the first column of the metadata that is named like a batch, and that the clusters follow."""
    for name, column in data.metadata.items() if data.batch is None else ():
        if _BATCH_NAME.search(str(name)) and 1 < column.nunique() <= len(column) / FEWEST_SAMPLES:
            table = pd.crosstab(labels, column.to_numpy())
            usual = (table.sum() / table.sum().sum())[table.idxmax(axis=1)].to_numpy()
            pure = (table.max(axis=1) > _PURE * table.sum(axis=1)) & (usual < 0.8)
            if table[pure].sum().sum() > _MOST_PURE * len(labels):
                return [
                    f"{pure.sum()} of the {len(table)} clusters come almost wholly from one value of {name!r}. "
                    f"If that is a technical batch, correct it with --batch {name} (in Python, batch={name!r})."
                ]
    return []
