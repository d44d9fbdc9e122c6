"""Search from one view into another."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from manyview._arrays import Floats, Ints, row_blocks, unit_rows
from manyview._checks import check_count
from manyview._progress import track
from manyview._threads import thread_map
from manyview.data.multiview import Views
from manyview.graph.neighbours import top_k
from manyview.inference.model import as_fitted

_GALLERY_ROWS_AT_ONCE = 32_768  # bounds memory, whatever the size of the gallery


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

    Returns a table with the columns query, rank, match and score.
    """
    model = as_fitted(model)
    top, asked, held = check_count("top", top), model.prepare(queries), model.prepare(gallery)
    points = model.transform_shared(asked)
    rows, scores = np.zeros((len(points), 0), dtype=np.intp), np.zeros((len(points), 0), dtype=np.float32)
    for start in track(range(0, len(held), _GALLERY_ROWS_AT_ONCE), "Searching"):
        part = model.transform_shared(held.take(slice(start, start + _GALLERY_ROWS_AT_ONCE)))
        new_rows, new_scores = best_matches(points, part, top)
        rows, scores = np.hstack([rows, start + new_rows]), np.hstack([scores, new_scores])
        kept, scores = top_k(scores, min(top, scores.shape[1]))
        rows = np.take_along_axis(rows, kept, axis=1)
    return match_table(asked.ids, held.ids[rows], scores)


def match_table(query_ids: NDArray[Any], match_ids: NDArray[Any], scores: Floats) -> pd.DataFrame:
    n_queries, top = scores.shape
    ranks = np.tile(np.arange(1, top + 1), n_queries)
    return pd.DataFrame(
        {"query": query_ids.repeat(top), "rank": ranks, "match": match_ids.ravel(), "score": scores.ravel()}
    )
