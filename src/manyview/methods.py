"""Estimators by the names that the command line and `compare` use."""

from importlib import import_module
from typing import Any

from manyview.errors import InputError

OWN = {"auto": "AutoCluster", "jwhmsc": "JWHMSC", "mvlnet": "MvLNet", "matcher": "Matcher"}


def method_names() -> list[str]:
    return [*OWN, *sorted(name.lower() for name in import_module("manyview.baselines").__all__)]


def make_method(name: str) -> Any:
    """A new estimator, from a name or from an import path such as "sklearn.cluster.KMeans"."""
    if name in OWN or name in OWN.values():
        return getattr(import_module("manyview"), OWN.get(name, name))()
    baselines = import_module("manyview.baselines")
    for known in baselines.__all__:
        if known.lower() == name.lower().replace("-", ""):
            return getattr(baselines, known)()
    module, _, attribute = name.rpartition(".")
    if not module:
        raise InputError(f"There is no method {name!r}. The methods are: {', '.join(method_names())}.")
    try:
        return getattr(import_module(module), attribute)()
    except (ImportError, AttributeError, TypeError) as error:
        raise InputError(f"Cannot make the method {name!r}: {error}.") from error


def configure(model: Any, **options: Any) -> Any:
    """Set options, and name the valid ones if one is unknown."""
    for name in options:
        if name not in model.get_params():
            raise InputError(f"{type(model).__name__} has no option {name!r}. It has: {', '.join(model.get_params())}.")
    return model.set_params(**options)
