"""An order of the samples that depends on their content alone."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from manyview._arrays import Ints, Matrix, row_blocks
from manyview._threads import thread_map
from manyview.data.multiview import MultiView
from manyview.preprocessing.pairwise import own_columns

_SPIKE = 10  # times the usual number of copies; so many are a group of their own, and not a slip
_TALLEST = 1 / 3  # of the largest number; in discrete data, lesser patterns around a common one repeat too
_MOST_COPIES = 32  # enough to fill their neighbour lists
_REFINEMENTS = 4  # samples are told apart by what lies within this many links of them


class RowOrder(NamedTuple):
    rows: Ints  # the input rows that a fit sees, in the order it sees them
    places: Ints  # each input row's place among those
    by_content: bool = True


def given_order(data: MultiView) -> RowOrder:
    return RowOrder(np.arange(len(data)), np.arange(len(data)), by_content=False)


def content_order(data: MultiView, pairwise: Collection[str] = ()) -> RowOrder:
    """The rows, sorted by a hash of their values.

    A fit on these rows cannot see how the file was sorted. Their order is as good as random, so the first
    few are a fair sample. Copies of a sample count once, as they would fill each other's neighbour lists,
    unless that one sample has very many. The columns of `pairwise` views are samples too, so they are told apart
    by content as well.
    """
    rng = np.random.default_rng(0)
    hashes = np.zeros(len(data), dtype=np.uint64)
    for name, view in data.views.items():
        keys = rng.integers(2**64, size=view.shape[1] + 1, dtype=np.uint64) | np.uint64(1)
        if name not in pairwise:
            hashes += (_row_hashes(view, keys[1:]) + keys[0]) * data.present[name]
    if pairwise:
        for name in [*pairwise] * _REFINEMENTS:
            keys, columns = np.zeros(data.views[name].shape[1], dtype=np.uint64), own_columns(data, name)
            keys[columns[columns >= 0]] = (hashes ^ hashes >> np.uint64(29) | np.uint64(1))[columns >= 0]
            hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + _row_hashes(data.views[name], keys)
        rows = np.argsort(hashes, kind="stable")  # equal hashes need not be copies here
        return RowOrder(rows, np.argsort(rows))
    _, rows, places, counts = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    kept = np.where(
        counts >= max(_SPIKE * np.median(counts), _TALLEST * counts.max()), np.minimum(counts, _MOST_COPIES), 1
    )
    return RowOrder(rows.repeat(kept), (np.cumsum(kept) - kept)[places])


def _row_hashes(view: Matrix, keys: NDArray[np.uint64]) -> Any:
    """Integer sums are exact and zeros add nothing, so dense and sparse storage give the same hash."""

    def hashed(rows: slice) -> Any:
        if not sparse.issparse(block := view[rows]):
            return _bits(block) @ keys
        return sparse.csr_array((_bits(block.data), block.indices, block.indptr), shape=block.shape) @ keys

    width = view.nnz // view.shape[0] if sparse.issparse(view) else view.shape[1]
    return np.concatenate(thread_map(hashed, row_blocks(view.shape[0], width)))


def _bits(values: NDArray[Any]) -> NDArray[np.uint64]:
    exact = np.add(values, 0.0, dtype=np.float64)  # adding zero turns -0.0 into 0.0
    if values.dtype.kind == "f":
        exact[np.isnan(exact)] = np.inf  # NaN has many bit patterns, and views hold no infinities
    bits = exact.view(np.uint64)
    bits ^= bits >> np.uint64(32)  # round numbers differ in their high bits only
    return bits
