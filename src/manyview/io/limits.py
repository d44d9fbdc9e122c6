"""Refuse a file by what it claims to hold, before unpacking it."""

from pathlib import Path
from typing import Any

from manyview._memory import require_memory

_COPIES = 2  # reading holds the data once as stored and once as a view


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
