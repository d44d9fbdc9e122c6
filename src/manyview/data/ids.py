"""Match sample ids that programs and people have spelled in different ways."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from manyview._arrays import Floats, Ints
from manyview.errors import InputError

type Ids = pd.Index[Any]
type Rules = tuple[tuple[str, str], ...]  # patterns and their replacements
type Matching = Literal["exact", "spelling", "prefix"]

# What is left of an id in lower case after these replacements is the same however it was spelled.
_R_PREFIX = (r"^x([^\pL])", r"\1")  # R puts an X before a name that starts with no letter
_R_DOTS = (r"[^\pL\pN]+", ".")  # and turns other marks into dots
_SPELLING = (
    (r"^(?:.*[/\\])?(.+)\.(?:png|jpe?g|webp|bmp|gif|tiff?)$", r"\1"),  # a picture's folder and extension
    (r"^(\d+)\.0+$", r"\1"),  # a whole number that was stored as a float
    _R_PREFIX,
    (r"([acgt]{8})[-._]1$", r"\1"),  # Cell Ranger's suffix
    _R_DOTS,
    (r"(^|\D)0+(\d)", r"\1\2"),
    (r"(\pL)\.(\pN)", r"\1\2"),
)
_WITHOUT_ACCENTS = ((r"[^\x00-\x7f]+", "?"),)
_MOST_FIELDS = 7  # as in a whole TCGA barcode
_NEARLY_ALL = 0.9  # a shorter prefix that gains so few matches would pair a tumour with its normal tissue
_FEWEST_NEAR_MISSES = 3  # one or two ids can share a prefix by chance


def find_ids(ids: Ids, known: Ids, how: Matching) -> Ints:
    """Where each id stands among the known ones, or -1. Both hold each id once, and matches are one-to-one."""
    places: Ints = known.get_indexer(ids)
    if how == "exact" or not _both_have_spares(places, known):
        return places
    places = _extended(places, ids, known, _SPELLING)
    return _by_prefix(places, ids, known) if how == "prefix" else places


def refuse_near_misses(places: Ints, ids: Ids, known: Ids, owner: str) -> None:
    """Ids that are left over on both sides, but nearly alike, would make two samples of one."""
    if not _both_have_spares(places, known):
        return
    n_matched = np.count_nonzero(places >= 0)
    n_spare = min(len(ids), len(known)) - n_matched
    for found, least, advice in (
        (
            _extended(places, ids, known, _SPELLING, one_to_one=False),
            1,
            "They differ only in spelling, but so do other ids, and no pairing is certain. Spell them alike",
        ),
        (
            _extended(places, ids, known, _WITHOUT_ACCENTS),
            n_spare / 2,
            "They differ only in letters such as ü, so one file was read in the wrong encoding. Save both as UTF-8, "
            "or name its encoding with --encoding",
        ),
        (
            _by_prefix(places, ids, known),
            max(n_spare / 2, _FEWEST_NEAR_MISSES * (n_matched > 0)),
            "If ids that begin alike are one sample, join them with --match-ids prefix",
        ),
    ):
        if len(near := np.flatnonzero(found != places)) >= least:
            raise InputError(
                f"{owner} has {str(ids[int(near[0])])!r} where the other data has {str(known[int(found[near[0]])])!r}. "
                f"{advice}; if they are different samples, use --match-ids exact."
            )


def counting_from(ids: Ids) -> int | None:
    """0 or 1, if the ids merely count the rows from there."""
    for start in (0, 1):
        ends = [str(ids[0]), str(ids[-1])] == [str(start), str(start + len(ids) - 1)]
        if ends and np.array_equal(as_numbers(ids), np.arange(len(ids)) + start):
            return start
    return None


def as_numbers(ids: Ids) -> Floats:
    """NaN for those that are none."""
    return pd.to_numeric(pd.Series(ids.to_numpy(object)), errors="coerce").to_numpy(float)


def _both_have_spares(places: Ints, known: Ids) -> bool:
    return bool(np.count_nonzero(places >= 0) < min(len(places), len(known)))


def _rewritten(ids: Ids, rules: Rules) -> Ids:
    import pyarrow as pa
    import pyarrow.compute as pc

    cells = pc.utf8_lower(pa.array(ids.to_flat_index().astype(str), pa.string()))
    for pattern, replacement in rules:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    rewritten: Ids = pd.Index(np.asarray(cells, dtype=object))
    return rewritten


def _extended(places: Ints, ids: Ids, known: Ids, rules: Rules, one_to_one: bool = True) -> Ints:
    """With the unmatched ids matched by what these rules leave of them."""
    keys, known = _rewritten(ids, rules), _rewritten(known, rules)
    spare, free = places < 0, np.ones(len(known), dtype=bool)
    free[places[~spare]] = False
    if one_to_one:
        spare, free = spare & ~keys.duplicated(keep=False), free & ~known.duplicated(keep=False)
    else:
        free[free] = ~known[free].duplicated()
    extended = places.copy()
    extended[spare] = np.append(np.flatnonzero(free), -1)[known[free].get_indexer(keys[spare])]
    return extended


def _by_prefix(places: Ints, ids: Ids, known: Ids) -> Ints:
    """By as many leading fields as nearly all ids allow. A last field of 01A counts as 01."""
    found = []
    for n_fields in range(1, _MOST_FIELDS + 1):
        cut = (rf"^((?:[^.]*\.){{{n_fields - 1}}}[^.]*).*", r"\1")
        rules = (_R_PREFIX, _R_DOTS, cut, (r"(\.\d+)\pL$", r"\1"))
        found.append(_extended(places, ids, known, rules))
    gains = np.array([np.count_nonzero(one != places) for one in found])
    return found[int(np.flatnonzero(gains >= _NEARLY_ALL * gains.max())[-1])]
