"""One fit of one method, and its scores."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from manyview._arrays import Floats, unit_rows
from manyview.data.multiview import MultiView
from manyview.errors import InputError
from manyview.inference.steps import scale
from manyview.models.base import MultiViewEstimator
from manyview.preprocessing.encoders import scaling_of
from manyview.preprocessing.pairwise import take_samples
from manyview.preprocessing.scaling import fit_scaling
from manyview.tasks.metrics import clustering_scores
from manyview.tasks.protocols import Labelled, recognition, retrieval, train_and_test, view_outputs


@dataclass
class Trial:
    method: str
    setting: dict[str, Any]  # one point of the method's grid
    model: Any
    task: str
    order: str  # "shuffled" or "file"
    seed: int


class _Foreign:
    """Gives another library's estimator the scaled views: side by side for scikit-learn's, else as a list."""

    def __init__(self, model: Any, train: MultiView):
        order, self.model = np.arange(len(train)), model
        self.scalings = {
            name: fit_scaling(view[train.present[name]], scaling_of(train, name, order).replace("mixed", "standard"))
            for name, view in train.views.items()
        }
        self.joined = type(model).__module__.startswith("sklearn.") or getattr(model, "single_view", False)

    def inputs(self, data: MultiView) -> Any:
        scaled = (scale(self.scalings[name], view) for name, view in data.views.items())
        views = [unit_rows((view.toarray() if sparse.issparse(view) else view).astype(float)) for view in scaled]
        return np.hstack(views) if self.joined else views

    def embed(self, data: MultiView) -> list[Floats]:
        outputs = self.model.transform(self.inputs(data))
        return [outputs] if isinstance(outputs, np.ndarray) and outputs.ndim == 2 else list(outputs)


def run_trial(trial: Trial, data: MultiView) -> dict[str, Any]:
    """The scores, time and, for unlabelled data, the clusters; or the error that the method raised."""
    try:
        return (_cluster if trial.task == "clustering" else _embed)(trial, clone(trial.model), data)
    except Exception as error:  # one method's failure must not end the comparison
        return {"error": f"{type(error).__name__}: {error}"}


def _cluster(trial: Trial, model: Any, data: MultiView) -> dict[str, Any]:
    rows = np.arange(len(data)) if trial.order == "file" else np.random.default_rng(trial.seed).permutation(len(data))
    part = take_samples(data, rows).with_labels(None)
    inputs = part if isinstance(model, MultiViewEstimator) else _Foreign(model, part).inputs(part)
    start = time.perf_counter()
    found = np.asarray(model.fit_predict(inputs))[np.argsort(rows)]
    seconds = time.perf_counter() - start
    return ({"clusters": found.tolist()} if data.labels is None else clustering_scores(data.labels, found)) | {
        "seconds": seconds
    }


def _embed(trial: Trial, model: Any, data: MultiView) -> dict[str, Any]:
    train, test = train_and_test(data, np.random.default_rng(trial.seed))
    foreign = None if isinstance(model, MultiViewEstimator) else _Foreign(model, train)
    start = time.perf_counter()
    model.fit(foreign.inputs(train) if foreign else train.with_labels(None))
    seconds = {"seconds": time.perf_counter() - start}
    train, test = train.labelled(), test.labelled()
    if trial.task == "recognition":
        points = (np.hstack(foreign.embed(part)) if foreign else model.model_.transform(part) for part in (train, test))
        return recognition(*map(Labelled, points, (train.labels, test.labels), strict=True)) | seconds
    test = test.take(np.all(list(test.present.values()), axis=0))
    outputs = (
        {str(at): Labelled(points, test.labels) for at, points in enumerate(foreign.embed(test))}
        if foreign
        else view_outputs(model.model_, test)
    )
    if len(outputs) < 2:
        raise InputError("Retrieval needs two or more views, and an output for each.")
    return {"map": float(np.mean(list(retrieval(outputs).values())))} | seconds
