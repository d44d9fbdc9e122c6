import errno
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import manyview as mv
from tests.conftest import accuracy, run

FILES = "rna.csv protein.csv"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("method", ["auto", "jwhmsc", "gmc"])
def test_cluster_prints_a_summary_and_writes_what_python_finds(folder, method):
    printed = run(f"cluster {FILES} --labels kinds.csv -k 3 --method {method} -o out").stdout
    assert all(
        part in printed for part in ("180 samples", "protein", "centred", "Clear clusters", "60, 60, 60", "ACC 100.0")
    )
    table, summary = pd.read_csv("out/labels.csv"), json.loads((folder / "out/run.json").read_text())
    assert list(table)[:3] == ["id", "cluster", "confidence"]
    assert (
        table["cluster"].tolist()
        == getattr(mv.baselines if method == "gmc" else mv, summary["method"])(3)
        .fit_predict(mv.read(FILES.split()))
        .tolist()
    )
    assert sorted(path.name for path in (folder / "out").iterdir()) == [
        "features.csv",
        "labels.csv",
        "report.html",
        "run.json",
    ]


def test_options_reach_the_model(folder):
    run(f"cluster {FILES}")
    line = "cluster genes=rna.csv protein.csv --method jwhmsc --set tensor_weight=2 "
    line += "--scaling genes=unit --view-weight genes=3"
    summary = json.loads(run(f"{line} --json --no-report").stdout)
    assert (summary["n_clusters"], summary["options"]["tensor_weight"]) == (3, 2)
    assert [(view["name"], view["scaling"], view["weight"]) for view in summary["views"]] == [
        ("genes", "unit", 0.75),
        ("protein", "centred", 0.25),
    ]
    assert not (folder / "manyview-results/report.html").exists()


def test_info_fits_nothing_and_counts_filled_cells(folder):
    table = pd.read_csv("rna.csv", index_col=0)[5:]
    table.iloc[:3, 0] = np.nan
    table.to_csv("rna.csv")
    before, view = snapshot(folder), json.loads(run("info . --labels kinds.csv --json").stdout)["views"][1]
    assert (view["name"], view["samples_without"], view["cells_filled"]) == ("rna", 5, 3)
    assert "cells filled" in run(f"info {FILES}").stdout
    assert snapshot(folder) == before


def test_a_saved_model_serves_every_command(folder):
    run(f"fit {FILES} -k 3 -o m")
    kinds = pd.read_csv("kinds.csv", index_col=0)["kind"]
    pd.read_csv("rna.csv", index_col=0).iloc[::-1, ::-1].to_csv("later.csv")
    run("predict m later.csv")
    assert accuracy(kinds[::-1], pd.read_csv("predictions.csv")["cluster"]) == 1
    run("embed m later.csv")
    assert pd.read_csv("embedding.csv").shape == (180, 4)
    for line in ("m later.csv --gallery protein.csv --save-index i", "i later.csv", f"m {FILES} --to protein"):
        run(f"search {line} --top 3")
        matches = pd.read_csv("matches.csv")
        assert len(matches) == 540
        assert kinds[matches["query"]].tolist() == kinds[matches["match"]].tolist()
    kinds.groupby(kinds).head(1).to_csv("few.csv")
    for line in (FILES, "later.csv --examples protein.csv"):
        run(f"classify m {line} --labels few.csv")
        assert pd.read_csv("classes.csv", index_col=0)["label"][kinds.index].tolist() == kinds.tolist()
    assert (
        json.loads(run(f"evaluate {FILES} --labels kinds.csv --method auto --json -o scores.csv").stdout)[0]["acc"] == 1
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cluster absent.csv", "no file absent.csv"),
        ("cluster .", "Column 'kind' of kinds looks like class labels"),
        (f"cluster {FILES} -k 999", "only 180 samples"),
        (f"cluster {FILES} -k some", "whole number"),
        (f"cluster {FILES} --method magic", "The methods are"),
        (f"cluster {FILES} --set depth=3", "no option 'depth'"),
        (f"cluster {FILES} --set random_state=abc", "random_state"),
        (f"cluster {FILES} --method gmc --set n_neighbours=many", "n_neighbours"),
        (f"cluster {FILES} --method jwhmsc --set singular_weights=big", "singular_weights"),
        (f"cluster {FILES} --id-column name", "No table has a column"),
        (f"cluster {FILES} --views dna", "no view 'dna'"),
        (f"cluster {FILES} --labels nothing", "no file, column"),
        (f"cluster {FILES} --text nothing", "No table has a column"),
        (f"cluster {FILES} --part test", "no train and test"),
        (f"cluster {FILES} --encoding klingon", "klingon"),
        (f"cluster {FILES} -o rna.csv", "Cannot write"),
        (f"fit {FILES} -o rna.csv", "one of the inputs"),
        (f"fit {FILES} -o kinds.csv", "not an earlier result"),
        (f"fit {FILES} -o .", "not a file"),
        ("predict rna.csv protein.csv", "not a manyview model"),
        ("evaluate rna.csv", "--labels"),
    ],
)
def test_a_mistake_gives_one_message_and_changes_nothing(folder, line, message):
    before = snapshot(folder)
    result = run(line, 2 if "some" in line else 1)
    assert message in result.stderr
    assert snapshot(folder) == before


def test_bad_output_is_found_before_the_fit(folder, monkeypatch):
    monkeypatch.setattr(mv.AutoCluster, "fit", lambda *_: pytest.fail("fitted"))
    (folder / "labels.csv").write_text("id,diagnosis\n")
    assert "labels.csv exists" in run(f"cluster {FILES} -o .", 1).stderr


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize(("line", "whole_files"), [(f"cluster {FILES}", 2), (f"fit {FILES}", 0)])
def test_a_failed_write_leaves_the_earlier_results(folder, monkeypatch, failure, line, whole_files):
    run(f"{line} -k 2")
    before, calls = snapshot(folder), []

    def fail_at_last(_):
        calls.append(None)
        if len(calls) > whole_files:
            raise failure

    monkeypatch.setattr(os, "fsync", fail_at_last)
    run(f"{line} -k 3", 1)
    assert snapshot(folder) == before


def test_start_up_and_small_fits_import_only_what_they_need(folder):
    script = f"""
import sys
from manyview.cli import commands
commands(["--help"], standalone_mode=False)
assert not {{"numpy", "pandas"}} & set(sys.modules)
commands("cluster {FILES}".split(), standalone_mode=False)
assert not {{"torch", "matplotlib"}} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == ""


def test_the_demo_clusters_the_digits(folder):
    assert json.loads(run("demo --json").stdout)["scores"]["nmi"] > 0.8


def test_levels_are_written_and_a_cluster_can_be_looked_into(folder):
    data = mv.datasets.digits().take(slice(600))
    ids = pd.Index([f"={row:03}" for row in range(600)], name="id")
    mv.write_csv(pd.DataFrame(data.views["strokes"], ids).add_prefix("x"), "strokes.csv")
    levels = json.loads(run("cluster strokes.csv -o all --no-report --json").stdout)["levels"]
    whole = pd.read_csv("all/labels.csv", index_col="id")
    assert list(whole.columns) == ["cluster", "confidence", *(f"level_{k}" for k in levels)]
    run("cluster strokes.csv -o all --within 1 --no-report")
    assert list(pd.read_csv("all/within-1/labels.csv")["id"]) == list(whole.index[whole["cluster"] == 1])
    run(f"cluster strokes.csv -o part --within all:0 --level {levels[0]} --no-report")
    assert len(pd.read_csv("part/labels.csv")) == (whole[f"level_{levels[0]}"] == 0).sum()
    assert pd.read_csv("all/labels.csv", index_col="id").equals(whole)
    assert "no cluster 77" in run("cluster strokes.csv --within all:77", 1).stderr
    assert "lacks samples" in run("cluster rna.csv --within all:0", 1).stderr
    assert "no earlier run" in run("cluster strokes.csv --within 0", 1).stderr
    run("fit strokes.csv")
    run(f"predict model.manyview strokes.csv --level {levels[0]}")
    assert pd.read_csv("predictions.csv")["cluster"].nunique() == levels[0]


def test_names_that_the_output_cannot_encode_are_escaped(tmp_path):
    (tmp_path / "a.csv").write_text("id,x\n東京,1\n大阪,2\n", encoding="utf-8")
    command, env = [sys.executable, "-m", "manyview", "info", "a.csv"], os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert rb"\u6771\u4eac" in subprocess.check_output(command, cwd=tmp_path, env=env)


@pytest.mark.parametrize("module", ["click", "numpy"])
def test_ctrl_c_during_an_import_prints_no_traceback(folder, module):
    script = f"""
import signal, sys
class Interrupting:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt as error:
                raise ImportError("initialisation failed") from error
sys.meta_path.insert(0, Interrupting())
from manyview.__main__ import main
main()
"""
    result = subprocess.run([sys.executable, "-c", script, "info", "rna.csv"], capture_output=True, text=True)
    assert (result.returncode, result.stderr.strip()) == (1, "Aborted!")
