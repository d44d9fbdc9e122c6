"""Options that mean the same in every command."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

import manyview as mv

Command = Callable[..., None]


def _stack(*decorators: Any) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def split_commas(_: Any, __: Any, values: Sequence[str]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",")]


def literal(text: str) -> Any:
    """A number, None, True or a list if the text spells one, and else the text."""
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except ValueError, SyntaxError:
        return text


def _pairs(_: Any, option: click.Parameter, values: Sequence[str]) -> dict[str, Any]:
    if option.name != "scaling" and not all("=" in value for value in values):
        raise click.BadParameter("write it as NAME=VALUE")
    return {name: literal(text) for name, _, text in (value.rpartition("=") for value in values)}


def _patterns(_: Any, __: Any, values: Sequence[str]) -> dict[str, list[str]]:
    patterns: dict[str, list[str]] = {}
    for view, _, pattern in (value.partition("=") for value in values):
        if not view or not pattern:
            raise click.BadParameter("write it as VIEW=PATTERN")
        patterns.setdefault(view, []).append(pattern)
    return patterns


def _layers(_: Any, __: Any, values: Sequence[str]) -> dict[str, str]:
    return {view: name for view, _, name in (value.rpartition("=") for value in values)}


def _encoders(_: Any, __: Any, values: Sequence[str]) -> dict[str, str]:
    return {view: model or "auto" for view, _, model in (value.partition("=") for value in values)}


def _cluster_count(_: Any, __: Any, text: str | None) -> int | str | None:
    if text is not None and text != "auto" and not text.isdecimal():
        raise click.BadParameter("give a whole number, or auto")
    return text if text in (None, "auto") else int(str(text))


def output(default: str | None, what: str) -> Callable[[Command], Command]:
    return click.option("-o", "--output", type=Path, metavar="PATH", default=default, show_default=True, help=what)


def level(what: str) -> Callable[[Command], Command]:
    return click.option("--level", type=click.IntRange(1), metavar="N", help=what)


as_json: Callable[[Command], Command] = click.option(
    "--json", "as_json", is_flag=True, help="Print the summary as JSON."
)
model_file = click.argument("model_file", metavar="MODEL", type=Path)
known: Callable[[Command], Command] = click.option(
    "--known", metavar="FILE|NAME", help="A few labels that guide and name the clusters: FILE, FILE:COLUMN or a column."
)
n_clusters = click.option(
    "-k", "--n-clusters", metavar="N", callback=_cluster_count, help="How many clusters. Without it, the data decides."
)

_READING = {
    "labels": click.option(
        "--labels",
        metavar="FILE|NAME",
        help="Known classes: FILE, FILE:COLUMN, a column, variable or sheet. No fit sees them.",
    ),
    "batch": click.option(
        "--batch", metavar="[FILE:]COLUMN", help="Each sample's technical batch, whose effects are then removed."
    ),
    "metadata": click.option(
        "--metadata", metavar="FILE", help="Columns that stay out of the fit, and are set against the clusters."
    ),
    "views": click.option("--views", metavar="A,B", multiple=True, callback=split_commas, help="Use only these views."),
    "part": click.option("--part", type=click.Choice(["train", "test"]), help="Use one part of a train/test file."),
    "samples": click.option("--samples", type=click.Choice(["rows", "columns"]), help="Where the samples are."),
    "id_column": click.option("--id-column", metavar="NAME", help="The column of sample ids, or '' for none."),
    "header": click.option(
        "--header", metavar="LINE", type=click.IntRange(0), help="The header's line, or 0 for none."
    ),
    "decimal": click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    "encoding": click.option("--encoding", metavar="NAME", help="The text encoding, such as shift_jis."),
    "split_prefix": click.option(
        "--split-prefix", metavar="MARK", help="Split a wide table into views: _ for rna_A, protein_B."
    ),
    "text": click.option(
        "--text", metavar="A,B", multiple=True, callback=split_commas, help="Columns of free text, each a view."
    ),
    "categorical": click.option(
        "--categorical", metavar="A,B", multiple=True, callback=split_commas, help="Columns of categories."
    ),
    "encode": click.option(
        "--encode",
        metavar="VIEW[=MODEL]",
        multiple=True,
        callback=_encoders,
        help="Embed these texts or pictures with a pretrained encoder: a name on Hugging Face, or a folder.",
    ),
    "drop": click.option("--drop", metavar="A,B", multiple=True, callback=split_commas, help="Columns to leave out."),
    "columns": click.option(
        "--columns",
        metavar="VIEW=PATTERN",
        multiple=True,
        callback=_patterns,
        help="The columns that are a view's measurements, such as 'proteins=LFQ intensity *'.",
    ),
    "missing": click.option("--missing", metavar="WORD", multiple=True, help="A word or number that stands for a gap."),
    "match_ids": click.option(
        "--match-ids",
        type=click.Choice(["spelling", "prefix", "exact"]),
        default="spelling",
        help="Also match ids that are spelled differently (the default) or begin alike, or only equal ones.",
    ),
    "layer": click.option(
        "--layer",
        metavar="[VIEW=]NAME",
        multiple=True,
        callback=_layers,
        help="Use this AnnData layer, obsm entry or raw for X.",
    ),
}


@dataclass
class Source:
    """The files of a command, and how to read them. NAME=FILE names a file's view."""

    files: Sequence[str]
    options: dict[str, Any]

    @property
    def _named(self) -> list[tuple[str | None, str]]:
        parts = (
            ("", "", file) if Path(file).exists() or "=" not in file else file.partition("=") for file in self.files
        )
        return [(name or None, path) for name, _, path in parts]

    @property
    def paths(self) -> list[Path]:
        from manyview.io.reading import file_and_column, list_files

        others = (file_and_column(self.options.get(name))[0] for name in ("labels", "known", "batch", "metadata"))
        return [path for _, path in list_files(self._named)] + [path for path in others if path]

    @property
    def label_file(self) -> Path | None:
        from manyview.io.reading import file_and_column

        return file_and_column(self.options["labels"])[0]

    def read(self, model: Any = None) -> mv.MultiView:
        return mv.read(self._named, **self.options, like=model)


def reading(command: Command, needs_files: bool = True) -> Command:
    """Give a command its FILES and the reading options, as one `source`."""

    @wraps(command)
    def with_source(files: Sequence[str], **arguments: Any) -> None:
        command(
            Source(files, {name: arguments.pop(name) for name in (*_READING, "known") if name in arguments}),
            **arguments,
        )

    return _stack(click.argument("files", nargs=-1, required=needs_files), *_READING.values())(with_source)


def modelling(default_method: str) -> Callable[[Command], Command]:
    """Give a command the options of an estimator, as one unfitted `model`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_model(
            *given: Any,
            method: str,
            n_clusters: Any,
            scaling: Any,
            view_weight: Any,
            settings: Any,
            seed: int,
            device: str,
            **rest: Any,
        ) -> None:
            from manyview.methods import configure, make_method
            from manyview.models.base import MultiViewEstimator

            model = make_method(method)
            if not isinstance(model, MultiViewEstimator):
                raise click.BadParameter("only `compare` takes methods of other libraries", param_hint="--method")
            if "" in scaling and len(scaling) > 1:
                raise click.BadParameter(
                    "give one scaling for all views, or VIEW=KIND for each", param_hint="--scaling"
                )
            options = {
                "n_clusters": n_clusters,
                "scaling": scaling.get("", scaling or "auto"),
                "view_weights": view_weight or None,
                "random_state": seed,
                "device": device,
            }
            options = {name: value for name, value in options.items() if value is not None}
            command(*given, model=configure(model, **options | settings), **rest)

        return _stack(
            n_clusters,
            click.option(
                "--method",
                metavar="NAME",
                default=default_method,
                show_default=True,
                help="auto, jwhmsc, mvlnet, matcher, or a baseline such as gmc.",
            ),
            click.option(
                "--scaling",
                metavar="[VIEW=]KIND",
                multiple=True,
                callback=_pairs,
                help="tfidf, counts, rna, log_rna, antibody, peaks, intensity, histogram, mixed, standard, centred, "
                "sample, unit or none; graph, kernel or distance if precomputed.",
            ),
            click.option(
                "--view-weight",
                metavar="VIEW=WEIGHT",
                multiple=True,
                callback=_pairs,
                help="Weigh the views yourself; those not named get 1.",
            ),
            click.option(
                "--set",
                "settings",
                metavar="NAME=VALUE",
                multiple=True,
                callback=_pairs,
                help="Any other option of the method.",
            ),
            click.option(
                "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", default=0, help="Seed of the random draws."
            ),
            click.option("--device", metavar="NAME", default="auto", help="auto, cpu or cuda."),
        )(with_model)

    return decorate
