"""Commands that apply a saved model: predict, embed, search and classify."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

import manyview as mv
from manyview.cli import options, printing
from manyview.cli.options import Source
from manyview.io.atomic import check_output

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 5, 6  # fits a terminal of 80 columns


def _open(model_file: Path, output: Path, header: str, *sources: Source) -> Any:
    """Load the model, once it is clear that the result can be written."""
    check_output(output, header.encode(), [model_file, *(path for source in sources for path in source.paths)])
    return mv.load(model_file)


def _model(loaded: Any) -> Any:
    return getattr(loaded, "model", loaded)  # a search index holds one


def _filled(model: Any, data: mv.MultiView) -> dict[str, Any]:
    absent = sum(map(len, model.absent_columns(data).values()))
    return {"cells_filled": sum(data.n_gaps.values()), "absent_columns_filled": absent, "notes": data.notes}


def _finish(table: Any, output: Path, as_json: bool, **facts: Any) -> None:
    mv.write_csv(table, output)
    if as_json:
        printing.show_json({"rows": len(table), "output": output} | facts)
        return
    preview = table.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS]
    preview = preview.reset_index() if any(table.index.names) else preview
    printing.show_table(preview.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else str(cell)))
    printing.show(
        f"{len(table):,} rows"
        + "".join(
            f", {count:,} {name.replace('_', ' ')}" for name, count in facts.items() if isinstance(count, int) and count
        )
    )
    for note in facts.get("notes", ()):
        printing.show(note)
    printing.show_scores(facts.get("scores"))
    printing.show_written([output])


@click.command(short_help="Give new samples their clusters.")
@options.model_file
@options.output("predictions.csv", "The table of results.")
@options.level("Use the model's level with this many clusters.")
@options.as_json
@options.reading
def predict(source: Source, model_file: Path, output: Path, level: int | None, as_json: bool) -> None:
    """Give the samples in FILES their cluster, a confidence, and a flag if they fit none.

    FILES may hold any of the model's views. They are recognised by their names or their columns.
    """
    model = _model(_open(model_file, output, "id,cluster,confidence,outlier", source))
    data = source.read(model)
    table = model.assign(data, level)
    scores = None if data.labels is None else mv.clustering_scores(data.labels, table["cluster"])
    _finish(
        table,
        output,
        as_json,
        outliers=int(table["outlier"].sum()),
        **_filled(model, data),
        scores=scores,
    )


@click.command(short_help="Give samples their coordinates in the model's space.")
@options.model_file
@click.option(
    "--shared", is_flag=True, help="Only the space that all views share, where samples with different views compare."
)
@options.output("embedding.csv", "The table of results.")
@options.as_json
@options.reading
def embed(source: Source, model_file: Path, shared: bool, output: Path, as_json: bool) -> None:
    """Embed the samples in FILES, which may hold any of the model's views."""
    import pandas as pd

    model = _model(_open(model_file, output, "id,dimension_1", source))
    data = source.read(model)
    points = model.transform_shared(data) if shared else model.transform(data)
    table = pd.DataFrame(
        points, pd.Index(data.ids, name="id"), [f"dimension_{at + 1}" for at in range(points.shape[1])]
    )
    _finish(table, output, as_json, dimensions=points.shape[1], **_filled(model, data))


def _typed(model: Any, texts: Sequence[str], views: list[str], others: list[str]) -> Any:
    """The texts as samples of the model's view of text, named by themselves."""
    import pandas as pd

    from manyview.inference.matching import reads_text

    views = views or [one.name for one in model.encoders if reads_text(one) and one.name not in others]
    if len(views) != 1:
        raise click.UsageError(f"Say which view of text the query is in, with --from: {', '.join(model.view_names_)}.")
    texts = list(dict.fromkeys(texts))
    return model.prepare({views[0]: pd.Series(texts, texts)})


@click.command(short_help="Search from one view into another.")
@options.model_file
@click.option("-q", "--query", metavar="TEXT", multiple=True, help="A typed query, in place of FILES.")
@click.option("--gallery", metavar="FILE", multiple=True, help="The files to search in; by default, FILES.")
@click.option(
    "--from", "query_views", metavar="A,B", multiple=True, callback=options.split_commas, help="The queries' views."
)
@click.option(
    "--to", "gallery_views", metavar="A,B", multiple=True, callback=options.split_commas, help="The gallery's views."
)
@click.option("--top", type=click.IntRange(1), metavar="N", default=10, show_default=True, help="Matches per query.")
@click.option(
    "--save-index",
    type=Path,
    metavar="FILE",
    help="Keep the embedded gallery. Give that file as MODEL to search it again.",
)
@options.output("matches.csv", "The table of results.")
@options.as_json
@partial(options.reading, needs_files=False)
def search(
    source: Source, model_file: Path, query: Sequence[str], gallery: Sequence[str], query_views: list[str],
    gallery_views: list[str], top: int, save_index: Path | None, output: Path, as_json: bool,
) -> None:  # fmt: skip
    """Find the gallery samples nearest to each query in FILES.

    \b
    manyview search model.manyview captions.csv --gallery images.csv
    manyview search model.manyview --query "a red bird" --gallery pictures/
    manyview search model.manyview wikiData.mat --part test --from T --to I
    """
    from manyview.storage import SIGNATURE

    held = replace(source, files=gallery)
    if save_index:
        check_output(save_index, SIGNATURE, [model_file, *source.paths, *held.paths])
    loaded = _open(model_file, output, "query,rank,match,score", source, held)
    model = _model(loaded)
    if bool(query) == bool(source.files):
        raise click.UsageError("Give the queries either in FILES or with --query.")
    if loaded is model and not gallery and (query or not gallery_views):
        raise click.UsageError("Say what to search in: --gallery FILE, or --to VIEW for a view of FILES.")
    data = _typed(model, query, query_views, gallery_views) if query else model.prepare(source.read(model))
    queries = data.select(query_views) if query_views else data
    if gallery or (gallery_views and not query):
        items = model.prepare(held.read(model)) if gallery else data
        items = items.select(gallery_views) if gallery_views else items
        if not gallery and not query_views:
            queries = data.select([name for name in data.views if name not in gallery_views] or gallery_views)
        if save_index:
            mv.save(mv.SearchIndex.build(model, items.described()), save_index)
        table = mv.search(model, queries.described(), items.described(), top=top)
    else:
        table = loaded.search(queries.described(), top=top)
    _finish(table, output, as_json, **_filled(model, data))


@click.command(short_help="Label samples from a few labelled ones.")
@options.model_file
@click.option(
    "--examples",
    metavar="FILE",
    multiple=True,
    help="The labelled samples; by default, those of FILES that have a label.",
)
@options.output("classes.csv", "The table of results.")
@options.as_json
@options.reading
def classify(source: Source, model_file: Path, examples: Sequence[str], output: Path, as_json: bool) -> None:
    """Give each sample in FILES the label of the nearest labelled example.

    --labels names the examples' labels; a few per class will do. In a train/test file, the train part serves
    as examples for the test part.
    """
    held = replace(source, files=examples)
    model = _model(_open(model_file, output, "id,label,nearest,score\n", source, held))
    scores = None
    if examples:
        known = held.read(model)
        label_column = source.options["labels"] and not source.label_file
        ignored = [source.options["labels"]] if label_column else []
        data = replace(
            source, options=source.options | {"labels": None, "drop": source.options["drop"] + ignored}
        ).read(model)
    else:
        known = data = source.read(model)
        if data.parts is not None and not source.options["part"]:
            known, data = data.split()
    table = mv.classify(model, data, known)
    if data is not known and data.labels is not None:
        scores = mv.recognition_scores(data.labels, table["label"])
    _finish(table, output, as_json, scores=scores, **_filled(model, data))
