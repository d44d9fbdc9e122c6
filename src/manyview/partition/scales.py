"""Score each number of clusters, and pick the numbers for the levels."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from manyview._arrays import Ints
from manyview._threads import thread_map
from manyview.partition.candidates import Candidates
from manyview.partition.consensus import good_ones
from manyview.partition.cuts import adjusted_rand, count
from manyview.partition.modes import SMALLEST_GROUP
from manyview.partition.quality import qualities, quality, recognisability

_ALL_UP_TO, _GROWTH = 12, 1.2  # beyond that, numbers less than a fifth apart give much the same partition
_COMMUNITY_RUNS = 3  # with two of k-means, enough to see whether methods agree
_GIVE_UP_BELOW = 0.8  # of the best score; it seldom recovers from there
_MANY, _DECISIVE = 128, 1.5  # so many clusters are accepted at once if they score that many times the best of few
_FAR_FEWER, _MARGIN = 4, 3.0  # times the squared share of samples that many clusters fail to recognise
_LEVEL_SPACING = 1.6  # closer levels tell the same story
MOST_LEVELS = 5  # as many as a reader will compare; at that spacing they span a factor of six or more
_AGREEMENT_POWER = 0.25  # five candidates give a noisy estimate, so it only settles near ties


@dataclass
class Scale:
    candidates: list[Ints]  # the best first
    score: float
    recognisability: float


def score_scales(candidates: Candidates, rng: np.random.Generator) -> dict[int, Scale]:
    """Numbers of clusters from 2 upwards, until the clusters are too small or their score has fallen."""
    most = max(len(candidates.fusion.encoded) // SMALLEST_GROUP, 2)
    grid = [round(_ALL_UP_TO * _GROWTH**step) for step in range(30)]
    scales: dict[int, Scale] = {}

    def add(numbers: Iterable[int]) -> None:
        numbers = sorted(set(numbers) - set(scales))
        communities = [candidates.communities(number, _COMMUNITY_RUNS) for number in numbers]
        jobs = zip(numbers, communities, rng.spawn(len(numbers)), strict=True)
        scales.update(zip(numbers, thread_map(lambda job: _score(candidates, *job), jobs), strict=True))

    def best() -> int:
        return max(scales, key=lambda number: scales[number].score)

    high = min(_ALL_UP_TO, most)
    add(range(2, high + 1))
    # Between a few large clusters and very many tight ones, no number need score well. So those are looked at now.
    to_beat = _DECISIVE * scales[best()].score
    small = candidates.small_communities(rng) if to_beat < 1 and most > _MANY else None
    if small is not None and _MANY < count(small) <= most and _beats(candidates, small, to_beat):
        add([count(small)])
    else:
        while high < most and candidates.communities(high, 1):
            if high >= 2 * best() and scales[max(scales)].score < _GIVE_UP_BELOW * scales[best()].score:
                break
            high = min(int(high * _GROWTH**2), most)
            add(number for number in grid if number <= high)
    # The grid is coarse there, so the numbers that Leiden itself arrived at are tried too.
    near = best() / _GROWTH, min(best() * _GROWTH, most)
    add(number for number in candidates.community_counts() if near[0] < number <= near[1])
    return _favouring_few(scales, best())


def _favouring_few(scales: dict[int, Scale], best: int) -> dict[int, Scale]:
    """A continuum can be cut about as well into many pieces as into few. Many must then win by a margin."""
    few = [scale.score for number, scale in scales.items() if number <= best / _FAR_FEWER]
    discount = max(1 - _MARGIN * (1 - scales[best].recognisability) ** 2, _GIVE_UP_BELOW)
    if max(few, default=0) <= discount * scales[best].score:
        return scales
    return {k: replace(one, score=one.score * discount) if k > best / _FAR_FEWER else one for k, one in scales.items()}


def _score(candidates: Candidates, n_clusters: int, communities: list[Ints], rng: np.random.Generator) -> Scale:
    """Quality is nearly flat over a wide range of numbers. At the natural one, clusters are also compact, and
    different methods find the same ones.
    """
    found = [candidates.graph.refine(labels, 2) for labels in communities + candidates.centroids(n_clusters, rng)]
    values = qualities(candidates.fusion, found)
    found = [found[at] for at in np.argsort(-values, kind="stable")]
    agreement = max(float(np.mean([adjusted_rand(found[0], one) for one in found])), 0)
    recognised = recognisability(candidates.directions, found[0])
    return Scale(found, float(values.max()) * recognised * agreement**_AGREEMENT_POWER, recognised)


def _beats(candidates: Candidates, labels: Ints, score: float) -> bool:
    value = quality(candidates.fusion, labels)
    return value > score and value * recognisability(candidates.directions, labels) > score


def most_typical(scales: dict[int, Scale]) -> int:
    """Of the numbers that score nearly best, the one whose partition agrees most with those of the others.

    Scores are often flat around their peak, and then chance decides which of them is highest.
    """
    numbers, leads = good_ones(list(scales), np.array([scale.score for scale in scales.values()]))
    best = [scales[number].candidates[0] for number in numbers]
    return numbers[int(np.argmax([leads @ [adjusted_rand(one, other) for other in best] for one in best]))]


def level_counts(scores: dict[int, float], chosen: int) -> list[int]:
    """`chosen`, and the best numbers that are well apart from it and from each other."""
    counts = [chosen]
    for number in sorted(scores, key=lambda number: -scores[number]):
        if (
            number > 1
            and len(counts) < MOST_LEVELS
            and all(max(number / one, one / number) >= _LEVEL_SPACING for one in counts)
        ):
            counts.append(number)
    return sorted(counts)
