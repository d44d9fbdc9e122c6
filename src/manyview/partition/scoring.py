"""A score for any partition, which needs no labels."""

from manyview._arrays import Ints
from manyview.data.multiview import MultiView
from manyview.graph.fusion import Fusion
from manyview.graph.landmarks import MOST_LANDMARKS
from manyview.inference.encoding import encode
from manyview.partition.cuts import compact
from manyview.partition.quality import modularity
from manyview.preprocessing.encoders import DEFAULT_RANK, learn_view
from manyview.preprocessing.ordering import content_order


def modularity_on_own_graph(data: MultiView, labels: Ints) -> float:
    """The partition's modularity among the views' own neighbours."""
    data = data.select([name for name, has in data.present.items() if has.any()])
    rows = content_order(data).rows[:MOST_LANDMARKS]
    views = [learn_view(data, name, rows, "auto", DEFAULT_RANK) for name in data.views]
    fusion = Fusion(encode([view.encoder for view in views], data, rows), views)
    return modularity(fusion, compact(labels[rows]))
