import json
import subprocess
import sys
import uuid
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import manyview as mv
from manyview.inference import steps
from manyview.models.groups import cell_means, groups_in_view, stored_groups, stored_means
from manyview.storage import container, to_bytes
from tests.conftest import QUICK, frames, planted

SAMPLES = Path(__file__).parent / "samples"
FORMAT_1 = json.loads((SAMPLES / "format-1" / "answers.json").read_text())
FORMAT_2 = json.loads((SAMPLES / "format-2" / "answers.json").read_text())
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
    assert repr(clone(loaded)) == repr(model)


def assert_answers(model, new, expected):
    table = model.assign(new)
    assert table["cluster"].tolist() == expected["cluster"]
    assert table["outlier"].tolist() == expected["outlier"]
    assert_allclose(table["confidence"], expected["confidence"], atol=1e-4)
    assert_allclose(model.transform(new), expected["embedding"], atol=1e-4)
    assert_allclose(model.transform_shared(new), expected["shared"], atol=1e-4)


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", FORMAT_1)
def test_files_of_format_1_answer_as_they_did(name, saved_again, tmp_path):
    def load(suffix):
        path = SAMPLES / "format-1" / f"{name}.{suffix}"
        if saved_again:
            mv.save(mv.load(path), path := tmp_path / suffix)
        return mv.load(path)

    case, model = FORMAT_1[name], load("manyview")
    new = {view: pd.DataFrame(**table) for view, table in case["new"].items()}
    assert_answers(model, new, case["answers"])
    assert_answers(model, {"a": new["a"]}, case["from a alone"])
    assert type(clone(model)).__name__ == case["method"]
    assert repr(dict(sorted(model.get_params().items()))) == case["options"]
    for attribute, expected in case["attributes"].items():
        if isinstance(found := getattr(model, attribute), np.ndarray):
            assert_allclose(found, expected, atol=1e-5)
        else:
            assert json.loads(json.dumps(found)) == expected
    if "search" in case:
        found = load("index").search(new, top=2, slack=0)
        pd.testing.assert_frame_equal(found, pd.DataFrame(**case["search"]), check_dtype=False, atol=1e-4)


@pytest.mark.parametrize("name", ["auto", "jwhmsc", "mvlnet", "index"])
def test_files_of_format_1_take_plain_arrays(name):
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


@pytest.mark.parametrize("name", FORMAT_2)
def test_files_of_format_2_answer_as_they_did(name):
    case, loaded = FORMAT_2[name], mv.load(SAMPLES / "format-2" / f"{name}.manyview")
    model, new = getattr(loaded, "model", loaded), {view: pd.DataFrame(**rows) for view, rows in case["new"].items()}
    data = mv.MultiView(new, **case["options"], like=model)
    for question, expected in case["answers"].items():
        if question == "search":
            found = loaded.search({"a": new["a"]}, top=2)
        else:
            found = (
                pd.DataFrame(model.transform(data)) if question == "embedding" else model.assign(data, int(question))
            )
        pd.testing.assert_frame_equal(found, pd.DataFrame(**expected), check_dtype=False, check_names=False, atol=1e-4)


def keys(node):
    if isinstance(node, dict):
        return {*node, *chain.from_iterable(map(keys, node.values()))}
    return set(chain.from_iterable(map(keys, node))) if isinstance(node, list) else set()


@pytest.mark.parametrize("name", ["text.manyview", "distance.manyview", "mvlnet.index"])
def test_the_manual_names_every_step_and_key_of_the_file(name, tmp_path):
    mv.save(mv.load(SAMPLES / "format-1" / name), tmp_path / "model")
    tree, page = container.unpack(tmp_path / "model", 2)[1], (SAMPLES.parents[1] / "docs/model-file.md").read_text()
    used = keys(tree | {"options": None, "record": None}) | set(steps._OPERATIONS)
    assert {key for key in used if f"`{key}`" not in page} == set()


def test_a_model_is_applied_without_scikit_learn_or_pytorch(folder):
    table = pd.DataFrame(**FORMAT_1["text"]["new"]["a"])
    table.to_csv("a.csv", index_label="id")
    mv.save(mv.MvLNet(3, recipe=QUICK).fit(mv.read("a.csv", text="note")), "model")
    script = f"""
import sys
import manyview as mv
from manyview.cli import commands
for line in ("predict model a.csv", "embed model a.csv", "search model a.csv --to note --save-index index"):
    commands(line.split(), standalone_mode=False)
print(mv.load({str(SAMPLES / "format-1/text.manyview")!r}).predict({{"note": ["bank rates"]}}))
assert not {{"sklearn", "torch"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(pd.read_csv("predictions.csv")) == len(table)


def test_ids_and_column_names_stay_out_of_the_header(tmp_path):
    ids = [str(uuid.UUID(int=row)) for row in range(3000)]
    table = pd.DataFrame(planted(n=3000)[0][0], ids).add_prefix("gène ")
    mv.save(mv.SearchIndex.build(mv.AutoCluster(3).fit(table[:100]), table), tmp_path / "index")
    with safetensors.safe_open(tmp_path / "index", "numpy") as file:
        assert len(header := file.metadata()["manyview_model"]) < 5000
    assert "ne 11" not in header
    assert sorted(mv.load(tmp_path / "index").ids) == ids


def test_a_file_holds_no_ids_or_rows_and_stops_growing():
    tables = frames(planted()[0])
    model = mv.AutoCluster(3).fit(tables).model_
    assert b"s017" not in to_bytes(model)
    for (whiten, kernel, _), encoder, table in zip(model.extension.steps, model.encoders, tables.values(), strict=True):
        assert (whiten(encoder(table.to_numpy())[0]) @ kernel.parameters["centres"].T).max() < 0.9999
    small, large = (len(to_bytes(mv.AutoCluster(3).fit(planted(n=n)[0]))) for n in (6000, 15_000))
    assert large < 1.25 * small


def with_a_loner():
    """Five tight clusters, and a last row that is alone."""
    views, labels = planted(n=15, k=6, widths=(6, 7), noise=0.1)
    rows = np.r_[np.flatnonzero(labels > 0), np.argmax(labels == 0)]
    return [view[rows] for view in views]


@pytest.mark.parametrize("method", [mv.AutoCluster, mv.baselines.CCA, mv.baselines.KCCA])
def test_a_sample_alone_in_its_cluster_cannot_be_rebuilt_from_the_means(method):
    views = with_a_loner()
    model = method(6).fit(views)
    sizes, fitted = np.bincount(model.labels_), model.model_
    assert sizes[model.labels_[-1]] == 1
    assert model.labels_[-1] not in fitted.levels.clusters[-1]
    for encoder, means, view in zip(fitted.encoders, fitted.outliers.means, views, strict=True):
        rebuilt = -sizes[fitted.levels.clusters[-1]] @ means  # right if the components summed to zero
        assert np.linalg.norm(rebuilt - encoder(view[-1:])[0]) > 1
    if hasattr(fitted.extension, "centroids"):
        assert_allclose(sizes[fitted.levels.clusters[-1]] @ fitted.extension.centroids, 0, atol=0.05 * len(views[0]))


@pytest.mark.parametrize("seed", range(5))
def test_no_combination_of_stored_means_singles_out_a_sample(seed):
    rng = np.random.default_rng(seed)
    labels = np.unique(rng.zipf(1.5, 60) % 20, return_inverse=True)[1]
    groups, clusters = stored_groups(labels)
    groups, points = groups_in_view(groups, rng.random(60) < 0.7), rng.normal(size=(60, 3))
    # With each sample as an axis of its own, a mean shows its members.
    means = np.vstack([stored_means(np.eye(60), groups, len(clusters)), cell_means(np.eye(60), points, groups, 99)])
    assert np.diag(np.linalg.pinv(means) @ means).max() < 0.51


def test_values_that_one_sample_has_are_not_stored():
    (first, second), _ = planted()
    table = pd.DataFrame(first).add_prefix("x").assign(job=["astronaut"] + ["cook", "nurse", "clerk"] * 59 + [None] * 2)
    second[1:] = np.nan
    content = to_bytes(mv.AutoCluster(3).fit(mv.MultiView([table, second], categorical=["job"])))
    assert b"job=nurse" in content
    assert b"astronaut" not in content
    assert not any(value.tobytes() in content for value in np.r_[second[0], -second[0]])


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
    (tmp_path / "model").write_bytes(content.replace(b'format\\": 2', b'format\\": 9'))
    with pytest.raises(mv.InputError, match="Upgrade manyview"):
        mv.load(tmp_path / "model")


def test_an_unrelated_file_is_not_overwritten(tmp_path):
    (tmp_path / "thesis").write_text("Chapter 1")
    with pytest.raises(mv.InputError, match="not an earlier result"):
        mv.save(mv.AutoCluster(3).fit(planted()[0]), tmp_path / "thesis")
    assert (tmp_path / "thesis").read_text() == "Chapter 1"
