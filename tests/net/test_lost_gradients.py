"""A layer warns if it keeps a gradient from layers that could learn from it, and only then."""

import pytest

import minicaffe
from tests.support.nets import convolution, input_layer, layer, make_net

PREDICTED = (
    input_layer("x", (1, 2, 5, 5))
    + input_layer("truth", (1, 1, 7, 7))
    + convolution("x", "scores", "num_output: 2 kernel_size: 1")
)
LEARNED = convolution("truth", "learned", "num_output: 1 kernel_size: 1")
BY_CHANNEL = "argmax_param { axis: 1 }"


@pytest.mark.parametrize(
    ("labels", "warns"),
    [
        (layer("Crop", "truth scores", "label"), False),
        (layer("Grid", "scores", "grid") + layer("ArgMax", "grid", "label", BY_CHANNEL), False),
        (LEARNED + layer("Crop", "learned scores", "label"), True),
    ],
    ids=["cropped to a prediction", "made from its shape", "learned"],
)
def test_labels_are_owed_a_gradient_only_if_their_values_are_learned(labels, warns, log):
    make_net(PREDICTED + labels + layer("SoftmaxWithLoss", "scores label", "loss"), minicaffe.TRAIN)
    assert ("trains none of the layers" in log.text) == warns
