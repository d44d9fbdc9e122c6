"""Whole fits on a CUDA GPU, beside the same machine's processor."""

import manyview as mv
from benchmarks.common import main, score, show, timed
from benchmarks.scale import INPUTS

DEVICES = ("cpu", "cuda")


def fits():
    rows = {}
    for title in ("Noisy MNIST, 70,000", "digits, 1,000,000", "200 unequal clusters, 100,000"):
        views, labels = INPUTS[title]()
        for method in (mv.AutoCluster, mv.JWHMSC, mv.MvLNet):
            row = rows[f"{title}: {method.__name__}"] = {}
            for device in DEVICES:
                method(2, device=device).fit([view[:100] for view in views])  # loading CUDA is timed apart
                found, row[device] = timed(method(len(set(labels)), device=device).fit_predict, views)
                row[f"ACC, {device}"] = score(labels, found)
    views = INPUTS["Noisy MNIST, 70,000"]()[0]
    rows["Noisy MNIST, 70,000: Matcher"] = {
        device: timed(mv.Matcher(device=device).fit, views)[1] for device in DEVICES
    }
    show("Seconds", rows, 2)


if __name__ == "__main__":
    main(fits)
