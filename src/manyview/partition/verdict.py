"""Say in plain words how far a partition can be trusted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.errors import some
from manyview.partition.consensus import single_view_cut
from manyview.partition.cuts import adjusted_rand, count
from manyview.partition.null import has_clusters
from manyview.partition.quality import assortativity
from manyview.partition.tree import ClusterTree

_CLEAR = 0.75  # of neighbours inside beyond chance, and of stability: three in four
_OUTVOTED = 0.5  # of what a view's own clusters keep of its neighbours
_FEWEST_TO_JUDGE_PAIRING = 30  # samples; with fewer, true agreement is seldom beyond chance either
_NEXT_TO_NOTHING = 0.05  # of a full view's capacity, as when nearly all rows are the same
_MOST_VIEWS_TRIED = 6  # those that fit the clusters worst; bounds the time


@dataclass
class Verdict:
    word: Literal["clear", "weak", "none"]
    reason: str
    warnings: list[str]


def judge(
    tree: ClusterTree, labels: Ints, inside: float, stability: Floats, names: list[str], rng: np.random.Generator
) -> Verdict:
    """`inside` is the mean share of a sample's neighbours that are in its cluster."""
    word, reason = _verdict(tree, labels, inside, stability)
    if len(names) == 1:
        return Verdict(word, reason, [])
    # Whoever set the weights meant some views to outvote others.
    outvoted = _outvoted(tree, labels, names, rng) if tree.fusion.given_weights is None else []
    return Verdict(word, reason, [*_unpaired(tree, names), *outvoted])


def _verdict(
    tree: ClusterTree, labels: Ints, inside: float, stability: Floats
) -> tuple[Literal["clear", "weak", "none"], str]:
    found, n_clouds, sizes = count(labels), tree.n_clouds, np.bincount(labels) / len(labels)
    if n_clouds == 1:
        split = f" These {found} are arbitrary slices of it." * (found > 1)
        return "none", f"No clusters: the samples form one cloud, with no gap or thin place in it.{split}"
    if found == 1:
        return "weak", "One cluster was asked for, but the samples do fall into groups."
    if n_clouds and found > n_clouds:
        return "weak", f"Weak clusters: gaps separate only {n_clouds} groups, and the further splits are arbitrary."
    if n_clouds and adjusted_rand(labels, tree.partition(found).labels) > _CLEAR:
        return "clear", "Clear clusters: empty or thinly filled space lies between them."
    chance, steady = float(sizes @ sizes), float(sizes @ stability[: len(sizes)])
    evidence = (
        f"{inside:.0%} of a sample's nearest neighbours are in its own cluster, where chance gives {chance:.0%}, "
        f"and other good ways to cluster the data agree {steady:.0%}."
    )
    if min((inside - chance) / (1 - chance), steady) >= _CLEAR:
        return "clear", f"Clear clusters: {evidence}"
    return "weak", f"Weak clusters: the data has structure, but the borders are uncertain. {evidence}"


def _unpaired(tree: ClusterTree, names: list[str]) -> list[str]:
    fusion = tree.fusion
    shared = fusion.encoded.present & (fusion.encoded.present.sum(axis=0) > 1)
    alone = (fusion.agreement.beyond_chance == 0) & (shared.sum(axis=1) >= _FEWEST_TO_JUDGE_PAIRING)
    alone &= fusion.capacities > _NEXT_TO_NOTHING
    if not alone.any():
        return []
    subject = "The views agree" if alone.all() else f"View {some(np.array(names)[alone])} agrees with the others"
    return [
        f"{subject} no more than chance would. Check that each row is the same sample in every file; "
        "if it is, the views describe unrelated things."
    ]


def _outvoted(tree: ClusterTree, labels: Ints, names: list[str], rng: np.random.Generator) -> list[str]:
    fusion, n_clusters, outvoted = tree.fusion, max(count(labels), 2), []
    kept = np.array([assortativity(found, labels) for found in fusion.nearest.neighbours])
    for view in np.argsort(kept, kind="stable")[:_MOST_VIEWS_TRIED].tolist():
        has = fusion.encoded.present[view]
        if kept[view] < _OUTVOTED and fusion.capacities[view] > _NEXT_TO_NOTHING and has.sum() > n_clusters:
            own = assortativity(fusion.nearest.neighbours[view], single_view_cut(fusion, view, n_clusters, rng))
            if own >= _CLEAR and kept[view] < _OUTVOTED * own and has_clusters(fusion.dithered(view), rng):
                outvoted.append(names[view])
    return [
        f"View {name!r} has clear clusters of its own, which the other views outvote. To see them, cluster it alone."
        for name in outvoted
    ]
