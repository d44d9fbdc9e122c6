"""Find and open picture files."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from manyview.data.vocabulary import IMAGE_FILE


def list_pictures(folder: Path, name: str) -> pd.DataFrame:
    """A column of paths, from this folder and those in it. The ids are the file names, or the paths if names repeat."""
    if folder.is_file():
        return pd.DataFrame({name: [str(folder)]}, [folder.name])
    inside = sorted(path.relative_to(folder) for path in folder.rglob("*") if IMAGE_FILE.fullmatch(path.name))
    inside = [path for path in inside if not any(part.startswith((".", "__MACOSX")) for part in path.parts)]
    ids = pd.Index([path.name for path in inside], dtype=object)
    ids = ids if ids.is_unique else pd.Index([path.as_posix() for path in inside])
    return pd.DataFrame({name: [str(folder / path) for path in inside]}, ids)


def open_picture(path: str, size: int) -> Any:
    """Upright, in colour and on white, or None if it cannot be read. A large one may come reduced to about `size`."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as file:
            file.draft("RGB", (size, size))
            picture = ImageOps.exif_transpose(file)
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        return None
    if picture.mode.startswith(("I", "F")):  # as from a microscope; Pillow would clip all above 255
        levels = np.nan_to_num(np.asarray(picture, dtype=float))
        picture = Image.fromarray((255 * (levels - levels.min()) / (np.ptp(levels) or 1)).astype(np.uint8))
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")
