"""AutoCluster without the number of clusters, with noise, with missing views, and on new samples."""

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

import manyview as mv
from benchmarks import peers
from benchmarks.common import SETS, load, main, over_seeds, score, show, shuffled


def _errors(labels, clusters):
    classes, matches = linear_sum_assignment(contingency_matrix(labels, clusters), maximize=True)
    class_of = np.full(clusters.max() + 1, -1)
    class_of[matches] = classes
    return class_of[clusters] != np.unique(labels, return_inverse=True)[1]


def answers():
    def measure(views, labels, k, seed):
        def fit(views, k=k):
            return mv.AutoCluster(k, random_state=seed).fit(views)

        model, free, half = fit(views), fit(views, "auto"), len(labels) // 2
        noisy = fit([*views, np.random.default_rng(seed).normal(size=(len(labels), 50))])
        halved, wrong = fit([view[:half] for view in views]), _errors(labels, model.labels_)
        placed = halved.assign([view[half:] for view in views])
        return {
            "k": k,
            "k found": free.n_clusters_,
            "NMI": score(labels, model.labels_, "nmi"),
            "NMI, k found": score(labels, free.labels_, "nmi"),
            "ACC": score(labels, model.labels_),
            "with a noise view": score(labels, noisy.labels_),
            "noise weighs least, %": 100 * (noisy.view_weights_.argmin() == len(views)),
            "fitted half": score(labels[:half], halved.labels_),
            "other half": score(labels[half:], placed["cluster"]),
            "flagged, %": 100 * placed["outlier"].mean(),
            "predict agrees": 100 * np.mean(model.predict(views) == model.labels_),
            "error": 100 * wrong.mean(),
            "error, surer half": 100 * wrong[np.argsort(-model.confidence_)[:half]].mean(),
        }

    show("AutoCluster", over_seeds(measure))


def missing():
    def measure(views, labels, k, seed):
        rng = np.random.default_rng(seed)
        lacks = np.where(rng.permutation(len(labels)) % 2, rng.integers(len(views), size=len(labels)), -1)
        dense = (view.toarray() if sparse.issparse(view) else view for view in views)
        views = [np.where((lacks == at)[:, None], np.nan, view) for at, view in enumerate(dense)]
        ours = mv.AutoCluster(k, random_state=seed).fit_predict(views)
        return {"AutoCluster": score(labels, ours), "imml NEMO": score(labels, peers.imml(peers.scaled(views), k))}

    show("ACC when half the samples lack one view", over_seeds(measure, [name for name in SETS if name != "Hdigit"]))


def biology():
    folder = mv.datasets.fetch("tcga_breast")[0].parent
    test = mv.read(
        {view: folder / f"test_{view}.csv" for view in ("mrna", "mirna")}, labels=folder / "test_subtype.csv"
    )
    test = test.take(np.random.default_rng(0).permutation(len(test)))
    rows = {}
    for name in ("tcga_breast", "bmmc_cite"):
        views, labels, k = shuffled(load(name), 0)
        found = {"AutoCluster": mv.AutoCluster(k).fit_predict(views)}
        if name == "bmmc_cite":  # as any single-cell pipeline would prepare counts
            views = [np.log1p(1e4 * view.toarray() / np.maximum(view.sum(axis=1), 1)[:, None]) for view in views]
        found |= {peer.__name__: peer(peers.scaled(views), k) for peer in (*peers.MULTI_VIEW, peers.scikit_learn)}
        for metric in ("acc", "nmi"):
            rows[f"{name}, {metric.upper()}"] = {title: score(labels, one, metric) for title, one in found.items()}
    predicted = mv.AutoCluster(3).fit(load("tcga_breast")).predict(test)
    refitted = {
        peer.__name__: peer(peers.scaled(test.views.values()), 3) for peer in (*peers.MULTI_VIEW, peers.scikit_learn)
    }
    rows["tcga_breast test part, ACC"] = {"AutoCluster": score(test.labels, predicted)} | {
        title: score(test.labels, one) for title, one in refitted.items()
    }
    show("The peers cannot place samples that lack a view, so they cluster the test part anew", rows)


if __name__ == "__main__":
    main(answers, missing, biology)
