import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from scipy.io import savemat

import manyview as mv
from manyview.datasets.public import Source
from tests.conftest import planted


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A set named "toy" on a loopback server; gives the served file."""
    (tmp_path / "server").mkdir()
    (first, second), labels = planted()
    savemat(path := tmp_path / "server/toy.mat", {"X1": first, "X2": second, "y": labels})
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=path.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        files = {"toy.mat": hashlib.sha256(path.read_bytes()).hexdigest()}
        monkeypatch.setitem(
            mv.datasets.CATALOGUE,
            "toy",
            Source("This test", "none", files, f"http://127.0.0.1:{server.server_port}/toy.mat"),
        )
        yield path
        server.shutdown()


def test_a_set_is_fetched_once_and_comes_with_its_credit(served, tmp_path):
    assert "This test" in mv.datasets.load("toy", tmp_path / "home").notes[-1]
    served.unlink()
    assert len(mv.datasets.load("toy", tmp_path / "home")) == 180
    with pytest.raises(mv.InputError, match="Cannot fetch toy"):
        mv.datasets.load("toy", tmp_path / "elsewhere")


def test_a_wrong_hash_is_refused_and_a_users_file_is_kept(served, tmp_path):
    served.write_bytes(b"something else")
    with pytest.raises(mv.InputError, match="SHA256"):
        mv.datasets.fetch("toy", tmp_path / "home")
    assert not list((tmp_path / "home").iterdir())
    with pytest.raises(mv.InputError, match="differs from the pinned copy"):
        mv.datasets.fetch("toy", served.parent)
    assert served.read_bytes() == b"something else"


@pytest.mark.parametrize("name", sorted(set(mv.datasets.CATALOGUE) - {"mnist"}))
def test_every_set_loads_from_a_local_folder(real, name):
    if not all((real / file).exists() for file in mv.datasets.CATALOGUE[name].files):
        pytest.skip("not in the folder")
    data = mv.datasets.load(name, real)
    assert len(data.views) > 1
    assert len(data.labelled()) == len(data)
