"""Earlier methods that are special cases of JWHMSC and MvLNet.

The three tensor methods read the order of the rows, as published. Shuffle a file that is sorted by class.
"""

from typing import Any, Literal

import numpy as np

from manyview._arrays import Floats
from manyview.baselines.base import Baseline, side_by_side
from manyview.models.base import estimator
from manyview.models.jwhmsc.estimator import JWHMSC
from manyview.models.mvlnet.estimator import MvLNet
from manyview.models.problem import Solution


def _row_order(n_clusters: int | Literal["auto"], **options: Any) -> JWHMSC:
    published: dict[str, Any] = {"basis": "row_order", "tensor_weight": 1.0}
    return JWHMSC(n_clusters, **published | options)


def HLRM2VS(n_clusters: int | Literal["auto"] = "auto", **options: Any) -> JWHMSC:
    """HLR-M2VS (Xie et al. 2020): JWHMSC's objective with all singular values weighted alike."""
    return _row_order(n_clusters, **{"error_weight": 0.2, "hypergraph_weight": 0.4, "singular_weights": 1.0} | options)


def WTNNM(n_clusters: int | Literal["auto"] = "auto", **options: Any) -> JWHMSC:
    """WTNNM (Gao et al. 2020): JWHMSC's objective without the hypergraph term.

    The article tunes `error_weight` from 0.005 to 1 for each data set. The default is about their geometric mean.
    """
    return _row_order(n_clusters, **{"error_weight": 0.05, "hypergraph_weight": 0.0} | options)


def TSVDMSC(n_clusters: int | Literal["auto"] = "auto", **options: Any) -> JWHMSC:
    """t-SVD-MSC (Xie et al. 2018): no hypergraph term, and all singular values weighted alike."""
    return WTNNM(n_clusters, **{"singular_weights": 1.0} | options)


@estimator
class SpectralNet(Baseline):
    """SpectralNet (Shaham et al. 2018): MvLNet's equation (7) alone, on the views joined into one."""

    def _cluster(self, views: list[Floats], weights: Floats, n_clusters: int, rng: np.random.Generator) -> Solution:
        joined = side_by_side(views, weights)
        network = MvLNet(
            n_clusters, cross_view_weight=0, siamese=True, affinity="knn", self_training=False, scaling="centred",
            device=self.device, random_state=int(rng.integers(2**31)),
        ).fit([joined])  # fmt: skip
        self.history_ = network.loss_history_["embedding"]
        return Solution(network.labels_, network.transform_view(joined, 0), weights)
