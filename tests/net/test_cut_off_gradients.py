"""A layer warns that it stops a gradient, unless no gradient could move what it reads."""

import pytest

import minicaffe
from tests.support.nets import convolution, input_layer, layer, make_net

FEATURES = input_layer("x", (1, 2, 4, 4)) + convolution("x", "c", "num_output: 2 kernel_size: 1")
POOLED = layer("Pooling", "c", "small", 'top: "mask" pooling_param { kernel_size: 2 stride: 2 }')
PROPOSED = (
    input_layer("size", (1, 3))
    + convolution("c", "moves", "num_output: 4 kernel_size: 1")
    + layer("Proposal", "c moves size", "rois", "proposal_param { ratio: 1 scale: 1 }")
)
CELLS = "roi_pooling_param { pooled_h: 1 pooled_w: 1 }"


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
