"""The ADMM loop that both forms of JWHMSC run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from manyview._arrays import Array, Floats, like, namespace, row_norms
from manyview._threads import thread_map
from manyview.errors import InputError
from manyview.models.jwhmsc.shrinkage import shrink_samples

_MAX_PENALTY = 1e11  # as in the code of t-SVD-MSC


class Basis(Protocol):
    """What differs between the forms: the coefficient step and the transform under the tensor norm."""

    views: list[Array]  # samples in rows
    n_frequencies: int

    def update(self, view: int, target: Array, anchor: Array, penalty: float) -> tuple[Array, Array]:
        """Coefficients that rebuild `target` and stay near `anchor`, and what they rebuild."""

    def shrink(self, stack: Array, thresholds: Floats) -> Array:
        """The proximal step of the weighted tensor nuclear norm."""


@dataclass(frozen=True)
class Objective:
    """The article's lambda1, lambda2, lambda3, omega and k."""

    error_weight: float = 0.3
    hypergraph_weight: float = 1.0
    tensor_weight: float = 0.5
    singular_weights: Sequence[float] | float | None = None
    hyperedge_size: int = 3

    def thresholds(self, n_views: int) -> Floats:
        """lambda3 omega. Unless given, omega rises evenly from 1 to 2."""
        if self.singular_weights is None:
            return self.tensor_weight * np.linspace(1, 2, n_views)
        omega = np.asarray(self.singular_weights)
        omega = np.full(n_views, omega) if omega.ndim == 0 else omega
        if omega.shape != (n_views,) or omega.dtype.kind not in "iuf" or not (np.diff(omega, prepend=0) >= 0).all():
            raise InputError(
                f"singular_weights needs {n_views} numbers, one per view, that are not negative and do not "
                f"decrease; got {self.singular_weights}."
            )
        return np.asarray(self.tensor_weight * omega)


@dataclass(frozen=True)
class Schedule:
    """Where the penalty starts, how it grows, and when to stop."""

    penalty: float
    tolerance: float
    max_iter: int
    growth: float = 2.0


@dataclass
class Representation:
    coefficients: Array  # views x frequencies x samples
    residuals: Floats  # per iteration: the worst row of X - XZ - E, and the worst entry of Z - G


def solve(
    basis: Basis, present: Array, error_weight: float, thresholds: Floats, schedule: Schedule, unit: float = 1.0
) -> Representation:
    """Minimise error_weight |E|_2,1 + the basis's hypergraph term + the tensor norm of G, weighted by
    `thresholds`, subject to X = XZ + E and Z = G. Residuals are measured in `unit`, the length of a row.
    """
    views, xp = basis.views, namespace(basis.views[0])
    numbers = range(len(views))
    present = like(present, views[0])
    errors = [xp.zeros_like(view) for view in views]
    # Multipliers are kept divided by the penalty, which saves a pass over each.
    error_duals = [xp.zeros_like(view) for view in views]
    shape = (len(views), basis.n_frequencies, views[0].shape[0])
    coefficients, low_rank, duals = (xp.zeros(shape, dtype=views[0].dtype, device=views[0].device) for _ in range(3))
    penalty, residuals = schedule.penalty, []

    def misfit(v: int) -> Array:
        wanted = views[v] + error_duals[v]
        coefficients[v], rebuilt = basis.update(v, wanted - errors[v], low_rank[v] - duals[v], penalty)
        wanted -= rebuilt
        return wanted

    for _ in range(schedule.max_iter):
        misfits = thread_map(misfit, numbers)
        errors = shrink_samples(misfits, present, error_weight / penalty)
        duals += coefficients
        low_rank = basis.shrink(duals, thresholds / penalty)
        duals -= low_rank
        carried = penalty / min(schedule.growth * penalty, _MAX_PENALTY)
        worst_row = 0.0
        for v in numbers:
            misfits[v] -= errors[v]
            worst_row = max(worst_row, float(xp.max(row_norms(misfits[v] - error_duals[v]))))
            error_duals[v] = misfits[v] * carried
        duals *= carried
        penalty /= carried
        residuals.append((worst_row / unit, float(xp.max(xp.abs(coefficients - low_rank))) / unit))
        if max(residuals[-1]) < schedule.tolerance:
            break
    return Representation(coefficients, np.array(residuals))
