"""Checks of the options that estimators take."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from manyview._arrays import Floats
from manyview._checks import check_amount, check_choice, check_count
from manyview.errors import InputError
from manyview.preprocessing.scaling import SCALINGS

type Scaling = str | Sequence[str] | Mapping[str, str]
type ViewWeights = Sequence[float] | Mapping[str, float] | None
type Seed = int | np.random.RandomState | None


def check_seed(seed: Seed) -> np.random.Generator:
    if seed is None or isinstance(seed, np.random.RandomState):
        return np.random.default_rng(check_random_state(seed).randint(2**31))
    return np.random.default_rng(check_count("random_state", seed, least=0))


def per_view(name: str, value: Any, views: Sequence[str], default: Any) -> list[Any]:
    """One value per view, from a single value, a list, or a dict that may leave views out."""
    if isinstance(value, Mapping):
        for key in value:
            check_choice(f"A view named in {name}", key, views)
        return [value.get(view, default) for view in views]
    if np.ndim(value) == 0:
        return [value] * len(views)
    if len(value) != len(views):
        raise InputError(f"{name} has {len(value)} entries, but there are {len(views)} views: {', '.join(views)}.")
    return list(value)


def check_scalings(scaling: Scaling, views: Sequence[str]) -> dict[str, str]:
    kinds = zip(views, per_view("scaling", scaling, views, "auto"), strict=True)
    return {view: check_choice("scaling", kind, ["auto", *SCALINGS]) for view, kind in kinds}


def check_view_weights(weights: ViewWeights, views: Sequence[str]) -> Floats | None:
    if weights is None:
        return None
    given = np.array([check_amount("A view's weight", one) for one in per_view("view_weights", weights, views, 1)])
    if not given.any():
        raise InputError("view_weights are all zero. Give at least one view a weight.")
    return np.asarray(given / given.sum())


def check_clusters(n_clusters: Any, n_samples: int, n_distinct: int) -> int | None:
    """The number that was asked for, or None for "auto"."""
    if n_clusters == "auto":
        return None
    if (count := check_count('n_clusters, unless "auto",', n_clusters)) > n_distinct:
        distinct = "" if n_distinct == n_samples else " distinct"
        raise InputError(f"n_clusters is {count}, but there are only {n_distinct}{distinct} samples.")
    return count


def check_numbers(model: Any) -> None:
    """An option whose default is a count or an amount must be one too."""
    for option in fields(model):
        value = getattr(model, option.name)
        exempt = option.name == "random_state" or (option.name == "max_rank" and value is None)
        if type(option.default) in (int, float) and not exempt:
            (check_count if type(option.default) is int else check_amount)(option.name, value)
