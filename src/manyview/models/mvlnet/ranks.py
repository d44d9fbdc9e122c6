"""The processes that train one model together. With one process, every operation here does nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, cast

import torch
from torch import Tensor, distributed

from manyview.errors import InputError


@contextmanager
def process_group(device: str) -> Iterator[str]:
    """Join the group that torchrun started, and give the device for this rank."""
    # Optimisers import this module, which keeps hold of any group that exists by then. The group's threads would
    # outlive `destroy_process_group`, and now and then abort the process as it exits.
    import_module("torch.distributed.nn")
    on_gpu, number = device != "cpu" and torch.cuda.is_available(), int(os.environ.get("LOCAL_RANK", 0))
    if on_gpu:
        torch.cuda.set_device(number)
    distributed.init_process_group("nccl" if on_gpu else "gloo")
    try:
        yield f"cuda:{number}" if on_gpu else "cpu"
    finally:
        distributed.destroy_process_group()


class _SharedError(InputError):
    """One that all ranks know of."""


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
    leader: int = 0  # the rank that learns what all must share

    def __post_init__(self) -> None:
        if self.together and not distributed.is_initialized():
            raise InputError("distributed=True needs a process group. Call torch.distributed.init_process_group first.")

    @property
    def rank(self) -> int:
        return distributed.get_rank() if self.together else 0

    @property
    def is_first(self) -> bool:
        return self.rank == self.leader

    def device(self, wanted: str) -> str:
        """NCCL takes only tensors on this rank's GPU, however few the samples."""
        if not self.together or distributed.get_backend() != "nccl":
            return wanted
        if wanted.startswith("cpu"):
            raise InputError('The process group uses NCCL, which needs a GPU. Use the backend "gloo" for the CPU.')
        return "cuda" if wanted == "auto" else wanted

    def sum(self, tensor: Tensor) -> Tensor:
        """The sum over ranks. Gradients pass through it."""
        return _SumOverRanks.apply(tensor) if self.together else tensor

    def mean(self, tensor: Tensor) -> Tensor:
        return self.sum(tensor) / distributed.get_world_size() if self.together else tensor

    def average_gradients(self, parameters: list[Tensor]) -> None:
        if self.together:
            gradients = [part.grad for part in parameters if part.grad is not None]
            torch.nn.utils.vector_to_parameters(self.mean(torch.nn.utils.parameters_to_vector(gradients)), gradients)

    def gather[Value](self, value: Value) -> list[Value]:
        """Each rank's value. If one has passed an error in its place, all raise it."""
        values: list[Any] = [value] * (distributed.get_world_size() if self.together else 1)
        if self.together:
            distributed.all_gather_object(values, value)
        for rank, one in enumerate(values):
            if isinstance(one, InputError):
                raise _SharedError(f"In the rows of rank {rank}: {one}")
        return values

    def first[Value](self, value: Value) -> Value:
        """The leader's value."""
        return cast(Value, self.gather(value if self.is_first else None)[self.leader])

    @contextmanager
    def sharing_errors(self) -> Iterator[None]:
        """An input that one rank refuses must stop the others, which would wait for it for ever.

        Within this, the ranks may only meet in `gather` and `first`.
        """
        try:
            yield
        except InputError as error:
            if not self.together or isinstance(error, _SharedError):
                raise
            self.gather(error)
        self.gather(None)
