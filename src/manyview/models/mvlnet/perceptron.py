"""One multilayer perceptron per view, stacked so that all views share each matrix product."""

from dataclasses import dataclass

from torch import Tensor

from manyview._arrays import to_numpy
from manyview.inference.steps import Step


@dataclass
class Perceptron:
    """ReLU between layers, or tanh after the one that is `squashed`."""

    weights: list[Tensor]  # views x inputs x outputs
    biases: list[Tensor]  # views x 1 x outputs
    squashed: int | None = None

    def __call__(self, rows: Tensor) -> Tensor:
        """Map views x samples x inputs."""
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            rows = rows @ weight + bias
            rows = rows.tanh() if depth == self.squashed else rows.relu() if depth < len(self.weights) - 1 else rows
        return rows

    @property
    def parameters(self) -> list[Tensor]:
        return [*self.weights, *self.biases]

    def then(self, mean: Tensor | int, transform: Tensor) -> Perceptron:
        """The same network followed by (x - mean) @ transform, which folds into its last layer if that is linear."""
        if self.squashed == len(self.weights) - 1:
            bias = (0 * self.biases[-1] - mean) @ transform
            return Perceptron([*self.weights, transform], [*self.biases, bias], self.squashed)
        return Perceptron(
            [*self.weights[:-1], self.weights[-1] @ transform],
            [*self.biases[:-1], (self.biases[-1] - mean) @ transform],
            self.squashed,
        )

    def steps(self, view: int, n_inputs: int | None) -> list[Step]:
        """One view's network for a fitted model, without the inputs that only pad it to the others' width."""
        layers = [(weight[view], bias[view, 0]) for weight, bias in zip(self.weights, self.biases, strict=True)]
        return layer_steps([(layers[0][0][:n_inputs], layers[0][1]), *layers[1:]], self.squashed)


def layer_steps(layers: list[tuple[Tensor, Tensor]], squashed: int | None = None) -> list[Step]:
    """Weights, inputs x outputs, and biases, with activations as in a `Perceptron`."""
    steps = []
    for depth, layer in enumerate(layers):
        weight, bias = (to_numpy(part.detach()).copy() for part in layer)
        steps += [Step("project", matrix=weight), Step("add", offsets=bias)]
        steps += [Step("tanh")] if depth == squashed else [Step("positive_part")] * (depth < len(layers) - 1)
    return steps
