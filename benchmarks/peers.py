"""Other packages' methods, called as their docs advise, on views scaled for them."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import SpectralClustering
from sklearn.feature_extraction.text import TfidfTransformer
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


MULTI_VIEW = (mvlearn, polyview, imml)
