"""Accuracy and speed with the true number of clusters, on the 15 sets."""

import multiprocessing

import manyview as mv
from benchmarks import peers
from benchmarks.common import SETS, load, main, over_seeds, score, show, shuffled, timed

RUNS = 3
PEER_LIMIT = 8  # seconds; a peer that needs longer is not the fastest, or is slow enough to prove the point


def accuracy():
    def measure(views, labels, k, seed):
        models = (mv.AutoCluster, mv.JWHMSC, mv.MvLNet)
        return {model.__name__: score(labels, model(k, random_state=seed).fit_predict(views)) for model in models}

    show("ACC", over_seeds(measure))


def _report(connection, peer, name):
    views, _, k = shuffled(load(name), 0)
    peer([view[:100] for view in peers.scaled(views)], 2)  # imports are not timed
    connection.send(None)
    for _ in range(RUNS):
        connection.send(timed(lambda: peer(peers.scaled(views), k))[1])


def _seconds(peer, name):
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_report, args=(theirs, peer, name))
    process.start()
    theirs.close()
    ours.recv()
    times = []
    while len(times) < RUNS and ours.poll(PEER_LIMIT):
        times.append(ours.recv())
    process.kill()
    process.join()
    return min(times, default=float("inf"))


def speed():
    """From the raw views, so each side pays for its scaling."""
    rows = {}
    for name in SETS:
        views, labels, k = shuffled(load(name), 0)
        if len(labels) >= 1000:
            ours = {"AutoCluster": mv.AutoCluster(k), "JWHMSC": mv.JWHMSC(k)}
            rows[name] = {title: timed(model.fit, views, repeats=RUNS)[1] for title, model in ours.items()}
            rows[name] |= {peer.__name__: _seconds(peer, name) for peer in (*peers.MULTI_VIEW, peers.scikit_learn)}
    show(f"Seconds, the best of {RUNS}; inf is over {PEER_LIMIT}", rows, 2)


if __name__ == "__main__":
    main(accuracy, speed)
