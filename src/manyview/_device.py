"""Where the heavy numerical work runs."""

import shutil

from manyview.errors import InputError


def resolve_device(device: str, *, gpu_pays: bool = False) -> str:
    """Loading PyTorch and CUDA takes seconds, so "auto" takes a GPU only for work that is known to earn them back."""
    if device == "cpu" or (device == "auto" and not (gpu_pays and shutil.which("nvidia-smi"))):
        return "cpu"
    import torch

    if device == "auto" and not torch.cuda.is_available():
        return "cpu"
    try:
        # A bare "cuda" is the current device, which each thread has for itself. So it is given its number here.
        found = torch.zeros(1, dtype=torch.float64, device="cuda" if device == "auto" else device).device
    except (AssertionError, RuntimeError, TypeError) as error:
        raise InputError(f'The device {device!r} cannot be used ({str(error).splitlines()[0]}). Try "auto".') from error
    return str(found) if found.type == "cuda" else device
