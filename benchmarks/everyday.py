"""Everything else that users call, through Python and the command, at a usual size and at ten times that."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import manyview as mv
from benchmarks.common import main, show, timed
from benchmarks.large_data import noisy_digits


def _run(folder, *arguments):
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)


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
    jobs = {
        "read": (lambda: mv.read(paths), "info a.csv b.csv"),
        "fit": (lambda: mv.AutoCluster(10).fit(data), "fit a.csv b.csv -k 10"),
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
    main(calls, start)
