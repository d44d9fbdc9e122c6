"""Recognise new samples from a few labelled ones."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from manyview.data.multiview import Views
from manyview.inference.model import as_fitted
from manyview.tasks.search import best_matches


def classify(model: Any, views: Views, examples: Views, labels: ArrayLike | None = None) -> pd.DataFrame:
    """Give each sample of `views` the label of the nearest of the `examples`, in the model's embedding.

    `labels` has one entry per example, or is a Series by id; by default they are `examples.labels`. Examples
    whose label is missing are passed over. Returns a table by id: label, nearest (the example) and score.
    """
    model = as_fitted(model)
    data, known = model.prepare(views), model.prepare(examples)
    known = (known if labels is None else known.with_labels(labels)).labelled()
    rows, scores = best_matches(model.transform(data), model.transform(known), 1)
    columns = {"label": np.asarray(known.labels)[rows[:, 0]], "nearest": known.ids[rows[:, 0]], "score": scores[:, 0]}
    return pd.DataFrame(columns, index=pd.Index(data.ids, name="id"))
