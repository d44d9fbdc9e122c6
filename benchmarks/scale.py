"""Large data: fits beside scikit-learn, peak memory, and the search index beside faiss."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import manyview as mv
from benchmarks import large_data
from benchmarks.common import main, score, show, timed

INPUTS = {
    "Noisy MNIST, 70,000": lambda: large_data.noisy_digits(70_000),
    "digits, 100,000": lambda: large_data.noisy_digits(100_000),
    "digits, 1,000,000": lambda: large_data.noisy_digits(1_000_000),
    "sparse, 100,000 x 50,000": large_data.sparse_topics,
    "200 unequal clusters, 100,000": large_data.unequal_clusters,
}
PEERS = {"Noisy MNIST, 70,000": "SpectralClustering", "digits, 1,000,000": "KMeans"}


def apart(function, *arguments):
    """In a process of its own, so that peak memory is this call's alone."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def _fit(title, method):
    from sklearn.cluster import KMeans, SpectralClustering

    views, labels = INPUTS[title]()
    k = len(set(labels))
    if method == "KMeans":
        model, views = KMeans(k, n_init=10, random_state=0), np.hstack(views)
    elif method == "SpectralClustering":
        model, views = (
            SpectralClustering(k, affinity="nearest_neighbors", eigen_solver="lobpcg", random_state=0),
            np.hstack(views),
        )
    else:
        model = getattr(mv, method)(k)
    found, seconds = timed(model.fit_predict, views)
    return {"seconds": seconds, "peak GiB": _peak(), "ACC": score(labels, found)}


def fits():
    apart(large_data.noisy_digits, 10)
    rows = {}
    for title in INPUTS:
        for method in filter(None, ("AutoCluster", "JWHMSC", "MvLNet", PEERS.get(title))):
            rows[f"{title}: {method}"] = apart(_fit, title, method)
    show("Fits", rows, 2)


def _embed():
    views, _ = large_data.noisy_digits(1_000_000)
    model = mv.MvLNet(10).fit([view[:20_000] for view in views])
    index, seconds = timed(mv.SearchIndex.build, model, {"view2": views[1]})
    return index, model.transform_view(views[0][:10_000], 0), seconds


def index():
    import faiss

    ours, queries, build_seconds = apart(_embed)
    queries /= np.linalg.norm(queries, axis=1, keepdims=True)
    truth, _ = ours.nearest(queries, slack=0)

    def measured(search):
        rows, seconds = timed(search, repeats=5)
        return {
            "recall@10, %": 100 * (rows[:, :, None] == truth[:, None]).any(axis=2).mean(),
            "milliseconds": 1000 * seconds,
        }

    rows, width = {"manyview": measured(lambda: ours.nearest(queries)[0])}, ours.points.shape[1]
    for factory, setting, values in (
        ("IVF1024,Flat", "nprobe", range(2, 9)), ("IVF4096,Flat", "nprobe", range(3, 13)),
        ("IVF16384,Flat", "nprobe", range(6, 25)), ("HNSW16", "efSearch", range(10, 60, 2)),
    ):  # fmt: skip
        peer = faiss.index_factory(width, factory)
        peer.train(ours.points[::3])
        peer.add(ours.points)
        for value in values:
            faiss.ParameterSpace().set_index_parameter(peer, setting, value)
            rows[f"faiss {factory}"] = measured(lambda peer=peer: peer.search(queries, 10)[1])
            if rows[f"faiss {factory}"]["recall@10, %"] >= 95:
                break
    show(f"10,000 queries in a gallery of a million, which took {build_seconds:.1f} s to embed and index", rows)


if __name__ == "__main__":
    main(fits, index)
