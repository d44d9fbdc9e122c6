import json
import subprocess
import sys
from io import BytesIO

import numpy as np
import pytest

import manyview as mv
from tests.conftest import QUICK, frames, planted

HOSTILE = '</script><img src=x onerror="document.title=1">$\\frac$'


@pytest.fixture(scope="module")
def report():
    views, labels = planted()
    tables = frames(views, (HOSTILE, "protein"))
    tables["protein"][f"marker {HOSTILE}"] = 10.0 * (labels == 0)
    tables = {name: table.set_axis([f"{HOSTILE}{row}" for row in range(180)]) for name, table in tables.items()}
    data = mv.MultiView(tables, labels=np.array([HOSTILE, "b", "c"])[labels])
    return mv.Report(mv.AutoCluster().fit(data), data, command=HOSTILE)


def test_the_feature_table_names_a_planted_marker(report):
    cluster = report.model.labels_[report.data.labels == HOSTILE][0]
    best = report.features[report.features["cluster"] == cluster].iloc[0]
    assert (best["view"], best["feature"]) == ("protein", f"marker {HOSTILE}")
    assert best[["effect", "mean_inside", "mean_outside"]].tolist() == pytest.approx([4.5**0.5, 10, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("model", "n"),
    [(mv.AutoCluster(1), 1), (mv.AutoCluster(), 3), (mv.MvLNet(3, recipe=QUICK), 90), (mv.baselines.GMC(3), 90)],
)
def test_a_page_is_made_for_any_model_and_size(model, n):
    views, _ = planted(n=n)
    report = mv.Report(model.fit(views), views)
    assert f"in {n} samples" in report.html()
    assert "<iframe" in report._repr_html_()


def test_other_data_is_refused(report):
    with pytest.raises(mv.InputError, match="data that the model was fitted on"):
        mv.Report(report.model, report.data.take(slice(None, None, -1)))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [(name, (0,) * (name == "features")) for name in mv.plots.__all__ if name != "survival"]
    + [("cluster_map", ("label",)), ("cluster_map", ("confidence",))],
)
def test_each_plot_draws(report, name, arguments):
    if name == "convergence":
        report = mv.Report(mv.JWHMSC(3).fit(report.data), report.data)
    figure = getattr(mv.plots, name)(report, *arguments)
    figure.savefig(picture := BytesIO(), format="pdf")
    assert figure.axes[0].has_data()
    assert picture.getvalue().startswith(b"%PDF")


def test_small_maps_are_vectors_and_figures_name_their_cluster_and_fit_long_names(report):
    mv.plots.cluster_map(report).savefig(picture := BytesIO(), format="pdf")
    assert b"/Subtype /Image" not in picture.getvalue()
    assert mv.plots.features(report, 2).axes[0].get_title() == "Cluster 2"
    long = report.data.with_labels([f"{'a very long name ' * 9}{label}" for label in report.model.labels_])
    for figure in (mv.plots.confusion(long := mv.Report(report.model, long)), mv.plots.cluster_map(long, "label")):
        figure.draw_without_rendering()
        assert figure.bbox_inches.padded(0.01).contains(*figure.get_tightbbox().min)
        assert figure.axes[0].get_position().width > 0.2
    assert {one.get_text()[-1] for one in mv.plots.confusion(long).axes[0].get_yticklabels()} == set("012")


def test_a_view_that_a_cluster_lacks_has_no_support():
    views, labels = planted()
    views[1][labels == 0] = np.nan
    model = mv.AutoCluster(3).fit(views)
    assert np.isnan(model.view_support_[1]).tolist() == [at == model.labels_[labels == 0][0] for at in range(3)]


def test_the_lines_that_repeat_a_run_work_from_the_results_folder(folder, monkeypatch):
    call = [
        sys.executable,
        "-m",
        "manyview",
        "cluster",
        "rna.csv",
        "--labels",
        "kinds.csv",
        "-o",
        "a/b c",
        "--no-report",
    ]
    subprocess.run(call, check=True, capture_output=True)
    command = json.loads((folder / "a/b c/run.json").read_text())["command"]
    assert command == "cd ../.. && manyview cluster rna.csv --labels kinds.csv -o 'a/b c' --no-report"
    data = mv.read({"genes": "rna.csv"}, labels="kinds.csv:kind")
    lines = mv.Report(model := mv.JWHMSC(2, random_state=3).fit(data), data).command
    monkeypatch.chdir(folder / "a")
    exec(lines, names := {})
    assert (repr(names["model"]), list(names["model"].labels_)) == (repr(model), list(model.labels_))
    assert "'genes' (90 x 12)" in mv.Report(model.fit(data[:90]), data[:90]).command
