"""Checks of single arguments."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from manyview.errors import InputError


def check_count(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_amount(name: str, value: Any, most: float = np.inf) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= most or np.isinf(float(value)):
        limit = "or more" if np.isinf(most) else f"to {most:g}"
        raise InputError(f"{name} must be a number from 0 {limit}, not {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value
