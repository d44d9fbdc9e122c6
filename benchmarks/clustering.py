"""Accuracy and speed with the true number of clusters, on the 15 sets."""

import multiprocessing

import manyview as mv
from benchmarks import peers
from benchmarks.common import SETS, load, main, over_seeds, score, show, shuffled, timed

PEER_LIMIT = 8  # seconds; a peer that needs longer is not the fastest, or is slow enough to prove the point


def accuracy():
    def measure(views, labels, k, seed):
        models = (mv.AutoCluster, mv.JWHMSC, mv.MvLNet)
        return {model.__name__: score(labels, model(k, random_state=seed).fit_predict(views)) for model in models}

    show("ACC", over_seeds(measure))


def _time_peer(peer, name):
    views, _, k = shuffled(load(name), 0)
    views = peers.scaled(views)
    peer([view[:100] for view in views], 2)  # imports are not timed
    yield None
    yield timed(peer, views, k)[1]


def _report(connection, peer, name):
    for message in _time_peer(peer, name):
        connection.send(message)


def _seconds(peer, name):
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_report, args=(theirs, peer, name))
    process.start()
    theirs.close()
    ours.recv()
    seconds = ours.recv() if ours.poll(PEER_LIMIT) else float("inf")
    process.kill()
    process.join()
    return seconds


def speed():
    rows = {}
    for name in SETS:
        views, labels, k = shuffled(load(name), 0)
        if len(labels) >= 1000:
            ours = {"AutoCluster": mv.AutoCluster(k), "choosing k": mv.AutoCluster(), "JWHMSC": mv.JWHMSC(k)}
            rows[name] = {title: timed(model.fit, views, repeats=3)[1] for title, model in ours.items()}
            rows[name] |= {peer.__name__: _seconds(peer, name) for peer in (*peers.MULTI_VIEW, peers.scikit_learn)}
    show(f"Seconds; inf is over {PEER_LIMIT}", rows, 2)


if __name__ == "__main__":
    main(accuracy, speed)
