"""Refuse a file by what it claims to hold, before unpacking it."""

import bz2
import gzip
import lzma
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from manyview._memory import require_memory
from manyview.errors import InputError

_COPIES = 2  # reading holds the data once as stored and once as a view
_ALWAYS_ALLOWED, _MOST_PACKING = 2**26, 500  # 64 MB harms no one; real tables pack under 500 to 1
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}


def require_room(n_bytes: float) -> None:
    require_memory(_COPIES * n_bytes, "Reading it", "Store large views as .npy files, which are read in parts.")


def hdf5_bytes(path: Path) -> int:
    import h5py

    sizes: list[int] = []

    def note(_: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset):
            sizes.append(item.nbytes)

    with h5py.File(path, "r") as file:
        file.visititems(note)
    return sum(sizes)


def zip_bytes(path: Path) -> int:
    """Python's zipfile never unpacks a member beyond the size that it claims."""
    with ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def unpacked_bytes(path: Path) -> int:
    """The size of a file once unpacked from gzip, bzip2 or xz. For a large one it is judged from the start."""
    with path.open("rb") as packed:
        unpack = _UNPACKERS.get(packed.read(2))
        packed.seek(0)
        if unpack is None:
            return path.stat().st_size
        with unpack(packed) as file:
            n_bytes = sum(len(file.read(_ALWAYS_ALLOWED // 16)) for _ in range(16))
            n_bytes = n_bytes * path.stat().st_size // packed.tell()
    require_plausible(path, n_bytes)
    return n_bytes


def require_plausible(path: Path, n_bytes: int) -> None:
    """Refuse packed text that unpacks further than real tables do, even those of mostly zeros."""
    if n_bytes > _ALWAYS_ALLOWED + _MOST_PACKING * path.stat().st_size:
        raise InputError(
            f"It unpacks to more than {_MOST_PACKING} times its size. If it is a real table, unpack it first."
        )
