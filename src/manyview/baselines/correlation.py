"""Canonical correlation baselines, solved by cca-zoo. Install them with the `cca` extra."""

from abc import abstractmethod
from importlib import import_module
from typing import Any

import numpy as np

from manyview._arrays import TINY, Floats, unit_rows
from manyview._checks import check_count
from manyview.baselines.base import projection_solution
from manyview.errors import InputError
from manyview.inference.steps import Step, apply
from manyview.models.base import MultiViewClusterer, estimator
from manyview.models.extension import USUAL_CENTRES, kernel_ridge
from manyview.models.groups import cell_means
from manyview.models.problem import Problem, Solution

_MOST_KERNEL_ROWS = 2000  # its eigenproblem takes their cube
_HIDDEN, _BATCH = 256, 800  # MvLNet's width; a batch must be large to estimate covariances


def _cca_zoo(module: str) -> Any:
    try:
        return import_module(f"cca_zoo.{module}")
    except ImportError as error:
        raise InputError(
            'This method needs cca-zoo: install manyview with its extra, as in pip install ".[cca]".'
        ) from error


@estimator
class _Correlation(MultiViewClusterer):
    n_components: int | None = None  # by default, one fewer than the clusters, as far as the views allow

    @abstractmethod
    def _fit_variates(self, views: list[Floats], width: int, rng: np.random.Generator) -> list[list[Step]]:
        """Each view's steps to its canonical variates. The last two are a projection and an offset."""

    def _solve(self, problem: Problem) -> Solution:
        complete = problem.fusion.encoded.take(problem.fusion.encoded.present.all(axis=0))
        if len(complete.views) < 2 or len(complete) < 2:
            raise InputError(f"{type(self).__name__} needs two or more views, and samples that have them all.")
        asked = None if self.n_components is None else check_count("n_components", self.n_components)
        steps = self._fit_variates(complete.views, asked or max(problem.n_clusters - 1, 2), problem.rng)
        variates = complete.through(steps)
        if asked and variates[0].shape[1] < asked:
            raise InputError(f"n_components is {asked}, but these views have only {variates[0].shape[1]} variates.")
        for own, values in zip(steps, variates, strict=True):
            matrix, offsets = own[-2].parameters["matrix"], own[-1].parameters["offsets"]
            own[-2:] = _affine(*(part / (values.std() + TINY) for part in (matrix, offsets)))
        return projection_solution(steps, problem)


def _affine(matrix: Floats, offsets: Floats) -> list[Step]:
    return [Step("project", matrix=matrix.astype(np.float32)), Step("add", offsets=offsets.astype(np.float32))]


def _linear(views: list[Floats], width: int, shrinkage: float) -> list[list[Step]]:
    """Linear CCA. Its maps are read off from what it makes of the origin and of each axis."""
    sizes = [view.shape[1] for view in views]
    model = _cca_zoo("linear").MCCA(min(width, *sizes), shrinkage=shrinkage).fit(views)
    images = model.transform([np.eye(max(sizes) + 1, size, k=-1) for size in sizes])
    return [_affine(image[1 : size + 1] - image[0], image[0]) for image, size in zip(images, sizes, strict=True)]


@estimator
class CCA(_Correlation):
    """Canonical correlation (Hotelling 1936; Kettenring 1971): max corr(X1 a, X2 b), with shrunk covariances."""

    shrinkage: float = 0.1

    def _fit_variates(self, views: list[Floats], width: int, rng: np.random.Generator) -> list[list[Step]]:
        return _linear(views, width, self.shrinkage)


@estimator
class CFA(CCA):
    """Cross-modal factor analysis (Li et al. 2003): min |X1 A - X2 B|^2 with orthonormal A and B; CCA unwhitened."""

    shrinkage: float = 1.0


@estimator
class KCCA(_Correlation):
    """Kernel CCA (Hardoon et al. 2004): max corr(K1 a, K2 b) with Gaussian kernels, on at most 2,000 rows."""

    shrinkage: float = 0.01

    def _fit_variates(self, views: list[Floats], width: int, rng: np.random.Generator) -> list[list[Step]]:
        exact = [view[:_MOST_KERNEL_ROWS].astype(float) for view in views]
        gammas = [1 / (2 * float(view.var(axis=0).sum()) + TINY) for view in exact]
        model = _cca_zoo("nonparametric").KCCA(width, shrinkage=self.shrinkage, kernel="rbf", gamma=gammas).fit(exact)
        steps = []
        for view, gamma, variates in zip(views, gammas, model.transform(views), strict=True):
            # The variates are sums over training rows, which a model must not hold. So they are fitted anew.
            centres = cell_means(view, unit_rows(view), np.zeros(len(view), dtype=int), USUAL_CENTRES)
            kernel = Step("gaussian_kernel", centres=centres, gamma=gamma)
            steps.append(
                [kernel, kernel_ridge(kernel, view, variates), Step("add", offsets=np.zeros(variates.shape[1]))]
            )
        return steps


@estimator
class DCCA(_Correlation):
    """Deep CCA (Andrew et al. 2013): max the total correlation of two networks' outputs, then linear CCA."""

    steps: int = 200

    def _module(self, width: int, encoders: list[Any], decoders: list[Any]) -> Any:
        return _cca_zoo("deep").DMCCA(width, encoders, reg_covar=1e-3)

    def _fit_variates(self, views: list[Floats], width: int, rng: np.random.Generator) -> list[list[Step]]:
        from manyview.models.mvlnet.perceptron import layer_steps
        from manyview.models.mvlnet.training import training_mode

        with training_mode():
            encoders = self._train(views, width, rng)
        networks = [layer_steps([(layer.weight.T, layer.bias) for layer in encoder[::2]]) for encoder in encoders]
        variates = _linear(list(map(apply, networks, views, strict=True)), width, 1e-4)
        return [network + last for network, last in zip(networks, variates, strict=True)]

    def _train(self, views: list[Floats], width: int, rng: np.random.Generator) -> Any:
        import torch
        from torch import nn

        def network(inputs: int, outputs: int) -> nn.Module:
            first, hidden = nn.Linear(inputs, _HIDDEN), nn.Linear(_HIDDEN, _HIDDEN)
            return nn.Sequential(first, nn.ReLU(), hidden, nn.ReLU(), nn.Linear(_HIDDEN, outputs))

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
        return module.encoders


@estimator
class DCCAE(DCCA):
    """Deep canonically correlated autoencoders (Wang et al. 2015): DCCA's loss plus a reconstruction error."""

    reconstruction_weight: float = 0.1

    def _module(self, width: int, encoders: list[Any], decoders: list[Any]) -> Any:
        return _cca_zoo("deep").DCCAE(width, encoders, decoders, lam=self.reconstruction_weight, reg_covar=1e-3)
