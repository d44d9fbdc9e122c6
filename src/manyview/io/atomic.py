"""Write files so that a failure leaves the earlier ones whole, and never over someone else's."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from manyview.errors import InputError


def has_signature(path: Path, signature: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return signature in file.read(1024)


def check_output(path: Path, signature: bytes | None, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written, or that holds anything but an earlier file with this signature."""
    try:
        if path.exists():
            if any(source.exists() and path.samefile(source) for source in inputs):
                raise InputError(f"{path} is one of the inputs. Choose another output.")
            if not path.is_file():
                raise InputError(f"{path} is not a file. Choose another output.")
            path.open("r+b").close()
            if path.stat().st_size and (signature is None or not has_signature(path, signature)):
                raise InputError(f"{path} exists and is not an earlier result. Move it, or choose another output.")
        folder = next(folder for folder in path.resolve().parents if folder.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all the files beside their places, and only then move them in."""
    targets = {path.resolve(): content for path, content in contents.items()}
    drafts = {path: path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp") for path in targets}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("xb") as file:
                if path.exists():
                    draft.chmod(path.stat().st_mode)
                file.write(targets[path])
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
