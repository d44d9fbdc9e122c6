"""Baselines that align the views through autoencoders, on MvLNet's parts."""

from abc import abstractmethod
from typing import TYPE_CHECKING

from manyview.baselines.base import projection_solution
from manyview.inference.steps import Step
from manyview.models.base import MultiViewClusterer, estimator
from manyview.models.mvlnet.recipe import Recipe, Schedule
from manyview.models.problem import Problem, Solution
from manyview.preprocessing.whitening import MILD

if TYPE_CHECKING:
    from torch import Tensor

    from manyview.models.mvlnet.inputs import Inputs
    from manyview.models.mvlnet.perceptron import Perceptron
    from manyview.models.mvlnet.training import Trainer


@estimator
class _Autoencoders(MultiViewClusterer):
    widths: tuple[int, ...] = Recipe.autoencoder_widths
    epochs: int = 10

    @abstractmethod
    def _loss(self, trainer: Trainer, batch: Inputs, codes: Tensor, decoder: Perceptron) -> Tensor: ...

    def _solve(self, problem: Problem) -> Solution:
        from manyview.models.mvlnet.training import training_mode

        with training_mode():
            return projection_solution(self._train(problem), problem)

    def _train(self, problem: Problem) -> list[list[Step]]:
        import torch

        from manyview.models.mvlnet.inputs import input_steps, make_inputs, network_steps
        from manyview.models.mvlnet.stages import autoencoder_pair
        from manyview.models.mvlnet.training import Trainer

        trainer, schedule = Trainer(int(problem.rng.integers(2**31)), problem.fusion.device), Schedule(self.epochs)
        steps = input_steps(problem.pool, Recipe.input_rank, MILD)
        inputs = make_inputs(trainer.device, steps, problem.pool, problem.fusion.plain_weights, Recipe.noise)
        encoder, decoder = autoencoder_pair(trainer, inputs, self.widths)

        def batch_loss() -> Tensor:
            batch = inputs.take(trainer.batch(len(inputs), schedule.batch_size))
            return self._loss(trainer, batch, encoder(trainer.jitter(batch.rows, batch.noise)), decoder)

        trainer.run("autoencoder", encoder.parameters + decoder.parameters, batch_loss, schedule)
        self.history_ = trainer.history["autoencoder"]
        centres = inputs.through(encoder).mean(dim=1, keepdim=True)
        return network_steps(steps, [encoder.then(centres, torch.eye(self.widths[-1], device=trainer.device))])


def _reconstruction(rebuilt: Tensor, batch: Inputs) -> Tensor:
    return ((rebuilt - batch.rows).square().sum(dim=2) * batch.present).sum(dim=0).mean()


@estimator
class BimodalAE(_Autoencoders):
    """The bimodal autoencoder (Ngiam et al. 2011): rebuild all views from one joint code.

    The code is made from all views or from a single one, with equal chances.
    """

    def _loss(self, trainer: Trainer, batch: Inputs, codes: Tensor, decoder: Perceptron) -> Tensor:
        n_views = len(codes)
        chosen = trainer.draw(n_views + 1, len(batch))
        used = batch.present * ((chosen == n_views) | (chosen == chosen.new_tensor(range(n_views))[:, None]))
        joint = (codes * used[..., None]).sum(dim=0) / used.sum(dim=0).clamp(min=1)[:, None]
        return _reconstruction(decoder(joint), batch)


@estimator
class CorrAE(_Autoencoders):
    """The correspondence autoencoder (Feng, Wang and Li 2014): (1 - alpha) reconstruction + alpha |h1 - h2|^2."""

    alpha: float = 0.8

    def _loss(self, trainer: Trainer, batch: Inputs, codes: Tensor, decoder: Perceptron) -> Tensor:
        from manyview.models.mvlnet.losses import cross_view_loss

        # Codes of a fixed length stand in for the original's bounded units; free ones would just shrink.
        codes = codes / codes.square().mean(dim=2, keepdim=True).sqrt().clamp(min=1e-6)
        return (1 - self.alpha) * _reconstruction(decoder(codes), batch) + self.alpha * 2 * cross_view_loss(
            codes, batch.shares
        )
