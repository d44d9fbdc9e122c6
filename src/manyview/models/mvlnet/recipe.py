"""The sizes and schedules of MvLNet's networks: the default ones and the article's."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Schedule:
    """How one network is trained.

    Without `patience`: AdamW on one cycle of the rate, for all the epochs. With it: RMSprop, the rate cut
    tenfold after that many epochs without a better loss, until the rate is negligible.
    """

    epochs: int
    steps_per_epoch: int = 50
    batch_size: int = 192
    learning_rate: float = 5e-3
    patience: int | None = None


@dataclass(frozen=True)
class Recipe:
    """MvLNet's finer settings. Widths list the hidden layers; the last of a code's is the code itself.

    With `batch_neighbours` set, training follows the article: the affinity joins that many nearest rows
    within each batch (itself included), and the orthogonal layer is set in a step of its own on another
    batch. The networks then start as the released ones do, the embedding ends in tanh, and k-means reads it out.
    Otherwise each row of a batch brings one neighbour from a graph over all rows.
    """

    input_rank: int | None = 64
    noise: float = 0.5  # added to the inputs in training, relative to their size
    autoencoder_widths: tuple[int, ...] = (256, 32)
    autoencoder_schedule: Schedule = Schedule(epochs=8)
    siamese_widths: tuple[int, ...] = (256, 256, 32)
    siamese_schedule: Schedule = Schedule(epochs=6)
    n_neighbours: int = 10  # in a single view's graph
    embedding_widths: tuple[int, ...] = (256, 256)
    embedding_schedule: Schedule = Schedule(epochs=9)
    batch_neighbours: int | None = None
    scale_neighbour: int = 2  # the median distance to this neighbour, itself included, is the kernel's width

    @property
    def as_published(self) -> bool:
        return self.batch_neighbours is not None


# clusters, lambda, hidden widths, Siamese output, Siamese k, affinity k, scale neighbour, batch, patience, epochs
PRESETS = {
    "noisy_mnist": (10, 0.001, (1024, 1024, 1024), 10, 3, 5, 2, 1024, 15, 400),
    "caltech101_20": (20, 0.001, (2048, 1024, 512), 10, 18, 20, 2, 512, 10, 400),
    "wikipedia": (10, 0.11, (2048, 1024, 1024), 100, 8, 3, 3, 128, 10, 300),
}


def paper_options(preset: str, max_epochs: int | None) -> dict[str, Any]:
    """The estimator's options for one of the released settings. The autoencoder's schedule was not released."""
    clusters, weight, hidden, metric_width, k_siamese, k_batch, scale, batch, patience, epochs = PRESETS[preset]

    def capped(full: int) -> int:
        return full if max_epochs is None else min(full, max_epochs)

    recipe = Recipe(
        input_rank=None,
        noise=0.0,
        autoencoder_widths=(500, 500, 2000, 10),
        autoencoder_schedule=Schedule(capped(300), 100, 256, 1e-3),
        siamese_widths=(*hidden, metric_width),
        siamese_schedule=Schedule(capped(400), 100, 128, 1e-4, patience),
        n_neighbours=k_siamese,
        embedding_widths=hidden,
        embedding_schedule=Schedule(capped(epochs), 100, batch, 1e-4, patience),
        batch_neighbours=k_batch,
        scale_neighbour=scale,
    )
    return {
        "n_clusters": clusters,
        "n_components": clusters,
        "cross_view_weight": weight,
        "autoencoder": True,
        "siamese": True,
        "affinity": "knn",
        "self_training": False,
        "recipe": recipe,
        "max_rank": None,
    }
