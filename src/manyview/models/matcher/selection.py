"""Choose the Matcher's settings on held-back pairs, and then learn from all pairs."""

from collections.abc import Iterator
from itertools import count, islice
from math import ceil
from typing import NamedTuple

import numpy as np

from manyview._arrays import Ints
from manyview._progress import track
from manyview._threads import thread_map
from manyview.data.multiview import MultiView
from manyview.inference.encoding import ViewEncoder
from manyview.models.matcher.contrast import Contrast
from manyview.models.matcher.pairs import Map, Pairs
from manyview.models.matcher.starts import Correlations, unchanged, weighted

_HELD_SHARE, _MOST_HELD = 0.2, 1000  # so many tell recall to about a point
_MOST_AT_ONCE = 20_000  # pairs that are held in memory, and that correlations are learned from
_RIDGES = (0.1, 1.0, 10.0)  # in mean variances: from nearly plain CCA to nearly Procrustes
_POWERS = (0.5, 1.0, 2.0)  # of a direction's correlation, as its weight; training starts best from the first
# The rate, as a share of a map's size, and the temperature. Words learn best fast, and few dense columns gently.
_TRAININGS = ((0.2, 0.1), (0.03, 0.1), (0.03, 0.2))
_BATCH, _STEPS_PER_ROUND = 1024, 5
_GAIN = 0.99  # a round that leaves more of the loss than this has gained nothing
_MOST_ROUNDS, _PATIENCE = 200, 2  # the second counts rounds without gain, beyond a fifth of those so far


class Settings(NamedTuple):
    ridge: float | None  # None starts from the views as they are
    power: float
    rate: float = 0.0
    temperature: float = 1.0
    steps: int = 0


class Choice(NamedTuple):
    loss: float
    settings: Settings
    maps: list[Map]


def _best(*choices: Choice) -> Choice:
    return min(choices, key=lambda choice: choice.loss)


class Selection:
    """`rows` are the samples with two or more views, in an order that is as good as random."""

    def __init__(self, encoders: list[ViewEncoder], data: MultiView, rows: Ints, width: int, device: str, seed: int):
        self._encoders, self._data, self._rows = encoders, data, rows
        self._width, self._device, self._seed = width, device, seed
        self._first = Pairs.of(encoders, data, rows[:_MOST_AT_ONCE])
        self._n_held = min(ceil(_HELD_SHARE * len(rows)), _MOST_HELD)
        self.held = self._first.take(slice(self._n_held))

    def choose(self) -> Choice:
        correlations = Correlations(self._encoders, self._first.take(slice(self._n_held, None)))

        def untrained(ridge: float) -> list[Choice]:
            maps, strengths = correlations.variates(ridge, self._width)
            return [self._judged(Settings(ridge, power), weighted(maps, strengths**power)) for power in _POWERS]

        found = [choice for own in thread_map(untrained, _RIDGES) for choice in own]
        if maps := unchanged(self._encoders, self._width):
            found.append(self._judged(Settings(None, 0), maps))
        best = _best(*found)
        return _best(best, self._trained(next(one for one in found if one.settings.ridge == best.settings.ridge)))

    def _trained(self, start: Choice) -> Choice:
        """Each kind of training gets one round, and the best goes on for as long as it gains."""
        runs = [self._rounds(start, *training) for training in _TRAININGS]
        firsts = thread_map(next, runs)
        best, run = min(zip(firsts, runs, strict=True), key=lambda one: one[0].loss)
        for _ in track(range(_MOST_ROUNDS), "Learning from the pairs"):
            latest = next(run)
            best = latest if latest.loss < _GAIN * best.loss else best
            if latest.settings.steps >= 1.2 * best.settings.steps + _PATIENCE * _STEPS_PER_ROUND:
                break
        return best

    def _rounds(self, start: Choice, rate: float, temperature: float) -> Iterator[Choice]:
        contrast = Contrast(start.maps, rate, temperature, self._device)
        for steps, batch in enumerate(self._batches(self._n_held), start=1):
            contrast.step(batch)
            if steps % _STEPS_PER_ROUND == 0:
                yield self._judged(
                    start.settings._replace(rate=rate, temperature=temperature, steps=steps), contrast.maps
                )

    def on_all_pairs(self, choice: Choice) -> list[Map]:
        if len(self._rows) > _MOST_AT_ONCE:  # the held-back ones would add next to nothing
            return choice.maps
        ridge, power, rate, temperature, steps = choice.settings
        if ridge is None:
            maps = unchanged(self._encoders, self._width) or choice.maps
        else:
            maps, strengths = Correlations(self._encoders, self._first).variates(ridge, self._width)
            maps = weighted(maps, strengths**power)
        contrast = Contrast(maps, rate, temperature, self._device)
        for batch in islice(self._batches(0), steps):
            contrast.step(batch)
        return contrast.maps

    def _judged(self, settings: Settings, maps: list[Map]) -> Choice:
        return Choice(self.held.loss(maps), settings, maps)

    def _batches(self, start: int) -> Iterator[Pairs]:
        rng, n_pairs = np.random.default_rng(self._seed), len(self._rows) - start
        for _ in count():
            for places in np.array_split(start + rng.permutation(n_pairs), ceil(n_pairs / _BATCH)):
                in_memory = len(self._first) == len(self._rows)
                yield (
                    self._first.take(places) if in_memory else Pairs.of(self._encoders, self._data, self._rows[places])
                )
