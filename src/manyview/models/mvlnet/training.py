"""The loop that trains each of MvLNet's networks, with its loss history and checkpoints."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, optim

from manyview._progress import track
from manyview.errors import InputError
from manyview.io.atomic import check_output, write_files
from manyview.models.mvlnet.perceptron import Perceptron
from manyview.models.mvlnet.ranks import Ranks
from manyview.models.mvlnet.recipe import Schedule

_WEIGHT_DECAY = 0.5  # strong, as a few hundred steps leave it little time to act
_ALONE = Ranks()
_SMALLEST_RATE = 1e-8  # where the released code stops
_CHECKPOINT_SIGNATURE = b"manyview checkpoint"


@contextmanager
def training_mode() -> Iterator[None]:
    """Gradients on and float32 as the default, whatever the caller has set."""
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_default_dtype(default)


class Trainer:
    """Trains stage after stage. Draws are seeded anew each epoch, so a resumed run ends as an unbroken one."""

    def __init__(
        self, seed: int, device: str, ranks: Ranks = _ALONE, checkpoint: Path | None = None, fingerprint: str = ""
    ):
        self.device, self.ranks, self._seed, self._checkpoint = device, ranks, ranks.first(seed), checkpoint
        self.generator, self.step = torch.Generator(device), 0  # the step counts from each epoch's start
        self._initial = torch.Generator().manual_seed(self._seed)
        self._state: dict[str, Any] = {"kind": _CHECKPOINT_SIGNATURE.decode(), "fit": fingerprint, "stages": {}}
        if checkpoint is not None and ranks.is_first:
            self._resume(checkpoint)
        self._state = ranks.first(self._state)

    def _resume(self, path: Path) -> None:
        check_output(path, _CHECKPOINT_SIGNATURE)
        if path.exists() and path.stat().st_size:
            saved = torch.load(path, map_location="cpu", weights_only=True)
            if saved["fit"] != self._state["fit"]:
                raise InputError(f"{path} is the checkpoint of other data or options. Remove it to start anew.")
            self._state = saved

    @property
    def history(self) -> dict[str, list[float]]:
        return {name: stage["losses"] for name, stage in self._state["stages"].items()}

    def perceptron(self, n_views: int, widths: Sequence[int], glorot: bool = False) -> Perceptron:
        """Initialised as PyTorch does, or else as Keras does: Glorot's uniform weights, and no biases."""

        def uniform(bound: float, *shape: int) -> Tensor:
            values = torch.empty(n_views, *shape).uniform_(-bound, bound, generator=self._initial)
            return values.to(self.device).requires_grad_()

        layers = list(pairwise(widths))
        weights = [uniform((6 / (a + b)) ** 0.5 if glorot else a**-0.5, a, b) for a, b in layers]
        return Perceptron(weights, [uniform(0 if glorot else a**-0.5, 1, b) for a, b in layers])

    def draw(self, high: int, *shape: int) -> Tensor:
        return torch.randint(high, shape, generator=self.generator, device=self.device)

    def batch(self, n_rows: int, size: int) -> Tensor:
        """Row numbers. Repeats are rare among many rows, where shuffling them all would be slow."""
        if n_rows > 50 * size:
            return self.draw(n_rows, size)
        return torch.randperm(n_rows, generator=self.generator, device=self.device)[:size]

    def jitter(self, rows: Tensor, sizes: Tensor) -> Tensor:
        return torch.addcmul(rows, sizes, torch.randn(rows.shape, generator=self.generator, device=self.device))

    def run(self, name: str, parameters: list[Tensor], batch_loss: Callable[[], Tensor], schedule: Schedule) -> None:
        optimiser, rates = _optimiser(parameters, schedule)
        stage = self._state["stages"].setdefault(name, {"losses": []})
        if stage["losses"]:
            optimiser.load_state_dict(stage["optimiser"])
            rates.load_state_dict(stage["rates"])
            for parameter, saved in zip(parameters, stage["parameters"], strict=True):
                parameter.data.copy_(saved)
        number = list(self._state["stages"]).index(name)
        for epoch in track(range(len(stage["losses"]), schedule.epochs), f"Training the {name}"):
            if schedule.patience is not None and optimiser.param_groups[0]["lr"] <= _SMALLEST_RATE * 1.001:
                break
            self.generator.manual_seed(hash((self._seed, number, epoch, self.ranks.rank)) % 2**63)
            total = torch.zeros((), device=self.device)
            for self.step in range(schedule.steps_per_epoch):
                optimiser.zero_grad()
                loss = batch_loss()
                loss.backward()  # type: ignore[no-untyped-call]
                self.ranks.average_gradients(parameters)
                optimiser.step()
                total += loss.detach()
                if schedule.patience is None:
                    rates.step()
            stage["losses"].append(float(self.ranks.mean(total)) / schedule.steps_per_epoch)
            if schedule.patience is not None:
                rates.step(stage["losses"][-1])
            if self._checkpoint is not None and self.ranks.is_first:
                values = [parameter.detach().clone() for parameter in parameters]
                stage.update(parameters=values, optimiser=optimiser.state_dict(), rates=rates.state_dict())
                torch.save(self._state, buffer := BytesIO())
                write_files({self._checkpoint: buffer.getvalue()})


def _optimiser(parameters: list[Tensor], schedule: Schedule) -> tuple[optim.Optimizer, Any]:
    rate = schedule.learning_rate
    if schedule.patience is None:
        adam = optim.AdamW(parameters, rate, weight_decay=_WEIGHT_DECAY * rate / Schedule.learning_rate, fused=True)
        steps = schedule.epochs * schedule.steps_per_epoch
        return adam, optim.lr_scheduler.OneCycleLR(adam, rate, total_steps=max(steps, 20), pct_start=0.1)
    rms = optim.RMSprop(parameters, rate, alpha=0.9)
    return rms, optim.lr_scheduler.ReduceLROnPlateau(rms, patience=schedule.patience, threshold=0, eps=0)
