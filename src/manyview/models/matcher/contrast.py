"""Improve the maps by contrastive learning (InfoNCE; van den Oord, Li and Vinyals 2018)."""

from scipy import sparse

from manyview._arrays import TINY, Array, namespace, row_norms, to_device, to_numpy
from manyview.models.matcher.pairs import Map, Pairs

_MOMENTUM, _MEMORY = 0.9, 0.99


class Contrast:
    """Adam with one step size for a whole map, so that a rare word moves only as far as its few samples push it."""

    def __init__(self, maps: list[Map], rate: float, temperature: float, device: str):
        self._rate, self._temperature = rate, temperature
        self._maps = [Map(*(to_device(part.copy(), device) for part in own)) for own in maps]
        self._sizes = [float((own.matrix**2).mean()) ** 0.5 for own in maps]
        self._drifts = [0 * own.matrix for own in self._maps]
        self._squares, self._n_steps, self._device = [0.0] * len(maps), 0, device

    @property
    def maps(self) -> list[Map]:
        return [Map(*(to_numpy(part).copy() for part in own)) for own in self._maps]

    def step(self, batch: Pairs) -> None:
        self._n_steps += 1
        for at, gradient in enumerate(gradients(self._maps, batch, self._temperature, self._device)):
            self._drifts[at] += (1 - _MOMENTUM) * (gradient - self._drifts[at])
            self._squares[at] += (1 - _MEMORY) * (float((gradient**2).mean()) - self._squares[at])
            typical = (self._squares[at] / (1 - _MEMORY**self._n_steps)) ** 0.5 * (1 - _MOMENTUM**self._n_steps)
            self._maps[at].matrix[...] -= self._rate * self._sizes[at] / (typical + TINY) * self._drifts[at]


def gradients(maps: list[Map], batch: Pairs, temperature: float, device: str) -> list[Array]:
    """Of the summed cross-entropy of picking each sample's partner, times the temperature, for each map's matrix."""
    views = [
        view if device == "cpu" else to_device(view.toarray() if sparse.issparse(view) else view, device)
        for view in batch.views
    ]
    outputs = [own(view) for own, view in zip(maps, views, strict=True)]
    xp, lengths = namespace(outputs[0]), [row_norms(output)[:, None] + 1e-6 for output in outputs]
    points = [output / length for output, length in zip(outputs, lengths, strict=True)]
    pulls = [xp.zeros_like(own) for own in points]
    for first, second, rows in batch.view_pairs():
        one, other = points[first][rows], points[second][rows]
        odds = xp.exp(one @ other.T / temperature)
        shares = odds / xp.sum(odds, axis=0) + odds / xp.sum(odds, axis=1)[:, None]
        pulls[first][rows] += shares @ other - 2 * other
        pulls[second][rows] += shares.T @ one - 2 * one
    parts = zip(views, pulls, points, lengths, strict=True)
    return [view.T @ ((pull - own * xp.vecdot(pull, own)[:, None]) / length) for view, pull, own, length in parts]
