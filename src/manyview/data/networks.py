"""Run a pretrained network from a folder. Nothing in that folder is run as code."""

import json
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from manyview._arrays import Floats
from manyview._threads import thread_map
from manyview.data.pictures import open_picture
from manyview.data.pretrained import NEEDS_EXTRA, POOLING
from manyview.errors import InputError

_SAFELY = {"trust_remote_code": False, "local_files_only": True}
_MOST_TOKENS, _DRAFT_SIZE = 512, 512  # encoders take no longer texts, and no larger pictures


@lru_cache(maxsize=2)
def load_network(folder: Path, reads: str) -> Callable[[list[str]], list[Floats | None]]:
    """A function from texts or paths to their embeddings, with None for a file that cannot be read."""
    try:
        import torch
        import transformers
    except ImportError as error:
        raise InputError(NEEDS_EXTRA) from error
    transformers.logging.set_verbosity_error()  # it would list the classifier's weights, which are not needed
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(folder, use_safetensors=True, dtype=torch.float32, **_SAFELY)
        preparer = transformers.AutoTokenizer if reads == "text" else transformers.AutoImageProcessor
        prepare = preparer.from_pretrained(folder, **_SAFELY)
    except (OSError, ValueError, TypeError, KeyError, ImportError) as error:
        reason = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"{folder} is no encoder of {reads} that can be loaded without running its code: {reason}"
        ) from error
    model = model.eval().to("cuda" if torch.cuda.is_available() else "cpu")
    if reads == "pictures":
        return torch.inference_mode()(partial(_pictures, model, prepare))
    pooling = json.loads((folder / POOLING).read_text()) if (folder / POOLING).exists() else {}
    by_first = bool(pooling.get("pooling_mode_cls_token")) or pooling.get("pooling_mode") == "cls"
    return torch.inference_mode()(partial(_texts, model, prepare, by_first))


def _texts(model: Any, tokenise: Any, by_first: bool, texts: list[str]) -> list[Floats | None]:
    has_two_towers = hasattr(model, "get_text_features")  # SigLIP reads its last position, so it needs all its padding
    length = min(tokenise.model_max_length, _MOST_TOKENS)
    padding = "max_length" if has_two_towers else True
    tokens = tokenise(texts, padding=padding, truncation=True, max_length=length, return_tensors="pt").to(model.device)
    if has_two_towers:
        return list(model.get_text_features(**tokens).pooler_output.cpu().numpy())
    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    states, mask = encoder(**tokens).last_hidden_state, tokens["attention_mask"][..., None]
    return list((states[:, 0] if by_first else (states * mask).sum(1) / mask.sum(1).clamp(min=1)).cpu().numpy())


def _pictures(model: Any, prepare: Any, paths: list[str]) -> list[Floats | None]:
    def pixels(path: str) -> Any:
        picture = open_picture(path, _DRAFT_SIZE)
        return picture and prepare(picture, return_tensors="pt")["pixel_values"]

    import torch

    inputs = thread_map(pixels, paths)
    if not (readable := [one for one in inputs if one is not None]):
        return [None] * len(paths)
    batch = torch.cat(readable).to(model.device)
    if hasattr(model, "get_image_features"):
        points = model.get_image_features(pixel_values=batch).pooler_output
    else:
        # The pooler of a classifier's checkpoint can be untrained.
        states = model(pixel_values=batch).last_hidden_state
        has_first = any("cls_token" in name for name, _ in model.named_parameters())
        points = states.mean((2, 3)) if states.ndim == 4 else states[:, 0] if has_first else states.mean(1)
    rows = iter(points.cpu().numpy())
    return [None if one is None else next(rows) for one in inputs]
