"""Raw pictures and text, through small real encoders. These skip where the encoders cannot be fetched."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageDraw

import manyview as mv
from manyview.data import networks, pretrained
from manyview.data.pictures import open_picture
from tests.conftest import accuracy, run

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
COLOURS, SHAPES = ("red", "blue", "green", "black"), ("circle", "stripes", "triangle")


def fetched(name):
    try:
        return pretrained._download(name, None)
    except mv.InputError:
        pytest.skip(f"needs {name}")


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    """A folder of drawn shapes, and a table of their captions."""
    fetched(MINILM), fetched(pretrained.DEFAULTS["pictures"])
    folder, rows = tmp_path_factory.mktemp("album"), []
    (folder / "pictures").mkdir()
    for at in range(36):
        colour, shape, size = COLOURS[at % 4], SHAPES[at % 3], 30 + 4 * (at // 12)
        pen = ImageDraw.Draw(picture := Image.new("RGB", (96, 96), "white"))
        if shape == "stripes":
            for left in range(0, 96, size // 3):
                pen.rectangle((left, 0, left + 4, 96), colour)
        else:
            pen.regular_polygon((48, 48, size), 3 if shape == "triangle" else 60, fill=colour)
        picture.save(folder / "pictures" / f"{at}.png")
        rows.append(
            (f"pictures/{at}.png", f"{('a drawing of', 'this shows', 'here we see')[at // 12]} a {colour} {shape}")
        )
    pd.DataFrame(rows, columns=["file", "caption"]).to_csv(folder / "captions.csv", index=False)
    return folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, tmp_path, monkeypatch):
    monkeypatch.setenv("MANYVIEW_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.chdir(tmp_path)


def test_a_folder_is_a_view_whose_unreadable_files_are_named(album):
    shutil.copytree(album / "pictures", "pictures")
    Path("pictures/broken.jpg").write_bytes(b"no picture")
    summary = json.loads(run("cluster pictures -k 3 --json").stdout)
    assert (summary["samples"], "broken.jpg" in summary["notes"][0]) == (36, True)
    found = pd.read_csv("manyview-results/labels.csv")
    assert accuracy(found["id"].str.removesuffix(".png").astype(int) % 3, found["cluster"]) == 1


def test_a_column_of_paths_gives_the_same_view_and_the_cache_spares_the_network(album, monkeypatch):
    by_folder = mv.read([album / "pictures", album / "captions.csv"])
    monkeypatch.setattr(networks, "load_network", None)
    by_column = mv.read(album / "captions.csv")
    rows = pd.Index(by_folder.ids).get_indexer([Path(one).name for one in by_column.ids])
    assert (list(by_folder.views), set(by_column.views)) == (["pictures", "caption"], {"file", "caption"})
    assert_allclose(by_column.views["file"], by_folder.views["pictures"][rows])
    assert list(by_column.items["caption"]) == list(by_folder.items["caption"][rows])


def test_embeddings_are_those_that_the_encoders_card_describes(album):
    import torch
    from transformers import AutoModel, AutoTokenizer

    texts = ["A dog.", "Two people walk along a beach at dusk."]
    tokenise, model = AutoTokenizer.from_pretrained(fetched(MINILM)), AutoModel.from_pretrained(fetched(MINILM))
    with torch.no_grad():
        expected = [model(**tokenise(text, return_tensors="pt"))[0][0].mean(0).numpy() for text in texts]
    assert_allclose(mv.MultiView({"t": texts}, encode={"t": MINILM}).views["t"], expected, atol=1e-4)


def test_a_typed_sentence_finds_its_pictures(album):
    run(f"fit {album}/pictures {album}/captions.csv --encode caption={MINILM} --method matcher")
    assert mv.load("model.manyview").encoders[1].expansion.encoder.revision == fetched(MINILM).name
    shutil.copytree(album / "pictures", "other")
    run("search model.manyview -q 'blue stripes' --gallery other --top 3 --save-index index")
    found = [int(name.removesuffix(".png")) for name in pd.read_csv("matches.csv")["match"]]
    assert (found[0] % 12, [at % 3 for at in found]) == (1, [1, 1, 1])
    assert mv.load("index").search({"caption": "a red circle"})["match"][0] in ("0.png", "12.png", "24.png")


def test_an_encoder_in_a_folder_may_move_but_not_change(album):
    shutil.copytree(fetched(MINILM), "encoder")
    run(f"fit {album}/captions.csv --views caption --encode caption=encoder -k 3")
    Path("encoder").rename("moved")
    run(f"predict model.manyview {album}/captions.csv --encode caption=moved")
    assert list(pd.read_csv("predictions.csv")["cluster"]) == list(mv.load("model.manyview").labels_)
    with Path("moved/model.safetensors").open("ab") as file:
        file.write(b" ")
    assert "other weights" in run(f"predict model.manyview {album}/captions.csv --encode caption=moved", 1).output


def test_no_code_or_pickle_of_an_encoder_is_run():
    folder = Path("encoder")
    folder.mkdir()
    (folder / "own.py").write_text("open('ran', 'w')")
    mapping = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": mapping}))
    for weights, message in (("pytorch_model.bin", "can run code"), ("model.safetensors", "without running its code")):
        (folder / weights).write_bytes(b"weights")
        with pytest.raises(mv.InputError, match=message):
            mv.MultiView({"t": ["a text"]}, encode={"t": "encoder"})
    assert not Path("ran").exists()


def test_pictures_open_upright_on_white_and_with_all_their_depth():
    Image.new("RGBA", (2, 2), (0, 0, 0, 0)).save("clear.png")
    Image.fromarray(np.array([[1000, 2000, 3000]], dtype=np.uint16)).save("deep.tif")
    (turn := Image.Exif())[0x0112] = 6
    Image.new("RGB", (8, 4)).save("turned.jpg", exif=turn)
    assert np.asarray(open_picture("clear.png", 9)).min() == 255
    assert list(np.asarray(open_picture("deep.tif", 9))[0, :, 0]) == [0, 127, 255]
    assert open_picture("turned.jpg", 9).size == (4, 8)
