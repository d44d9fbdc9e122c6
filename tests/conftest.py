import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import manyview as mv
from manyview.cli import commands

DATA = Path(os.environ.get("MANYVIEW_DATA", Path(__file__).parents[2] / "shared" / "data"))
QUICK = mv.Recipe(
    embedding_widths=(48,),
    embedding_schedule=mv.Schedule(6, 20, learning_rate=0.01),
    autoencoder_widths=(32, 8),
    autoencoder_schedule=mv.Schedule(3, 20),
    siamese_widths=(32, 8),
    siamese_schedule=mv.Schedule(3, 20),
)


def planted(n=180, k=3, widths=(12, 20), seed=0, noise=0.5, shares=None):
    """Gaussian clusters in random order, each view with centres of its own."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(n) % k if shares is None else rng.choice(k, n, p=shares)
    return [rng.normal(size=(k, width))[labels] + noise * rng.normal(size=(n, width)) for width in widths], labels


def frames(views, names=("rna", "protein")):
    ids = pd.Index([f"s{row:03}" for row in range(len(views[0]))], name="id")
    return {name: pd.DataFrame(view, ids).add_prefix(f"{name}_") for name, view in zip(names, views, strict=True)}


def accuracy(labels, clusters):
    return mv.clustering_scores(labels, clusters)["acc"]


def shuffled(data, seed=0):
    return data.take(np.random.default_rng(seed).permutation(len(data)))


@pytest.fixture(scope="session")
def real():
    """The folder of public data sets."""
    if not (DATA / "BBC.mat").exists():
        pytest.skip("needs the public data sets in MANYVIEW_DATA")
    return DATA


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with two views and their labels as CSV files."""
    views, labels = planted()
    for name, table in frames(views).items():
        table.to_csv(tmp_path / f"{name}.csv")
    pd.Series(np.array(["a", "b", "c"])[labels], table.index, name="kind").to_csv(tmp_path / "kinds.csv")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(line, status=0):
    """Run a command. Any exception that would reach the user as a traceback fails the test."""
    result = CliRunner().invoke(commands, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def read(tmp_path):
    def write_and_read(*contents, **options):
        paths = [tmp_path / f"{name}.csv" for name in "abc"[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return mv.read(paths, **options)

    return write_and_read
