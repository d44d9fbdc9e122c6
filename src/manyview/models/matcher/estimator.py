"""The Matcher estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from manyview._arrays import Ints
from manyview._device import resolve_device
from manyview.data.multiview import MultiView, Views, as_multiview
from manyview.errors import InputError
from manyview.inference.batches import MOST_SAMPLES
from manyview.inference.encoding import encode
from manyview.inference.extension import Projection
from manyview.inference.model import FittedModel
from manyview.inference.pairing import partner_ranks, partner_scores
from manyview.inference.steps import Step
from manyview.models.base import MultiViewEstimator, estimator
from manyview.models.batches import fit_correction
from manyview.models.matcher.calibration import fit_odds
from manyview.models.matcher.selection import Selection
from manyview.models.options import check_numbers, check_scalings, check_seed
from manyview.preprocessing.encoders import learn_views
from manyview.preprocessing.ordering import content_order
from manyview.preprocessing.scaling import PAIRWISE

_FEWEST_PAIRS = 10  # so that two can be held back


@estimator
class Matcher(MultiViewEstimator):
    """Find an item's own counterpart in another view: a sentence's translation, or a caption's picture.

    Each view gets a linear map into one space, where samples are compared by cosine. The maps start from regularised
    canonical correlation, and are improved by contrastive learning. The amount of each is chosen on held-back pairs.
    It finds no clusters. To find items of the same kind, use `MvLNet`.

    Parameters
    ----------
    n_components : int
        The most dimensions of the shared space.
    max_rank : int or None
        Correlations are sought among this many principal axes of each view. Training then uses all its columns.
    scaling, device, random_state
        As for `AutoCluster`.

    Attributes
    ----------
    settings_ : dict
        What was chosen: the ridge, the power of the correlations, and the rate, temperature and steps of training.
    recall_ : float
        How often a held-back sample's nearest was its partner, among `n_held_back_` others. As those pairs also chose
        the settings, use `manyview.evaluate` for a figure to report.
    model_ : FittedModel
        What new samples need. This is what `manyview.save` writes.

    References
    ----------
    Kettenring, "Canonical analysis of several sets of variables", Biometrika 58, 1971.
    van den Oord, Li and Vinyals, "Representation learning with contrastive predictive coding", 2018.

    Examples
    --------
    >>> import manyview as mv
    >>> data = mv.datasets.digits()
    >>> model = mv.Matcher().fit(data.take(slice(1500)))
    >>> new = data.take(slice(1500, None))
    >>> matches = mv.search(model, new.select(["pixels"]), new.select(["strokes"]), top=1)
    >>> bool((matches["query"] == matches["match"]).mean() > 0.9)
    True
    """

    n_components: int = 256
    max_rank: int | None = 512

    def fit(self, views: Views, y: Any = None) -> Self:
        """Learn from the samples of `views` that have two or more of them. `y` is ignored."""
        data, rng = as_multiview(views), check_seed(self.random_state)
        check_numbers(self)
        scalings, order = check_scalings(self.scaling, list(data.views)), content_order(data).rows
        rows = _paired_rows(data, order, scalings)
        encoders = [view.encoder for view in learn_views(data, order, scalings, self.max_rank)]
        device = resolve_device(self.device)
        selection = Selection(encoders, data, rows, self.n_components, device, int(rng.integers(2**31)))
        choice = selection.choose()
        maps, held = selection.on_all_pairs(choice), selection.held
        encoders = [
            replace(one, axes=np.ascontiguousarray(own.matrix)) for one, own in zip(encoders, maps, strict=True)
        ]
        steps = [[Step("add", offsets=own.offsets), Step("unit_rows")] for own in maps]
        ranks = np.concatenate([[], *(partner_ranks(cosines) for cosines in held.cosines(choice.maps).values())])
        record: dict[str, Any] = {"settings_": choice.settings._asdict(), "n_held_back_": len(held)}
        record["recall_"] = float(np.sum(ranks == 1) / max(len(ranks), 1))
        correction = None
        if data.batch is not None:
            sample = order[: 4 * MOST_SAMPLES]
            correction = fit_correction(encode(encoders, data, sample), data.batch[sample], None, rng)
        weights, extension = np.full(len(maps), 1 / len(maps)), Projection(steps, fit_odds(held, choice.maps))
        self._hold(FittedModel(encoders, weights, extension, None, None, record=record, correction=correction))
        return self

    def score(self, views: Views, y: Any = None) -> float:
        """How often one of these samples is nearest to its own partner: recall@1, over all pairs of views."""
        data = self.prepare(views)
        return float(np.mean([one["recall@1"] for one in partner_scores(self.model_, data).values()]))

    @property
    def _n_dimensions(self) -> int:
        return int(self.model_.encoders[0].axes.shape[1])


def _paired_rows(data: MultiView, order: Ints, scalings: dict[str, str]) -> Ints:
    if len(data.views) < 2:
        raise InputError("A Matcher needs two or more views, to search from one into another.")
    if data.known is not None:
        raise InputError("A Matcher learns from pairs alone, and takes no known labels.")
    if set(scalings.values()) & set(PAIRWISE):
        raise InputError("A Matcher needs views of features, and no precomputed graph, kernel or distances.")
    paired = np.sum(list(data.present.values()), axis=0) > 1
    for name, has in data.present.items():
        if (n_pairs := len(np.unique(order[(has & paired)[order]]))) < _FEWEST_PAIRS:
            raise InputError(
                f"View {name!r} shares {n_pairs} distinct samples with the others, and a Matcher needs at least "
                f"{_FEWEST_PAIRS}. Check that the views name their samples alike."
            )
    # Copies would be each other's strangers.
    rows = order[np.sort(np.unique(order, return_index=True)[1])]
    return np.asarray(rows[paired[rows]])
