"""What the network has learned about samples, beyond their cluster."""

from manyview.graph.fusion import leading_axes
from manyview.inference.encoding import EncodedViews
from manyview.inference.steps import Step, apply
from manyview.models.mvlnet.inputs import network_steps
from manyview.models.mvlnet.perceptron import Perceptron
from manyview.preprocessing.whitening import MILD, fit_whitening


def feature_steps(inputs: list[list[Step]], networks: list[Perceptron], encoded: EncodedViews) -> list[list[Step]]:
    """Each view's steps to the leading axes of the last network's first hidden layer.

    Training raises what neighbours and views share in that layer. Deeper ones keep little besides the clusters.
    """
    first_layer = Perceptron(networks[-1].weights[:1], networks[-1].biases[:1])
    chains = network_steps(inputs, [*networks[:-1], first_layer])
    for steps, view, has in zip(chains, encoded.views, encoded.present, strict=True):
        steps.append(Step("positive_part"))
        hidden = apply(steps, view[has] if has.any() else view)
        centre, axes = leading_axes(hidden)
        whiten = fit_whitening((hidden - centre) @ axes, has, MILD)
        steps += [Step("add", offsets=-centre), Step("project", matrix=axes), whiten]
    return chains
