"""Views computed from the handwritten digits that come with scikit-learn."""

import numpy as np
import pandas as pd

from manyview.data.multiview import MultiView


def digits() -> MultiView:
    """1,797 digits of 8 x 8 pixels (Alpaydin and Kaynak, UCI), as pixels, stroke directions and outlines."""
    from sklearn.datasets import load_digits

    source = load_digits()
    images, ids = source.images, [f"digit-{number:04}" for number in range(len(source.images))]
    down, across = np.gradient(images, axis=(1, 2))
    direction = (np.arctan2(down, across) / (2 * np.pi) * 8).round() % 8
    edges = np.hypot(down, across)[:, None] * (direction[:, None] == np.arange(8)[:, None, None])
    strokes = np.sqrt(edges.reshape(-1, 8, 4, 2, 4, 2).sum(axis=(3, 5)))
    ink = images > 4
    sides = {"top": ink, "bottom": ink[:, ::-1], "left": ink.swapaxes(1, 2), "right": ink.swapaxes(1, 2)[:, ::-1]}
    outline = np.hstack([(side.cumsum(axis=1) == 0).sum(axis=1) for side in sides.values()])
    tables = {
        "pixels": (images, [f"row {row + 1}, column {column + 1}" for row, column in np.ndindex(8, 8)]),
        "strokes": (
            strokes,
            [f"{45 * angle} degrees in block {row + 1}-{column + 1}" for angle, row, column in np.ndindex(8, 4, 4)],
        ),
        "outline": (outline, [f"{side} margin {at + 1}" for side in sides for at in range(8)]),
    }
    views = {
        name: pd.DataFrame(values.reshape(len(ids), -1), ids, columns) for name, (values, columns) in tables.items()
    }
    return MultiView(views, labels=source.target)
