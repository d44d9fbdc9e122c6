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
    ours, queries, build_seconds = apart(_embed)
    print(f"Embedding and indexing took {build_seconds:.1f} s.")
    against_faiss(ours, queries, ["IVF1024,Flat", "IVF4096,Flat", "IVF16384,Flat", "HNSW16"])


def against_faiss(ours, queries, factories):
    """Each index at its quickest setting that reaches 95%. Recall is measured on 2,000 of the queries."""
    import faiss

    queries /= np.linalg.norm(queries, axis=1, keepdims=True)
    truth, _ = ours.nearest(queries[:2000], slack=0)

    def recall(search):
        return 100 * (search(queries[:2000])[:, :, None] == truth[:, None]).any(axis=2).mean()

    def measured(search):
        sizes = {f"ms for {size:,}": 1000 * timed(search, queries[:size], repeats=3)[1] for size in (10_000, 1000, 1)}
        return {"recall@10, %": recall(search)} | sizes

    rows = {"manyview, by default": measured(lambda some: ours.nearest(some)[0])}
    for slack in np.arange(1.2, 0.3, -0.01):
        if recall(search := lambda some, slack=slack: ours.nearest(some, slack=slack)[0]) >= 95:
            break
    rows[f"manyview, slack {slack:.2f}"] = measured(search)
    for factory in factories:
        peer = faiss.index_factory(ours.points.shape[1], factory, faiss.METRIC_INNER_PRODUCT)
        rows[factory] = {
            "seconds to build": timed(lambda peer=peer: (peer.train(ours.points[::6]), peer.add(ours.points)))[1]
        }
        for effort in np.unique(np.geomspace(2, 2000, 50).astype(int)):
            setting = f"efSearch={effort}" if "HNSW" in factory else f"nprobe={effort}"
            faiss.ParameterSpace().set_index_parameters(peer, setting + ",k_factor_rf=10" * ("RFlat" in factory))
            if recall(search := lambda some, peer=peer: peer.search(some, 10)[1]) >= 95:
                break
        rows[factory] |= measured(search)
    show("Queries in a gallery of a million", rows)


if __name__ == "__main__":
    main(fits, index)
