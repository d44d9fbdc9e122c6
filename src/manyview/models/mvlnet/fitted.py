"""A trained MvLNet, which runs on NumPy."""

from dataclasses import dataclass

import numpy as np

from manyview._arrays import Floats, Ints, row_blocks, unit_rows
from manyview._threads import thread_map
from manyview.data.encoding import Scores
from manyview.graph.fusion import view_shares
from manyview.graph.kmeans import closeness
from manyview.graph.lens import Lens, make_lens
from manyview.models.mvlnet.perceptron import Perceptron
from manyview.models.placement import Placed

_INPUT_KNEE = 10.0  # hardly any whitening, which would raise the noise
_OUTPUT_SIZE = 0.5  # of the network's outputs in the embedding, beside the views' detail


def input_lenses(scores: Scores, rank: int | None) -> list[Lens]:
    return [make_lens(view[:, :rank], has, _INPUT_KNEE) for view, has in zip(scores.views, scores.present, strict=True)]


def network_inputs(lenses: list[Lens], scores: Scores) -> Floats:
    """Views x samples x columns, with entries of about unit size, padded with zeros to one width."""
    rows = np.zeros((len(lenses), len(scores), max(len(lens.gains) for lens in lenses) + 1), dtype=np.float32)
    for padded, lens, view, has in zip(rows, lenses, scores.views, scores.present, strict=True):
        padded[:, : len(lens.gains) + 1] = lens(view, has) * np.float32(np.sqrt(len(lens.gains) + 1))
    return rows


def join_outputs(outputs: Floats, weights: Floats, scores: Scores) -> tuple[Floats, Floats]:
    """The views' outputs averaged, and side by side with the average standing in for a lacking view."""
    mean = np.einsum("vn,vne->ne", view_shares(weights, scores.present), outputs)
    filled = np.where(scores.present[..., None], outputs, mean) * np.sqrt(weights).astype(np.float32)[:, None, None]
    return mean, np.hstack(list(filled))


def nearest_centroid(joint: Floats, centroids: Floats) -> tuple[Ints, Floats]:
    """Labels, and their probability under Gaussian clusters of unit width, which the outputs have about."""
    near = closeness(joint, centroids)
    return near.argmax(axis=1), 1 / np.exp(near - near.max(axis=1, keepdims=True)).sum(axis=1)


@dataclass
class Networks:
    lenses: list[Lens]
    stages: list[Perceptron]  # the encoder, if any, then the embedding network
    weights: Floats
    centroids: Floats  # of the outputs side by side
    detail_lenses: list[Lens]

    def __call__(self, scores: Scores) -> Placed:
        width = self.stages[-1].weights[0].shape[2]
        return Placed.join(thread_map(lambda rows: self._place(scores.take(rows)), row_blocks(len(scores), 2 * width)))

    def _place(self, scores: Scores) -> Placed:
        outputs = np.zeros((len(self.lenses), len(scores), self.stages[-1].weights[-1].shape[2]), dtype=np.float32)
        for view, rows in enumerate(network_inputs(self.lenses, scores)):
            if scores.present[view].any():
                for stage in self.stages:
                    rows = stage(rows, view)
                outputs[view] = rows
        mean, joint = join_outputs(outputs, self.weights, scores)
        labels, confidence = nearest_centroid(joint, self.centroids)
        parts = zip(self.detail_lenses, scores.views, scores.present, np.sqrt(self.weights).tolist(), strict=True)
        details = [lens(view, has) * size for lens, view, has, size in parts]
        return Placed(labels, np.hstack([_OUTPUT_SIZE * unit_rows(joint), *details]), confidence, mean)
