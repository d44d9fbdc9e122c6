"""Commands that look at data or methods: info, evaluate and compare."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

import manyview as mv
from manyview.cli import options, printing
from manyview.cli.options import Source
from manyview.io.atomic import check_output, write_files

# The header of each format, by which an earlier result is recognised.
_FORMATS = {"csv": ("csv", b"method,"), "md": ("markdown", b"| method "), "tex": ("latex", b"\\toprule\n method ")}


@click.command(short_help="Show how the input is understood, without fitting.")
@options.as_json
@options.reading
def info(source: Source, as_json: bool) -> None:
    """Show the samples, views, scalings and labels found in FILES."""
    (printing.show_json if as_json else printing.show_input)(mv.describe(source.read()))


@click.command(short_help="Score search, clustering and recognition on unseen samples.")
@options.modelling("mvlnet")
@click.option(
    "--model",
    "model_file",
    type=Path,
    metavar="FILE",
    help="Score this saved model, which must not have seen the test part.",
)
@options.output(None, "Also write the scores to this CSV file.")
@options.as_json
@options.reading
def evaluate(source: Source, model: Any, model_file: Path | None, output: Path | None, as_json: bool) -> None:
    """Fit on the train part of FILES, or on a random half, and score the rest.

    Without labels, this shows how often a sample finds its own partner in another view. With them, it adds
    clustering, recognition and retrieval.
    """
    if output:
        check_output(output, b"task,view,", source.paths)
    saved = mv.load(model_file) if model_file else None
    saved = getattr(saved, "model", saved)  # a search index holds one
    table = mv.evaluate(saved or model, source.read(saved), random_state=model.random_state)
    if output:
        mv.write_csv(table, output)
    if as_json:
        printing.show_json([row.dropna().to_dict() for _, row in table.reset_index().iterrows()])
        return
    printing.show("Scores in %, on samples that the fit never saw.")
    for _, part in table.groupby(table.index.get_level_values("task") == "matching"):
        cells = part.dropna(axis=1, how="all").apply(_as_text).fillna("")
        printing.show()
        printing.show_table(cells.reset_index())


def _as_text(scores: Any) -> Any:
    is_count = scores.name in ("median_rank", "gallery")
    return scores.map(lambda score: f"{score:,.0f}" if is_count else f"{100 * score:.1f}", na_action="ignore")


def _grids(_: Any, __: Any, values: list[str]) -> dict[str, dict[str, list[Any]]]:
    grids: dict[str, dict[str, list[Any]]] = {}
    for value in values:
        method, _, setting = value.partition(":")
        name, _, choices = setting.partition("=")
        if not choices:
            raise click.BadParameter("write it as METHOD:NAME=VALUE,VALUE")
        parsed = options.literal(f"[{choices}]")
        grids.setdefault(method, {})[name] = (
            parsed if isinstance(parsed, list) else list(map(options.literal, choices.split(",")))
        )
    return grids


@click.command(short_help="Compare methods on shuffled rows.")
@click.option(
    "--methods",
    metavar="A,B",
    multiple=True,
    default=["auto,jwhmsc,spectral,gmc"],
    callback=options.split_commas,
    help="Names, or import paths such as sklearn.cluster.KMeans.  [default: auto,jwhmsc,spectral,gmc]",
)
@click.option(
    "--task", type=click.Choice(["clustering", "recognition", "retrieval"]), default="clustering", show_default=True
)
@click.option(
    "-k",
    "--n-clusters",
    type=click.IntRange(1),
    metavar="N",
    help="How many clusters. Without it, as many as classes, or the data decides.",
)
@click.option("--seeds", type=click.IntRange(1), metavar="N", default=3, show_default=True, help="Runs per method.")
@click.option(
    "--grid",
    "grids",
    metavar="METHOD:NAME=A,B",
    multiple=True,
    callback=_grids,
    help="Try these values; the best is marked as label-tuned.",
)
@click.option("--order-check", is_flag=True, help="Also score the rows in file order, to expose a label leak.")
@click.option(
    "--jobs", type=int, metavar="N", help="Runs at a time; -1 for one per core. Times then include the contention."
)
@click.option("--dask", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@options.output("manyview-comparison", "The folder for the tables, and for finished runs, from which a run resumes.")
@options.as_json
@options.reading
def compare(
    source: Source, methods: list[str], jobs: int | None, dask: str | None, output: Path, as_json: bool, **settings: Any
) -> None:
    """Compare methods on FILES, and write the table as CSV, Markdown and LaTeX.

    Without labels, it reports how far the methods agree. The exit status is 1 if a method failed.

    \b
    Ours:       auto jwhmsc mvlnet matcher
    Graph:      spectral weightedspectral smvsc swmc amgl awp gmc mcgl nese
    Subspace:   lrr dimsc lmsc mvdmf bmvc hlrm2vs tsvdmsc wtnnm
    Networks:   spectralnet bimodalae corrae
    cca extra:  cca kcca cfa dcca dccae
    """
    for suffix, (_, signature) in _FORMATS.items():
        check_output(output / f"comparison.{suffix}", signature, source.paths)
    data = source.read()
    with ExitStack() as stack:
        if dask:
            import joblib

            try:
                from distributed import Client
            except ImportError as error:
                raise click.UsageError("--dask needs the package dask[distributed].") from error
            stack.enter_context(Client(dask))
            stack.enter_context(joblib.parallel_config("dask", n_jobs=jobs or -1))
        result = mv.compare(data, methods, n_jobs=jobs, cache=output / "runs", **settings)
    files = {
        output / f"comparison.{suffix}": f"{result.render(style).rstrip()}\n".encode()
        for suffix, (style, _) in _FORMATS.items()
    }
    if not result.summary().empty:
        write_files(files)
    if as_json:
        printing.show_json(
            {"n_clusters": result.n_clusters, "methods": result.summary().to_dict("index"), "failures": result.failures}
        )
    else:
        printing.show(
            f"{result.n_clusters} clusters; mean ± standard deviation over {settings['seeds']} seeds, in %.\n\n{result}"
        )
        if not result.summary().empty:
            printing.show_written(list(files))
    if result.failures:
        raise click.ClickException(
            "\n".join(f"{method} failed with {error}" for method, error in result.failures.items())
        )
