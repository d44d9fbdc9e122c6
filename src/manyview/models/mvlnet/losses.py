"""The article's losses. Tensors are views x samples x columns."""

import torch
from torch import Tensor


def squared_distances(first: Tensor, second: Tensor) -> Tensor:
    return (first - second).square().sum(dim=-1)


def within_view_loss(first: Tensor, second: Tensor, affinities: Tensor) -> Tensor:
    """Equation (7) for each view, over the pairs whose affinity is not zero. The caller divides by n squared."""
    return (affinities * squared_distances(first, second)).flatten(start_dim=1).sum(dim=1)


def cross_view_loss(outputs: Tensor, shares: Tensor) -> Tensor:
    """Equation (8), with each sample's views weighted by `shares` in place of 1 / m.

    The sum over pairs of views is twice the spread about their mean, which takes one pass.
    """
    centre = (shares[..., None] * outputs).sum(dim=0)
    return 2 * (shares * squared_distances(outputs, centre)).sum(dim=0).mean()


def total_loss(within: Tensor, cross: Tensor, cross_view_weight: float) -> Tensor:
    """Equation (6)."""
    return (1 - cross_view_weight) * within.sum() + cross_view_weight * cross


def contrastive_loss(first: Tensor, second: Tensor, alike: Tensor) -> Tensor:
    """Equation (14) for each pair, with a margin of 1."""
    squares = squared_distances(first, second)
    return torch.where(alike, squares, (1 - squares).relu())
