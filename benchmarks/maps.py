"""The map beside umap-learn's and openTSNE's, and the page at a million samples."""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.neighbors import NearestNeighbors

import manyview as mv
from benchmarks.common import load, main, show, shuffled, timed
from manyview.report.layout import map_points


def _neighbours(points):
    return NearestNeighbors().fit(points).kneighbors(n_neighbors=15, return_distance=False)


def neighbours():
    from openTSNE import TSNE
    from umap import UMAP

    methods = {
        "ours": map_points,
        "UMAP": lambda points: UMAP().fit_transform(points),
        "openTSNE": lambda points: np.asarray(TSNE(n_jobs=-1).fit(points)),
    }
    first = timed(methods["UMAP"], np.random.default_rng(0).normal(size=(5000, 5)))[1]
    print(f"UMAP's first call, in which Numba compiles, took {first:.0f} s.")
    rows = {}
    for name in ("BBC", "100leaves", "Scene15", "pbmc10k_cite", "Hdigit"):
        views, labels, _ = shuffled(load(name), 0)
        points = mv.Report(mv.AutoCluster().fit(views), views).drawn.components
        true, rows[name] = _neighbours(points), {}
        for title, method in methods.items():
            places, seconds = timed(method, points)
            found = _neighbours(places)
            rows[name][f"{title}: kept"] = 100 * (found[:, :, None] == true[:, None]).any(axis=2).mean()
            rows[name][f"{title}: own class"] = 100 * np.mean(labels[found[:, 0]] == labels)
            rows[name][f"{title}: s"] = seconds
    show("Of 15 neighbours, the per cent that are kept; and how often the nearest is of a sample's own class", rows)


def page():
    from playwright.sync_api import sync_playwright

    from benchmarks.large_data import noisy_digits

    views, labels = noisy_digits(10**6)
    ids = [f"{code:016x}-1" for code in np.random.default_rng(0).integers(2**63, size=10**6)]
    data, rows = mv.MultiView(views, ids=ids, labels=labels), {}
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for size, k in ((2000, "auto"), (10**6, "auto"), (10**6, 100)):
            report, path = mv.Report(mv.AutoCluster(k).fit(part := data[:size]), part), Path(folder, f"{k}{size}.html")
            row = rows[f"{size:,} samples, k {k}"] = {"seconds to write": timed(report.save, path)[1]}
            tab, start = browser.new_page(), time.perf_counter()
            tab.goto(path.as_uri())
            tab.wait_for_selector("body[data-ready]")
            tab.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
            row |= {"MB": path.stat().st_size / 1e6, "seconds to open": time.perf_counter() - start}
    show("The page, in Chromium without a GPU", rows)


if __name__ == "__main__":
    main(neighbours, page)
