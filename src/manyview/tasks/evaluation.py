"""All of a model's scores on samples that its fit never saw."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from manyview._arrays import Floats
from manyview.data.multiview import MultiView
from manyview.errors import InputError
from manyview.graph.kmeans import kmeans
from manyview.inference.model import FittedModel, as_fitted
from manyview.inference.pairing import partner_scores
from manyview.tasks.metrics import clustering_scores
from manyview.tasks.protocols import Labelled, recognition, retrieval, train_and_test, view_outputs


def evaluate(model: Any, data: MultiView, *, random_state: int = 0) -> pd.DataFrame:
    """Score a model on the test part of the data, per view and joint.

    The parts are the file's own, or random halves. An unfitted model is fitted on the train part first; a
    fitted one must not have seen the test part. The rows of the result are (task, view):

    - matching: how often a sample's own partner in another view is among its 1, 5 or 10 nearest, and its median rank,
      in a gallery of all test samples. This needs no labels, and the other tasks do.
    - prediction: the clusters from `predict`.
    - clustering: k-means with 10 restarts on a view's outputs, or on all views' side by side.
    - recognition: the label of the nearest train sample.
    - retrieval: MAP of one view's queries against another view's gallery.
    """
    rng, is_fitted = np.random.default_rng(random_state), isinstance(getattr(model, "model_", model), FittedModel)
    if data.labels is None and len(data.views) < 2:
        raise InputError("There is nothing to score. Give two or more views, or name labels with --labels.")
    train, test = train_and_test(data, rng)
    labelled = None if data.labels is None else (train.labelled(), test.labelled())
    fitted = as_fitted(model if is_fitted else clone(model).fit(train.with_labels(None)))
    scores = _by_labels(fitted, fitted.prepare(labelled[0]), fitted.prepare(labelled[1]), rng) if labelled else {}
    scores |= {("matching", pair): found for pair, found in partner_scores(fitted, fitted.prepare(test)).items()}
    if not scores:
        raise InputError("No sample of the test part has two views, so there is nothing to score.")
    return pd.DataFrame(list(scores.values()), pd.MultiIndex.from_tuples(list(scores), names=["task", "view"]))


def _by_labels(
    model: FittedModel, train: MultiView, test: MultiView, rng: np.random.Generator
) -> dict[tuple[str, str], dict[str, float]]:
    known, unseen = view_outputs(model, train), view_outputs(model, test)

    def clustered(points: Floats, labels: Any) -> dict[str, float]:
        return clustering_scores(labels, kmeans(points, min(model.n_clusters_, len(points)), rng, restarts=10))

    scores = {}
    if model.hierarchy:
        scores["prediction", "joint"] = clustering_scores(np.asarray(test.labels), model.predict(test))
        scores |= {("clustering", name): clustered(*outputs) for name, outputs in unseen.items()}
        scores["clustering", "joint"] = clustered(_side_by_side(model, test, unseen), test.labels)
    scores |= {("recognition", name): recognition(known[name], unseen[name]) for name in unseen if name in known}
    scores["recognition", "joint"] = recognition(
        *(Labelled(model.transform(part), part.labels) for part in (train, test))
    )
    return scores | {("retrieval", pair): {"map": score} for pair, score in retrieval(unseen).items()}


def _side_by_side(model: FittedModel, data: MultiView, outputs: dict[str, Labelled]) -> Floats:
    mean = model.transform_shared(data)
    blocks = [mean.copy() for _ in outputs]
    for block, (name, (points, _)) in zip(blocks, outputs.items(), strict=True):
        block[data.present[name]] = points
    return np.hstack(blocks)
