"""MvLNet's training from end to end."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from manyview._arrays import Floats, Ints, closeness, to_numpy
from manyview.graph.affinity import normalised
from manyview.graph.kmeans import group_means, kmeans
from manyview.inference.extension import join_outputs
from manyview.models.extension import fit_centroids
from manyview.models.mvlnet import stages
from manyview.models.mvlnet.features import feature_steps
from manyview.models.mvlnet.inputs import Inputs, input_steps, make_inputs, network_steps
from manyview.models.mvlnet.partners import cluster_partners, graph_partners, heat_graph
from manyview.models.mvlnet.perceptron import Perceptron
from manyview.models.mvlnet.recipe import Recipe, Schedule
from manyview.models.mvlnet.training import Trainer
from manyview.models.problem import Problem, Solution
from manyview.partition.certainty import view_support
from manyview.partition.consensus import runners_up
from manyview.partition.cuts import compact
from manyview.partition.quality import qualities
from manyview.partition.spectral import EXTRA_EIGENVECTORS, spectral_cuts
from manyview.preprocessing.pca import principal_axes
from manyview.preprocessing.whitening import FAINT, MILD

_JOINT_LENGTH = 0.5  # of the outputs beside the features: enough to keep clusters apart, without drowning those
_USUAL_SAMPLES = 5000  # the default epochs suit this many rows, and grow as the root beyond it
_UNCLUSTERED_WIDTH = 8  # outputs when there is one cluster, which would otherwise need none
_PUBLISHED_RESTARTS = 10  # of k-means
_FEWEST_IN_A_BATCH = 4  # members of each cluster, on average
_SELF_TRAINING_SHARE = 2 / 3  # of the epochs; the graph stage only has to find the clusters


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
        self.n_clusters, self.weights = trainer.ranks.first((problem.n_clusters, problem.fusion.weights))
        self.fused = problem.fusion.graph(self.n_clusters)
        self.self_training = modules.self_training and self.n_clusters > 1
        self.width = modules.n_components or (
            max(self.n_clusters - 1, 2) if self.n_clusters > 1 else _UNCLUSTERED_WIDTH
        )

    def run(self) -> Solution:
        problem, recipe, ranks = self.problem, self.modules.recipe, self.trainer.ranks
        steps = ranks.first(input_steps(problem.pool, recipe.input_rank, FAINT if recipe.as_published else MILD))
        inputs = make_inputs(self.trainer.device, steps, problem.pool, self.weights, recipe.noise)
        encoders = []
        if self.modules.autoencoder:
            encoder, inputs = stages.train_autoencoder(self.trainer, inputs, recipe)
            encoders.append(encoder)
        network, embedding = self._learn_graph(inputs.take(self._tensor(problem.landmarks)))
        features = None if recipe.as_published else feature_steps(steps, [*encoders, network], problem.fusion.encoded)
        joint = self._joint(inputs, embedding)
        alternatives = self._cuts(joint[problem.landmarks])
        labelled = np.arange(len(joint)) if self.self_training else problem.landmarks
        if self.self_training:
            first = problem.tree.partition(self.n_clusters, alternatives)
            alternatives, labels = first.alternatives, self._spread(first.labels, joint)
            embedding = self._learn_clusters(inputs, network, labels)
            joint = self._joint(inputs, embedding)
        else:
            labels = alternatives[0]
            if self._narrows:
                embedding = self._narrowed(embedding, joint[labelled], labels)
                joint = self._joint(inputs, embedding)
        # The outputs have the last word, so that the fitted samples are labelled as new ones will be.
        centroids = ranks.first(group_means(joint[labelled], labels, self.n_clusters))
        labels = compact(closeness(joint[problem.landmarks], centroids).argmax(axis=1))
        extension = replace(
            fit_centroids(network_steps(steps, [*encoders, embedding]), self.weights, problem.fusion.encoded, labels),
            details=features,
            joint_length=_JOINT_LENGTH,
        )
        outputs = extension(problem.fusion.encoded, self.weights)
        return Solution(labels, outputs.embedding, self.weights, self.fused.affinity, alternatives, extension=extension)

    @property
    def _narrows(self) -> bool:
        return self.modules.n_components is None and self.n_clusters > 1

    def _narrowed(self, embedding: Perceptron, joint: Floats, labels: Ints) -> Perceptron:
        """To the directions that tell the clusters apart. All views keep the same ones, so they stay comparable."""
        means = (
            group_means(joint, labels, self.n_clusters)
            * np.sqrt(np.bincount(labels, minlength=self.n_clusters))[:, None]
        )
        means = means.reshape(self.n_clusters * len(self.weights), -1)
        directions = self.trainer.ranks.first(np.linalg.eigh(means.T @ means)[1][:, ::-1][:, : self.width])
        return embedding.then(0, self._tensor(directions.astype(np.float32)).expand(len(self.weights), -1, -1))

    def _spread(self, first: Ints, joint: Floats) -> Ints:
        """From the landmarks' clusters to those of the whole pool."""
        landmarks, ranks = self.problem.landmarks, self.trainer.ranks
        labels = closeness(joint, ranks.first(group_means(joint[landmarks], first, self.n_clusters))).argmax(axis=1)
        if not ranks.together:  # where each rank numbers its own clusters
            labels[landmarks] = first
        return np.asarray(labels)

    def _tensor(self, array: Floats | Ints) -> Tensor:
        return torch.as_tensor(array, device=self.trainer.device)

    def _schedule(self, n_samples: int, share: float) -> Schedule:
        schedule = self.modules.recipe.embedding_schedule
        # Many outputs need larger batches, and then fewer of them.
        fewer = min(schedule.batch_size / stages.batch_size(schedule, self.width, n_samples), 1)
        growth = share * max(fewer * (n_samples / _USUAL_SAMPLES) ** 0.5, 1)
        return self.trainer.ranks.first(replace(schedule, epochs=max(round(schedule.epochs * growth), 1)))

    def _learn_graph(self, inputs: Inputs) -> tuple[Perceptron, Perceptron]:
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
        # Spare outputs keep clusters that tight little groups would crowd out. They are narrowed later.
        narrows = self.self_training or self._narrows
        width = self.n_clusters - 1 + max(EXTRA_EIGENVECTORS) if narrows else self.width
        widths = inputs.rows.shape[2], *recipe.embedding_widths, width
        network = trainer.perceptron(len(inputs.rows), widths, recipe.as_published)
        if recipe.as_published:
            network.squashed = len(network.weights) - 1
            return network, stages.train_alternating(
                trainer, network, inputs, metric, modules.cross_view_weight, recipe
            )
        # Where each view has its own partners, only half of a batch aligns the views, so it takes twice the steps.
        share = (1 - _SELF_TRAINING_SHARE * self.self_training) * min(len(partners), 2)
        schedule = self._schedule(len(inputs), share)
        return network, stages.train_on_pairs(
            trainer, "embedding", network, inputs, partners, modules.cross_view_weight, schedule
        )

    def _nearest(self, metric: Tensor) -> Tensor:
        fusion, k = self.problem.fusion, self.modules.recipe.n_neighbours
        graphs = [
            heat_graph(points, has, k, fusion.device)
            for points, has in zip(to_numpy(metric), fusion.encoded.present, strict=True)
        ]
        return self._tensor(np.stack([graph_partners(graph, self.problem.rng) for graph in graphs]))

    def _learn_clusters(self, inputs: Inputs, network: Perceptron, labels: Ints) -> Perceptron:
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
        own, n_clusters = labels[self.problem.landmarks], self.n_clusters
        purity = (
            np.nan_to_num(view_support(self.problem.fusion.nearest.neighbours, own, n_clusters))
            @ np.bincount(own, minlength=n_clusters)
            / len(own)
        )
        return np.asarray(0.5 / np.clip(purity, 1 / 6, 0.5), dtype=np.float32)

    def _joint(self, inputs: Inputs, embedding: Perceptron) -> Floats:
        return join_outputs(to_numpy(inputs.through(embedding)), self.weights, self.problem.pool)[1]

    def _cuts(self, joint: Floats) -> list[Ints]:
        """k-means on the outputs' smoothest directions: the good partitions, best first."""
        if self.modules.recipe.as_published:
            return [kmeans(joint, self.n_clusters, self.problem.rng, restarts=_PUBLISHED_RESTARTS)]
        centred = joint - joint.mean(axis=0)
        points = centred @ principal_axes(centred, joint.shape[1] // len(self.weights))[0]
        _, smoothest = np.linalg.eigh(-points.T @ (normalised(self.fused.affinity) @ points))
        points = np.hstack([np.ones((len(points), 1), dtype=np.float32), points @ smoothest])
        cuts = spectral_cuts(points, self.n_clusters, self.problem.rng)
        return runners_up(cuts, qualities(self.problem.fusion, cuts))
