"""Baselines that align the views through autoencoders, on MvLNet's parts."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from manyview._arrays import Floats
from manyview.baselines.base import projection_solution
from manyview.data.encoding import Scores
from manyview.graph.lens import Lens
from manyview.models.base import MultiViewClusterer, Problem, Solution, estimator
from manyview.models.mvlnet.fitted import input_lenses, network_inputs
from manyview.models.mvlnet.perceptron import Perceptron
from manyview.models.mvlnet.recipe import Recipe, Schedule

if TYPE_CHECKING:
    from torch import Tensor

    from manyview.models.mvlnet.stages import Inputs
    from manyview.models.mvlnet.training import Trainer


@dataclass
class _Codes:
    lenses: list[Lens]
    encoder: Perceptron
    centres: Floats

    def __call__(self, scores: Scores) -> Floats:
        return np.asarray(self.encoder(network_inputs(self.lenses, scores)) - self.centres)


@estimator
class _Autoencoders(MultiViewClusterer):
    widths: tuple[int, ...] = Recipe.autoencoder_widths
    epochs: int = 10

    @abstractmethod
    def _loss(self, trainer: "Trainer", batch: "Inputs", codes: "Tensor", decoder: Perceptron) -> "Tensor": ...

    def _solve(self, problem: Problem) -> Solution:
        from manyview.models.mvlnet import stages
        from manyview.models.mvlnet.training import Trainer

        scores, schedule = problem.scores, Schedule(self.epochs)
        trainer = Trainer(int(problem.rng.integers(2**31)), problem.fusion.device)
        lenses = input_lenses(scores, Recipe.input_rank)
        inputs = stages.make_inputs(trainer, lenses, scores, np.ones(len(lenses)), Recipe.noise)
        encoder, decoder = stages.autoencoder_pair(trainer, inputs, self.widths)

        def batch_loss() -> "Tensor":
            batch = inputs.take(trainer.batch(len(inputs), schedule.batch_size))
            return self._loss(trainer, batch, encoder(trainer.jitter(batch.rows, batch.noise)), decoder)

        trainer.run("autoencoder", encoder.parameters + decoder.parameters, batch_loss, schedule)
        self.history_ = trainer.history["autoencoder"]
        centres = inputs.through(encoder).mean(dim=1, keepdim=True).cpu().numpy()
        return projection_solution(_Codes(lenses, encoder.frozen(), centres), problem)


def _reconstruction(rebuilt: "Tensor", batch: "Inputs") -> "Tensor":
    return ((rebuilt - batch.rows).square().sum(dim=2) * batch.present).sum(dim=0).mean()


@estimator
class BimodalAE(_Autoencoders):
    """The bimodal autoencoder (Ngiam et al. 2011): rebuild all views from one joint code.

    The code is made from all views or from a single one, with equal chances.
    """

    def _loss(self, trainer: "Trainer", batch: "Inputs", codes: "Tensor", decoder: Perceptron) -> "Tensor":
        n_views = len(codes)
        chosen = trainer.draw(n_views + 1, len(batch))
        used = batch.present * ((chosen == n_views) | (chosen == chosen.new_tensor(range(n_views))[:, None]))
        joint = (codes * used[..., None]).sum(dim=0) / used.sum(dim=0).clamp(min=1)[:, None]
        return _reconstruction(decoder(joint), batch)


@estimator
class CorrAE(_Autoencoders):
    """The correspondence autoencoder (Feng, Wang and Li 2014): (1 - alpha) reconstruction + alpha |h1 - h2|^2."""

    alpha: float = 0.8

    def _loss(self, trainer: "Trainer", batch: "Inputs", codes: "Tensor", decoder: Perceptron) -> "Tensor":
        from manyview.models.mvlnet.losses import cross_view_loss

        # Codes of a fixed length stand in for the original's bounded units; free ones would just shrink.
        codes = codes / codes.square().mean(dim=2, keepdim=True).sqrt().clamp(min=1e-6)
        return (1 - self.alpha) * _reconstruction(decoder(codes), batch) + self.alpha * 2 * cross_view_loss(
            codes, batch.shares
        )
