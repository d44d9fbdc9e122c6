"""One multilayer perceptron per view, stacked so that all views share each matrix product."""

from dataclasses import dataclass

from manyview._arrays import Array, to_numpy


@dataclass
class Perceptron:
    """ReLU between layers. Holds tensors in training, and NumPy arrays in a fitted model."""

    weights: list[Array]  # views x inputs x outputs
    biases: list[Array]  # views x 1 x outputs

    def __call__(self, rows: Array, views: slice | int = slice(None)) -> Array:
        """Map views x samples x inputs, or the samples x inputs of one view."""
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            if depth:
                rows = rows.relu() if hasattr(rows, "relu") else rows.clip(min=0)
            rows = rows @ weight[views] + bias[views]
        return rows

    @property
    def parameters(self) -> list[Array]:
        return [*self.weights, *self.biases]

    def then(self, mean: Array, transform: Array) -> "Perceptron":
        """The same network followed by (x - mean) @ transform, which folds into its last layer."""
        return Perceptron(
            [*self.weights[:-1], self.weights[-1] @ transform],
            [*self.biases[:-1], (self.biases[-1] - mean) @ transform],
        )

    def frozen(self) -> "Perceptron":
        return Perceptron(
            *([to_numpy(part.detach()).copy() for part in parts] for parts in (self.weights, self.biases))
        )
