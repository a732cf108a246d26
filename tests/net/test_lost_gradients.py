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
FEATURES = input_layer("x", (1, 2, 4, 4)) + convolution("x", "c", "num_output: 2 kernel_size: 1")
POOLED = layer("Pooling", "c", "small", 'top: "mask" pooling_param { kernel_size: 2 stride: 2 }')
PROPOSED = (
    input_layer("size", (1, 3))
    + convolution("c", "moves", "num_output: 4 kernel_size: 1")
    + layer("Proposal", "c moves size", "rois", "proposal_param { ratio: 1 scale: 1 }")
)
CELLS = "roi_pooling_param { pooled_h: 1 pooled_w: 1 }"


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


def train(layers):
    make_net(FEATURES + layers + layer("Reduction", "y", "loss", "loss_weight: 1"), minicaffe.TRAIN)


@pytest.mark.parametrize(
    "layers",
    [
        POOLED + layer("Upsample", "small mask", "y"),
        POOLED + layer("Unpooling", "small mask", "y", "unpooling_param { unpool_size: 4 }"),
        POOLED
        + layer("Upsample", "small mask", "a")
        + layer("Upsample", "small mask", "b")
        + layer("Eltwise", "a b", "y"),
        PROPOSED + layer("ROIPooling", "c rois", "y", CELLS),
    ],
    ids=["upsample", "unpooling", "split", "regions"],
)
def test_places_and_proposals_need_no_gradient(layers, log):
    train(layers)
    assert "no gradient" not in log.text


@pytest.mark.parametrize(
    ("layers", "name"),
    [(POOLED + layer("Upsample", "mask small", "y"), "small"), (layer("Threshold", "c", "y"), "c")],
    ids=["swapped", "threshold"],
)
def test_learned_values_do(layers, name, log):
    train(layers)
    assert f'has no gradient for "{name}"' in log.text
