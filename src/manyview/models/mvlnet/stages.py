"""The three kinds of network that MvLNet trains: autoencoder, Siamese and embedding."""

from dataclasses import replace

import torch
from torch import Tensor

from manyview.models.mvlnet import losses
from manyview.models.mvlnet.inputs import Inputs
from manyview.models.mvlnet.orthogonal import OrthogonalLayer
from manyview.models.mvlnet.perceptron import Perceptron
from manyview.models.mvlnet.recipe import Recipe, Schedule
from manyview.models.mvlnet.training import Trainer

_LEAST_AGREEMENT = 0.2  # clusters that only one view can tell apart must stay apart
_STEPS_PER_ALIGNMENT = 10  # it changes slowly, and with many outputs costs as much as the rest of a step
_MOST_OUTPUT_CELLS = 2**23  # of a view; with 200 outputs, that is still 200 rows for each
_ROWS_PER_OUTPUT = 3  # the orthogonal layer needs a batch well above its width


def autoencoder_pair(trainer: Trainer, inputs: Inputs, widths: tuple[int, ...]) -> tuple[Perceptron, Perceptron]:
    """Encoders with these hidden and code widths, and decoders that mirror them."""
    n_views, _, width = inputs.rows.shape
    return trainer.perceptron(n_views, (width, *widths)), trainer.perceptron(n_views, (*widths[::-1], width))


def train_autoencoder(trainer: Trainer, inputs: Inputs, recipe: Recipe) -> tuple[Perceptron, Inputs]:
    """A denoising autoencoder per view. Returns the encoders, and their codes as the next stage's inputs."""
    width, widths = inputs.rows.shape[2], recipe.autoencoder_widths
    encoder, decoder = autoencoder_pair(trainer, inputs, widths)

    def batch_loss() -> Tensor:
        rows, present = inputs.pick(trainer.batch(len(inputs), recipe.autoencoder_schedule.batch_size))
        rebuilt = decoder(encoder(trainer.jitter(rows, inputs.noise)))
        return (losses.squared_distances(rebuilt, rows) * present).mean() / width

    trainer.run("autoencoder", encoder.parameters + decoder.parameters, batch_loss, recipe.autoencoder_schedule)
    layer = _set_from_all_rows(trainer, encoder, inputs)
    spread = torch.linalg.inv(layer.transform).square().sum(dim=1, keepdim=True).mean(dim=2, keepdim=True).sqrt()
    encoder = encoder.then(layer.mean, torch.eye(widths[-1], device=trainer.device) / spread)
    noise = inputs.noise[..., :1] * min(widths[-1] / width, 1) ** 0.5
    return encoder, replace(inputs, rows=inputs.through(encoder), noise=noise)


def train_siamese(trainer: Trainer, inputs: Inputs, partners: Tensor, recipe: Recipe) -> Tensor:
    """Each view's rows in a space where listed partners are close and random pairs are a margin apart."""
    network = trainer.perceptron(len(inputs.rows), (inputs.rows.shape[2], *recipe.siamese_widths), recipe.as_published)
    alike = torch.tensor([[True], [False]], device=trainer.device)

    def batch_loss() -> Tensor:
        anchors = trainer.batch(len(inputs), recipe.siamese_schedule.batch_size // 2)
        strangers = trainer.draw(len(inputs), len(partners), len(anchors))
        rows, present = inputs.pick(torch.cat([_with_partners(trainer, anchors, partners), strangers], dim=1))
        outputs, present = (
            torch.unflatten(network(trainer.jitter(rows, inputs.noise)), 1, (3, -1)),
            torch.unflatten(present, 1, (3, -1)),
        )
        pairs = losses.contrastive_loss(outputs[:, :1], outputs[:, 1:], alike)
        return torch.mean(pairs * present[:, :1] * present[:, 1:])

    trainer.run("Siamese network", network.parameters, batch_loss, recipe.siamese_schedule)
    return inputs.through(network)


def batch_size(schedule: Schedule, n_outputs: int, n_rows: int) -> int:
    return min(max(schedule.batch_size, _ROWS_PER_OUTPUT * n_outputs), n_rows)


def train_on_pairs(
    trainer: Trainer,
    name: str,
    network: Perceptron,
    inputs: Inputs,
    partners: Tensor,
    weight: float,
    schedule: Schedule,
) -> Perceptron:
    """Train the embedding on rows and one sampled partner of each, which estimates equation (7) up to a factor.

    `partners` lists candidates for each sample: views x samples x draws, or one list for all views.
    """
    layer = _orthogonal_layer(trainer, network)
    width = network.weights[-1].shape[2]
    size = batch_size(schedule, width, len(inputs))

    turns = torch.empty(0)

    def batch_loss() -> Tensor:
        nonlocal turns
        samples = _with_partners(trainer, trainer.batch(len(inputs), size), partners)
        rows, present = inputs.pick(samples)
        outputs = layer(network(trainer.jitter(rows, inputs.noise)), present)
        common = samples[0] if len(samples) == 1 else samples[0, :size]  # the rows that all views were given
        shares = inputs.shares[:, common]
        within = losses.within_view_loss(outputs[:, :size], outputs[:, size:], shares[:, :size] * present[:, size:])
        outputs = outputs[:, : len(common)]
        if trainer.step % _STEPS_PER_ALIGNMENT == 0:
            turns = _alignment(trainer, outputs, shares)
        cross = losses.cross_view_loss(outputs @ turns, shares)
        return torch.div(losses.total_loss(within / size, cross, weight), width)

    trainer.run(name, network.parameters, batch_loss, schedule)
    inputs = _enough_rows(inputs, network)
    network = _with_final_layer(trainer, network, inputs)
    return network.then(0, _alignment(trainer, inputs.through(network), inputs.shares)) if weight else network


@torch.no_grad()
def weigh_by_agreement(trainer: Trainer, network: Perceptron, inputs: Inputs) -> Perceptron:
    """Scale each direction of the outputs by how well the views agree on it, as in canonical correlation.

    Agreement is measured on noisy inputs, where what was learned by heart does not count.
    """
    trainer.generator.manual_seed(0)
    inputs = _enough_rows(inputs, network)
    noisy = replace(inputs, rows=trainer.jitter(inputs.rows, inputs.noise))
    weighted = noisy.through(network) * inputs.shares[..., None]
    mean = weighted.sum(dim=0)
    agreement, directions = torch.linalg.eigh(trainer.ranks.sum(mean.T @ mean - (weighted.mT @ weighted).sum(dim=0)))
    if agreement[-1] < 1:  # no sample has two views
        return network
    return network.then(0, (directions * (agreement / agreement[-1]).clamp(min=_LEAST_AGREEMENT)).flip(1))


@torch.no_grad()
def _alignment(trainer: Trainer, outputs: Tensor, shares: Tensor) -> Tensor:
    """For each view, the rotation or reflection that brings its outputs nearest to the weightiest view's.

    It costs the other terms nothing, and gradient descent cannot find a reflection for itself.
    """
    weighted = outputs * shares[..., None].sqrt()
    reference = weighted[trainer.ranks.sum(shares.sum(dim=1)).argmax()]
    overlap = trainer.ranks.sum(weighted.mT @ reference).double()
    overlap.diagonal(dim1=1, dim2=2).add_(1e-3)  # a view that shares no sample with that one stays as it is
    # The polar factor, by way of eigh: an SVD can fail to converge on so many equal singular values.
    squares, axes = torch.linalg.eigh(overlap.mT @ overlap)
    return torch.matmul(overlap, axes * squares.clamp(min=1e-12).rsqrt()[:, None] @ axes.mT).to(outputs.dtype)


def train_alternating(
    trainer: Trainer, network: Perceptron, inputs: Inputs, metric: Tensor, weight: float, recipe: Recipe
) -> Perceptron:
    """The article's training: set the orthogonal layer on one batch, then take a gradient step on another.

    The affinity is equation (15) among the second batch's nearest rows in `metric`. As in the released code, the
    gradient also passes through the first batch's factorisation; without that it only shrinks the outputs.
    """
    layer = _orthogonal_layer(trainer, network, centre=False)
    size = min(recipe.embedding_schedule.batch_size, len(inputs))
    views = torch.arange(len(inputs.rows), device=trainer.device)[:, None, None]

    def nearest(samples: Tensor, k: int) -> tuple[Tensor, Tensor]:
        distances = torch.cdist(metric[:, samples], metric[:, samples])
        return distances.masked_fill(inputs.present[:, None, samples] == 0, torch.inf).topk(min(k, size), largest=False)

    trainer.generator.manual_seed(0)
    scales = nearest(trainer.batch(len(inputs), size), recipe.scale_neighbour)[0][..., -1].median(dim=1).values
    scales = scales.nan_to_num(posinf=1).clamp(min=1e-6)[:, None, None]

    def batch_loss() -> Tensor:
        rows, present = inputs.pick(trainer.batch(len(inputs), size))
        _, transform = layer.fit(network(rows), present)
        samples = trainer.batch(len(inputs), size)
        outputs, shares = network(inputs.rows[:, samples]) @ transform, inputs.shares[:, samples]
        distances, neighbours = nearest(samples, recipe.batch_neighbours or 1)
        affinities = torch.exp(-0.5 * (distances / scales).square()) * shares[..., None]
        within = losses.within_view_loss(outputs[:, :, None], outputs[views, neighbours], affinities)
        return losses.total_loss(within / size**2, losses.cross_view_loss(outputs, shares), weight)

    trainer.run("embedding", network.parameters, batch_loss, recipe.embedding_schedule)
    return _with_final_layer(trainer, network, inputs, centre=False)


def _enough_rows(inputs: Inputs, network: Perceptron) -> Inputs:
    """Evenly spaced rows, as many as the covariance of the network's outputs needs."""
    step = 1 + len(inputs) * network.weights[-1].shape[2] // _MOST_OUTPUT_CELLS
    return inputs.take(torch.arange(0, len(inputs), step, device=inputs.rows.device))


def _with_partners(trainer: Trainer, anchors: Tensor, partners: Tensor) -> Tensor:
    drawn = partners[:, anchors, trainer.draw(partners.shape[2], len(anchors))]
    return torch.cat([anchors.expand_as(drawn), drawn], dim=1)


def _orthogonal_layer(trainer: Trainer, network: Perceptron, centre: bool = True) -> OrthogonalLayer:
    n_views, _, width = network.weights[-1].shape
    return OrthogonalLayer(n_views, width, centre=centre, distributed=trainer.ranks.together).to(trainer.device)


def _set_from_all_rows(trainer: Trainer, network: Perceptron, inputs: Inputs, centre: bool = True) -> OrthogonalLayer:
    layer = _orthogonal_layer(trainer, network, centre)
    layer.fit(inputs.through(network), inputs.present)
    return layer


def _with_final_layer(trainer: Trainer, network: Perceptron, inputs: Inputs, centre: bool = True) -> Perceptron:
    layer = _set_from_all_rows(trainer, network, inputs, centre)
    return network.then(layer.mean, layer.transform)
