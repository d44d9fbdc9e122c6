"""Match the views of new data to those that a model was fitted on."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from manyview.data.conversion import native
from manyview.data.mixed import Expansion
from manyview.data.multiview import MultiView, Views, named_views
from manyview.errors import InputError
from manyview.inference.encoding import ViewEncoder

if TYPE_CHECKING:
    from manyview.inference.model import FittedModel


def match_views(model: FittedModel, views: Views) -> MultiView:
    """New data under the model's view names, with its columns read as they were in training."""
    known = {encoder.name: encoder for encoder in model.encoders}
    texts = {name: made.text for name, encoder in known.items() if (made := encoder.expansion) and made.text}
    if not isinstance(views, MultiView):
        tables = [name for name in known if name not in texts]
        if texts and len(tables) < 2 and isinstance(table := native(views), pd.DataFrame) and table.shape[1] > 1:
            views = {tables[0] if tables else "table": table}  # one mixed table holds all the views
        if texts and isinstance(views, Mapping):  # a sentence stays one, even if a folder has that name
            views = {
                name: [view] if isinstance(view, str) and reads_text(known.get(name)) else view
                for name, view in views.items()
            }
        given = named_views(views, list(known))
        for name, view in given.items():
            if name in texts and _is_one_column(view):
                given[name] = pd.DataFrame(view).set_axis([texts[name]], axis=1)
        return _checked(MultiView(given, like=model), known)
    # Files lend their names to views, so test_mrna must find train_mrna by what it holds.
    names = {name: name for name in views.views if name in known}
    for name in views.views:
        matches = [key for key, encoder in known.items() if key not in names.values() and _holds(views, name, encoder)]
        if name not in known:
            names[name] = matches[0] if len(matches) == 1 else name
    return _checked(views.rename(names), known)


def reads_text(encoder: ViewEncoder | None) -> bool:
    made = encoder and encoder.expansion
    return bool(made and made.text and (made.encoder is None or made.encoder.reads == "text"))


def _is_one_column(view: Any) -> bool:
    return isinstance(view, list) or (isinstance(view, pd.DataFrame) and view.shape[1] == 1)


def _holds(data: MultiView, name: str, encoder: ViewEncoder) -> bool:
    columns = data.columns.get(name)
    if made := data.expansions.get(name, Expansion()).encoder:
        return bool(encoder.expansion and encoder.expansion.encoder and encoder.expansion.encoder.digest == made.digest)
    if columns is None or encoder.columns is None:
        return bool(data.views[name].shape[1] == encoder.width)
    wanted = _sources(encoder.columns, encoder.expansion)
    return bool(wanted.isin(_sources(columns.astype(str), data.expansions.get(name))).mean() > 0.5)


def _sources(columns: Any, expansion: Expansion | None) -> Any:
    """The table's own columns, as new rows show few of the categories."""
    if expansion is None or not expansion.categorical:
        return pd.Index(columns)
    return pd.Index([*(name for name in columns if not expansion.made(name)), *expansion.categorical])


def _checked(data: MultiView, known: dict[str, ViewEncoder]) -> MultiView:
    for name in data.views:
        if name not in known:
            raise InputError(
                f"The model has no view {name!r}; its views are {', '.join(known)}. "
                f"Name the view as one of those (on the command line, {next(iter(known))}=FILE)."
            )
        if not _is_read_alike(known[name].expansion or Expansion(), data.expansions.get(name, Expansion()), data):
            raise InputError(
                f"View {name!r} lacks the text or categorical columns that the model was fitted on, or has them read "
                "in another way. Read the data with like=model."
            )
    return data


def _is_read_alike(fitted: Expansion, new: Expansion, data: MultiView) -> bool:
    if fitted.encoder or new.encoder:  # a view that is given as numbers was encoded by the caller
        return not new.text or bool(fitted.encoder and new.encoder and fitted.encoder.digest == new.encoder.digest)
    set_aside = set(fitted.categorical) & set(data.metadata) - set(new.categorical)
    return bool(new.text or not fitted.text) and bool(new.categorical or not fitted.categorical) and not set_aside
