"""What the networks of all views are fed."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from manyview._arrays import Floats
from manyview.inference.encoding import EncodedViews, view_shares
from manyview.inference.steps import Step
from manyview.models.mvlnet.perceptron import Perceptron
from manyview.preprocessing.whitening import whitening_steps

_ROWS_AT_ONCE = 8192  # bounds the memory of the hidden layers
_REFERENCE_WIDTH = 128  # a view this wide gets the recipe's noise as it stands


@dataclass
class Inputs:
    """The rows of all views, padded with zeros to one width."""

    rows: Tensor  # views x samples x columns
    present: Tensor  # views x samples, 0 or 1
    shares: Tensor  # views x samples, summing to 1 over the views
    noise: Tensor  # views x 1 x columns

    def __len__(self) -> int:
        return self.rows.shape[1]

    def take(self, samples: Tensor) -> Inputs:
        return Inputs(self.rows[:, samples], self.present[:, samples], self.shares[:, samples], self.noise)

    def pick(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        """Rows and their presence, for sample numbers that are given per view or once for all."""
        views = torch.arange(len(self.rows), device=samples.device)[:, None]
        return self.rows[views, samples], self.present[views, samples]

    @torch.no_grad()
    def through(self, network: Perceptron) -> Tensor:
        return torch.cat([network(block) for block in torch.split(self.rows, _ROWS_AT_ONCE, dim=1)], dim=1)


def input_steps(encoded: EncodedViews, rank: int | None, ridge: float) -> list[list[Step]]:
    """Entries of about unit size."""
    return [
        [whiten, Step("multiply", factors=_width([whiten]) ** 0.5)]
        for (whiten,) in whitening_steps(encoded, ridge, rank)
    ]


def network_steps(inputs: list[list[Step]], networks: list[Perceptron]) -> list[list[Step]]:
    """Each view's input steps, followed by its trained networks."""
    chains = []
    for view, first in enumerate(inputs):
        steps = list(first)
        for network in networks:
            steps += network.steps(view, _width(first) if network is networks[0] else None)
        chains.append(steps)
    return chains


def _width(steps: list[Step]) -> int:
    return len(steps[0].parameters["gains"]) + 1


def make_inputs(device: str, steps: list[list[Step]], encoded: EncodedViews, weights: Floats, noise: float) -> Inputs:
    widths = np.array([_width(own) for own in steps])[:, None, None]
    rows = np.zeros((len(steps), len(encoded), widths.max()), dtype=np.float32)
    for padded, view in zip(rows, encoded.through(steps), strict=True):
        padded[:, : view.shape[1]] = view
    # The same noise per column would blur a narrow view more, as it has fewer columns to average over.
    sizes = noise * (widths / _REFERENCE_WIDTH) ** 0.25 * (np.arange(rows.shape[2]) < widths)
    parts = (rows, encoded.present, view_shares(weights, encoded.present), sizes)
    return Inputs(*(torch.as_tensor(part, dtype=torch.float32, device=device) for part in parts))
