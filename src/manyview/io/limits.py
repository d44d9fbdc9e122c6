"""Refuse a file by what it claims to hold, before unpacking it."""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

from manyview._memory import require_memory
from manyview.errors import InputError

_COPIES = 2  # reading holds the data once as stored and once as a view
_ALWAYS_ALLOWED, _MOST_PACKING = 2**26, 500  # 64 MB harms no one; real tables pack under 500 to 1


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


def require_plausible(path: Path, n_bytes: int) -> None:
    """Refuse packed text that unpacks further than real tables do, even those of mostly zeros."""
    if n_bytes > _ALWAYS_ALLOWED + _MOST_PACKING * path.stat().st_size:
        raise InputError(
            f"It unpacks to more than {_MOST_PACKING} times its size. If it is a real table, unpack it first."
        )
    require_room(n_bytes)
