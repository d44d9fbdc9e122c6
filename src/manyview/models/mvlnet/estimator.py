"""The MvLNet estimator."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, cast

from manyview._checks import check_amount, check_choice, check_count
from manyview._device import resolve_device
from manyview.data.multiview import MultiView
from manyview.errors import InputError
from manyview.models.base import MultiViewClusterer, estimator
from manyview.models.conclusion import Conclusion, adopt
from manyview.models.mvlnet.recipe import PRESETS, Recipe, paper_options
from manyview.models.problem import Problem, Solution

_WORTH_A_GPU = 20_000  # samples; on fewer, the default networks train in less time than CUDA takes to load


@estimator
class MvLNet(MultiViewClusterer):
    """A deep spectral network: one embedding network per view, all mapping into one space.

    With Y_v the outputs of view v, kept orthogonal by a Cholesky layer, it minimises

        (1 - cross_view_weight) mean |y_i^v - y_j^v|^2 + cross_view_weight mean |y_i^v - y_i^p|^2,

    the first mean over neighbours i and j, the second over views v and p. Pick it for search from one view
    into another, and for large data whose new samples often come with one view.

    `transform_view` gives a view's outputs. `transform` and `embedding_` hold all views' outputs side by side,
    followed by features from each network's first hidden layer, which keep the detail that recognition needs.

    Parameters
    ----------
    n_clusters : int or "auto"
    n_components : int, optional
        Outputs per view. By default the networks learn eight spare ones, which keep similar clusters apart, and are
        then narrowed to one fewer than the clusters.
    cross_view_weight : float
        The article's lambda, but between two means, so that it does not depend on the batch size. At 0 the
        views are not aligned. Under `from_paper` it weighs the article's own sums.
    autoencoder : bool
        Feed the networks an autoencoder's codes in place of principal components.
    siamese : bool
        Learn a metric from the neighbours, and take each view's neighbours anew in it.
    affinity : "fused" or "knn"
        Neighbours from the fused graph of all views, or from each view alone as in the article.
    self_training : bool
        After a third of the epochs, merge cuts of the outputs with `AutoCluster`'s candidates into clusters, and
        train on with each cluster's members as neighbours.
    recipe : Recipe, optional
        Widths, batch sizes, rates and epochs.
    checkpoint : path, optional
        Training saves itself here after each epoch, and resumes from here if the file exists.
    distributed : bool
        Train with the other ranks of `torch.distributed`, each of which passes its own rows to `fit`.
    view_weights, scaling, max_rank, device, random_state
        As for `AutoCluster`.

    Attributes
    ----------
    loss_history_ : dict of str -> list of float
        The mean loss of each epoch, for each network trained.

    References
    ----------
    Huang, Zhou, Zhu, Zhang, Lv and Peng, "Deep Spectral Representation Learning From Multi-View Data", IEEE
    Transactions on Image Processing 30, 2021.

    Examples
    --------
    >>> import manyview as mv
    >>> data = mv.datasets.digits().take(slice(500))
    >>> model = mv.MvLNet(10, n_components=12).fit(data)
    >>> model.transform_view(data.views["pixels"], "pixels").shape
    (500, 12)
    """

    n_components: int | None = None
    cross_view_weight: float = 0.85
    autoencoder: bool = False
    siamese: bool = False
    affinity: Literal["fused", "knn"] = "fused"
    self_training: bool = True
    recipe: Recipe | None = None
    checkpoint: str | PathLike[str] | None = None
    distributed: bool = False

    @classmethod
    def from_paper(cls, preset: str, *, max_epochs: int | None = None, **options: Any) -> Self:
        """The released settings for "noisy_mnist", "caltech101_20" or "wikipedia", with alternating training.

        A full run takes hours on a CPU; `max_epochs` shortens every stage. `options` override the preset's.
        """
        return cls(**paper_options(check_choice("preset", preset, PRESETS), max_epochs) | options)

    def _check(self, n_samples: int, n_views: int) -> None:
        check_amount("cross_view_weight", self.cross_view_weight, most=1)
        check_choice("affinity", self.affinity, ("fused", "knn"))
        if self.n_components is not None:
            check_count("n_components", self.n_components)

    def _agree[Value](self, learn: Callable[[], Value]) -> Value:
        return cast(Value, self._ranks.first(learn() if self._ranks.is_first else None))

    def _pose(self, data: MultiView) -> Problem:
        from manyview.models.mvlnet.ranks import Ranks

        if self.distributed and data.known is not None:
            raise InputError("Known labels cannot guide a distributed fit. Fit on one machine, or leave them out.")
        self._ranks = Ranks(self.distributed)
        if self.distributed:
            # The leader learns each view's scaling and weight, so it is the rank that has most of its rarest view.
            rarest = self._ranks.gather(min(int(has.sum()) for has in data.present.values()))
            if not max(rarest):
                raise InputError("No rank has rows of every view. Shuffle the rows, or use fewer ranks.")
            self._ranks = Ranks(True, rarest.index(max(rarest)))
        with self._ranks.sharing_errors():
            return super()._pose(data)

    def _device(self, n_samples: int) -> str:
        heavy = n_samples >= _WORTH_A_GPU or (self.recipe or Recipe()).as_published
        return resolve_device(self._ranks.device(self.device), gpu_pays=heavy)

    def _conclude(self, problem: Problem, solution: Solution) -> Conclusion:
        found = super()._conclude(problem, solution)
        return adopt(self._ranks.first(found.model), problem.data) if self.distributed else found

    def _solve(self, problem: Problem) -> Solution:
        import joblib

        from manyview.models.mvlnet.pipeline import Modules, Pipeline
        from manyview.models.mvlnet.training import Trainer, training_mode

        modules = Modules(
            self.n_components,
            self.cross_view_weight,
            self.autoencoder,
            self.siamese,
            self.affinity,
            self.self_training,
            self.recipe or Recipe(),
        )
        seed, path = int(problem.rng.integers(2**31)), None if self.checkpoint is None else Path(self.checkpoint)
        fingerprint = (
            joblib.hash((modules, seed, problem.n_clusters, problem.pool, problem.fusion.weights)) if path else ""
        )
        with training_mode():
            trainer = Trainer(seed, problem.fusion.device, self._ranks, path, fingerprint)
            solution = Pipeline(problem, modules, trainer).run()
        self.loss_history_ = trainer.history
        return solution
