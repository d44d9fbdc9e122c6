"""Choose one reading for each table, by the ids that they share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from manyview.data.ids import find_ids
from manyview.errors import InputError
from manyview.io.contents import ReadOptions
from manyview.io.readings import NUMBERING, RISING, Reading, lean

_BY_COUNTING, _BY_IDS = 1, 2  # any two tables that count their rows have those numbers in common
_ALIKE = 0.8  # of all their values; unrelated columns of numbers share less
_LARGE, _FAR_SMALLER = 100_000, 100  # such a pair is of samples and features, and slow to compare
# Between these leans, the user is asked which way round a table is.
_ALONE, _BOTH_MATCH, _HEADERS_MATCH = (0, 2), (-1, 1), (-2, 0)


class Choice(NamedTuple):
    readings: list[Reading]  # one for each table
    links: int
    merit: float


def choose(readings: list[list[Reading]], fixed: Sequence[Reading], options: ReadOptions) -> list[Reading]:
    """`readings` are those of each table, and `fixed` are the ids of views that are no tables."""
    _trust_shared_first_columns(readings)
    leans = {one.table: lean(one, options) for own in readings for one in own if one.turned}
    link = cache(lambda first, second: _link(first, second, options))

    def merit(one: Reading) -> float:
        if one.turned:
            return 10 if leans[one.table] >= _ALONE[1] else -10
        return -1 if one.merit == RISING and len(readings) + len(fixed) > 1 else one.merit

    def grow(chosen: list[Reading]) -> Choice:
        """Add the other tables one by one, always the one that is best linked to those before."""
        total = 0
        while waiting := [one for own in readings if not set(own) & set(chosen) for one in own]:
            links = {one: max(link(other, one) for other in chosen) for one in waiting}
            best = max(waiting, key=lambda one: (links[one], merit(one)))
            total, chosen = total + links[best][0], [*chosen, best]
        ordered = [next(one for one in own if one in chosen) for own in readings]
        return Choice(ordered, total, sum(map(merit, ordered)))

    if fixed:
        chosen = grow(list(fixed)).readings
        for one in chosen:
            if one.table in leans and not any(link(other, one)[0] for other in fixed):
                _is_turned(one, leans[one.table], _ALONE)
        return chosen
    plain = max((grow([seed]) for seed in readings[0] if not seed.turned), key=lambda one: (one.links, one.merit))
    if not readings[0][-1].turned:
        return plain.readings
    return _either_way_round(plain, grow([readings[0][-1]]), leans, options).readings


def by_position(chosen: list[Reading]) -> list[Reading]:
    """Keys that only count the rows say no more than their positions do, as when pandas counts from 0 and R from 1."""
    keyed = [one for one in chosen if one.ids is not None]
    if any(one.turned or not one.counts_rows for one in keyed):
        return chosen
    written = [one for one in keyed if one.table and not (one.key == 0 and one.table.has_default_index)]
    if written and {len(one.table.values) for one in chosen if one.table} == {len(written[0].distinct)}:
        return [replace(one, ids=written[0].ids) for one in chosen]
    if len(keyed) < len(chosen) or all(one.is_index for one in keyed):
        return [replace(one, ids=None) for one in chosen]
    return chosen


def _either_way_round(plain: Choice, turned: Choice, leans: dict[Any, float], options: ReadOptions) -> Choice:
    """The best choice with the first table as it is, or that with it turned."""
    better = max(plain, turned, key=lambda one: one.links)
    if plain.links != turned.links and len({one.turned for one in better.readings if one.ids is not None}) > 1:
        return better  # one table's header is among another's ids
    pairs = list(zip(turned.readings, plain.readings, strict=True))[: 1 if options.samples else None]
    mean = np.mean(
        [leans[one.table] * (one.turned - other.turned) for one, other in pairs if one.turned != other.turned]
    )
    line_up = len({len(one.table.values) if one.ids is None and one.table else one for one in plain.readings}) == 1
    bounds = _ALONE if turned.links < _BY_IDS else _BOTH_MATCH if plain.links or line_up else _HEADERS_MATCH
    return turned if _is_turned(turned.readings[0], float(mean), bounds) else plain


def _is_turned(reading: Reading, its_lean: float, bounds: tuple[float, float]) -> bool:
    if reading.table and bounds[0] < its_lean < bounds[1]:
        raise InputError(
            f"The samples of {reading.table.name} could be in its rows or in its columns. If its header names the "
            "samples, say so with --samples columns. If each row is a sample, use --samples rows, and name the samples "
            "alike in all tables."
        )
    return its_lean >= bounds[1]


def _trust_shared_first_columns(readings: list[list[Reading]]) -> None:
    """A first column that tables have in common, when their other columns differ, holds ids and no feature."""
    headers = {(table.names[0].lower(), table.names[-1]) for own in readings if (table := own[0].table)}
    counts = Counter(first for first, _ in headers)
    for one in (one for own in readings for one in own if one.key == 0 and one.key_name):
        if counts[one.key_name.lower()] > 1 and one.ids is not None and one.ids.is_unique:
            one.merit = max(one.merit, NUMBERING)


def _link(first: Reading, second: Reading, options: ReadOptions) -> tuple[int, float]:
    """How surely the two name the same samples, and roughly what share of the smaller one they have in common."""
    pair = first, second
    small, large = sorted(len(one.distinct) for one in pair)
    if not small or (large > _LARGE and large > _FAR_SMALLER * small):
        return 0, 0
    if any(2 * len(one.distinct) < len(one.ids) for one in pair if one.ids is not None):
        return 0, 0  # categories
    shared = int(np.sum(find_ids(second.distinct, first.distinct, options.match_ids) >= 0))
    share, overlap = shared / small, shared / (small + large - shared)
    n_turned = first.turned + second.turned
    if first.numbers is None and second.numbers is None:
        linked = share > (0, 0.2, 0.5)[n_turned]
    elif first.counts_rows and second.counts_rows:
        return (_BY_COUNTING if n_turned == 0 or (n_turned == 1 and overlap >= _ALIKE) else 0), 0
    elif n_turned:
        linked = overlap >= _ALIKE or share > 0.5 + _chance(first, second)
    elif min(first.merit, second.merit) >= NUMBERING:
        linked = shared > 0 and (share > 0.5 or not (first.is_index or second.is_index))
    else:
        alike = first.key_name.lower() == second.key_name.lower() or max(first.merit, second.merit) >= NUMBERING
        linked = shared > 2 and (overlap >= _ALIKE or (alike and share > 0.25 + _chance(first, second)))
    return (_BY_COUNTING if first.is_index or second.is_index else _BY_IDS, round(share, 1)) if linked else (0, 0)


def _chance(first: Reading, second: Reading) -> float:
    """A generous share of the numbers of one that the other would hold by chance, as it fills its range."""
    return max(
        4 * len(one.distinct) / float(np.ptp(one.numbers) + 1) for one in (first, second) if one.numbers is not None
    )
