"""Other packages' methods, called as their docs advise, on views scaled for them."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import silhouette_score
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import StandardScaler, normalize


def scaled(views):
    """TF-IDF for word counts, and else z-scores with unit rows. Rows of NaN stay as they are."""
    results = []
    for view in views:
        view = np.asarray(view.toarray() if sparse.issparse(view) else view, dtype=float)
        has = ~np.isnan(view).all(axis=1)
        counts = view[has].min() >= 0 and np.mean(view[has] != 0) < 0.1
        result = np.full_like(view, np.nan)
        result[has] = (
            TfidfTransformer().fit_transform(view[has]).toarray()
            if counts
            else normalize(StandardScaler().fit_transform(view[has]))
        )
        results.append(result)
    return results


def scikit_learn(views, k):
    return SpectralClustering(k, affinity="nearest_neighbors", random_state=0).fit_predict(np.hstack(views))


def mvlearn(views, k):
    from mvlearn.cluster import MultiviewCoRegSpectralClustering

    return MultiviewCoRegSpectralClustering(k, affinity="nearest_neighbors", random_state=0).fit_predict(views)


def polyview(views, k):
    from polyview import MultiViewCoRegSpectralClustering

    return MultiViewCoRegSpectralClustering(k, random_state=0).fit_predict(views)


def imml(views, k):
    from imml.cluster import NEMO

    return np.asarray(NEMO(k, random_state=0).fit_predict([pd.DataFrame(view) for view in views]))


def sgla(views, k):
    from polyclustx.models import SGLA

    return np.asarray(SGLA(k, device="cpu").fit_predict(views))


def components(views):
    """The usual first step: 50 principal components of the scaled views side by side."""
    joined = np.nan_to_num(np.hstack(scaled(views)), copy=False).astype(np.float32)
    return PCA(min(50, *joined.shape), svd_solver="randomized", random_state=0).fit_transform(joined)


def leiden(points, seed):
    import igraph
    import leidenalg

    links = kneighbors_graph(points, 15)
    graph = igraph.Graph(len(points), list(zip(*sparse.triu(links + links.T).nonzero(), strict=True)))
    return np.array(leidenalg.find_partition(graph, leidenalg.ModularityVertexPartition, seed=seed).membership)


def best_silhouette(points, seed):
    """k-means for 2 to 20 clusters."""
    found = [KMeans(k, random_state=seed).fit_predict(points) for k in range(2, 21)]
    return max(found, key=lambda labels: silhouette_score(points, labels, sample_size=1000, random_state=seed))


MULTI_VIEW = (mvlearn, polyview, imml)
