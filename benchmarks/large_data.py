"""Large inputs, made once and kept as .npy files in the system's temporary folder."""

import os
import tempfile
from pathlib import Path

import numpy as np
from scipy import ndimage, sparse

import manyview as mv
from manyview.datasets.mnist import add_noise, same_class_partners

FOLDER = Path(tempfile.gettempdir(), f"manyview-benchmarks-{os.getuid()}")


def _turned(images, rng):
    """All images under one small rotation and shift, which is a linear map of the pixels."""
    pixels = ndimage.rotate(
        np.eye(784, dtype=np.float32).reshape(-1, 28, 28), rng.uniform(-10, 10), (1, 2), False, order=1
    )
    return images @ ndimage.shift(pixels, (0, *rng.uniform(-1.5, 1.5, 2)), order=1).reshape(784, 784)


def noisy_digits(n_rows):
    """Noisy MNIST at 64 principal components per view. Beyond 70,000 rows, from shifted and rotated copies."""
    paths = [FOLDER / f"{name}.npy" for name in ("clean", "noisy", "labels")]
    if not all(path.exists() for path in paths):
        FOLDER.mkdir(exist_ok=True)
        source, rng = mv.datasets.load("mnist"), np.random.default_rng(0)
        means = [view.mean(axis=0) for view in source.views.values()]
        axes = [np.linalg.eigh(np.cov(view.T))[1][:, :-65:-1].astype(np.float32) for view in source.views.values()]
        parts = []
        for start in range(0, 1_000_000, 10_000):
            rows = np.arange(start, start + 10_000) % len(source)
            images, labels = source.views["clean"][rows], source.labels[rows]
            partners = images[same_class_partners(labels)]
            if start >= len(source):
                images, partners = _turned(images, rng), _turned(partners, rng)
            pair = (images, add_noise(partners, rng))
            parts.append([(view - mean) @ axis for view, mean, axis in zip(pair, means, axes, strict=True)] + [labels])
        for path, pieces in zip(paths, zip(*parts, strict=True), strict=True):
            np.save(path, np.concatenate(pieces))
    rows = np.random.default_rng(0).permutation(n_rows)
    *views, labels = (np.load(path, mmap_mode="r")[rows] for path in paths)
    return views, labels


def unequal_clusters(n_rows=100_000, n_clusters=200):
    """Separable Gaussian clusters whose sizes fall as one over their rank."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, n_clusters + 1)
    labels = rng.choice(n_clusters, n_rows, p=shares / shares.sum())
    views = [rng.normal(size=(n_clusters, 32))[labels] + 0.6 * rng.normal(size=(n_rows, 32)) for _ in range(2)]
    return [view.astype(np.float32) for view in views], labels


def sparse_topics(n_rows=100_000, n_words=50_000, n_topics=20, length=80):
    """Documents whose words follow Zipf's law; a quarter come from their topic's own order of the words."""
    rng = np.random.default_rng(0)
    labels, views = rng.integers(n_topics, size=n_rows), []
    for _ in range(2):
        ranks = (n_words ** rng.random((n_rows, length))).astype(int) - 1
        orders = np.array([rng.permutation(n_words) for _ in range(n_topics)])
        words = np.where(rng.random(ranks.shape) < 0.25, orders[labels[:, None], ranks], ranks)
        cells = (np.ones(words.size, dtype=np.float32), (np.arange(n_rows).repeat(length), words.ravel()))
        views.append(sparse.csr_array(cells, shape=(n_rows, n_words)))
    return views, labels
