"""The MvLNet article's ways to score samples that a fit never saw."""

from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from manyview._arrays import Floats
from manyview.data.multiview import MultiView
from manyview.inference.model import FittedModel
from manyview.tasks.metrics import mean_average_precision, recognition_scores
from manyview.tasks.search import best_matches

_MOST_QUERIES = 10_000  # MAP ranks the whole gallery for each query


class Labelled(NamedTuple):
    points: Floats
    labels: Any


def train_and_test(data: MultiView, rng: np.random.Generator) -> tuple[MultiView, MultiView]:
    """The file's own parts, or else random halves. Either way the rows are shuffled."""
    shuffled = data.take(rng.permutation(len(data)))
    if data.parts is not None and len(set(data.parts)) == 2:
        return shuffled.split()
    return shuffled.take(slice(len(data) // 2)), shuffled.take(slice(len(data) // 2, None))


def view_outputs(model: FittedModel, data: MultiView) -> dict[str, Labelled]:
    """For each view, the samples that have it, in the shared space."""
    return {name: Labelled(model.transform_shared(part), part.labels) for name, part in data.by_view().items()}


def recognition(known: Labelled, unseen: Labelled) -> dict[str, float]:
    """The scores of giving each unseen sample the label of the nearest known one."""
    return recognition_scores(unseen.labels, known.labels[best_matches(unseen.points, known.points, 1)[0][:, 0]])


def retrieval(outputs: dict[str, Labelled]) -> dict[str, float]:
    """MAP of each view's queries against each other view's gallery."""
    return {
        f"{source} -> {target}": mean_average_precision(
            outputs[source].points[:_MOST_QUERIES], outputs[source].labels[:_MOST_QUERIES], *outputs[target]
        )
        for source, target in permutations(outputs, 2)
    }
