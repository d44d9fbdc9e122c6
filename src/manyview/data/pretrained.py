"""Embed raw text and pictures with a pretrained encoder, and keep the embeddings by content."""

import hashlib
import os
import sqlite3
import sys
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from manyview._arrays import Floats
from manyview._progress import track
from manyview._threads import thread_map
from manyview.errors import InputError, some

DEFAULTS = {"text": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "pictures": "facebook/dinov2-small"}
POOLING = "1_Pooling/config.json"  # of sentence-transformers
_FILES = ["*.json", "model*.safetensors", "*.txt", "*.model"]  # no code, and no weights that are pickled
_BATCH = 32
NEEDS_EXTRA = 'Pictures and pretrained encoders need an extra. Install it with: pip install ".[encoders]"'


@dataclass(frozen=True)
class Pretrained:
    source: str = "auto"  # a name on Hugging Face, or a folder
    reads: Literal["text", "pictures"] | None = None
    revision: str | None = None  # the commit, if it is from Hugging Face
    digest: str | None = None  # of the weights

    def found_at(self, source: str | None) -> Pretrained:
        """The same encoder, from another place."""
        return self if source in (None, "auto", self.source) else replace(self, source=str(source), revision=None)

    def embed(self, items: list[str]) -> tuple[Floats, Pretrained, list[str]]:
        """A row for each text or path; this encoder, pinned; and the unreadable files, whose rows are NaN."""
        pinned, folder = self._pinned()
        keys = (
            thread_map(_file_key, items)
            if self.reads == "pictures"
            else [_key(item.encode(errors="replace")) for item in items]
        )
        with closing(_open_cache(f"{self.reads}-{pinned.digest}")) as cache:
            known = {
                key: row[0]
                for key in set(keys)
                for row in cache.execute("SELECT point FROM points WHERE key = ?", [key])
            }
            # Texts of like length share a batch, so that little of it is padding.
            waiting = {key: item for key, item in zip(keys, items, strict=True) if key and key not in known}
            order = sorted(waiting, key=lambda key: (len(waiting[key]) * (self.reads == "text"), key))
            if order or not known:
                from manyview.data.networks import load_network

                network = load_network(folder, str(self.reads))
                for start in track(range(0, len(order), _BATCH), f"Encoding {self.reads}"):
                    batch = order[start : start + _BATCH]
                    points = zip(batch, network([waiting[key] for key in batch]), strict=True)
                    new = {key: point.tobytes() for key, point in points if point is not None}
                    known |= new
                    with suppress(sqlite3.OperationalError), cache:  # a full or busy cache only costs time later
                        cache.executemany("INSERT OR IGNORE INTO points VALUES (?, ?)", new.items())
        if not known:
            raise InputError(
                f"There are no {self.reads} to encode" + f": {some(items)} cannot be read" * bool(items) + "."
            )
        nothing = np.full(len(next(iter(known.values()))) // 4, np.nan, dtype=np.float32).tobytes()
        rows = np.frombuffer(b"".join(known.get(key, nothing) for key in keys), np.float32).reshape(len(keys), -1)
        return rows, pinned, [item for item, key in zip(items, keys, strict=True) if key not in known]

    def _pinned(self) -> tuple[Pretrained, Path]:
        source = DEFAULTS[str(self.reads)] if self.source == "auto" else self.source
        if self.revision is None and (folder := Path(source)).is_dir():
            pinned = replace(self, source=str(folder.resolve()), digest=_digest(folder))
        else:
            folder = _download(source, self.revision)
            digest = self.digest if self.revision else _digest(folder)
            pinned = replace(self, source=source, revision=folder.name, digest=digest)
        if self.digest not in (None, pinned.digest):
            raise InputError(f"The encoder {source} has other weights than the one that the model was fitted with.")
        return pinned, folder


def _download(name: str, revision: str | None) -> Path:
    try:
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars
    except ImportError as error:
        raise InputError(NEEDS_EXTRA) from error
    try:
        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
            return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES, ignore_patterns=["onnx/*"]))
    except Exception as error:  # of the hub, of its HTTP client, or of the disk
        raise InputError(
            f"The encoder {name!r} is no folder here, and Hugging Face did not give it ({type(error).__name__}). "
            "Check its name and the connection, or give a folder that holds it, with --encode VIEW=FOLDER."
        ) from error


def _digest(folder: Path) -> str:
    if not (weights := sorted(folder.glob("model*.safetensors"))):
        raise InputError(f"{folder} has no model.safetensors. Other formats can run code, so they are not loaded.")
    return _key(b"".join(thread_map(_file_key, [*weights, folder / POOLING]))).hex()


def _key(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _file_key(path: str | Path) -> bytes:
    """Empty for a file that cannot be opened."""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
    return b""


def _open_cache(name: str) -> sqlite3.Connection:
    import pooch

    folder = Path(os.environ.get("MANYVIEW_CACHE") or pooch.os_cache("manyview")) / "embeddings"
    table = "CREATE TABLE IF NOT EXISTS points (key BLOB PRIMARY KEY, point BLOB)"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # embeddings tell much of their texts
        (cache := sqlite3.connect(folder / f"{_key(name.encode()).hex()[:32]}.sqlite")).execute(table)
    except OSError, sqlite3.Error:  # as with a read-only home
        (cache := sqlite3.connect(":memory:")).execute(table)
    return cache
