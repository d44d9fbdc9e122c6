"""The processes that train one model together. With one process, every operation here does nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from manyview.errors import InputError

Value = TypeVar("Value")


@contextmanager
def process_group(device: str) -> Iterator[str]:
    """Join the group that torchrun started, and give the device for this rank."""
    # Optimisers import this module, which keeps hold of any group that exists by then. The group's threads would
    # outlive `destroy_process_group`, and now and then abort the process as it exits.
    import_module("torch.distributed.nn")
    on_gpu = device != "cpu" and torch.cuda.is_available()
    if on_gpu:
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    distributed.init_process_group("nccl" if on_gpu else "gloo")
    try:
        yield "cuda" if on_gpu else "cpu"
    finally:
        distributed.destroy_process_group()


class _SumOverRanks(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, tensor: Tensor) -> Tensor:
        total = tensor.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return _SumOverRanks.forward(context, gradients[0])


@dataclass(frozen=True)
class Ranks:
    together: bool = False

    def __post_init__(self) -> None:
        if self.together and not distributed.is_initialized():
            raise InputError("distributed=True needs a process group. Call torch.distributed.init_process_group first.")

    @property
    def rank(self) -> int:
        return distributed.get_rank() if self.together else 0

    def sum(self, tensor: Tensor) -> Tensor:
        """The sum over ranks. Gradients pass through it."""
        return _SumOverRanks.apply(tensor) if self.together else tensor  # type: ignore[no-untyped-call]

    def mean(self, tensor: Tensor) -> Tensor:
        return self.sum(tensor) / distributed.get_world_size() if self.together else tensor

    def average_gradients(self, parameters: list[Tensor]) -> None:
        if self.together:
            gradients = [part.grad for part in parameters if part.grad is not None]
            torch.nn.utils.vector_to_parameters(self.mean(torch.nn.utils.parameters_to_vector(gradients)), gradients)

    def first(self, value: Value) -> Value:
        """The first rank's value."""
        box = [value]
        if self.together:
            distributed.broadcast_object_list(box)
        return box[0]
