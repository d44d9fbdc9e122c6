"""MvLNet's training from end to end."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from manyview._arrays import Floats, Ints, to_numpy, unit_rows
from manyview.data.compression import principal_axes
from manyview.graph.affinity import normalised, symmetric
from manyview.graph.certainty import view_support
from manyview.graph.kmeans import closeness, group_means, kmeans
from manyview.graph.lens import make_lens
from manyview.graph.partition import EXTRA_EIGENVECTORS, Cut, best_cuts, merge_cuts
from manyview.models.base import Problem
from manyview.models.jwhmsc.order_free import basis_eigenvectors
from manyview.models.mvlnet import stages
from manyview.models.mvlnet.fitted import Networks, input_lenses, join_outputs
from manyview.models.mvlnet.partners import cluster_partners, graph_partners, heat_graph
from manyview.models.mvlnet.perceptron import Perceptron
from manyview.models.mvlnet.recipe import Recipe, Schedule
from manyview.models.mvlnet.training import Trainer

_DETAIL_KNEE, _DETAIL_RANK = 0.5, 32
_USUAL_SAMPLES = 5000  # the default epochs suit this many rows, and grow as the root beyond it
_UNCLUSTERED_WIDTH = 8
_FEWEST_IN_A_BATCH = 4  # members of each cluster, on average
_SELF_TRAINING_SHARE = 2 / 3  # of the epochs


@dataclass(frozen=True)
class Modules:
    """Which of MvLNet's parts are in use."""

    n_components: int | None
    cross_view_weight: float
    autoencoder: bool
    siamese: bool
    affinity: str
    self_training: bool
    recipe: Recipe


class Pipeline:
    """The graph stages run on the landmarks, and self-training on all of the problem's samples."""

    def __init__(self, problem: Problem, modules: Modules, trainer: Trainer):
        self.problem, self.modules, self.trainer = problem, modules, trainer
        self.fused, self.weights = problem.fusion.graph(problem.n_clusters), trainer.ranks.first(problem.fusion.weights)
        self.self_training = modules.self_training and problem.n_clusters > 1
        self.width = modules.n_components or (
            max(problem.n_clusters - 1, 2) if problem.n_clusters > 1 else _UNCLUSTERED_WIDTH
        )

    def run(self) -> tuple[Networks, list[Ints]]:
        """The trained networks, and the good partitions of the landmarks."""
        problem, recipe, ranks = self.problem, self.modules.recipe, self.trainer.ranks
        views = list(zip(problem.scores.views, problem.scores.present, strict=True))
        lenses = ranks.first(input_lenses(problem.scores, recipe.input_rank))
        details = ranks.first([make_lens(view[:, :_DETAIL_RANK], has, _DETAIL_KNEE) for view, has in views])
        inputs = stages.make_inputs(self.trainer, lenses, problem.scores, self.weights, recipe.noise)
        encoders = []
        if self.modules.autoencoder:
            encoder, inputs = stages.train_autoencoder(self.trainer, inputs, recipe)
            encoders.append(encoder.frozen())
        network, embedding = self._learn_graph(inputs.take(self._tensor(problem.landmarks)))
        joint = self._joint(inputs, embedding)
        cuts = self._cuts(joint[problem.landmarks])
        first = cuts[0].labels
        if self.self_training:
            first, cuts = self._with_graph_cuts(cuts[0])
        centroids = ranks.first(group_means(joint[problem.landmarks], first, problem.n_clusters))
        if self.self_training:
            labels = closeness(joint, centroids).argmax(axis=1)
            if not ranks.together:  # where each rank numbers its own clusters
                labels[problem.landmarks] = first
            embedding = self._learn_clusters(inputs, network, labels)
            centroids = ranks.first(group_means(self._joint(inputs, embedding), labels, problem.n_clusters))
        return Networks(lenses, [*encoders, embedding.frozen()], self.weights, centroids, details), [
            cut.labels for cut in cuts
        ]

    def _tensor(self, array: Floats | Ints) -> Tensor:
        return torch.as_tensor(array, device=self.trainer.device)

    def _schedule(self, n_samples: int, share: float) -> Schedule:
        schedule = self.modules.recipe.embedding_schedule
        growth = share * max(n_samples / _USUAL_SAMPLES, 1) ** 0.5
        return self.trainer.ranks.first(replace(schedule, epochs=max(round(schedule.epochs * growth), 1)))

    def _learn_graph(self, inputs: stages.Inputs) -> tuple[Perceptron, Perceptron]:
        """The embedding network, without and with its orthogonal layer."""
        modules, recipe, trainer = self.modules, self.modules.recipe, self.trainer
        metric = inputs.rows
        fused = modules.affinity == "fused"
        partners = (
            self._tensor(graph_partners(self.fused.affinity, self.problem.rng)[None])
            if fused
            else self._nearest(metric)
        )
        if modules.siamese:
            metric = stages.train_siamese(trainer, inputs, partners, recipe)
            partners = self._nearest(metric)
        # Spare outputs let the cuts see past tight little groups; self-training then narrows them.
        width = self.problem.n_clusters - 1 + max(EXTRA_EIGENVECTORS) if self.self_training else self.width
        network = trainer.perceptron(len(inputs.rows), (inputs.rows.shape[2], *recipe.embedding_widths, width))
        if recipe.batch_neighbours:
            return network, stages.train_alternating(
                trainer, network, inputs, metric, modules.cross_view_weight, recipe
            )
        schedule = self._schedule(len(inputs), 1 - _SELF_TRAINING_SHARE * self.self_training)
        return network, stages.train_on_pairs(
            trainer, "embedding", network, inputs, partners, modules.cross_view_weight, schedule
        )

    def _nearest(self, metric: Tensor) -> Tensor:
        fusion, k = self.problem.fusion, self.modules.recipe.n_neighbours
        graphs = [
            heat_graph(points, has, k, fusion.device)
            for points, has in zip(to_numpy(metric), fusion.scores.present, strict=True)
        ]
        return self._tensor(np.stack([graph_partners(graph, self.problem.rng) for graph in graphs]))

    def _learn_clusters(self, inputs: stages.Inputs, network: Perceptron, labels: Ints) -> Perceptron:
        """Train on, with a new last layer and the members of each cluster as each other's neighbours."""
        head = self.trainer.perceptron(len(inputs.rows), (network.weights[-1].shape[1], self.width))
        network = Perceptron(network.weights[:-1] + head.weights, network.biases[:-1] + head.biases)
        # The outputs of a batch are made orthogonal, which splits large clusters if the small ones are not in it.
        size = stages.batch_size(self.modules.recipe.embedding_schedule, self.width, len(labels))
        copies = np.maximum(_FEWEST_IN_A_BATCH * len(labels) // (size * np.bincount(labels)[labels]), 1)
        rows = np.repeat(np.arange(len(labels)), copies)
        partners = self._tensor(cluster_partners(labels[rows], self.problem.rng)[None])
        inputs = replace(
            inputs.take(self._tensor(rows)), noise=inputs.noise * self._tensor(self._blur(labels))[:, None, None]
        )
        weight, schedule = self.modules.cross_view_weight / 2, self._schedule(len(labels), _SELF_TRAINING_SHARE)
        embedding = stages.train_on_pairs(self.trainer, "clusters", network, inputs, partners, weight, schedule)
        return stages.weigh_by_agreement(self.trainer, embedding, inputs) if weight else embedding

    def _blur(self, labels: Ints) -> Floats:
        """More noise for a view whose neighbours seldom share a cluster: it could only learn them by heart."""
        own, n_clusters = labels[self.problem.landmarks], self.problem.n_clusters
        purity = view_support(self.problem.fusion, own, n_clusters) @ np.bincount(own, minlength=n_clusters) / len(own)
        return np.asarray(0.5 / np.clip(purity, 1 / 6, 0.5), dtype=np.float32)

    def _joint(self, inputs: stages.Inputs, embedding: Perceptron) -> Floats:
        return join_outputs(to_numpy(inputs.through(embedding)), self.weights, self.problem.scores)[1]

    def _cuts(self, joint: Floats) -> list[Cut]:
        """k-means on the outputs' smoothest directions, judged on the fused graph."""
        n_clusters, judge = self.problem.n_clusters, self.fused.judge
        centred = joint - joint.mean(axis=0)
        points = centred @ principal_axes(centred, joint.shape[1] // len(self.weights))[0]
        _, smoothest = np.linalg.eigh(-points.T @ (normalised(judge.graph) @ points))
        points = np.hstack([np.ones((len(points), 1), dtype=np.float32), points @ smoothest])
        spaces = (unit_rows(points[:, : n_clusters + extra]) for extra in EXTRA_EIGENVECTORS)
        cuts = [judge.measure(kmeans(space, n_clusters, self.problem.rng, restarts=3)) for space in spaces]
        return best_cuts(cuts)

    def _with_graph_cuts(self, own: Cut) -> tuple[Ints, list[Cut]]:
        """Merge the network's best cut with those of the graphs, which see clusters that only one view shows."""
        fused, rng = self.fused, self.problem.rng
        vectors = basis_eigenvectors(fused, rng)
        cuts = (
            fused.judge.spectral_cuts(vectors, fused.n_clusters, rng)
            + fused.cut(symmetric(fused.joined), vectors, rng, "")[0]
        )
        good = best_cuts([fused.judge.measure(fused.judge.refine(own.labels)), *cuts])
        return fused.judge.refine(merge_cuts(good, fused.n_clusters, rng)), good
