"""Where the heavy numerical work runs."""

import shutil

from manyview.errors import InputError

_WORTH_A_GPU = 20_000  # samples; below this, loading PyTorch and CUDA takes longer than the whole fit


def resolve_device(device: str, n_samples: int) -> str:
    if device == "cpu" or (device == "auto" and (n_samples < _WORTH_A_GPU or not shutil.which("nvidia-smi"))):
        return "cpu"
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, dtype=torch.float64, device=device)
    except (AssertionError, RuntimeError, TypeError) as error:
        raise InputError(f'The device {device!r} cannot be used ({str(error).splitlines()[0]}). Try "auto".') from error
    return device
