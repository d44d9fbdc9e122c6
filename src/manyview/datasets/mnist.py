"""The Noisy MNIST recipe of the MvLNet article."""

import gzip
from os import PathLike
from pathlib import Path

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.data.multiview import MultiView
from manyview.errors import InputError


def noisy_mnist(
    folder: str | PathLike[str], *, n_train: int = 60_000, n_test: int = 10_000, random_state: int = 0
) -> MultiView:
    """Pairs of digits that share only their class, from a folder with MNIST's four IDX files, gzipped or not.

    The view "clean" is a digit in [0, 1]. The view "noisy" is another digit of its class, plus uniform noise in
    [0, 1], clipped. Pairs are made within each part; `split()` separates the parts.
    """
    rng = np.random.default_rng(random_state)
    clean, noisy, classes = [], [], []
    for part, size in (("train", n_train), ("t10k", n_test)):
        images, labels = (_read_idx(Path(folder), f"{part}-{kind}") for kind in ("images", "labels"))
        if size > len(labels):
            raise InputError(f"{size:,} samples were asked for, but the {part} files have {len(labels):,}.")
        rows = rng.permutation(len(labels))[:size]
        clean.append(images.reshape(len(labels), -1)[rows].astype(np.float32) / 255)
        noisy.append(add_noise(clean[-1][same_class_partners(labels[rows])], rng))
        classes.append(labels[rows])
    data = MultiView({"clean": np.vstack(clean), "noisy": np.vstack(noisy)}, labels=np.concatenate(classes))
    data.parts = np.repeat(["train", "test"], [n_train, n_test])
    return data


def same_class_partners(labels: Ints) -> Ints:
    """For each row, another of its class. The rows must already be in random order."""
    partners = np.arange(len(labels))
    for label in np.unique(labels):
        partners[labels == label] = np.roll(np.flatnonzero(labels == label), 1)
    return partners


def add_noise(images: Floats, rng: np.random.Generator) -> Floats:
    return (images + rng.random(images.shape, dtype=np.float32)).clip(max=1)


def _read_idx(folder: Path, prefix: str) -> Ints:
    path = next((path for path in sorted(folder.glob(f"{prefix}*")) if path.is_file()), None)
    if path is None:
        raise InputError(f"{folder} has no IDX file whose name starts with {prefix}.")
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if content[:3] == b"\0\0\x08":
        shape = np.frombuffer(content, ">u4", content[3], offset=4)
        values = np.frombuffer(content, np.uint8, offset=4 + shape.nbytes)
        if values.size == shape.prod():
            return values.reshape(shape.tolist())
    raise InputError(f"{path} is not a whole IDX file of bytes.")
