"""Two-stage detectors in ONNX Runtime, where the data sets the number of regions."""

import numpy as np
import pytest

import minicaffe
from minicaffe.errors import UsageError
from tests.convert.test_onnx import run
from tests.support.compare import randomise_params
from tests.support.forks.regions import GRID, GROUPS, box_groups, proposal
from tests.support.nets import assert_close, layer, net_on, normal, one_layer

PSROI = "psroi_pooling_param { spatial_scale: 0.0625 output_dim: 2 group_size: 3 }"
CELLS = GRID.replace("0.5", "0.0625")
HEADS = (
    layer("PSROIPooling", "x rois", "means", PSROI)
    + layer("ROIPooling", "x rois", "maxima", f"roi_pooling_param {{ {CELLS} }}")
    + layer("ROIWarping", "x rois", "warped", f"roi_warping_param {{ {CELLS} }}")
    + layer("ROIAlign", "x rois", "aligned", f"roi_pooling_param {{ {CELLS} }}")
)


def assert_agree(net, path, inputs):
    for name, values in inputs.items():
        net.blobs[name].reshape(values.shape)
        net.blobs[name].data[...] = values
    found = run(path, **{name: net.blobs[name].data for name in net.inputs})
    for name, values in net.forward().items():
        assert_close(found[name], values)


def rpn(images, scale):
    scores = np.random.default_rng(images).random((images, 8, 5, 6))
    info = np.array([[80, 96, scale], [70, 60, scale]])[:images]
    deltas, x = normal(images, 16, 5, 6) / 2, normal(images, 18, 5, 6)
    return {"scores": scores, "deltas": deltas, "info": info, "x": x}


@pytest.mark.parametrize("is_python", [False, True])
def test_any_number_of_proposals_on_any_number_of_images(is_python, tmp_path):
    python = """python_param { module: "absent" layer: "ProposalLayer"
                               param_str: "{'ratios': [0.5, 2], 'scales': [1, 2]}" }"""
    kind, options = ("Python", python) if is_python else ("Proposal", proposal(""))
    layers = layer(kind, "scores deltas info", "rois", options) + HEADS
    net = net_on(layers, minicaffe.TEST, **rpn(1, 1))
    minicaffe.export_onnx(net, path := tmp_path / "net.onnx", dynamic_batch=True)
    counts = set()
    for images, scale in ((1, 1), (2, 2), (1, 99)):
        assert_agree(net, path, rpn(images, scale))
        counts.add(net.blobs["rois"].num)
    assert len(counts) > 1
    assert (0 in counts) == is_python


def test_bins_whose_edges_fall_on_cells(tmp_path):
    """A seventh has no exact float, so any other order of the steps would move some edges."""
    rois = [[0, start, start, stop, stop] for start in range(0, 40, 3) for stop in range(start, 60)]
    options = "psroi_pooling_param { spatial_scale: 0.5 output_dim: 1 group_size: 7 }"
    net = one_layer("PSROIPooling", options, normal(1, 49, 30, 30), rois)
    assert minicaffe.export_onnx(net, tmp_path / "net.onnx", verify=True) < 1e-5


def test_a_cascade(tmp_path):
    pooling = "pooling_param { pool: AVE kernel_size: 2 }"
    layers = (
        layer("BoxGroupOutput", "a b c d", "all", box_groups("fg_thr: 0.5"))
        + layer("ScaleRoute", "all", "first", "scale_route_param { high_scale: 25 }")
        + layer("ROIAlign", "x first", "samples", f"roi_pooling_param {{ {CELLS} }}")
        + layer("Pooling", "samples", "pooled", pooling)
        + layer("InnerProduct", "pooled", "offsets", "inner_product_param { num_output: 8 }")
        + layer("TanH", "offsets", "offsets")
        + layer("DecodeBBox", "offsets first", "rois")
    )
    inputs = dict(zip("abcd", GROUPS), x=normal(2, 18, 5, 6))
    net = randomise_params(net_on(layers + HEADS, minicaffe.TEST, **inputs))
    minicaffe.export_onnx(net, path := tmp_path / "net.onnx")
    counts = set()
    for background in (0, -1, 1):
        assert_agree(net, path, {"a": GROUPS[0] + background, "c": GROUPS[2] + background})
        counts.add(net.blobs["rois"].num)
    assert len(counts) == 3


@pytest.mark.parametrize("fields", ['nms_type: "IOMU"', "iou_thr: 0.01"])
def test_an_overlap_that_onnx_lacks(fields, tmp_path):
    net = one_layer("BoxGroupOutput", box_groups(fields), *GROUPS)
    with pytest.raises(UsageError, match=fields.partition(":")[0]):
        minicaffe.export_onnx(net, tmp_path / "net.onnx")
