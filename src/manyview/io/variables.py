"""Find the views and the labels among the named arrays of a MATLAB, R or NumPy file."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from manyview.errors import InputError
from manyview.io.contents import Contents, ReadOptions
from manyview.io.matrices import (
    as_labels,
    describe_shape,
    from_triplets,
    is_cell,
    is_matrix,
    is_numeric,
    may_be_labels,
    named_as_labels,
    one_copy,
)

_PART_NAME = re.compile(r"(?:(train|test|tr|te)_(.+))|(?:(.+?)(?:_(tr|te)|_?(train|test)))", re.IGNORECASE)


def find_views(variables: dict[str, Any], options: ReadOptions, by_rows: bool = False) -> Contents:
    """A cell of matrices wins over loose ones. Train and test variables are stacked, train first.

    `by_rows` says that the format's custom is samples in rows.
    """
    variables = _flatten(variables)
    if len(inner := [name for name in variables if name.rpartition(".")[2] == options.labels]) == 1:
        options = replace(options, labels=inner[0])
    frames = {name: value for name, value in variables.items() if isinstance(value, pd.DataFrame)}
    variables = from_triplets({name: value for name, value in variables.items() if name not in frames})
    if frames:
        return _with_frames(frames, variables, options)
    if (
        by_rows
        and not options.samples
        and len({value.shape[0] for value in variables.values() if is_matrix(value)}) == 1
    ):
        options = replace(options, samples="rows")
    try:
        parts = _split_parts(variables)
        if not parts:
            return _one_part(variables, options)
        contents = _stack(*(_one_part(part, options) for part in parts))
        unpaired = {
            name: value
            for name, value in variables.items()
            if all(value is not one for part in parts for one in part.values())
        }
        contents.notes += _left_out(unpaired, "which has no train or test partner")
        return contents
    except InputError as error:
        listing = "; ".join(f"{name} ({describe_shape(value)})" for name, value in variables.items())
        raise InputError(f"{error} Its variables are: {listing or 'none'}.") from None


def _flatten(variables: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A struct's fields become variables named struct.field."""
    flat: dict[str, Any] = {}
    for name, value in variables.items():
        if isinstance(value, list) and any(isinstance(item, pd.DataFrame) for item in value):
            flat |= _flatten({f"{name}{at + 1}": item for at, item in enumerate(value)}, prefix)
            continue
        flat |= _flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def _with_frames(frames: dict[str, Any], others: dict[str, Any], options: ReadOptions) -> Contents:
    """Tables have names, by which they are turned and matched later. Matrices beside them must fit one of them."""
    sizes = {size for frame in frames.values() for size in frame.shape}
    names = [name for name, value in others.items() if options.labels == name or named_as_labels(name, value)]
    names = names or [name for name, value in others.items() if may_be_labels(value) and not options.labels]
    found = {name: one for name in names for size in sizes for one in as_labels(others[name], size)}
    contents = Contents(frames)
    for name in [name for name in found if len(found) == 1 or name == options.labels]:
        contents.labels = others[name] if isinstance(others[name], pd.Series) else found[name]
        contents.notes.append(f"Labels come from {name}.")
    rest = {name: value for name, value in others.items() if name not in names}
    for name, value in rest.items():
        if is_matrix(value) and sizes & set(value.shape):
            contents.views[name] = value if value.shape[0] in sizes else value.T
    contents.notes += _left_out({name: rest[name] for name in rest if name not in frames}, "which fits no table")
    return contents


def _left_out(variables: dict[str, Any], reason: str) -> list[str]:
    matrices = (name for name, value in variables.items() if is_cell(value) or (is_numeric(value) and value.ndim > 1))
    return [f"Left out {name} ({describe_shape(variables[name])}), {reason}." for name in matrices]


def _split_parts(variables: dict[str, Any]) -> list[dict[str, Any]]:
    train: dict[str, Any] = {}
    test: dict[str, Any] = {}
    for name, value in variables.items():
        if match := _PART_NAME.fullmatch(name):
            part = match[1] or match[4] or match[5]
            (train if part.lower().startswith("tr") else test)[match[2] or match[3]] = value
    both = [name for name in train if name in test]
    if not any(is_matrix(train[name]) or is_cell(train[name]) for name in both):
        return []
    return [{name: part[name] for name in both} for part in (train, test)]


def _stack(train: Contents, test: Contents) -> Contents:
    views = {}
    for name, first in train.views.items():
        if name not in test.views or test.views[name].shape[1] != first.shape[1]:
            raise InputError(f"The train and test parts of {name!r} differ in their columns.")
        pair = [first, test.views[name]]
        views[name] = sparse.vstack(pair, format="csr") if any(map(sparse.issparse, pair)) else np.vstack(pair)
    sizes = [next(iter(part.views.values())).shape[0] for part in (train, test)]
    labels = None if train.labels is None or test.labels is None else np.concatenate([train.labels, test.labels])
    return Contents(views, labels, np.repeat(["train", "test"], sizes), train.notes)


def _one_part(variables: dict[str, Any], options: ReadOptions) -> Contents:
    if options.labels in variables:
        label_names = [str(options.labels)]
    else:
        label_names = [name for name, value in variables.items() if named_as_labels(name, value)]
    others = {name: value for name, value in variables.items() if name not in label_names}
    matrices, vectors = _candidates(others, options)
    lengths = {size for name in label_names for size in one_copy(variables[name]).shape}
    n_samples = _count_samples(
        matrices, lengths or {len(one_copy(value)) for value in vectors.values()}, bool(lengths), options
    )

    candidates = {name: variables[name] for name in label_names} or vectors
    found = {name: labels for name, value in candidates.items() for labels in as_labels(value, n_samples)}
    if options.labels in variables and not found:
        raise InputError(f"{options.labels!r} does not hold one label for each of the {n_samples} samples.")
    distinct = {tuple(pd.factorize(labels)[0]) for labels in found.values()}
    if len(distinct) > 1 and options.labels is None:
        raise InputError(f"The labels could be {' or '.join(found)}. Name them with --labels.")

    flipped = Counter(matrix.shape[0] != n_samples for matrix in matrices.values() if len(set(matrix.shape)) == 2)
    flip_square = options.samples == "columns" if options.samples else flipped[True] > flipped[False]
    views = {
        name: matrix.T if matrix.shape[0] != n_samples or (matrix.shape[1] == n_samples and flip_square) else matrix
        for name, matrix in matrices.items()
        if n_samples in matrix.shape
    }
    notes = _left_out(
        {name: matrices[name] for name in matrices if name not in views}, f"which does not have {n_samples} samples"
    )
    used = [*matrices.values(), *(candidates[name] for name in found)]
    unused = {name: value for name, value in variables.items() if not any(_holds(value, one) for one in used)}
    notes += _left_out({} if options.views else unused, "as it seems to be no view; --views can name it")
    notes += [f"Labels come from {name}." for name in list(found)[:1]]
    return Contents(views, next(iter(found.values()), None), notes=notes)


def _holds(value: Any, item: Any) -> bool:
    return value is item or (isinstance(value, list) and any(one is item for one in value))


def _candidates(variables: dict[str, Any], options: ReadOptions) -> tuple[dict[str, Any], dict[str, Any]]:
    """The matrices that may be views, and whatever else may be labels."""
    cells = {name: value for name, value in variables.items() if is_cell(value) and not may_be_labels(value)}
    members = {name: {f"{name}{at + 1}": item for at, item in enumerate(cell)} for name, cell in cells.items()}
    in_cells = {name: item for cell in members.values() for name, item in cell.items()}
    vectors = {name: value for name, value in (variables | in_cells).items() if may_be_labels(value)}
    chosen: dict[str, Any] = {}
    for name in options.views:
        chosen |= members.get(name) or {key: item for key, item in (in_cells | variables).items() if key == name}
    if chosen:
        vectors = {name: value for name, value in vectors.items() if name not in options.views}
    elif len(cells) > 1:
        raise InputError(f"The views could be in {' or '.join(cells)}. Name them with --views.")
    else:
        # A cell of graphs comes with the samples' features beside it. A cell of features may come with its joined copy.
        are_graphs = all(len(set(item.shape)) == 1 for item in in_cells.values() if is_matrix(item))
        chosen = {name: value for name, value in variables.items() if is_matrix(value) and are_graphs} | in_cells
    matrices = {
        name: value[:, None] if value.ndim == 1 else value
        for name, value in chosen.items()
        if name not in vectors and is_numeric(value) and value.ndim in (1, 2) and 0 not in value.shape
    }
    if not matrices:
        raise InputError("No variable is a matrix of samples. If one is meant as a view, name it with --views.")
    return matrices, vectors


def _count_samples(matrices: dict[str, Any], label_lengths: set[int], named: bool, options: ReadOptions) -> int:
    if options.samples:
        sizes = Counter(matrix.shape[options.samples == "columns"] for matrix in matrices.values())
        return int(sizes.most_common(1)[0][0])
    sizes = Counter(size for matrix in matrices.values() for size in set(matrix.shape) if size > 1)
    possible = [size for size in sizes if size in label_lengths] or [
        size for size in sizes if sizes[size] == len(matrices)
    ]
    possible = [size for size in possible if sizes[size] == max(sizes[other] for other in possible)]
    if len(possible) > 1:
        raise InputError(
            f"There could be {possible[0]} or {possible[1]} samples. Say where they are with --samples rows "
            "or --samples columns."
        )
    if not possible or (named and not set(possible) & label_lengths):
        raise InputError("The matrices and labels share no number of samples. Name the views with --views.")
    return int(possible[0])
