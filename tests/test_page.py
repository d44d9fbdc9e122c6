"""Each of the page's interactions, in a browser."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import manyview as mv
from manyview.data.mixed import Expansion
from manyview.data.pretrained import Pretrained
from tests.conftest import frames, planted

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
HOSTILE = '=</script><img src=x onerror="document.title=1">{b}{a|x}'
CHART = "echarts.getInstanceByDom(document.querySelector('#%s .chart'))"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def report():
    """Six groups in two families, with a marker, labels, metadata and survival."""
    rng, (views, labels) = np.random.default_rng(0), planted(n=240, k=6, noise=0.35)
    tables = frames([view + 3 * (labels[:, None] % 2) for view in views], (HOSTILE, "protein"))
    tables["protein"][f"marker {HOSTILE}"] = 10.0 * (labels == 0)
    ids = [f"{HOSTILE}{row}" if row < 2 else f"s{row}" for row in range(240)]
    known = {"site": np.array(["b", HOSTILE])[labels % 2], "days": rng.exponential(1 + labels), "died": labels % 3 > 0}
    data = mv.MultiView(
        {name: table.set_axis(ids) for name, table in tables.items()},
        labels=np.array(["type 10", "type 9", HOSTILE, "d", "e", "f"])[labels],
        metadata=pd.DataFrame(known, ids),
    )
    model = mv.AutoCluster().fit(data)
    model.evidence_[6].confidence[[5, 17]] = 0.2
    return mv.Report(model, data, survival=("days", "died"), command=HOSTILE)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. No page may raise an error, or ask for anything."""
    faults, context = [], browser.new_context()

    def open_page(report, width=1200):
        report.save(path := tmp_path / "report.html")
        page = context.new_page()
        page.set_default_timeout(10_000)
        page.set_viewport_size({"width": width, "height": 900})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(("file:", "blob:", "data:")) or faults.append(sent.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture
def page(visit, report):
    return visit(report)


def option(page, figure):
    return page.evaluate(f"JSON.parse(JSON.stringify({CHART % figure}.getOption(), (_, v) => v?.buffer ? [...v] : v))")


def column(page, table, at):
    return page.locator(f"#{table} tbody td:nth-child({at})").all_inner_texts()


def saved(page, selector):
    with page.expect_download() as waiting:
        page.click(selector)
    return waiting.value.path()


def pixel(page, figure, point):
    page.locator(f"#{figure}").scroll_into_view_if_needed()
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    x, y = page.evaluate(f"{CHART % figure}.convertToPixel({{ gridIndex: 0 }}, {list(point)})")
    box = page.locator(f"#{figure} .chart").bounding_box()
    return box["x"] + x, box["y"] + y


def test_it_opens_with_the_verdict_and_users_text_stays_text(page, report):
    assert page.locator("header p").nth(1).inner_text() == report.model.explanation_
    page.click("#legend button >> nth=0")
    assert (page.title(), page.locator("img").count(), page.inner_text("pre")) == (
        "6 clusters in 240 samples",
        0,
        HOSTILE,
    )
    assert not page.locator("#counts").is_visible()
    page.click("#solver summary")
    assert len(option(page, "counts")["series"][0]["data"]) == len(report.model.n_clusters_scores_)


def test_the_whole_page_follows_the_level(page, report):
    accuracy = page.inner_text("[data-score=acc]")
    page.click("#levels button >> nth=0")
    assert column(page, "clusters", 2) == ["120", "120"]
    assert column(page, "samples", 2) == list(map(str, report.model.levels_[2][:20]))
    assert page.locator("#legend button").count() == len(option(page, "survival")["series"]) == 2
    assert [len(option(page, one)["xAxis"][0]["data"]) for one in ("markers", "views", "labels")] == [2, 2, 2]
    assert (accuracy, page.inner_text("[data-score=acc]")) == ("100.0%", "33.3%")
    assert page.locator("#covariates details >> nth=0").locator("tbody tr").count() == 2


def test_the_tree_picks_a_cluster_of_any_level(page, report):
    page.mouse.click(*pixel(page, "tree", (200, 0)))
    assert page.inner_text("#picked h3 >> nth=0") == "Cluster 1: 120 samples"
    finer = report.model.levels_.iloc[:, 1][report.model.levels_[2] == 1]
    assert page.locator("#picked p button").all_inner_texts() == list(map(str, sorted(set(finer))))


def test_a_picked_cluster_is_highlighted_with_its_markers_and_members(page, report):
    cluster = report.model.labels_[report.data.labels == "type 10"][0]
    page.click(f"#clusters button >> nth={cluster}")
    series = option(page, "map")["series"]
    assert [len(one["data"]) // 2 for one in series[:7]] == [200, *(40 * (np.arange(6) == cluster))]
    assert sorted(one[2] for one in series[-1]["data"]) == list(range(6))
    page.click("#next")
    assert page.inner_text("#tally") == "21 to 40 of 40"
    assert column(page, "samples", 1) == list(report.data.ids[report.model.labels_ == cluster][20:])
    assert page.inner_text(".markers tbody button >> nth=0") == f"marker {HOSTILE}"
    page.click(".markers tbody button >> nth=0")
    page.click("#clear")
    assert [len(one["data"]) // 2 for one in option(page, "map")["series"][1:9]] == [200, 0, 0, 0, 0, 0, 0, 40]


def test_pointing_names_a_sample_and_a_click_picks_its_cluster(page, report):
    place = pixel(page, "map", option(page, "map")["series"][3]["data"][:2])
    page.mouse.move(*place)
    name, cluster = page.inner_text(".tip").split("\n")[:2]
    assert (cluster.split(",")[0], report.samples["cluster"][name]) == ("cluster 2", 2)
    page.mouse.click(*place)
    assert page.inner_text("#picked h3 >> nth=0").startswith("Cluster 2")


def test_the_map_zooms_and_moves_by_mouse_and_keyboard(page):
    def window():
        page.wait_for_timeout(100)
        return [round(option(page, "map")["dataZoom"][0][end]) for end in ("start", "end")]

    page.click("#zoom-in")
    assert window() == [25, 75]
    page.press("#map", "ArrowRight")
    assert window() == [35, 85]
    page.check("#in-view")
    assert not page.inner_text("#tally").endswith("240")
    page.hover("#map .chart")
    page.mouse.down()
    page.mouse.move(750, 500, steps=3)
    page.mouse.up()
    assert window()[0] < 35
    page.click("#zoom-reset")
    assert (window(), page.inner_text("#tally")) == ([0, 100], "1 to 20 of 240")
    page.hover("#map .chart")
    page.mouse.wheel(0, -300)
    assert window()[0] > 0


def test_samples_are_found_sorted_filtered_and_saved(page, report):
    page.fill("#find", "S17")
    assert column(page, "samples", 1)[:2] == ["s17", "s170"]
    assert len(option(page, "map")["series"][-2]["data"]) == 1
    page.click("#clear")
    for _ in range(2):
        page.press("#samples th button >> nth=0", "Enter")
    assert column(page, "samples", 1)[:2] == ["s239", "s238"]
    assert page.evaluate("document.activeElement.textContent") == "id ↓"
    page.check("#doubtful")
    assert column(page, "samples", 1) == ["s17", "s5"]
    page.click("#clear")
    table = pd.read_csv(saved(page, "#save-selection"), index_col=0)
    assert table.index[-1] == f"'{HOSTILE}0"
    assert table["cluster"].rename(lambda name: name.lstrip("'")).to_dict() == report.samples["cluster"].to_dict()


def test_labels_and_metadata_have_their_own_colours_in_order_also_after_back(page):
    def colours():
        return page.evaluate("[...document.querySelectorAll('#legend i')].map((one) => one.style.background)")

    of_clusters = colours()
    page.select_option("#colour", label="site")
    assert page.locator("#legend > *").all_inner_texts() == [HOSTILE, "b"]
    page.select_option("#colour", label="days")
    assert page.inner_text("#legend").startswith("under")
    page.select_option("#colour", label="given label")
    assert page.locator("#legend > *").all_inner_texts() == [HOSTILE, "d", "e", "f", "type 9", "type 10"]
    assert not set(colours()) & set(of_clusters)
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("body[data-ready]")
    assert (page.input_value("#colour") == "cluster") == (colours() == of_clusters)


def test_the_heat_maps_hold_the_data_and_lead_to_the_map(page, report):
    cells = [one["value"] for one in option(page, "labels")["series"][0]["data"]]
    assert sorted(cells) == [[at, at, 1] for at in range(6)]
    page.mouse.click(*pixel(page, "markers", (0, 0)))
    best = report.features[report.features["cluster"] == 0]["feature"].iloc[0]
    assert page.evaluate("document.getElementById('colour').selectedOptions[0].text").startswith(best)


def test_each_figure_is_saved_with_its_legend(page):
    page.select_option("#colour", label="given label")
    page.click("#solver summary")
    for figure in ("map", "tree", "markers", "labels", "views", "survival", "counts"):
        picture = ElementTree.parse(saved(page, f"#{figure} [data-key=SVG]"))
        texts = [one.text for one in picture.iter("{http://www.w3.org/2000/svg}text")]
        assert page.get_attribute(f"#{figure} .chart", "aria-label") in texts
        assert figure != "map" or {HOSTILE, "type 9"} <= set(texts)
    with Image.open(saved(page, "#map [data-key=PNG]")) as picture:
        assert picture.width == 1800
        assert (0x1B, 0x1F, 0x7A) in {colour for _, colour in picture.convert("RGB").getcolors(10**6)}


def test_noise_has_no_stability_or_confidence(visit):
    views = list(np.random.default_rng(0).normal(size=(2, 200, 10)))
    page = visit(mv.Report(mv.AutoCluster(5).fit(views), views))
    assert page.inner_text("h1") == "No clusters in 200 samples"
    assert {*column(page, "clusters", 3), *column(page, "clusters", 4), *column(page, "samples", 3)} == {"\N{EN DASH}"}


def test_a_hundred_clusters_with_long_ids_fit_a_phone_and_print_whole(visit):
    views, labels = planted(n=1000, k=100, noise=0.2)
    data = mv.MultiView(views, ids=[f"{'x' * 150}{row}" for row in range(1000)], labels=labels)
    page = visit(mv.Report(mv.AutoCluster(100).fit(data), data), 360)
    assert page.locator("#legend button").count() == 100
    assert "60 largest of the 100 classes" in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("document.documentElement.scrollHeight") < 10_000
    page.set_viewport_size({"width": 720, "height": 900})
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(document.querySelector('#legend i')).printColorAdjust") == "exact"
    is_cut = "(one) => one.scrollHeight > one.clientHeight + 1 || one.scrollWidth > 720"
    assert not page.evaluate(f"[...document.querySelectorAll('.scroll, .wide, .legend, .chart')].some({is_cut})")


def test_encoded_views_are_described_by_words_typical_items_and_thumbnails(visit, tmp_path):
    views, labels = planted(n=60)
    data, words = mv.MultiView(dict(zip(("pictures", "text"), views, strict=True))), np.array(["red", "blue", "green"])
    for word in words:
        Image.new("RGB", (300, 200), word).save(tmp_path / f"{word}.png")
    data.items = {
        "pictures": np.array([str(tmp_path / f"{word}.png") for word in words[labels]]),
        "text": np.array([f"all in {word}" for word in words[labels]]),
    }
    data.expansions = {name: Expansion(name, encoder=Pretrained(reads=name)) for name in data.views}
    page = visit(mv.Report(mv.AutoCluster().fit(data), data))
    assert page.evaluate("[...document.querySelectorAll('#gallery img')].map((one) => one.naturalWidth)") == [96] * 18
    assert sorted(text.split()[0] for text in column(page, "clusters", 5)) == sorted(words)
    assert "column 1" not in page.inner_text("body")
    page.fill("#find", "in gre")
    assert set(column(page, "samples", 4)) == {"all in green"}
