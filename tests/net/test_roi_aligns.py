import pytest

from minicaffe.errors import DefinitionError
from tests.support.nets import input_layer, layer, make_net

INPUTS = input_layer("x", (1, 2, 5, 5)) + input_layer("rois", (3, 5))
RELU = layer("ReLU", "samples", "y")


def pooling(window):
    return layer("Pooling", "samples", "y", f"pooling_param {{ pool: AVE {window} }}")


def detector(block, fields, between):
    align = layer(
        "ROIAlign", "x rois", "samples", f"{block} {{ pooled_h: 2 pooled_w: 2 {fields} }}"
    )
    head = layer("InnerProduct", "y", "fc", "inner_product_param { num_output: 1 }")
    return make_net(INPUTS + align + between + head)


@pytest.mark.parametrize(
    ("fields", "between", "side"),
    [
        ("", pooling("kernel_size: 2"), 2),
        ("", pooling("kernel_h: 2 kernel_w: 2 stride: 1 pad: 0"), 2),
        ("pad_ratio: 0", pooling("global_pooling: true"), 1),
        ("pad_ratio: 0", RELU, 3),
    ],
)
def test_cascade_rcnns_runs(fields, between, side):
    assert detector("roi_pooling_param", fields, between).blobs["y"].shape == (3, 2, side, side)


@pytest.mark.parametrize("block", ["roi_pooling_param", "roi_align_param"])
def test_mask_rcnns_is_refused_and_both_are_named(block):
    with pytest.raises(DefinitionError, match=r'"samples"(?=.*Mask R-CNN)(?=.*Cascade R-CNN)'):
        detector(block, "", RELU)


@pytest.mark.parametrize(
    "window",
    ["kernel_size: 2 stride: 2", "kernel_size: 2 pad: 1", "kernel_size: 3", "global_pooling: true"],
)
def test_a_pooling_of_bins_and_not_of_corners_is_no_sign_of_cascade_rcnn(window):
    with pytest.raises(DefinitionError, match='Layer "y" reads this one without such a Pooling'):
        detector("roi_pooling_param", "", pooling(window))
