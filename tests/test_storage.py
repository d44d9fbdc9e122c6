import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import manyview as mv
from manyview.storage import to_bytes
from tests.conftest import QUICK, frames, planted

SAMPLES = Path(__file__).parent / "samples"
MODELS = [
    mv.AutoCluster(view_weights={"rna": 2}),
    mv.JWHMSC(3, singular_weights=(1, 5), random_state=None),
    mv.JWHMSC(3, basis="row_order"),
    mv.MvLNet(3, recipe=QUICK, autoencoder=True),
    mv.baselines.GMC(3),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_a_loaded_model_answers_as_the_saved_one(model, tmp_path):
    tables, new = frames(planted()[0]), frames(planted(noise=2)[0])
    mv.save(model := clone(model).fit(tables), tmp_path / "model")
    loaded = mv.load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert loaded.assign(new).equals(model.assign(new))
    assert_array_equal(loaded.transform({"rna": new["rna"]}), model.transform({"rna": new["rna"]}))
    assert_array_equal(loaded.labels_, model.labels_)
    assert to_bytes(loaded) == to_bytes(model)


@pytest.mark.parametrize("name", ["auto", "jwhmsc", "mvlnet", "index"])
def test_files_of_format_1_still_open(name):
    expected, loaded = (
        json.loads((SAMPLES / "format-1.json").read_text()),
        mv.load(SAMPLES / f"format-1-{name}.manyview"),
    )
    new = {view: np.array(rows) for view, rows in expected["new"].items()}
    if name == "index":
        assert loaded.search(new, top=1, slack=0)["match"].tolist() == expected[name]
    else:
        assert loaded.assign(new)["cluster"].tolist() == expected[name]["clusters"]
        assert_allclose(loaded.transform(new), expected[name]["embedding"], atol=1e-3)


def test_a_file_holds_no_ids_or_rows_and_stops_growing():
    tables = frames(planted()[0])
    model = mv.AutoCluster(3).fit(tables)
    assert b"s017" not in to_bytes(model)
    for regression, encoder, table in zip(model._placement.regressions, model._encoders, tables.values(), strict=True):
        points = regression.lens(*encoder(table.to_numpy()))
        assert (points @ regression.centres.T).max() < 0.9999
    small, large = (len(to_bytes(mv.AutoCluster(3).fit(planted(n=n)[0]))) for n in (6000, 15_000))
    assert large < 1.25 * small


@pytest.fixture(scope="module")
def content():
    return to_bytes(mv.AutoCluster(3).fit(planted()[0]))


def test_any_damage_is_noticed(content, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "model"
    start = content.index(b"sha256") + 20
    flipped = [
        content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :] for at in rng.integers(start, len(content), 40)
    ]
    for damaged in (
        b"",
        b"id,x\n1,2\n",
        content[:100],
        content[:-1],
        b"\xff" * 8 + content,
        safetensors.numpy.save({}),
        *flipped,
    ):
        path.write_bytes(damaged)
        with pytest.raises(mv.InputError, match="damaged or is not a manyview model"):
            mv.load(path)


def test_a_newer_file_asks_for_an_upgrade(content, tmp_path):
    (tmp_path / "model").write_bytes(content.replace(b'format\\": 1', b'format\\": 9'))
    with pytest.raises(mv.InputError, match="Upgrade manyview"):
        mv.load(tmp_path / "model")


def test_an_unrelated_file_is_not_overwritten(tmp_path):
    (tmp_path / "thesis").write_text("Chapter 1")
    with pytest.raises(mv.InputError, match="not an earlier result"):
        mv.save(mv.AutoCluster(3).fit(planted()[0]), tmp_path / "thesis")
    assert (tmp_path / "thesis").read_text() == "Chapter 1"
