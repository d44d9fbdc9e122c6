"""Commands that fit a model: cluster, fit and demo."""

import json
import os
import shlex
import sys
import time
from pathlib import Path
from typing import Any

import click

import manyview as mv
from manyview.cli import options, printing
from manyview.cli.options import Source
from manyview.io import LABELS_FILE, LABELS_SIGNATURE
from manyview.io.atomic import check_output, has_signature, write_files
from manyview.report import REPORT_SIGNATURE

_no_report = click.option("--report/--no-report", default=True, help="Write report.html and features.csv.")
# Each file, and the bytes by which an earlier one is recognised.
_RESULT_FILES = {LABELS_FILE: LABELS_SIGNATURE, "run.json": b'"manyview":'}
_REPORT_FILES = {
    "features.csv": b"cluster,view,feature,effect,",
    "report.html": REPORT_SIGNATURE,
    "features-by-level.csv": b"level,cluster,view,feature,",
    "covariates.csv": b"column,test,p_value,",
    "survival.csv": b"cluster,time,survival,at_risk",
}


def _timed_fit(model: Any, data: mv.MultiView) -> float:
    start = time.perf_counter()
    model.fit(data)
    return time.perf_counter() - start


def _command_from(folder: Path) -> str:
    """This command, to be run in the folder of its results."""
    back = (
        os.path.relpath(Path.cwd(), folder.resolve()) if folder.resolve().drive == Path.cwd().drive else str(Path.cwd())
    )
    return f"cd {shlex.quote(back)} && " * (back != ".") + shlex.join(["manyview", *sys.argv[1:]])


def _check_folder(folder: Path, report: bool, inputs: list[Path]) -> None:
    for name, signature in (_RESULT_FILES | (_REPORT_FILES if report else {})).items():
        check_output(folder / name, signature, inputs)


def _contents(report: mv.Report, summary: dict[str, Any], whole: bool) -> dict[str, bytes]:
    from manyview.io.results import csv_bytes
    from manyview.io.runs import labels_table

    files = {
        LABELS_FILE: csv_bytes(labels_table(report.model)),
        "run.json": json.dumps(summary, indent=2, default=str).encode(),
    }
    if whole:
        files |= {"features.csv": csv_bytes(report.features), "report.html": report.html().encode(errors="replace")}
        if report.model.levels_.shape[1] > 1:
            files["features-by-level.csv"] = csv_bytes(report.features_by_level)
        if len(report.covariates):
            files["covariates.csv"] = csv_bytes(report.covariates)
        if report.survival:
            files["survival.csv"] = csv_bytes(report.survival.curves)
    return files


def _cluster(
    data: mv.MultiView, model: Any, folder: Path, whole: bool, as_json: bool,
    annotated: tuple[Path, Path] | None = None, survival: tuple[str, str] | None = None,
) -> None:  # fmt: skip
    if not hasattr(model, "predict"):
        raise click.BadParameter("a matcher finds no clusters; use it with `manyview fit`", param_hint="--method")
    seconds, command = _timed_fit(model, data), _command_from(folder)
    report = mv.Report(model, data, survival=survival, command=command)
    summary = {"manyview": mv.__version__, "command": command, "options": model.get_params(), "seconds": seconds}
    summary |= report.summary
    files = {folder / name: content for name, content in _contents(report, summary, whole).items()}
    if annotated:
        from manyview.report.annotation import annotated_file

        files[annotated[1]] = annotated_file(annotated[0], model, data)
    write_files(files)
    for name, signature in _REPORT_FILES.items():  # an earlier run's would now describe other labels
        if folder / name not in files and has_signature(folder / name, signature):
            (folder / name).unlink()
    if as_json:
        printing.show_json(summary)
    else:
        printing.show_fit(summary)
        printing.show_written(list(files))


def _two_columns(_: Any, __: Any, text: str | None) -> tuple[str, ...] | None:
    if text is not None and text.count(",") != 1:
        raise click.BadParameter("name two columns, as TIME,EVENT")
    return None if text is None else tuple(part.strip() for part in text.split(","))


def _earlier_cluster(_: Any, __: Any, text: str | None) -> tuple[str, int] | None:
    if text is None:
        return None
    folder, _, number = text.rpartition(":")
    if not number.isdecimal():
        raise click.BadParameter("give a cluster's number, or FOLDER:NUMBER")
    return folder, int(number)


@click.command(short_help="Cluster the samples, and write their labels and a report.")
@options.modelling("auto")
@options.known
@options.output("manyview-results", "The folder for the results.")
@_no_report
@click.option(
    "--annotate",
    type=Path,
    metavar="NEW_FILE",
    help="Copy the first .h5ad or .h5mu input here, with the results and the neighbour graph.",
)
@click.option(
    "--within",
    metavar="[FOLDER:]CLUSTER",
    callback=_earlier_cluster,
    help="Cluster anew the samples of one cluster of an earlier run, by default the one in the output folder.",
)
@click.option(
    "--survival",
    metavar="TIME,EVENT",
    callback=_two_columns,
    help="Columns of the metadata, for Kaplan-Meier curves and the log-rank test.",
)
@options.level("With --within: the level that CLUSTER belongs to.")
@options.as_json
@options.reading
def cluster(
    source: Source, model: Any, output: Path, report: bool, annotate: Path | None,
    within: tuple[str, int] | None, level: int | None, survival: tuple[str, str] | None, as_json: bool,
) -> None:  # fmt: skip
    """Cluster the samples in FILES: one table per view, a folder of them, or a file that holds all views.

    Writes labels.csv, run.json, report.html and features.csv. NAME=FILE gives a view another name than its
    file's. Most files need none of the reading options; where one is ambiguous, the message names the option.
    """
    if level and not within:
        raise click.UsageError("--level goes with --within. To get that many clusters, use -k.")
    earlier = Path(within[0]) if within and within[0] else output
    if within and earlier.resolve() == output.resolve():  # the earlier run stays
        output /= f"within-{within[1]}" + f"-of-{level}" * bool(level)
    _check_folder(output, report, source.paths)
    annotated = None
    if annotate:
        cells = [path for path in source.paths if path.suffix.lower() in (".h5ad", ".h5mu")]
        if not cells:
            raise click.BadParameter("no input is an .h5ad or .h5mu file", param_hint="--annotate")
        check_output(annotate, None, source.paths)
        annotated = cells[0], annotate
    data = source.read()
    if within:
        from manyview.io.runs import cluster_members
        from manyview.preprocessing.pairwise import take_samples

        data = take_samples(data, cluster_members(earlier, within[1], level, data))
    if survival:
        from manyview.report.covariates import survival_data

        survival_data(data.metadata, *survival)  # so that a mistake shows before the fit
    _cluster(data, model, output, report, as_json, annotated, survival)


@click.command(short_help="Fit a model and save it, for predict, embed, search and classify.")
@options.modelling("auto")
@options.known
@options.output("model.manyview", "The model file.")
@click.option(
    "--checkpoint", type=Path, metavar="FILE", help="For mvlnet: save training here each epoch, and resume from here."
)
@options.as_json
@options.reading
def fit(source: Source, model: Any, output: Path, checkpoint: Path | None, as_json: bool) -> None:
    """Fit a model to the samples in FILES, and save it. To search between views, use --method matcher.

    Under torchrun, the ranks train one mvlnet model together, each on its share of the rows.
    """
    from manyview.methods import configure
    from manyview.report.summary import summarise
    from manyview.storage import SIGNATURE

    check_output(output, SIGNATURE, source.paths)
    if checkpoint:
        configure(model, checkpoint=checkpoint)
    data, rank, n_ranks = source.read(), int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    if n_ranks > 1:
        from manyview.models.mvlnet.ranks import process_group

        with process_group(model.device) as device:
            data = data.take(slice(rank, None, n_ranks))
            seconds = _timed_fit(configure(model, distributed=True, device=device), data)
    else:
        seconds = _timed_fit(model, data)
    if rank > 0:
        return
    mv.save(model, output)
    summary = summarise(model, data) | {"seconds": seconds, "ranks": n_ranks}
    if as_json:
        printing.show_json(summary)
    else:
        printing.show_fit(summary)
        printing.show_written([output])


@click.command(short_help="Cluster handwritten digits; needs no data or download.")
@options.modelling("auto")
@options.output("manyview-demo", "The folder for the results.")
@_no_report
@options.as_json
def demo(model: Any, output: Path, report: bool, as_json: bool) -> None:
    """Cluster the 1,797 handwritten digits that come with scikit-learn, seen as pixels, strokes and outlines."""
    _check_folder(output, report, [])
    _cluster(mv.datasets.digits(), model, output, report, as_json)
