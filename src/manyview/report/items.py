"""Typical samples of each cluster, with their texts and thumbnails."""

from base64 import b64encode
from io import BytesIO

import numpy as np

from manyview._arrays import Floats, Ints
from manyview.data.pictures import open_picture
from manyview.graph.kmeans import group_means

_THUMBNAIL = 96  # pixels


def typical_samples(components: Floats, labels: Ints, n_clusters: int, count: int) -> list[Ints]:
    """For each cluster, the members that are nearest to its mean. Of copies, it takes one."""
    distances = np.sum((components - group_means(components, labels, n_clusters)[labels]) ** 2, axis=1)
    order = np.lexsort((distances, labels))
    order = order[np.diff(distances[order], prepend=-1) != 0]
    return [rows[:count] for rows in np.split(order, np.cumsum(np.bincount(labels[order], minlength=n_clusters))[:-1])]


def thumbnail(path: str) -> str | None:
    """As the address of a picture inside a page. It keeps none of the file's metadata."""
    if (picture := open_picture(path, _THUMBNAIL)) is None:
        return None
    picture.thumbnail((_THUMBNAIL, _THUMBNAIL))
    picture.info.clear()
    picture.save(packed := BytesIO(), "JPEG", quality=70)
    return "data:image/jpeg;base64," + b64encode(packed.getvalue()).decode()
