"""Clustering, embedding, recognition and cross-view search for multi-view data, without labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manyview import baselines as baselines
    from manyview import datasets as datasets
    from manyview import plots as plots
    from manyview.comparison.running import compare as compare
    from manyview.data.multiview import MultiView as MultiView
    from manyview.errors import InputError as InputError
    from manyview.inference.model import FittedModel as FittedModel
    from manyview.io.reading import read as read
    from manyview.io.results import write_csv as write_csv
    from manyview.models.auto import AutoCluster as AutoCluster
    from manyview.models.jwhmsc.estimator import JWHMSC as JWHMSC
    from manyview.models.matcher.estimator import Matcher as Matcher
    from manyview.models.mvlnet.estimator import MvLNet as MvLNet
    from manyview.models.mvlnet.orthogonal import OrthogonalLayer as OrthogonalLayer
    from manyview.models.mvlnet.recipe import Recipe as Recipe
    from manyview.models.mvlnet.recipe import Schedule as Schedule
    from manyview.report.annotation import annotate as annotate
    from manyview.report.page import Report as Report
    from manyview.report.summary import describe as describe
    from manyview.storage import load as load
    from manyview.storage import save as save
    from manyview.tasks.evaluation import evaluate as evaluate
    from manyview.tasks.index import SearchIndex as SearchIndex
    from manyview.tasks.metrics import clustering_scores as clustering_scores
    from manyview.tasks.metrics import mean_average_precision as mean_average_precision
    from manyview.tasks.metrics import recognition_scores as recognition_scores
    from manyview.tasks.recognition import classify as classify
    from manyview.tasks.search import search as search

__version__ = "0.1.0"

# Names are imported on first use, as scikit-learn and PyTorch take seconds to load.
_PACKAGES = ("baselines", "datasets", "plots")
_NAMES = {
    "comparison.running": ("compare",),
    "data.multiview": ("MultiView",),
    "errors": ("InputError",),
    "inference.model": ("FittedModel",),
    "io.reading": ("read",),
    "io.results": ("write_csv",),
    "report.annotation": ("annotate",),
    "models.auto": ("AutoCluster",),
    "models.jwhmsc.estimator": ("JWHMSC",),
    "models.matcher.estimator": ("Matcher",),
    "models.mvlnet.estimator": ("MvLNet",),
    "models.mvlnet.orthogonal": ("OrthogonalLayer",),
    "models.mvlnet.recipe": ("Recipe", "Schedule"),
    "report.page": ("Report",),
    "report.summary": ("describe",),
    "storage": ("load", "save"),
    "tasks.evaluation": ("evaluate",),
    "tasks.index": ("SearchIndex",),
    "tasks.metrics": ("clustering_scores", "mean_average_precision", "recognition_scores"),
    "tasks.recognition": ("classify",),
    "tasks.search": ("search",),
}


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"manyview.{name}")
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"manyview.{module}"), name)
    raise AttributeError(f"module 'manyview' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_PACKAGES, *(name for names in _NAMES.values() for name in names)]
