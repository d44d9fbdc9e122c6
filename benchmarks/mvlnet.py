"""MvLNet on samples that the fit never saw: clustering, retrieval, recognition, its ablation and its speed."""

import contextlib
import io
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import manyview as mv
from benchmarks import peers
from benchmarks.common import SEEDS, load, main, over_seeds, score, show, timed
from manyview.graph.fusion import join
from manyview.inference.encoding import encode
from manyview.models.mvlnet import stages
from manyview.preprocessing.whitening import whiten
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


def without_neighbour_stage():
    """Within this context, the network enters self-training as it was initialised."""
    train = stages.train_on_pairs

    def skipping(trainer, name, *arguments):
        *others, schedule = arguments
        return train(trainer, name, *others, replace(schedule, epochs=0) if name == "embedding" else schedule)

    return patch.object(stages, "train_on_pairs", skipping)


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


def _by_seed(rows):
    show("Noisy MNIST, ACC by seed", pd.DataFrame(rows).T.assign(mean=lambda table: table.mean(axis=1)), 2)


def clustering():
    def accuracies(variant, *sizes, seeds=range(10, 15)):  # no setting was chosen on these draws
        model = mv.MvLNet(10, **VARIANTS[variant])
        return {seed: _held_out(model, digit_pairs(seed, *sizes), seed)["ACC"] for seed in seeds}

    _by_seed(
        {
            f"{variant}, fit {sizes[0]:,}": accuracies(variant, *sizes)
            for sizes in ((5000, 5000), (60_000, 10_000))
            for variant in ("default", "the article's modules")
        }
    )


def published(seeds=SEEDS, max_epochs=30):
    """About half an hour for each seed on two cores."""
    model = mv.MvLNet.from_paper("noisy_mnist", max_epochs=max_epochs)
    for seed in seeds:
        scores, seconds = timed(_held_out, model, digit_pairs(seed, 60_000, 10_000), seed)
        epochs = {stage: len(losses) for stage, losses in model.loss_history_.items()}
        show("from_paper on 60,000 rows", {f"seed {seed}": scores | {"seconds": seconds} | epochs}, 2)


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
    """Each part of the embedding alone, beside what needs no training."""

    def measure(views, labels, k, seed):
        half = len(labels) // 2

        def parts():
            model = mv.MvLNet(k, random_state=seed).fit([view[:half] for view in views])
            return model, *np.hsplit(model.transform(views), [len(views) * model.transform_view(views[0], 0).shape[1]])

        model, outputs, features = parts()
        with without_neighbour_stage():
            untrained = parts()[2]
        axes = whiten(encode(model.model_.encoders, model.prepare(views), np.arange(len(labels))), 0.5, 32)
        spaces = {
            "MvLNet": np.hstack([outputs, features]),
            "its features": features,
            "its outputs": outputs,
            "untrained features": untrained,
            "principal axes": join(axes, model.view_weights_),
            "joined views": np.hstack(peers.scaled(views)),
        }
        nearest = KNeighborsClassifier(1, metric="cosine")
        return {
            title: 100 * nearest.fit(points[:half], labels[:half]).score(points[half:], labels[half:])
            for title, points in spaces.items()
        }

    show("Recognition accuracy on halves", over_seeds(measure, ("Reuters", "Scene15", "HW")))


def ablation():
    def scores(sets, seed, **options):
        return {
            f"{name} {metric}": value
            for name, data in sets.items()
            for metric, value in _held_out(mv.MvLNet(10, **options), data, seed).items()
        }

    def one_seed(seed):
        sets = _retrieval_sets(seed)
        rows = {title: scores(sets, seed, **options) for title, options in VARIANTS.items()}
        with without_neighbour_stage():
            return pd.DataFrame(rows | {"no neighbour stage": scores(sets, seed)}).T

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
    main(clustering, published, retrieval, recognition, ablation, composed, speed)
