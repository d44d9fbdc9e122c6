"""The MvLNet article's three protocols, on samples that the fit never saw."""

from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from manyview._arrays import Floats
from manyview.data.multiview import MultiView
from manyview.graph.kmeans import kmeans
from manyview.models.base import MultiViewClusterer
from manyview.tasks.metrics import clustering_scores, mean_average_precision, recognition_scores
from manyview.tasks.search import best_matches

_MOST_QUERIES = 10_000  # MAP ranks the whole gallery for each query


def train_and_test(data: MultiView, rng: np.random.Generator) -> tuple[MultiView, MultiView]:
    """The file's own parts, or else random halves. Either way the rows are shuffled."""
    shuffled = data.take(rng.permutation(len(data)))
    if data.parts is not None and len(set(data.parts)) == 2:
        return shuffled.split()
    return shuffled.take(slice(len(data) // 2)), shuffled.take(slice(len(data) // 2, None))


def evaluate(model: MultiViewClusterer, data: MultiView, *, random_state: int = 0) -> pd.DataFrame:
    """Score clustering, recognition and retrieval on the test part of labelled data, per view and joint.

    The parts are the file's own, or random halves. An unfitted model is fitted on the train part first; a
    fitted one must not have seen the test part. The rows of the result are (task, view):

    - prediction: the clusters from `predict`.
    - clustering: k-means with 10 restarts on a view's outputs, or on all views' side by side.
    - recognition: the label of the nearest train sample.
    - retrieval: MAP of one view's queries against another view's gallery.
    """
    rng = np.random.default_rng(random_state)
    train, test = train_and_test(data, rng)
    known_part, test = train.labelled(), test.labelled()
    if not hasattr(model, "labels_"):
        model = clone(model).fit(train.with_labels(None))
    train, test = model.prepare(known_part), model.prepare(test)
    known, unseen = _view_outputs(model, train), _view_outputs(model, test)

    def clustered(points: Floats, labels: Any) -> dict[str, float]:
        return clustering_scores(labels, kmeans(points, min(model.n_clusters_, len(points)), rng, restarts=10))

    def recognised(examples: tuple[Floats, Any], points: Floats, labels: Any) -> dict[str, float]:
        return recognition_scores(labels, examples[1][best_matches(points, examples[0], 1)[0][:, 0]])

    scores = {("prediction", "joint"): clustering_scores(np.asarray(test.labels), model.predict(test))}
    scores |= {("clustering", name): clustered(*outputs) for name, outputs in unseen.items()}
    scores["clustering", "joint"] = clustered(_side_by_side(model, test, unseen), test.labels)
    scores |= {("recognition", name): recognised(known[name], *unseen[name]) for name in unseen if name in known}
    scores["recognition", "joint"] = recognised(
        (model.transform(train), train.labels), model.transform(test), test.labels
    )
    for source, target in permutations(unseen, 2):
        queries, labels = (part[:_MOST_QUERIES] for part in unseen[source])
        scores["retrieval", f"{source} -> {target}"] = {"map": mean_average_precision(queries, labels, *unseen[target])}
    return pd.DataFrame(list(scores.values()), pd.MultiIndex.from_tuples(list(scores), names=["task", "view"]))


def _view_outputs(model: MultiViewClusterer, data: MultiView) -> dict[str, tuple[Floats, Any]]:
    """For each view, the shared-space points and the labels of the samples that have it."""
    parts = {name: data.select([name]).take(has) for name, has in data.present.items() if has.any()}
    return {name: (model.transform_shared(part), part.labels) for name, part in parts.items()}


def _side_by_side(model: MultiViewClusterer, data: MultiView, outputs: dict[str, tuple[Floats, Any]]) -> Floats:
    mean = model.transform_shared(data)
    blocks = [mean.copy() for _ in outputs]
    for block, (name, (points, _)) in zip(blocks, outputs.items(), strict=True):
        block[data.present[name]] = points
    return np.hstack(blocks)
