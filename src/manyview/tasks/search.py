"""Search from one view into another."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from manyview._arrays import Floats, Ints, row_blocks, unit_rows
from manyview._checks import check_count
from manyview._progress import track
from manyview._threads import thread_map
from manyview.data.multiview import MultiView, Views
from manyview.graph.neighbours import top_k
from manyview.inference.extension import RIVALS, Projection
from manyview.inference.model import FittedModel, as_fitted

_GALLERY_ROWS_AT_ONCE = 32_768  # bounds memory, whatever the size of the gallery


class Gallery(NamedTuple):
    ids: NDArray[Any]
    views: list[str]


def best_matches(queries: Floats, gallery: Floats, top: int) -> tuple[Ints, Floats]:
    """The gallery rows with the largest cosines to each query, and those cosines."""
    queries, gallery, top = unit_rows(queries), unit_rows(gallery), min(top, len(gallery))
    found = thread_map(lambda rows: top_k(queries[rows] @ gallery.T, top), row_blocks(len(queries), len(gallery)))
    return np.concatenate([rows for rows, _ in found]), np.concatenate([cosines for _, cosines in found])


def search(model: Any, queries: Views, gallery: Views, *, top: int = 10) -> pd.DataFrame:
    """The `top` gallery samples nearest to each query, by cosine in the model's shared space.

    Queries and gallery may have any of the model's views, as in `search(model, {"text": T}, {"image": I})`.
    The search is exact, and takes the gallery in parts, so memory does not grow with it. To search one large
    gallery often, build a `SearchIndex`.

    Returns a table with the columns query, rank, match and score, which is the cosine. A `Matcher` adds the
    probability that the match is the query's own partner; where the gallery holds none, all are low.
    """
    model = as_fitted(model)
    needed, asked, held = matches_needed(model, top), model.prepare(queries), model.prepare(gallery)
    points = model.transform_shared(asked)
    rows: Ints = np.zeros((len(points), 0), dtype=np.intp)
    scores: Floats = np.zeros((len(points), 0), dtype=np.float32)
    for start in track(range(0, len(held), _GALLERY_ROWS_AT_ONCE), "Searching"):
        part = model.transform_shared(held.take(slice(start, start + _GALLERY_ROWS_AT_ONCE)))
        new_rows, new_scores = best_matches(points, part, needed)
        rows, scores = np.hstack([rows, start + new_rows]), np.hstack([scores, new_scores])
        kept, scores = top_k(scores, min(needed, scores.shape[1]))
        rows = np.take_along_axis(rows, kept, axis=1)
    return match_table(model, asked, Gallery(held.ids, list(held.views)), rows, scores, top)


def matches_needed(model: FittedModel, top: int) -> int:
    return max(check_count("top", top), RIVALS * isinstance(model.extension, Projection))


def match_table(
    model: FittedModel, queries: MultiView, gallery: Gallery, rows: Ints, scores: Floats, top: int
) -> pd.DataFrame:
    columns = {"match": gallery.ids[rows], "score": scores}
    if isinstance(model.extension, Projection):
        views = ([model.view_names_.index(name) for name in names] for names in (queries.views, gallery.views))
        columns["probability"] = model.extension.probabilities(scores, len(gallery.ids), *views)
    top = min(top, scores.shape[1])
    places = {"query": queries.ids.repeat(top), "rank": np.tile(np.arange(1, top + 1), len(queries))}
    return pd.DataFrame(places | {name: column[:, :top].ravel() for name, column in columns.items()})
