"""All of a model's scores on samples that its fit never saw."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from manyview._arrays import Floats
from manyview.data.multiview import MultiView
from manyview.graph.kmeans import kmeans
from manyview.inference.model import FittedModel, as_fitted
from manyview.tasks.metrics import clustering_scores
from manyview.tasks.protocols import Labelled, recognition, retrieval, train_and_test, view_outputs


def evaluate(model: Any, data: MultiView, *, random_state: int = 0) -> pd.DataFrame:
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
    fitted = as_fitted(model if hasattr(model, "labels_") else clone(model).fit(train.with_labels(None)))
    train, test = fitted.prepare(known_part), fitted.prepare(test)
    known, unseen = view_outputs(fitted, train), view_outputs(fitted, test)

    def clustered(points: Floats, labels: Any) -> dict[str, float]:
        return clustering_scores(labels, kmeans(points, min(fitted.n_clusters_, len(points)), rng, restarts=10))

    scores = {("prediction", "joint"): clustering_scores(np.asarray(test.labels), fitted.predict(test))}
    scores |= {("clustering", name): clustered(*outputs) for name, outputs in unseen.items()}
    scores["clustering", "joint"] = clustered(_side_by_side(fitted, test, unseen), test.labels)
    scores |= {("recognition", name): recognition(known[name], unseen[name]) for name in unseen if name in known}
    scores["recognition", "joint"] = recognition(
        *(Labelled(fitted.transform(part), part.labels) for part in (train, test))
    )
    scores |= {("retrieval", pair): {"map": score} for pair, score in retrieval(unseen).items()}
    return pd.DataFrame(list(scores.values()), pd.MultiIndex.from_tuples(list(scores), names=["task", "view"]))


def _side_by_side(model: FittedModel, data: MultiView, outputs: dict[str, Labelled]) -> Floats:
    mean = model.transform_shared(data)
    blocks = [mean.copy() for _ in outputs]
    for block, (name, (points, _)) in zip(blocks, outputs.items(), strict=True):
        block[data.present[name]] = points
    return np.hstack(blocks)
