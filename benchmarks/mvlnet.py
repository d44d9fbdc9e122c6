"""MvLNet on samples that the fit never saw: clustering, retrieval, recognition, its ablation and its speed."""

import contextlib
import io

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import manyview as mv
from benchmarks import peers
from benchmarks.common import SEEDS, load, main, over_seeds, score, show, timed
from manyview.tasks.protocols import train_and_test

VARIANTS = {
    "default": {},
    "+ autoencoder": {"autoencoder": True},
    "+ Siamese metric": {"siamese": True},
    "each view's own k-NN": {"affinity": "knn"},
    "no self-training": {"self_training": False},
    "lambda = 0": {"cross_view_weight": 0},
    "the article's modules": {"autoencoder": True, "siamese": True, "affinity": "knn", "self_training": False},
}


def digit_pairs(seed, n_train=5000, n_test=5000):
    folder = mv.datasets.fetch("mnist")[0].parent
    return mv.datasets.noisy_mnist(folder, n_train=n_train, n_test=n_test, random_state=seed)


def _retrieval_sets(seed):
    return {
        "Noisy MNIST": digit_pairs(seed),
        "uci_all": load("uci_all").select(["I", "T"]),
        "wikiData": load("wikiData"),
    }


def _held_out(model, data, seed):
    train, test = train_and_test(data, np.random.default_rng(seed))
    model.set_params(random_state=seed).fit(train)
    first, second = (model.transform_view(view, name) for name, view in test.views.items())
    both = [
        mv.mean_average_precision(one, test.labels, other, test.labels)
        for one, other in ((first, second), (second, first))
    ]
    return {"ACC": score(test.labels, model.predict(test)), "MAP": 100 * np.mean(both)}


def clustering():
    rows = {
        f"fit {n_train:,}, score {n_test:,}": [
            _held_out(mv.MvLNet(10), digit_pairs(seed, n_train, n_test), seed)["ACC"] for seed in SEEDS
        ]
        for n_train, n_test in ((5000, 5000), (60_000, 10_000))
    }
    show("Noisy MNIST, ACC by seed", pd.DataFrame(rows).T.assign(mean=lambda table: table.mean(axis=1)), 2)


def retrieval():
    methods = (mv.MvLNet, mv.baselines.CCA, mv.baselines.KCCA, mv.baselines.DCCA)
    runs = [
        pd.DataFrame(
            {
                method.__name__: {
                    name: _held_out(method(10), data, seed)["MAP"] for name, data in _retrieval_sets(seed).items()
                }
                for method in methods
            }
        )
        for seed in SEEDS
    ]
    show("MAP, mean of both directions", sum(runs) / len(runs))


def recognition():
    def measure(views, labels, k, seed):
        half, joined = len(labels) // 2, np.hstack(peers.scaled(views))
        train, test = [view[:half] for view in views], [view[half:] for view in views]
        guesses = mv.classify(mv.MvLNet(k, random_state=seed).fit(train), test, train, labels[:half])["label"]
        plain = KNeighborsClassifier(1).fit(joined[:half], labels[:half]).score(joined[half:], labels[half:])
        return {"MvLNet": 100 * np.mean(guesses == labels[half:]), "1-NN on the joined views": 100 * plain}

    show("Recognition accuracy on halves", over_seeds(measure, ("Reuters", "Scene15", "HW")))


def ablation():
    def one_seed(seed):
        sets = _retrieval_sets(seed)
        return pd.DataFrame(
            {
                title: {
                    f"{name} {metric}": value
                    for name, data in sets.items()
                    for metric, value in _held_out(mv.MvLNet(10, **options), data, seed).items()
                }
                for title, options in VARIANTS.items()
            }
        ).T

    show("Ablation", sum(map(one_seed, SEEDS)) / len(SEEDS))


def composed():
    def measure(views, labels, k, seed):
        network = mv.MvLNet(k, random_state=seed).fit(views)
        outputs = [network.transform_view(view, at) for at, view in enumerate(views)]
        found = mv.JWHMSC(k, scaling="centred", random_state=seed).fit_predict(outputs)
        return {"MvLNet": score(labels, network.labels_), "JWHMSC on its outputs": score(labels, found)}

    show("ACC", over_seeds(measure, ("BBCSport", "EYaleB", "CUB", "BDGP", "Cora")))


def speed():
    import torch
    from spectralnet import SpectralNet

    torch.optim.SGD([torch.zeros(1)])  # the first optimiser imports much of PyTorch, which neither should pay for
    train, _ = digit_pairs(0).split()
    joined = np.hstack(list(train.views.values()))
    peer = SpectralNet(10, spectral_hiddens=[1024, 1024, 512, 10])
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        theirs = timed(peer.fit, torch.tensor(joined - joined.mean(axis=0)))[1]
    show("Seconds to fit 5,000 rows", {"fit": {"MvLNet": timed(mv.MvLNet(10).fit, train)[1], "spectralnet": theirs}}, 2)


if __name__ == "__main__":
    main(clustering, retrieval, recognition, ablation, composed, speed)
