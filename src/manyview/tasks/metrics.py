"""Agreement between found clusters and known classes."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

from manyview._arrays import Floats, row_blocks, unit_rows
from manyview._threads import thread_map
from manyview.errors import InputError


def labelled_pairs(labels: ArrayLike, guesses: ArrayLike) -> tuple[Any, Any]:
    """Both as arrays, without the samples whose label is missing."""
    labels, guesses = np.asarray(labels), np.asarray(guesses)
    if labels.ndim != 1 or labels.shape != guesses.shape:
        raise InputError(f"Scores need one label per result, but the shapes are {labels.shape} and {guesses.shape}.")
    known = ~pd.isna(labels)
    if not known.any():
        raise InputError("No sample has a label to score against.")
    return labels[known], guesses[known]


def clustering_scores(labels: ArrayLike, clusters: ArrayLike) -> dict[str, float]:
    """ACC, NMI, AMI, ARI, F-measure, precision and purity, each at most 1.

    ACC, F-measure and precision first match clusters to classes one to one. The last two are then averaged
    over the classes, and a class without a cluster scores 0. NMI and AMI divide by the mean entropy.
    """
    truth, found = (pd.factorize(values)[0] for values in labelled_pairs(labels, clusters))
    table = metrics.cluster.contingency_matrix(truth, found)
    classes, matches = linear_sum_assignment(table, maximize=True)
    hits = table[classes, matches]
    class_sizes, cluster_sizes = table.sum(axis=1)[classes], table.sum(axis=0)[matches]
    scores = {
        "acc": hits.sum() / len(truth),
        "nmi": metrics.normalized_mutual_info_score(truth, found),
        "ami": metrics.adjusted_mutual_info_score(truth, found),
        "ari": metrics.adjusted_rand_score(truth, found),
        "f_measure": np.sum(2 * hits / (class_sizes + cluster_sizes)) / len(table),
        "precision": np.sum(hits / cluster_sizes) / len(table),
        "purity": table.max(axis=0).sum() / len(truth),
    }
    return {name: float(score) for name, score in scores.items()}


def recognition_scores(labels: ArrayLike, guesses: ArrayLike) -> dict[str, float]:
    """Accuracy, and F-measure and precision averaged over the classes by their size."""
    labels, guesses = labelled_pairs(labels, guesses)
    truth, found = np.split(pd.factorize(np.concatenate([labels, guesses]))[0], 2)
    precision, _, f_measure, _ = metrics.precision_recall_fscore_support(
        truth, found, average="weighted", zero_division=0
    )
    return {"acc": float(np.mean(truth == found)), "f_measure": float(f_measure), "precision": float(precision)}


def mean_average_precision(
    queries: Floats, query_labels: ArrayLike, gallery: Floats, gallery_labels: ArrayLike
) -> float:
    """MAP over the whole ranking by cosine. An item is relevant if it has the query's label."""
    codes = pd.factorize(np.concatenate([query_labels, gallery_labels]))[0]
    wanted, classes = codes[: len(queries)], codes[len(queries) :]
    # Ties are broken in a fixed random order, or a gallery sorted by class would profit from them.
    shuffle = np.random.default_rng(0).permutation(len(gallery))
    gallery, classes = unit_rows(gallery)[shuffle], classes[shuffle]

    def summed_precision(rows: slice) -> float:
        relevant = classes[np.argsort(-(queries[rows] @ gallery.T), axis=1)] == wanted[rows, None]
        query, rank = np.nonzero(relevant)
        counts = relevant.sum(axis=1)
        found_so_far = np.arange(1, len(rank) + 1) - (np.cumsum(counts) - counts)[query]
        return float(np.sum(found_so_far / (rank + 1) / counts[query]))

    return sum(thread_map(summed_precision, row_blocks(len(queries), len(gallery)))) / len(queries)
