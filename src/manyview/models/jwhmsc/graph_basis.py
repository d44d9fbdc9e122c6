"""The order-free form: Z = C Phi', where Phi holds the smoothest eigenvectors of the data's graph."""

from manyview._arrays import Array, Floats, namespace
from manyview.models.jwhmsc.shrinkage import shrink_slices


class GraphBasis:
    """Coefficients are stored as C', frequencies x samples. Nothing here is samples x samples.

    `roughness[v]` is lambda2 Phi' L_v Phi.
    """

    def __init__(self, views: list[Array], eigenvectors: Array, roughness: list[Array]):
        xp = namespace(eigenvectors)
        self.views, self.eigenvectors = views, eigenvectors
        self.n_frequencies = int(eigenvectors.shape[1])
        self._grams = [xp.linalg.eigh(view.T @ view) for view in views]
        self._roughness = [xp.linalg.eigh(matrix) for matrix in roughness]

    def update(self, view: int, target: Array, anchor: Array, penalty: float) -> tuple[Array, Array]:
        """Solve the Sylvester equation C'XX' + (I + 2 roughness / penalty) C' = Phi' target X' + anchor.

        By Woodbury's identity only small matrices need diagonalising: X'X and the roughness.
        """
        data, (squares, axes), (rough, modes) = self.views[view], self._grams[view], self._roughness[view]
        damping = 1 + (2 / penalty) * abs(rough)[:, None]
        smoothed = (modes / damping.T) @ modes.T @ anchor
        explained = smoothed @ data
        unexplained = modes.T @ (self.eigenvectors.T @ target - explained) @ axes
        step = modes @ (unexplained / (abs(squares) + damping))
        smoothed += step @ axes.T @ data.T
        return smoothed, self.eigenvectors @ (explained + (step * squares) @ axes.T)

    def shrink(self, stack: Array, thresholds: Floats) -> Array:
        return shrink_slices(stack, thresholds)
