"""Clustering, embedding, recognition and cross-view search for multi-view data, without labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manyview.data.multiview import MultiView
    from manyview.errors import InputError
    from manyview.io.reading import read
    from manyview.models.auto import AutoCluster
    from manyview.models.jwhmsc.estimator import JWHMSC
    from manyview.models.mvlnet.estimator import MvLNet
    from manyview.tasks.metrics import clustering_scores

__version__ = "0.1.0"
__all__ = ["JWHMSC", "AutoCluster", "InputError", "MultiView", "MvLNet", "clustering_scores", "read"]

# Names are imported on first use, as scikit-learn and PyTorch take seconds to load.
_HOMES = {
    "AutoCluster": "models.auto",
    "InputError": "errors",
    "JWHMSC": "models.jwhmsc.estimator",
    "MultiView": "data.multiview",
    "MvLNet": "models.mvlnet.estimator",
    "clustering_scores": "tasks.metrics",
    "read": "io.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'manyview' has no attribute {name!r}")
    return getattr(import_module(f"manyview.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
