"""Learn how a cosine tells a true partner from none."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from manyview._arrays import Floats
from manyview.graph.neighbours import top_k
from manyview.inference.extension import RIVALS
from manyview.models.matcher.pairs import Map, Pairs

_PRIOR = 1e-3  # keeps the slope finite where the held-back pairs are all matched


def fit_odds(held: Pairs, maps: list[Map]) -> Floats:
    """Views x views x 2: the slope and intercept of the log likelihood ratio of a partner against a stranger."""
    odds = np.zeros((len(maps), len(maps), 2))
    for (first, second), cosines in held.cosines(maps).items():
        odds[first, second], odds[second, first] = _line(cosines), _line(cosines.T)
    return odds


def _line(cosines: Floats) -> Floats:
    """Each query picks among its best matches and "none of these", with its partner in the gallery and without."""
    size, top = len(cosines), min(RIVALS, len(cosines) - 1)
    matches, best = top_k(cosines, top)
    strangers = top_k(np.where(np.eye(size, dtype=bool), -1, cosines), top)[1]
    scores, found = np.vstack([best, strangers], dtype=float), best[matches == np.arange(size)[:, None]].astype(float)

    def surprise(line: Floats) -> float:
        own, all_of_them = (line[0] * part + line[1] - np.log(size) for part in (found, scores))
        return float(np.logaddexp(0, logsumexp(all_of_them, axis=1)).sum() - own.sum() + _PRIOR * line @ line)

    return np.asarray(minimize(surprise, [10.0, 0.0], bounds=[(0, None), (None, None)]).x)
