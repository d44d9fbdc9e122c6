"""How well a model finds each sample's own counterpart. This needs no labels."""

from itertools import permutations

import numpy as np

from manyview._arrays import Floats, Ints, row_blocks, unit_rows
from manyview._threads import thread_map
from manyview.data.multiview import MultiView
from manyview.inference.model import FittedModel

_MOST_QUERIES = 10_000  # each is ranked against the whole gallery


def partner_ranks(cosines: Floats, first: int = 0) -> Ints:
    """From 1, where the first query's partner is in that column. A tie counts against the partner."""
    return np.asarray((cosines >= cosines.diagonal(first)[:, None]).sum(axis=1))


def partner_scores(model: FittedModel, data: MultiView) -> dict[str, dict[str, float]]:
    """For each ordered pair of views, among the samples that have both."""
    points = {name: unit_rows(model.transform_shared(part)) for name, part in data.by_view().items()}
    scores = {}
    for source, target in permutations(points, 2):
        if (both := data.present[source] & data.present[target]).any():
            ranks = _ranks(*(points[name][both[data.present[name]]] for name in (source, target)))
            recalls = {f"recall@{top}": float(np.mean(ranks <= top)) for top in (1, 5, 10)}
            scores[f"{source} -> {target}"] = recalls | {
                "median_rank": float(np.median(ranks)),
                "gallery": int(both.sum()),
            }
    return scores


def _ranks(queries: Floats, gallery: Floats) -> Ints:
    blocks = row_blocks(min(len(queries), _MOST_QUERIES), len(gallery))
    return np.concatenate(thread_map(lambda rows: partner_ranks(queries[rows] @ gallery.T, rows.start), blocks))
