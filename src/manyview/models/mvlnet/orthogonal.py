"""The Cholesky orthogonal layer."""

import torch
from torch import Tensor, nn

from manyview.models.mvlnet.ranks import Ranks


class OrthogonalLayer(nn.Module):
    """Make the columns of a batch orthogonal: for n rows, the output Y has Y'Y = n I.

    With A'A / n = LL', the output is A L^-T. The layer has no trainable weights. Like batch normalisation, in
    training it works from the batch and gradients pass through the factorisation; in evaluation it applies
    what the last training batch, or `fit`, left in its buffers.

    Parameters
    ----------
    shape : int
        The number of columns, after any leading dimensions along which independent layers are stacked.
    centre : bool
        Subtract the mean first, so that no column is spent on a constant.
    ridge : float
        Added to the diagonal, relative to its mean, so that dependent columns do not break the factorisation.
    distributed : bool
        Treat the batches of all `torch.distributed` ranks as one.
    """

    mean: Tensor
    transform: Tensor

    def __init__(self, *shape: int, centre: bool = True, ridge: float = 1e-6, distributed: bool = False):
        super().__init__()
        *stack, width = shape
        self.centre, self.ridge, self._ranks = centre, ridge, Ranks(distributed)
        self.register_buffer("mean", torch.zeros(*stack, 1, width))
        self.register_buffer("transform", torch.eye(width).repeat(*stack, 1, 1))

    def forward(self, rows: Tensor, mask: Tensor | None = None) -> Tensor:
        """`mask` is 1 for the rows that count towards the statistics and 0 for the others."""
        mean, transform = self.fit(rows, mask) if self.training else (self.mean, self.transform)
        return (rows - mean) @ transform

    def fit(self, rows: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Set the layer from these rows, and return its mean and transform."""
        exact = rows.double()
        counted = torch.ones_like(exact[..., :1]) if mask is None else mask[..., None].double()
        totals = self._ranks.sum(torch.cat([exact * counted, counted], dim=-1).sum(dim=-2, keepdim=True))
        count = totals[..., -1:].clamp(min=1)
        mean = totals[..., :-1] / count * self.centre
        centred = (exact - mean) * counted
        gram = self._ranks.sum(centred.mT @ centred) / count
        identity = torch.eye(gram.shape[-1], dtype=gram.dtype, device=gram.device)
        size = gram.diagonal(dim1=-2, dim2=-1).mean(dim=-1)[..., None, None]
        factor = torch.linalg.cholesky(gram + (self.ridge * size + 1e-12) * identity)
        transform = torch.linalg.solve_triangular(factor.mT, identity, upper=True).to(rows.dtype)
        mean = mean.to(rows.dtype)
        self.mean, self.transform = mean.detach(), transform.detach()
        return mean, transform
