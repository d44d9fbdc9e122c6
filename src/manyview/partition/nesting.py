"""Make one partition fit inside or around another, changing it as little as possible."""

import numpy as np

from manyview._arrays import Ints
from manyview.partition.communities import Dendrogram, merge_order
from manyview.partition.cuts import Graph, compact, contingency, count

_SLIVER = 0.2  # of a cluster; a smaller part on the other side of a border only shows that borders differ


def nest_inside(fine: Ints, coarse: Ints, graph: Graph) -> Ints:
    """As many clusters as `fine` has, or as `coarse` has if that is more, each inside one of `coarse`."""
    shared = contingency(fine, coarse)
    # Of the pieces where the two overlap, each cluster of either keeps its largest, and slivers join a neighbour.
    kept = shared > np.maximum(_SLIVER * shared.sum(axis=1, keepdims=True), 1)
    kept[np.arange(len(shared)), shared.argmax(axis=1)] = True
    kept[shared.argmax(axis=0), np.arange(shared.shape[1])] = True
    parents = np.nonzero(kept)[1]
    pieces = np.where(kept, np.cumsum(kept).reshape(kept.shape) - 1, len(parents))[fine, coarse]
    if len(loose := np.flatnonzero(pieces == len(parents))):
        votes = graph.votes(pieces, loose)[:, :-1]
        pieces[loose] = np.where(parents == coarse[loose, None], votes, -1).argmax(axis=1)
    return Dendrogram(pieces, merge_order(graph.between(pieces), parents=parents)).cut(count(fine))


def nest_around(coarse: Ints, fine: Ints, graph: Graph) -> Ints:
    """As many clusters as `coarse` has, each a union of those of `fine`."""
    around = compact(contingency(fine, coarse).argmax(axis=1))[fine]
    if count(around) == count(coarse):
        return around
    return Dendrogram(fine, merge_order(graph.between(fine))).cut(count(coarse))
