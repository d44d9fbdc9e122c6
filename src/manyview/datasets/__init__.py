"""Public data by name, the Noisy MNIST recipe, and a small set that needs no download."""

from manyview.datasets.digits import digits
from manyview.datasets.mnist import noisy_mnist
from manyview.datasets.public import CATALOGUE, credit, fetch, load

__all__ = ["CATALOGUE", "credit", "digits", "fetch", "load", "noisy_mnist"]
