"""Learn a view's encoder: the columns to keep, their scaling and their principal axes."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from manyview._arrays import TINY, Floats, Ints, Matrix, row_blocks
from manyview._memory import require_memory
from manyview._threads import thread_map
from manyview.data.mixed import Expansion
from manyview.data.multiview import MultiView
from manyview.errors import InputError
from manyview.inference.encoding import ViewEncoder
from manyview.inference.steps import Step, dense_copy, scale_to_single
from manyview.preprocessing.assays import named_assay
from manyview.preprocessing.mixing import strong_axes
from manyview.preprocessing.pairwise import own_columns, pairwise_axes, pairwise_kind
from manyview.preprocessing.pca import DENSE_FROM, principal_axes
from manyview.preprocessing.recognition import choose_scaling
from manyview.preprocessing.scaling import PAIRWISE, fit_scaling
from manyview.preprocessing.valleys import SIGNIFICANT, deepest_valley

DEFAULT_RANK = 128  # room for a hundred clusters, while neighbour search stays quick
_SAMPLE_CELLS = 2**23  # a larger view is learned from a sample of this many cells, which takes 64 MB
_SAMPLE_ROWS = 4096  # but from no fewer rows, so that each of 128 axes has 32
_FEWEST_ROWS = 32  # by which a very wide view's scaling is chosen
_RARE = 0.005  # of the samples, so that a column keeps under 200 categories
_VALLEY_AXES = 3  # groups far enough apart to leave a valley also make their axis a leading one
_GRAIN_ROWS = 256  # enough to see whether a column holds whole numbers
_GRAIN_COLUMNS = 1024  # among more, no single step shows in the distances
_COARSE_BELOW = 4  # standard deviation; wider columns have too many values for their steps to look like gaps
_ABSENT_IF = dict.fromkeys(
    ("tfidf", "counts", "rna", "log_rna", "antibody", "peaks", "intensity", "histogram", "unit"), "no_values"
) | {"graph": "no_components"}


class LearnedView(NamedTuple):
    encoder: ViewEncoder
    structure: float  # the share of variance beyond what independent columns would show; 1 if it has a gap
    grain: Floats  # for each column of a few whole numbers, how far a step of 1 moves the components


def settle_pairwise(data: MultiView, scalings: dict[str, str]) -> dict[str, str]:
    """The scalings, with precomputed views recognised. That comes first, as the order of the rows depends on it."""
    return {name: (kind == "auto" and pairwise_kind(data, name)) or kind for name, kind in scalings.items()}


def scaling_of(data: MultiView, name: str, order: Ints) -> str:
    """The scaling that suits a view, judged by the first rows of `order` that have it."""
    if made := data.expansions.get(name, Expansion()).scaling:
        return made
    view, rows = data.views[name], order[data.present[name][order]]
    assay = named_assay(data.feature_types.get(name, name), data.columns.get(name))
    size = min(_sample_size(view.shape[1]) // 4, max(2 * _SAMPLE_CELLS // view.shape[1], _FEWEST_ROWS))
    return choose_scaling(view[rows[:size]], assay) if len(rows) else "standard"


def learn_views(data: MultiView, order: Ints, scalings: dict[str, str], max_rank: int | None) -> list[LearnedView]:
    return thread_map(lambda name: learn_view(data, name, order, scalings[name], max_rank), scalings)


def learn_view(data: MultiView, name: str, order: Ints, scaling: str, max_rank: int | None) -> LearnedView:
    """Learn a view's scaling and axes from the first rows of `order` that have it."""
    view, rows = data.views[name], order[data.present[name][order]]
    if len(rows) == 0:
        raise InputError(f"View {name!r} is empty: every row is NaN. Leave it out.")
    expansion, names = data.expansions.get(name), data.columns.get(name)
    scaling = scaling_of(data, name, order) if scaling == "auto" else scaling
    if expansion and names is not None:
        kept = _shared_columns(name, view, names, expansion)
        view, names = view[:, kept], names[kept]
    rank = min(len(rows), view.shape[1]) if max_rank is None else max_rank
    require_memory(
        16 * view.shape[1] * min(rank, len(rows)), f"View {name!r}, with {view.shape[1]:,} columns,", "Lower max_rank."
    )
    if scaling in PAIRWISE:
        steps, axes = pairwise_axes(view, own_columns(data, name), rows, scaling, rank)
        structure, grain = 1.0, axes[:0]
    else:
        sample = view[sample_rows(view, rows, scaling)]
        steps = fit_scaling(sample, scaling, None if expansion is None or names is None else expansion.owners(names))
        scaled = scale_to_single(steps, sample)
        axes, structure = _fit_axes(scaled, rank)
        axes = strong_axes(scaled, axes) if scaling == "mixed" else axes
        shows_steps = scaling in ("standard", "centred", "mixed") and len(axes) <= _GRAIN_COLUMNS
        grain = _grain(sample, steps, axes) if shows_steps else axes[:0]
        # Groups that lie apart along one column are structure too, though they raise no correlation.
        if any(deepest_valley(axis).significance >= SIGNIFICANT for axis in (scaled @ axes[:, :_VALLEY_AXES]).T):
            structure = 1.0
    if axes.shape[1] == 0:
        axes = np.zeros((len(axes), 1), dtype=np.float32)
        grain = axes[:0]
    columns = None if names is None else list(map(str, names))
    encoder = ViewEncoder(
        name, columns, expansion, scaling, steps, axes, _ABSENT_IF.get(scaling), scaling not in PAIRWISE
    )
    return LearnedView(encoder, structure, grain)


def _grain(sample: Matrix, steps: list[Step], axes: Floats) -> Floats:
    values = np.nan_to_num(dense_copy(sample[:_GRAIN_ROWS]))
    spreads = values.std(axis=0)
    coarse = (values == np.round(values)).all(axis=0) & (spreads < _COARSE_BELOW) & (spreads > 0)
    for step in steps[:1]:
        coarse &= np.isinf(step.parameters.get("knees", np.inf))
    factors = next(step for step in steps if step.operation == "multiply").parameters["factors"]
    return np.asarray(axes[coarse] * factors[coarse, None], dtype=np.float32)


def _shared_columns(name: str, view: Matrix, names: pd.Index[Any], expansion: Expansion) -> Ints:
    """Without the words and categories of a single sample, which link nothing and may name someone.

    Rare categories go too, which pools them: their samples are those with none of the others.
    """
    made = np.array([expansion.made(str(column)) for column in names])
    kept = np.flatnonzero(~made | ((view > 0).sum(axis=0) > max(1, expansion.mixed * _RARE * view.shape[0])))
    if len(kept) == 0:
        raise InputError(f"No word or category of {name!r} occurs in two samples, so it links none. Leave it out.")
    return kept


def _fit_axes(scaled: Matrix, rank: int) -> tuple[Floats, float]:
    if sparse.issparse(scaled) and scaled.nnz > DENSE_FROM * np.prod(scaled.shape):
        scaled = scaled.toarray()
    axes, variances = principal_axes(scaled, rank + 1)
    if len(variances) > rank:
        # As in probabilistic PCA, the first axis left out sets the noise level; weak axes fade gradually.
        axes = axes[:, :rank] * np.sqrt(1 - variances[rank] / variances[:rank] + 1e-3).astype(np.float32)
    return axes, _structure(scaled, variances)


def sample_rows(view: Matrix, rows: Ints, scaling: str) -> Ints:
    """As many of the first rows as are needed to learn about the view."""
    row_cells = _count_nonzero(view) / max(len(rows), 1) if scaling in ("tfidf", "peaks", "unit") else view.shape[1]
    return rows[: _sample_size(row_cells)]


def _sample_size(row_cells: float) -> int:
    return max(_SAMPLE_ROWS, int(_SAMPLE_CELLS / max(row_cells, 1)))


def _count_nonzero(view: Matrix) -> int:
    cells = view.data if sparse.issparse(view) else view
    return sum(int(np.count_nonzero(abs(cells[rows]) > 0)) for rows in row_blocks(len(cells), cells[:1].size))


def _structure(scaled: Matrix, variances: Floats) -> float:
    n_rows, n_columns = scaled.shape
    total = float(np.linalg.norm(scaled.data if sparse.issparse(scaled) else scaled)) ** 2 / n_rows
    noise_edge = total / n_columns * (1 + np.sqrt(n_columns / n_rows)) ** 2  # Marchenko and Pastur
    return float(np.maximum(variances - noise_edge, 0).sum() / (total + TINY))
