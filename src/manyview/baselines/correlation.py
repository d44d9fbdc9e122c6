"""Canonical correlation baselines, solved by cca-zoo. Install them with the `cca` extra."""

from abc import abstractmethod
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from manyview._arrays import TINY, Floats
from manyview.baselines.base import projection_solution
from manyview.data.encoding import Scores
from manyview.errors import InputError
from manyview.models.base import MultiViewClusterer, Problem, Solution, estimator

_MOST_KERNEL_ROWS = 2000
_HIDDEN, _BATCH = 256, 800


def _cca_zoo(module: str) -> Any:
    try:
        return import_module(f"cca_zoo.{module}")
    except ImportError as error:
        raise InputError(
            'This method needs cca-zoo: install manyview with its extra, as in pip install ".[cca]".'
        ) from error


@dataclass
class _Variates:
    model: Any
    encoders: Any = None
    scale: Floats | float = 1.0

    def features(self, views: list[Floats]) -> list[Floats]:
        if self.encoders is None:
            return views
        import torch

        return [
            encoder(torch.as_tensor(view)).detach().numpy() for encoder, view in zip(self.encoders, views, strict=True)
        ]

    def __call__(self, scores: Scores) -> Floats:
        return np.asarray(np.stack(self.model.transform(self.features(scores.views))) / self.scale, dtype=np.float32)


@estimator
class _Correlation(MultiViewClusterer):
    n_components: int | None = None  # by default, one fewer than the clusters

    @abstractmethod
    def _fit_variates(self, views: list[Floats], width: int, rng: np.random.Generator) -> _Variates: ...

    def _solve(self, problem: Problem) -> Solution:
        complete = problem.fusion.scores.take(problem.fusion.scores.present.all(axis=0))
        if len(complete.views) < 2 or len(complete) < 2:
            raise InputError(f"{type(self).__name__} needs two or more views, and samples that have them all.")
        variates = self._fit_variates(complete.views, self.n_components or max(problem.n_clusters - 1, 2), problem.rng)
        variates.scale = variates(complete).std(axis=(1, 2), keepdims=True) + TINY
        return projection_solution(variates, problem)


def _linear(views: list[Floats], width: int, shrinkage: float) -> Any:
    return _cca_zoo("linear").MCCA(min(width, *(view.shape[1] for view in views)), shrinkage=shrinkage).fit(views)


@estimator
class CCA(_Correlation):
    """Canonical correlation (Hotelling 1936; Kettenring 1971): max corr(X1 a, X2 b), with shrunk covariances."""

    shrinkage: float = 0.1

    def _fit_variates(self, views: list[Floats], width: int, rng: np.random.Generator) -> _Variates:
        return _Variates(_linear(views, width, self.shrinkage))


@estimator
class CFA(CCA):
    """Cross-modal factor analysis (Li et al. 2003): min |X1 A - X2 B|^2 with orthonormal A and B; CCA unwhitened."""

    shrinkage: float = 1.0


@estimator
class KCCA(_Correlation):
    """Kernel CCA (Hardoon et al. 2004): max corr(K1 a, K2 b) with Gaussian kernels, on at most 2,000 rows."""

    shrinkage: float = 0.01

    def _fit_variates(self, views: list[Floats], width: int, rng: np.random.Generator) -> _Variates:
        views = [view[:_MOST_KERNEL_ROWS].astype(float) for view in views]
        gammas = [1 / (2 * float(view.var(axis=0).sum()) + TINY) for view in views]
        return _Variates(
            _cca_zoo("nonparametric").KCCA(width, shrinkage=self.shrinkage, kernel="rbf", gamma=gammas).fit(views)
        )


@estimator
class DCCA(_Correlation):
    """Deep CCA (Andrew et al. 2013): max the total correlation of two networks' outputs, then linear CCA."""

    steps: int = 200

    def _module(self, width: int, encoders: list[Any], decoders: list[Any]) -> Any:
        return _cca_zoo("deep").DMCCA(width, encoders, reg_covar=1e-3)

    def _fit_variates(self, views: list[Floats], width: int, rng: np.random.Generator) -> _Variates:
        import torch
        from torch import nn

        def network(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(
                nn.Linear(inputs, _HIDDEN),
                nn.ReLU(),
                nn.Linear(_HIDDEN, _HIDDEN),
                nn.ReLU(),
                nn.Linear(_HIDDEN, outputs),
            )

        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(int(rng.integers(2**31)))
            widths = [view.shape[1] for view in views]
            module = self._module(
                width, [network(one, width) for one in widths], [network(width, one) for one in widths]
            )
        optimiser, self.history_ = module.configure_optimizers(), []
        for _ in range(self.steps):
            rows = rng.permutation(len(views[0]))[:_BATCH]
            loss = module.loss({"views": [torch.as_tensor(view[rows]) for view in views]})["objective"]
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            self.history_.append(loss.item())
        variates = _Variates(None, module.encoders)
        variates.model = _linear(variates.features(views), width, 1e-4)
        return variates


@estimator
class DCCAE(DCCA):
    """Deep canonically correlated autoencoders (Wang et al. 2015): DCCA's loss plus a reconstruction error."""

    reconstruction_weight: float = 0.1

    def _module(self, width: int, encoders: list[Any], decoders: list[Any]) -> Any:
        return _cca_zoo("deep").DCCAE(width, encoders, decoders, lam=self.reconstruction_weight, reg_covar=1e-3)
