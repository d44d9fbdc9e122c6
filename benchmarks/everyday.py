"""Everything else that users call, through Python and the command, at a usual size and at ten times that."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import anndata
import numpy as np
import pandas as pd

import manyview as mv
from benchmarks.common import main, show, timed
from benchmarks.large_data import noisy_digits
from benchmarks.matching import stamps_folder


def _run(folder, *arguments):
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)


def _products(n_rows, labels):
    """A mixed table: amounts, dates, categories and a few words."""
    rng = np.random.default_rng(0)
    labels = labels.astype(int)
    words = rng.integers(40, size=(n_rows, 6)) + 30 * labels[:, None]
    return pd.DataFrame(
        {
            "name": [" ".join(f"w{word}" for word in row) for row in words],
            "price": [f"${price:,.2f}" for price in rng.lognormal(labels / 2 + 2)],
            "added": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1000, size=n_rows), "D"),
            "brand": [f"brand {brand}" for brand in rng.zipf(1.5, n_rows) % 300 + 300 * labels],
            "rating": rng.integers(1, 6, n_rows),
        }
    )


def _at_size(n_rows, folder):
    views, labels = noisy_digits(n_rows)
    ids = pd.Index([f"s{row}" for row in range(n_rows)], name="id")
    for name, view in zip("ab", views, strict=True):
        mv.write_csv(pd.DataFrame(view, ids).add_prefix(name), folder / f"{name}.csv")
    mv.write_csv(pd.DataFrame({"label": labels}, ids), folder / "labels.csv")
    mv.write_csv(pd.DataFrame({"label": labels}, ids)[:100], folder / "few.csv")
    mv.write_csv(pd.DataFrame(views[0], ids).add_prefix("a")[:1], folder / "one.csv")
    paths, saved = [folder / "a.csv", folder / "b.csv"], folder / "model.manyview"
    data = mv.read(paths, labels=folder / "labels.csv")
    model, one, few = mv.AutoCluster(10).fit(data), data.take([0]), data.take(slice(100))
    runs = pd.DataFrame({"run": np.random.default_rng(0).choice(list("ABCD"), n_rows)}, ids)
    mv.write_csv(runs, folder / "runs.csv")
    batched, known = mv.read(paths, batch=f"{folder}/runs.csv:run"), pd.Series(labels, ids)[:100]
    (products := _products(n_rows, labels)).to_csv(folder / "products.csv", index=False)
    (cells := anndata.AnnData(views[0], runs.astype(object).set_axis(ids.astype(object)))).write_h5ad(
        folder / "cells.h5ad"
    )
    cells_model, matcher = mv.AutoCluster(10).fit(cells), mv.Matcher().fit(data)
    jobs = {
        "read": (lambda: mv.read(paths), "info a.csv b.csv"),
        "fit": (lambda: mv.AutoCluster(10).fit(data), "fit a.csv b.csv -k 10"),
        "fit, number unknown": (lambda: mv.AutoCluster().fit(data), "fit a.csv b.csv -o other"),
        "fit with batches": (
            lambda: mv.AutoCluster(10).fit(batched),
            "fit a.csv b.csv -k 10 --batch runs.csv:run -o other",
        ),
        "fit with known labels": (
            lambda: mv.AutoCluster(10).fit(data, known=known),
            "fit a.csv b.csv -k 10 --known few.csv -o other",
        ),
        "fit a mixed table": (lambda: mv.AutoCluster(10).fit(products), "fit products.csv -k 10 -o other"),
        "fit JWHMSC": (lambda: mv.JWHMSC(10).fit(data), "fit a.csv b.csv -k 10 --method jwhmsc -o other"),
        "fit MvLNet": (lambda: mv.MvLNet(10).fit(data), "fit a.csv b.csv -k 10 --method mvlnet -o other"),
        "fit a Matcher": (lambda: mv.Matcher().fit(data), "fit a.csv b.csv --method matcher -o matcher"),
        "annotate (command: cluster)": (
            lambda: mv.annotate(cells, cells_model),
            "cluster cells.h5ad -k 10 --no-report --annotate new.h5ad",
        ),
        "report (command: cluster)": (lambda: mv.Report(model, data).html(), "cluster a.csv b.csv -k 10"),
        "save": (lambda: mv.save(model, saved), None),
        "load": (lambda: mv.load(saved), None),
        "predict one row": (lambda: model.predict(one), "predict model.manyview one.csv"),
        "predict": (lambda: model.assign(data), "predict model.manyview a.csv b.csv"),
        "embed": (lambda: model.transform(data), "embed model.manyview a.csv b.csv"),
        "search, all in all": (
            lambda: mv.search(model, data.select(["a"]), data.select(["b"])),
            "search model.manyview a.csv --gallery b.csv",
        ),
        "search with a Matcher": (
            lambda: mv.search(matcher, data.select(["a"]), data.select(["b"])),
            "search matcher a.csv --gallery b.csv",
        ),
        "classify from 100": (
            lambda: mv.classify(model, data, few),
            "classify model.manyview a.csv b.csv --labels few.csv",
        ),
        "evaluate": (
            lambda: mv.evaluate(model, data),
            "evaluate a.csv b.csv --labels labels.csv --model model.manyview",
        ),
    }
    return {
        title: {f"Python, {n_rows:,}": timed(call, repeats=2)[1]}
        | ({f"command, {n_rows:,}": timed(_run, folder, "-m", "manyview", *command.split())[1]} if command else {})
        for title, (call, command) in jobs.items()
    }


def calls():
    tables = []
    for n_rows in (5000, 50_000):
        with TemporaryDirectory() as folder:
            tables.append(pd.DataFrame(_at_size(n_rows, Path(folder))).T)
    show("Seconds", pd.concat(tables, axis=1), 3)


def encoders():
    """A first run, and one that finds its embeddings in the cache."""
    sentences = pd.read_csv(Path(os.environ["MANYVIEW_DATA"], "more", "multi30k.csv.gz"))[["en"]]
    rows = {}
    with TemporaryDirectory() as folder:
        sentences.to_csv(table := Path(folder, "sentences.csv"), index=False)
        inputs = {"5,000 sentences": ([table], {"en": "auto"}), "the stamps": ([stamps_folder()], {})}
        for title, (files, encode) in inputs.items():
            command = ["-m", "manyview", "info", *files, *(f"--encode={name}" for name in encode)]
            calls = {"Python": partial(mv.read, files, encode=encode), "command": partial(_run, folder, *command)}
            rows[title] = {}
            for way, call in calls.items():
                with mock.patch.dict(os.environ, MANYVIEW_CACHE=str(Path(folder, way))):
                    rows[title] |= {way: timed(call)[1], f"{way}, cached": timed(call)[1]}
    show("Seconds", rows)


def start():
    commands = {
        "import manyview": ["-c", "import manyview"],
        "manyview --help": ["-m", "manyview", "--help"],
        "import numpy, pandas": ["-c", "import numpy, pandas"],
    }
    show(
        "Seconds",
        {title: {"start": timed(_run, ".", *arguments, repeats=5)[1]} for title, arguments in commands.items()},
        3,
    )


if __name__ == "__main__":
    main(calls, encoders, start)
