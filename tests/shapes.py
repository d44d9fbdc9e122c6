"""Generated data whose clusters are beyond doubt. Each function draws its own size and dimension."""

import numpy as np
from sklearn.datasets import make_circles, make_moons


def _size(rng, low, high):
    return int(np.exp(rng.uniform(np.log(low), np.log(high))))


def _blobs(rng, centres, sizes):
    labels = np.repeat(np.arange(len(centres)), sizes)
    return np.asarray(centres, dtype=float)[labels] + rng.normal(size=(len(labels), np.shape(centres)[1])), labels


def _embedded(rng, points, noise):
    """As they are, or turned into more dimensions."""
    width = rng.choice([2, 2, 3, 10])
    if width == 2:
        return points
    turned = points @ np.linalg.qr(rng.normal(size=(width, 2)))[0].T
    return turned + noise * rng.normal(size=turned.shape)


def crossing_views(rng):
    n, views, labels = _size(rng, 80, 1500), [], 0
    for k in rng.integers(2, 4, size=2):
        width, own = _size(rng, 1, 40), rng.permutation(n) % k
        direction = rng.normal(size=width) if rng.random() < 0.5 else np.eye(width)[0]
        views.append(20 * np.outer(own, direction / np.linalg.norm(direction)) + rng.normal(size=(n, width)))
        labels = k * labels + own
    return views, labels


def small_distant_group(rng):
    width = _size(rng, 2, 100)
    points, labels = _blobs(rng, [[0] * width, [10] * width], [_size(rng, 100, 1000), 10])
    return [points], labels


def five_and_five(rng):
    width = _size(rng, 2, 100)
    points, labels = _blobs(rng, [[0] * width, [15] * width], 5)
    return [points], labels


def blobs_in_a_line(rng):
    width = _size(rng, 2, 30)
    direction = rng.normal(size=width) if rng.random() < 0.5 else np.eye(width)[0]
    points, labels = _blobs(rng, 10 * np.outer(range(5), direction / np.linalg.norm(direction)), _size(rng, 30, 400))
    return [points], labels


def unequal_blobs(rng):
    width = _size(rng, 3, 40)
    points, labels = _blobs(rng, 7 * np.eye(3, width), [_size(rng, 500, 2000), 100, 40])
    return [points @ np.linalg.qr(rng.normal(size=(width, width)))[0]], labels


def moons(rng):
    points, labels = make_moons(_size(rng, 200, 3000), noise=0.06, random_state=rng.integers(2**31))
    return [_embedded(rng, points, 0.01)], labels


def rings(rng):
    points, labels = make_circles(_size(rng, 300, 3000), noise=0.05, factor=0.5, random_state=rng.integers(2**31))
    return [_embedded(rng, points, 0.01)], labels


def uniform_cube(rng):
    n = _size(rng, 50, 3000)
    return [rng.random((n, rng.choice([1, 2, 2, 2, 3, 5, 10, 30])))], np.zeros(n, dtype=int)


def gaussian_cloud(rng):
    n, width = _size(rng, 30, 3000), _size(rng, 2, 300)
    factors = rng.normal(size=(n, 3)) * rng.integers(2)
    views = [factors @ rng.normal(size=(3, width)) + rng.normal(size=(n, width)) for _ in range(rng.integers(1, 4))]
    return views, np.zeros(n, dtype=int)


def one_absurd_row(rng):
    width = _size(rng, 2, 40)
    points, labels = _blobs(
        rng, 10 * np.c_[[0, 1, 0.5], [0, 0, 1]] @ np.linalg.qr(rng.normal(size=(width, 2)))[0].T, _size(rng, 30, 400)
    )
    points[0] = 999999
    return [points], labels


def identical_rows(rng):
    width = _size(rng, 2, 40)
    points, labels = _blobs(
        rng, 10 * np.c_[[0, 1, 0.5], [0, 0, 1]] @ np.linalg.qr(rng.normal(size=(width, 2)))[0].T, 100
    )
    points[200:] = points[200]
    return [points], labels


def checklist(rng):
    """Three conditions with signs of their own, and healthy people who tick nothing."""
    n, width = _size(rng, 200, 1000), _size(rng, 30, 80)
    labels = np.arange(n) % 4
    odds = np.where(np.arange(width) // 5 == labels[:, None], 0.85, 0.005) * (labels < 3)[:, None]
    return [(rng.random((n, width)) < odds).astype(int)], labels


def ticks_at_random(rng):
    n = _size(rng, 100, 1200)
    return [(rng.random((n, _size(rng, 4, 30))) < rng.uniform(0.15, 0.5)).astype(int)], np.zeros(n, dtype=int)


def answers_along_one_trait(rng):
    """A questionnaire with answers from 1 to 5."""
    n = _size(rng, 100, 1200)
    leanings = 0.7 * rng.normal(size=(n, 1)) + 0.8 * rng.normal(size=(n, _size(rng, 3, 20)))
    return [np.clip(np.round(3 + leanings), 1, 5)], np.zeros(n, dtype=int)


def beside_a_noise_view(rng):
    (points,), labels = blobs_in_a_line(rng)
    return [points, rng.normal(size=(len(labels), _size(rng, 5, 100)))], labels


SHAPES = [
    crossing_views, small_distant_group, five_and_five, blobs_in_a_line, unequal_blobs, moons, rings, uniform_cube,
    gaussian_cloud, one_absurd_row, identical_rows, checklist, ticks_at_random, answers_along_one_trait,
    beside_a_noise_view,
]  # fmt: skip
