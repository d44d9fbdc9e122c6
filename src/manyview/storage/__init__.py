"""Model files: `save` and `load`."""

from os import PathLike
from pathlib import Path
from typing import Any

from manyview.errors import InputError
from manyview.io.atomic import check_output, write_files
from manyview.storage import container, format1, schema
from manyview.storage.container import SIGNATURE as SIGNATURE

_READERS = {1: format1.read, 2: schema.read}


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted model or a search index to one file, without pickle.

    An earlier model file is replaced only once the new one is complete. A model keeps `labels_` but not the
    training samples' ids, embedding or confidence.
    """
    check_output(Path(path), SIGNATURE)
    write_files({Path(path): to_bytes(model)})


def to_bytes(model: Any) -> bytes:
    return container.pack(max(_READERS), schema.write(model))


def load(path: str | PathLike[str]) -> Any:
    """Open a file written by `save`, as a `FittedModel` or a `SearchIndex`. Nothing in it is run as code."""
    try:
        version, tree = container.unpack(Path(path), newest=max(_READERS))
        return _READERS[version](tree)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except container.DAMAGE as error:
        raise InputError(f"{path} is damaged or is not a manyview model ({error}).") from error
