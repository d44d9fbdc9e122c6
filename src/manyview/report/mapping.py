"""Which samples a map shows, and where. Neither depends on the clusters, or on the order of the rows."""

from typing import NamedTuple

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.data.multiview import MultiView
from manyview.graph.fusion import Fusion
from manyview.graph.landmarks import choose_landmarks
from manyview.inference.model import FittedModel
from manyview.preprocessing.ordering import content_order
from manyview.preprocessing.scaling import PAIRWISE
from manyview.report.layout import map_points

_ANCHORS, _POOL = 10_000, 200_000  # samples that are laid out, and among which those of rare regions are sought


class Map(NamedTuple):
    rows: Ints  # of the data, ascending
    components: Floats  # the principal ones of the weighted views side by side, with batches corrected
    places: Floats


def draw_map(model: FittedModel, data: MultiView, most: int | None = None) -> Map:
    """Of all samples, or of `most` of them."""
    order = content_order(data, [encoder.name for encoder in model.encoders if encoder.scaling in PAIRWISE])
    encoded = model.encoding(data)(order.rows[: None if most is None else max(most, _POOL)])
    anchors = choose_landmarks(encoded.take(slice(_POOL)), np.random.default_rng(0), min(_ANCHORS, most or _ANCHORS))
    shown = np.sort(np.r_[anchors, np.setdiff1d(np.arange(len(encoded)), anchors)][:most])
    components = Fusion(
        encoded if len(shown) == len(encoded) else encoded.take(shown), [], model.view_weights_
    ).components
    places = map_points(components, np.searchsorted(shown, anchors))
    rows = np.flatnonzero(np.isin(order.places, shown))  # copies share a place
    rows = rows[np.sort(np.argsort(~np.isin(rows, order.rows), kind="stable")[:most])]
    own = np.searchsorted(shown, order.places[rows])
    return Map(rows, components[own], places[own])
