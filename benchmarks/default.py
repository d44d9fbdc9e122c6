"""The default, AutoCluster, on all 41 sets: without and with the number of clusters, beside its peers."""

import warnings
from contextlib import ExitStack
from itertools import product
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.cluster import KMeans, SpectralClustering

import manyview as mv
from benchmarks import peers
from benchmarks.common import ALL_SETS, FAMILIES, MORE, SEEDS, SETS, load, main, score, show, shuffled, timed
from tests.conftest import planted

SGLA_CELLS = 5_000_000  # beyond this it takes minutes
SETTINGS = {
    "as they are": {},
    "noise ridge 3": {"preprocessing.whitening._NOISE_RIDGE": 3},
    "noise ridge 30": {"preprocessing.whitening._NOISE_RIDGE": 30},
    "own graphs 1": {"graph.fusion._OWN_GRAPHS": 1},
    "own graphs 3": {"graph.fusion._OWN_GRAPHS": 3},
    "8 neighbours, no agreement": {"partition.quality._FEWEST_NEIGHBOURS": 8, "partition.scales._AGREEMENT_POWER": 0},
    "more agreement, wider consensus": {"partition.scales._AGREEMENT_POWER": 0.5, "partition.consensus._NEARLY": 0.93},
}


def _table(measure, names=ALL_SETS, seeds=SEEDS):
    """One process and one thread per set, as nothing here is timed."""

    def one(name):
        warnings.simplefilter("ignore")
        data = load(name)
        return pd.DataFrame([measure(*shuffled(data, seed), seed) for seed in seeds]).mean()

    return pd.DataFrame(Parallel(-1)(delayed(one)(name) for name in names), names)


def _with_means(table):
    groups = {"first 15": SETS, "26 further": MORE, "all": ALL_SETS}
    means = {title: table[table.index.isin(list(names))].mean() for title, names in groups.items()}
    return pd.concat([table, pd.DataFrame(means).T])


def _unknown(title, labels, found):
    ratio = len(set(found)) / len(set(labels))
    scores = {f"{title} {metric.upper()}": score(labels, found, metric) for metric in ("nmi", "ari")}
    return scores | {f"{title} k within 2x, %": 100 * (0.5 <= ratio <= 2)}


def accuracy():
    def measure(views, labels, k, seed):
        model, n = mv.AutoCluster(random_state=seed).fit(views), len(labels)
        kept = slice(n - n // 10)
        fewer = [view[kept][:, kept] if view.shape[1] == n else view[kept] for view in views]
        return _unknown("ours", labels, model.labels_) | {
            "k": k,
            "k found": model.n_clusters_,
            "best level NMI": max(score(labels, level, "nmi") for _, level in model.levels_.items()),
            "ARI without a tenth": score(
                model.labels_[kept], mv.AutoCluster(random_state=seed).fit_predict(fewer), "ari"
            ),
            "ACC, k given": score(labels, mv.AutoCluster(k, random_state=seed).fit_predict(views)),
        }

    show("AutoCluster", _with_means(_table(measure)))


def others():
    def measure(views, labels, k, seed):
        points = peers.components(views)
        spectral = SpectralClustering(k, affinity="nearest_neighbors", eigen_solver="lobpcg", random_state=seed)
        return (
            _unknown("Leiden", labels, peers.leiden(points, seed))
            | _unknown("silhouette", labels, peers.best_silhouette(points, seed))
            | {"k-means ACC": score(labels, KMeans(k, n_init=10, random_state=seed).fit_predict(points))}
            | {"spectral ACC": score(labels, spectral.fit_predict(points))}
        )

    show("Peers", _with_means(_table(measure)))


def sgla():
    def measure(views, labels, k, seed):
        ours = mv.AutoCluster(k, random_state=seed).fit_predict(views)
        return {"ours": score(labels, ours), "SGLA": score(labels, peers.sgla(peers.scaled(views), k))}

    small = [name for name in ALL_SETS if (data := load(name)).shape[0] <= 2000 and np.prod(data.shape) <= SGLA_CELLS]
    show("ACC with k given, one seed", _with_means(_table(measure, small, seeds=[0])))


def single_views():
    def measure(views, labels, k, seed):
        def alone(view):
            has = np.ones(len(labels), bool) if sparse.issparse(view) else ~np.isnan(view).all(axis=1)
            return score(labels[has], mv.AutoCluster(k).fit_predict(view[has]))

        return {"all views": score(labels, mv.AutoCluster(k).fit_predict(views)), "best one": max(map(alone, views))}

    table = _table(measure, seeds=[0])
    show(
        "ACC with k given, one seed, where one view alone is over 5 points better",
        table[table.diff(axis=1)["best one"] > 5],
    )


def generalisation():
    def measure(views, labels, k, seed):
        scores = {}
        for title, constants in SETTINGS.items():
            with ExitStack() as stack:
                for name, value in constants.items():
                    stack.enter_context(mock.patch(f"manyview.{name}", value))
                found = mv.AutoCluster(random_state=seed).fit_predict(views)
            scores |= {(metric, title): score(labels, found, metric) for metric in ("nmi", "ari")}
        return scores

    table = _table(measure, seeds=[3])
    nmi, ari = (
        table[[(metric, title) for title in SETTINGS]].set_axis(list(SETTINGS), axis=1) for metric in ("nmi", "ari")
    )
    show("Each setting on all sets, with a fresh seed", pd.DataFrame({"NMI": nmi.mean(), "ARI": ari.mean()}))
    held_out = []
    for names in FAMILIES.values():
        best = (nmi + ari).drop(names).mean().idxmax()
        held_out.append(pd.DataFrame({"NMI": nmi[best][names], "ARI": ari[best][names]}))
    show("Each family, with the setting that is best on the others", _with_means(pd.concat(held_out))[-3:])


def novelty():
    rows, (views, labels, _) = {}, shuffled(load("bbc-minilm"), 0)
    half = len(labels) // 2
    for (title, kept), topic in product({"embeddings": [0], "words": [1], "both": [0, 1]}.items(), set(labels)):
        model = mv.AutoCluster().fit([views[at][:half][labels[:half] != topic] for at in kept])
        flagged, novel = model.assign([views[at][half:] for at in kept])["outlier"], labels[half:] == topic
        rows[title, topic] = {"new topic flagged": flagged[novel].mean(), "false alarms": flagged[~novel].mean()}
    show("Per cent, the mean over five held-out topics", 100 * pd.DataFrame(rows).T.groupby(level=0).mean())


def speed():
    """To time another commit in the same run, put its `src` on PYTHONPATH."""
    mv.AutoCluster().fit(planted()[0])
    total = sum(timed(mv.AutoCluster().fit, shuffled(load(name), 0)[0])[1] for name in ALL_SETS)
    show("Seconds", {"41 sets, k unknown": {"fit": total}})


def extremes():
    cases = {
        "50 views of 500 x 200": ("auto", planted(500, 5, (200,) * 50, noise=3)),
        "1,000 clusters in 10,000 rows": (1000, planted(10_000, 1000, (32, 32))),
        "the same, k unknown": ("auto", planted(10_000, 1000, (32, 32))),
        "1,000 clusters in 20,000 rows": (1000, planted(20_000, 1000, (64, 64), noise=1)),
    }
    rows = {}
    for title, (k, (views, labels)) in cases.items():
        found, seconds = timed(mv.AutoCluster(k).fit_predict, views)
        rows[title] = {"seconds": seconds, "ACC": score(labels, found)}
    show("Generated data", rows)


if __name__ == "__main__":
    main(accuracy, others, sgla, single_views, generalisation, novelty, speed, extremes)
