"""Groups that empty space keeps apart.

Graphs of ranks cannot see how far away a neighbour is. They slice a large group or a ring, and tie a small distant
group to strangers. So here distances count, and communities are merged again wherever only a slice parts them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform

from manyview._arrays import TINY, Floats, Ints, Sparse, closeness
from manyview.graph.affinity import edges, rank_weights, symmetric
from manyview.graph.fusion import Fusion, leading_axes
from manyview.graph.kmeans import group_means
from manyview.graph.neighbours import find_neighbours
from manyview.partition.communities import Dendrogram, leiden, merge_order
from manyview.partition.cuts import Graph, compact, count
from manyview.preprocessing.valleys import SIGNIFICANT, deepest_valley

SMALLEST_GROUP = 5  # fewer are outliers
_NEAR, _WIDE = 10, 40  # neighbours: the scale of a gap, and of its surroundings
_SAMPLES_PER_RESOLUTION = 300  # keeps the first communities small however many samples there are
_LEAST_CAPACITY = 1 / 8  # that of a single column
_FAR, _LEAST_FAR = 3.0, 1.5  # times the neighbours' own distances: the excess in one dimension, and the least factor
_FEWEST_LINKS = 3  # even a slice through a thin line cuts some 15 links between near neighbours
_EMPTY = 0.25  # of the links that the thinnest slice would cut
_LEAKY = 0.1  # of the smaller group's links; with more across it, a valley is an accident of how the groups were cut
_SHAPE_SAMPLES = 300  # enough to see how many dimensions a pair of groups spans
_LINE_SHARE = 0.99  # of the variance; a line has gaps by chance, so there only a valley counts
_SPARSER = 1.2  # how much further apart samples must lie in a valley than beside it
_ONE_STEP = 18**0.5  # deviations of the dither: a step in one column is the root of 12, and in two the root of 24
_FLAT_AXES, _FLAT_SHARE = 4, 0.95  # in more dimensions, samples are too few to show every dip in density


@dataclass
class Modes:
    points: Floats  # with their dither
    labels: Ints
    distant: Ints  # 0 for most samples, and a number of its own for each group that lies far from them all
    affinity: Sparse  # of the near neighbours

    @cached_property
    def _linkage(self) -> Floats:
        means = group_means(self.points, self.labels, count(self.labels))
        return np.asarray(linkage(means, "average")) if len(means) > 1 else np.zeros((0, 4))

    @cached_property
    def dendrogram(self) -> Dendrogram:
        """The modes merge by the distance between their means."""
        leaders, merges = list(range(count(self.labels))), []
        for first, second in self._linkage[:, :2].astype(int):
            merges.append((leaders[first], leaders[second]))
            leaders.append(leaders[first])
        return Dendrogram(self.labels, merges)

    @property
    def scores(self) -> dict[int, float]:
        """1 for the modes themselves. Fewer clusters score by how much shorter their merges are than the next."""
        heights = self._linkage[::-1, 2] + TINY
        return {count(self.labels): 1.0} | dict(enumerate((1 - heights[1:] / heights[:-1]).tolist(), start=2))


def plain_points(fusion: Fusion) -> tuple[Floats, Floats | None]:
    """The views side by side without whitening, so that distances are those of the scaled data, and their dither."""
    encoded = fusion.encoded
    # A narrow view counts less in the graphs, but a gap in it is as good as any.
    has_gap = (fusion.structure == 1) & (fusion.given_weights is None)
    weights = np.where(has_gap, fusion.weights / np.maximum(fusion.capacities, _LEAST_CAPACITY), fusion.weights)
    variances = [
        view[has].var(axis=0).sum() if has.any() else 0
        for view, has in zip(encoded.views, encoded.present, strict=True)
    ]
    factors = np.sqrt(weights / weights.sum() / (np.array(variances) + TINY)).astype(np.float32)
    points = np.hstack(fusion.completed(list(map(np.multiply, encoded.views, factors, strict=True))))
    centre, axes = leading_axes(points)
    dither = (
        np.hstack(list(map(np.multiply, fusion.dithers, factors, strict=True))) @ axes if fusion.is_rounded else None
    )
    return (points - centre) @ axes, dither


def is_flat(points: Floats, n_axes: int = _FLAT_AXES, share: float = _FLAT_SHARE) -> bool:
    """Whether the points span only a few dimensions."""
    centred = points - points.mean(axis=0)
    gram = centred.T @ centred if len(points) > points.shape[1] else centred @ centred.T
    needed = share * gram.trace()
    # The norm bounds the largest eigenvalues, and mostly spares finding them.
    return bool(np.sqrt(n_axes) * np.linalg.norm(gram) >= needed and np.linalg.eigvalsh(gram)[-n_axes:].sum() >= needed)


def find_modes(points: Floats, dither: Floats | None, device: str, rng: np.random.Generator) -> Modes:
    if len(points) < 2 * SMALLEST_GROUP:
        together = np.zeros(len(points), dtype=np.intp)
        return Modes(points, together, together, sparse.csr_array(np.ones((len(points),) * 2, dtype=np.float32)))
    space = _Neighbourhoods(points, device)
    ranked = Graph(space.graph(rank_weights(_NEAR)))
    atoms = leiden(ranked.affinity, max(len(points) / _SAMPLES_PER_RESOLUTION, 1), rng)
    groups = _Groups(space, atoms)
    # The wide links only order the pairs that no near ones join.
    merges = merge_order(ranked.between(atoms) + 1e-3 * groups.wide_links / _WIDE, groups.merge_unless_apart)
    labels = compact(ranked.refine(Dendrogram(atoms, merges).cut(1)))
    distant = _distant_groups(points, space.wide)
    if dither is None:
        return Modes(points, labels, distant, ranked.affinity)
    return Modes(points + dither, _across_steps(points, dither, labels), distant, ranked.affinity)


def _across_steps(points: Floats, dither: Floats, labels: Ints) -> Ints:
    """Merge the groups that are only one step of one whole-numbered column apart."""
    means = group_means(points, labels, count(labels)).astype(float)
    spread = np.linalg.qr(dither.astype(float), "r") / np.sqrt(len(dither))
    # The second is the first times the dither's deviation along the line between two means.
    lengths, blurs = (squareform(pdist(one)) for one in (means, means @ spread.T))
    return np.asarray(connected_components(lengths**2 < _ONE_STEP * blurs, directed=False)[1].astype(np.intp)[labels])


def _distant_groups(points: Floats, graph: Sparse) -> Ints:
    """Components whose mean is further from all of the largest one than its members usually are from each other."""
    components = connected_components(graph, directed=False)[1].astype(np.intp)
    sizes, means = np.bincount(components), group_means(points, components, count(components))
    largest = points[components == sizes.argmax()]
    gaps = np.vecdot(means, means) - 2 * closeness(means, largest).max(axis=1)
    distant = (gaps > 2 * largest.var(axis=0).sum()) & (sizes >= SMALLEST_GROUP) & (sizes < sizes.max())
    return np.asarray((np.cumsum(distant) * distant)[components])


class _Neighbourhoods:
    """Each point's nearest others, without those that are far by the standards of both."""

    def __init__(self, points: Floats, device: str):
        self.points, self._found = points, find_neighbours(points, _WIDE, device=device, euclidean=True)
        self.distances = np.sqrt(np.maximum(-2 * self._found.similarities, 0))
        radii = self.distances[:, SMALLEST_GROUP - 2]
        # In many dimensions distances vary little, so a smaller excess already shows a gap.
        spreads = np.mean((points - points[self._found.indices[:, SMALLEST_GROUP - 2]]) ** 2, axis=0) + TINY
        factor = max(1 + _FAR * np.linalg.norm(spreads) / spreads.sum(), _LEAST_FAR)
        reach = factor * np.maximum(radii[:, None], radii[self._found.indices])
        self._close = self.distances <= reach + 2e-3  # the rounding error of distances from products
        self.near, self.wide = self.graph(np.ones(_NEAR)), self.graph(np.ones(_WIDE))

    def graph(self, weights: Floats) -> Sparse:
        k, found = min(len(weights), self._close.shape[1]), self._found
        both = symmetric(edges(found.rows, found.indices[:, :k], weights[:k] * self._close[:, :k], len(found.rows)))
        both.eliminate_zeros()
        return both


class _Groups:
    """Communities that grow by merging, and the links between them."""

    def __init__(self, space: _Neighbourhoods, atoms: Ints):
        self._space = space
        self._members = [np.flatnonzero(atoms == atom) for atom in range(count(atoms))]
        self.near_links, self.wide_links = Graph(space.near).between(atoms), Graph(space.wide).between(atoms)

    def merge_unless_apart(self, kept: int, gone: int) -> bool:
        if self._apart(kept, gone):
            return False
        self._members[kept] = np.r_[self._members[kept], self._members[gone]]
        for links in (self.near_links, self.wide_links):
            links[kept] = links[:, kept] = links[kept] + links[gone]
        return True

    def _apart(self, first: int, second: int) -> bool:
        one, other = self._members[first], self._members[second]
        smaller, links = min(len(one), len(other)), self.near_links[first, second]
        if smaller < SMALLEST_GROUP or links > _LEAKY * _NEAR * smaller:
            return False
        points, rows = self._space.points, np.r_[one, other]
        both = points[rows[:: 1 + len(rows) // _SHAPE_SAMPLES]]
        # Across a slice, links grow no faster than the square of the number of neighbours.
        fewest = max(_FEWEST_LINKS, _EMPTY * self.wide_links[first, second] * (_NEAR / _WIDE) ** 2)
        if links < fewest and not is_flat(both, 1, _LINE_SHARE):
            return True
        if not _valley_between(points[one], points[other]):
            return False
        # The halves of a ring also show a valley from the side, but are no sparser where they meet.
        return links == 0 or not is_flat(both) or self._sparser_at_border(one, other)

    def _sparser_at_border(self, one: Ints, other: Ints) -> bool:
        rank = int(np.clip(min(len(one), len(other)) // 3, SMALLEST_GROUP - 1, self._space.distances.shape[1]))
        radii, border = np.log(self._space.distances[:, rank - 1] + TINY), self._space.near[one][:, other]
        at_border = (border.sum(axis=1) @ radii[one] + border.sum(axis=0) @ radii[other]) / (2 * border.sum())
        return bool(at_border - max(np.median(radii[one]), np.median(radii[other])) > np.log(_SPARSER))


def _valley_between(one: Floats, other: Floats) -> bool:
    """Along the line between their means. A point is left out of its own mean, which it would draw to its side."""
    means = one.mean(axis=0), other.mean(axis=0)
    direction, middle = means[1] - means[0], (means[0] + means[1]) / 2
    places = [
        (group - middle) @ direction + sign * np.vecdot(group - mean, group - middle) / (len(group) - 1)
        for group, mean, sign in zip((one, other), means, (1, -1), strict=True)
    ]
    centres = [float(np.median(own)) for own in places]
    return deepest_valley(np.concatenate(places), *centres).significance >= SIGNIFICANT
