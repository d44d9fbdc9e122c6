"""`manyview.compare`: plan the trials, run them through joblib, and keep them for a resumed run."""

import json
from collections.abc import Mapping, Sequence
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import joblib
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from manyview import __version__
from manyview._checks import check_choice, check_count
from manyview._progress import track
from manyview.comparison.table import Comparison
from manyview.comparison.trial import Trial, run_trial
from manyview.data.multiview import Views, as_multiview
from manyview.errors import InputError
from manyview.io.atomic import write_files
from manyview.methods import configure, make_method

TASKS = ("clustering", "recognition", "retrieval")


def compare(
    views: Views,
    methods: Sequence[Any] | Mapping[str, Any] = ("auto", "jwhmsc", "spectral", "gmc"),
    *,
    task: Literal["clustering", "recognition", "retrieval"] = "clustering",
    n_clusters: int | None = None,
    seeds: int = 3,
    grids: Mapping[str, Mapping[str, Sequence[Any]]] | None = None,
    order_check: bool = False,
    n_jobs: int | None = None,
    cache: str | PathLike[str] | None = None,
) -> Comparison:
    """Run several methods on shuffled rows, and score them against the labels or, without labels, each other.

    Parameters
    ----------
    methods : names, estimators, or a dict of name -> estimator
        Estimators of other libraries get the scaled views: scikit-learn's own, and any with the attribute
        `single_view = True`, side by side as one matrix; all others as a list.
    task : "clustering" fits all rows; the others fit the train part, or a random half, and score the rest
    n_clusters : by default the number of classes or, without labels, the number that `AutoCluster` finds
    grids : for a method's name, the values to try; its best score is then marked as label-tuned
    order_check : also score the rows in file order, which shows whether a method profits from sorted classes
    n_jobs : as in joblib, whose `parallel_config` can hand the trials to a Dask or Ray cluster
    cache : a folder that keeps each finished trial, so that an interrupted run resumes
    """
    data, grids = as_multiview(views), grids or {}
    check_choice("task", task, TASKS)
    if data.labels is None and (task != "clustering" or grids or order_check):
        raise InputError("Recognition, retrieval, grids and the order check all need labels. Name them with --labels.")
    if order_check and task != "clustering":
        raise InputError("The order check is for clustering.")
    named = (
        dict(methods) if isinstance(methods, Mapping) else _named([methods] if isinstance(methods, str) else methods)
    )
    models = {name: make_method(method) if isinstance(method, str) else method for name, method in named.items()}
    for name in grids:
        check_choice("A method named in a grid", name, models)
    if n_clusters is None:
        n_clusters = (
            make_method("auto").fit(data).n_clusters_ if data.labels is None else pd.Series(data.labels).nunique()
        )
    orders = ("shuffled", "file") if order_check else ("shuffled",)
    trials = [
        Trial(name, setting, _prepared(model, setting, n_clusters, seed), task, order, seed)
        for name, model in models.items()
        for setting, order, seed in product(
            ParameterGrid(dict(grids.get(name, {}))), orders, range(check_count("seeds", seeds))
        )
    ]
    results = _run(trials, data, n_jobs, None if cache is None else Path(cache))
    records = [
        {
            "method": trial.method,
            "setting": ", ".join(f"{key}={value}" for key, value in trial.setting.items()),
            "order": trial.order,
            "seed": trial.seed,
        }
        | result
        for trial, result in zip(trials, results, strict=True)
    ]
    return Comparison(pd.DataFrame(records), n_clusters)


def _named(methods: Sequence[Any]) -> dict[str, Any]:
    named = {method if isinstance(method, str) else type(method).__name__: method for method in methods}
    if len(named) < max(len(methods), 1):
        raise InputError("Give at least one method, and pass a dict of names if two are of the same kind.")
    return named


def _prepared(model: Any, setting: dict[str, Any], n_clusters: int, seed: int) -> Any:
    shared = {"n_clusters": n_clusters, "random_state": seed}
    return configure(
        clone(model), **{name: value for name, value in shared.items() if name in model.get_params()} | setting
    )


def _run(trials: list[Trial], data: Any, n_jobs: int | None, cache: Path | None) -> list[dict[str, Any]]:
    results: dict[int, dict[str, Any]] = {}
    paths: dict[int, Path] = {}
    if cache is not None:
        digest = joblib.hash((__version__, data.views, data.present, data.labels, data.parts, data.batch, data.known))
        paths = {at: cache / f"{joblib.hash((digest, trial))}.json" for at, trial in enumerate(trials)}
        results = {at: json.loads(path.read_text()) for at, path in paths.items() if path.exists()}
    waiting = [at for at in range(len(trials)) if at not in results]
    with joblib.Parallel(n_jobs) as parallel:
        # Batches, as not every backend can hand back results one by one.
        size = joblib.effective_n_jobs(n_jobs)
        size *= 1 if size == 1 else 2
        for batch in track([waiting[start : start + size] for start in range(0, len(waiting), size)], "Comparing"):
            results |= zip(batch, parallel(joblib.delayed(run_trial)(trials[at], data) for at in batch), strict=True)
            write_files(
                {paths[at]: json.dumps(results[at]).encode() for at in batch if paths and "error" not in results[at]}
            )
    return [results[at] for at in range(len(trials))]
