import json

import joblib
import numpy as np
import pandas as pd
import pytest
from cca_zoo.linear import CCA
from distributed import LocalCluster
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans

import manyview as mv
from tests.conftest import planted, run


class Blocks(BaseEstimator):
    """Looks at nothing but row order."""

    def __init__(self, n_clusters=2):
        self.n_clusters = n_clusters

    def fit_predict(self, views):
        return np.arange(len(views[0])) * self.n_clusters // len(views[0])


@pytest.fixture
def data():
    views, labels = planted()
    return mv.MultiView(views, labels=labels).take(np.argsort(labels))


def test_rows_are_shuffled_and_the_order_check_shows_a_leak(data):
    summary = mv.compare(data, ["auto", Blocks(), KMeans()], seeds=2, order_check=True).summary()
    assert summary["acc_in_file_order"].tolist() == [1, 1, 1]
    assert summary["acc"]["auto"] == summary["acc"]["KMeans"] == 1
    assert summary["acc"]["Blocks"] < 0.5
    assert summary["acc_sd"]["Blocks"] > 0


def test_the_best_of_a_grid_is_marked_in_every_format(data):
    result = mv.compare(data, {"a_b": KMeans(), "auto": "auto"}, seeds=1, grids={"a_b": {"n_clusters": [2, 3, 5]}})
    assert result.summary()["label_tuned"].tolist() == [True, False]
    assert "| a_b (label-tuned: n_clusters=3) | 100.0" in result.render("markdown")
    assert r"a\_b (label-tuned: n\_clusters=3)" in result.render("latex")
    assert "true,n_clusters=3" in result.render("csv")


@pytest.mark.parametrize(("task", "metric"), [("recognition", "acc"), ("retrieval", "map")])
def test_the_other_tasks_take_own_and_foreign_methods(data, task, metric):
    summary = mv.compare(data, {"ours": "cca", "theirs": CCA(2)}, task=task, seeds=1).summary()
    assert summary[metric].gt(0.9).tolist() == [True, True]


def test_without_labels_it_reports_agreement(data):
    agreement = mv.compare(data.with_labels(None), ["auto", "gmc", Blocks()], seeds=2).agreement()
    assert agreement.loc["auto", "gmc"] == 1
    assert agreement.loc["auto", "Blocks"] < 0.05


def test_an_interrupted_run_resumes(data, tmp_path, monkeypatch):
    calls, original = [], Blocks.fit_predict

    def counted(self, views):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return original(self, views)

    monkeypatch.setattr(Blocks, "fit_predict", counted)
    with pytest.raises(KeyboardInterrupt):
        mv.compare(data, [Blocks()], seeds=4, cache=tmp_path)
    assert len(mv.compare(data, [Blocks()], seeds=4, cache=tmp_path).runs) == 4
    assert len(calls) == 5
    mv.compare(data.take(slice(100)), [Blocks()], seeds=1, cache=tmp_path)
    assert len(calls) == 6


def test_a_failing_method_shows_in_the_status_but_ends_nothing(folder):
    line = "compare rna.csv protein.csv --labels kinds.csv --methods sklearn.svm.SVC,spectral "
    line += "--grid spectral:view=0,1 --seeds 1"
    for _ in range(2):
        result = run(line, 1)
        assert "SVC failed" in result.stderr
        assert "label-tuned" in result.stdout
    assert pd.read_csv("manyview-comparison/comparison.csv")["acc"].tolist() == [1]


def test_trials_run_on_a_dask_cluster(folder):
    with LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        line = f"compare rna.csv protein.csv --labels kinds.csv --methods gmc --json --dask {cluster.scheduler_address}"
        assert json.loads(run(line).stdout)["methods"]["gmc"]["acc"] == 1
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) > 0
    assert joblib.effective_n_jobs(None) == 1
