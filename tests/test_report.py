import shutil
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

import manyview as mv
from manyview.report import findings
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


def test_the_map_keeps_the_clusters_apart(report):
    places, clusters = report.map[["x", "y"]], report.map["cluster"]
    assert KNeighborsClassifier(10).fit(places, clusters).score(places, clusters) == 1


def test_a_sampled_map_shows_even_the_smallest_cluster(monkeypatch):
    monkeypatch.setattr(findings, "MOST_POINTS", 60)
    views, _ = planted(n=900, shares=[0.6, 0.38, 0.02])
    sizes = mv.Report(mv.AutoCluster(3).fit(views), views).map["cluster"].value_counts()
    assert (sizes.sum(), len(sizes), sizes.min() >= 10) == (60, 3, True)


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
    [(name, (0,) * (name == "features")) for name in mv.plots.__all__]
    + [("cluster_map", ("label",)), ("cluster_map", ("confidence",))],
)
def test_each_plot_draws(report, name, arguments):
    if name == "convergence":
        report = mv.Report(mv.JWHMSC(3).fit(report.data), report.data)
    figure = getattr(mv.plots, name)(report, *arguments)
    figure.savefig(picture := BytesIO(), format="pdf")
    assert figure.axes[0].has_data()
    assert picture.getvalue().startswith(b"%PDF")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
@pytest.mark.parametrize("width", [1200, 360])
def test_the_page_in_a_browser(report, tmp_path, width):
    from playwright.sync_api import sync_playwright

    report.save(path := tmp_path / "report.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": width, "height": 800}
        )
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        by_cluster = page.evaluate("canvas.toDataURL()")
        page.select_option("#colour", "confidence")
        assert page.evaluate("canvas.toDataURL()") != by_cluster
        page.select_option("#colour", "label")
        assert HOSTILE in page.inner_text("#legend")
        page.hover("#map", position=dict(zip("xy", page.evaluate("places[0]"), strict=True)))
        name, cluster = page.inner_text("#tip").split("\n")[:2]
        assert cluster.startswith(f"cluster {pd.Series(report.model.labels_, report.model.ids_)[name]},")
        assert (page.title(), page.locator("img").count(), page.inner_text("pre")) == (
            "3 clusters in 180 samples",
            0,
            HOSTILE,
        )
        assert (errors, requests) == ([], [path.as_uri()])
