"""Match the views of new data to those that a model was fitted on."""

from typing import Any

import pandas as pd

from manyview.data.multiview import MultiView, Views, named_views
from manyview.errors import InputError
from manyview.inference.encoding import ViewEncoder


def match_views(encoders: list[ViewEncoder], views: Views) -> MultiView:
    """New data under the model's view names, with text and categories expanded as they were in training."""
    known = {encoder.name: encoder for encoder in encoders}
    if not isinstance(views, MultiView):
        given = named_views(views, list(known))
        expansions = [encoder.expansion for encoder in encoders if encoder.expansion]
        for name, view in given.items():
            if name in known and (made := known[name].expansion) and made.text and _is_one_column(view):
                given[name] = pd.DataFrame(view).set_axis([made.text], axis=1)
        columns = {column for view in given.values() if isinstance(view, pd.DataFrame) for column in view}
        text = [one.text for one in expansions if one.text and one.text in columns]
        categorical = [column for one in expansions for column in one.categorical if column in columns]
        return _checked(MultiView(given, text=text, categorical=categorical), known)
    # Files lend their names to views, so test_mrna must find train_mrna by what it holds.
    names = {name: name for name in views.views if name in known}
    for name in views.views:
        matches = [key for key, encoder in known.items() if key not in names.values() and _holds(views, name, encoder)]
        if name not in known:
            names[name] = matches[0] if len(matches) == 1 else name
    return _checked(views.rename(names), known)


def _is_one_column(view: Any) -> bool:
    return isinstance(view, list) or (isinstance(view, pd.DataFrame) and view.shape[1] == 1)


def _holds(data: MultiView, name: str, encoder: ViewEncoder) -> bool:
    columns = data.columns.get(name)
    if columns is None or encoder.columns is None:
        return bool(data.views[name].shape[1] == encoder.width)
    return bool(pd.Index(encoder.columns).isin(columns.astype(str)).mean() > 0.5)


def _checked(data: MultiView, known: dict[str, ViewEncoder]) -> MultiView:
    for name in data.views:
        if name not in known:
            raise InputError(
                f"The model has no view {name!r}; its views are {', '.join(known)}. "
                f"Name the view as one of those (on the command line, {next(iter(known))}=FILE)."
            )
        if known[name].expansion and name not in data.expansions:
            raise InputError(f"View {name!r} lacks the text or categorical columns that the model was fitted on.")
    return data
