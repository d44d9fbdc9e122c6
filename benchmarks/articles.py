"""Both articles' tables on the public sets at hand. Finished runs are kept, so a stopped run resumes."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import manyview as mv
from benchmarks.common import load, main, over_seeds, score, show
from benchmarks.mvlnet import VARIANTS, digit_pairs
from manyview import baselines, plots

FOLDER = Path("out/articles")
SMALL_SETS = ("100leaves", "3sources", "BBC", "BBCSport", "NGs")
ABLATIONS = {f"mvlnet, {title}": mv.MvLNet(**VARIANTS[title]) for title in ("the article's modules", "lambda = 0")}


def _compare(data, methods, metric, **options):
    named = {name: name for name in methods} if isinstance(methods, list) else methods
    result = mv.compare(data, named, cache=FOLDER / "runs", **options)
    for method, error in result.failures.items():
        print(f"{method}: {error}")
    return 100 * result.summary()[metric]


def jwhmsc_tables():
    names = ["auto", "jwhmsc", "spectral", "smvsc", "swmc", "amgl", "awp", "gmc", "mcgl", "nese"]
    tables = {}
    for name in (*SMALL_SETS, "Hdigit"):
        data = load(name)
        dense = {} if name == "Hdigit" else {"jwhmsc, row order": mv.JWHMSC(basis="row_order"), "hlrm2vs": "hlrm2vs"}
        table = _compare(data, {one: one for one in names} | dense, ["acc", "nmi", "ari"], seeds=1)
        grid = {"spectral": {"view": list(range(len(data.views)))}}
        table.loc["best single view (label-tuned)"] = _compare(
            data, ["spectral"], list(table), seeds=1, grids=grid
        ).iloc[0]
        tables[name] = table
    for metric in ("acc", "nmi", "ari"):
        show(
            metric.upper(),
            pd.DataFrame({name: table[metric] for name, table in tables.items()}).loc[tables["BBC"].index],
        )


def mvlnet_tables():
    projections = {name: name for name in ("mvlnet", "cca", "dcca", "dccae")} | ABLATIONS
    graphs = {name: name for name in ("spectral", "lrr", "spectralnet", "dimsc", "lmsc", "mvdmf", "swmc", "bmvc")}
    others = {name: name for name in ("cfa", "kcca", "bimodalae", "corrae")}
    columns = {"Noisy MNIST, clustering": _compare(digit_pairs(0).split()[0], projections | graphs, "acc", seeds=1)}
    for name, task in product(("Caltech20r", "Caltech7r", "Reuters", "Reuters600"), ("clustering", "recognition")):
        columns[f"{name}, {task}"] = _compare(load(name), projections | graphs, "acc", seeds=1, task=task)
    columns["wikiData, retrieval"] = _compare(load("wikiData"), projections | others, "map", seeds=1, task="retrieval")
    show("ACC and MAP", pd.DataFrame(columns).loc[list(projections | graphs | others)])


def sensitivity():
    def measure(views, labels, k, seed):
        settings = {f"k = {size}": {"hyperedge_size": size} for size in (2, 3, 5, 10)}
        settings |= {
            f"omega 1 to {top}": {"singular_weights": np.geomspace(1, top, len(views))} for top in (1, 10, 100)
        }
        return {
            title: score(labels, mv.JWHMSC(k, random_state=seed, **options).fit_predict(views))
            for title, options in settings.items()
        }

    show("JWHMSC's ACC", over_seeds(measure, SMALL_SETS))


def convergence():
    FOLDER.mkdir(parents=True, exist_ok=True)
    data = load("BBCSport")
    data = data.take(np.random.default_rng(0).permutation(len(data)))
    models = {
        "jwhmsc": mv.JWHMSC(5),
        "jwhmsc-row-order": mv.JWHMSC(5, basis="row_order"),
        "hlrm2vs": baselines.HLRM2VS(5),
        "mvlnet": mv.MvLNet(5),
    }
    for name, model in models.items():
        report = mv.Report(model.fit(data), data)
        plots.convergence(report).savefig(FOLDER / f"convergence-{name}.png")
        print(
            name,
            {
                title: f"{values[0]:.2g} to {values[-1]:.2g} in {len(values)}"
                for title, values in report.convergence.items()
            },
        )


if __name__ == "__main__":
    main(jwhmsc_tables, mvlnet_tables, sensitivity, convergence)
