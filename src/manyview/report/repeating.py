"""The lines that repeat a fit from Python."""

from typing import Any

from manyview.data.multiview import MultiView


def python_lines(model: Any, data: MultiView) -> str:
    kind = type(model)
    defaults = kind().get_params()
    options = ", ".join(
        f"{name}={value!r}" for name, value in model.get_params().items() if repr(value) != repr(defaults[name])
    )
    module = "mv.baselines" if kind.__module__.startswith("manyview.baselines") else "mv"
    views = ", ".join(f"{name!r} ({view.shape[0]:,} x {view.shape[1]:,})" for name, view in data.views.items())
    source = data.source or f"...  # given in memory, with the views {views}"
    known = ", known=..." * bool(model.guided_.any() and data.known is None)
    return f"import manyview as mv\n\ndata = {source}\nmodel = {module}.{kind.__name__}({options}).fit(data{known})"
