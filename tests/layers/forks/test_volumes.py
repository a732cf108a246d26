"""Pooling over any number of axes, and the nets of video and volumes around it."""

import numpy as np
import pytest

import minicaffe
from minicaffe import layers as L
from minicaffe.compat import coord_map, draw
from minicaffe.errors import DefinitionError, MinicaffeError
from minicaffe.formats import prototxt
from tests.support.compare import assert_matches_reference, randomise_params
from tests.support.forks.motion import VOLUME
from tests.support.nets import (
    assert_close,
    convolution,
    input_layer,
    layer,
    make_net,
    net_on,
    normal,
    one_layer,
    unplanned,
)

WINDOWS = [
    ("kernel_size: 3 stride: 2 pad: 1", (2, 2, 5, 4, 7)),
    ("kernel_size: [1, 2, 2] stride: [1, 2, 2]", (2, 2, 3, 4, 7)),
    ("kernel_size: [3, 1, 1] stride: [2, 1, 1]", (1, 2, 6, 2, 3)),
    ("kernel_size: [3, 1, 2, 3] stride: 2", (1, 2, 4, 3, 5, 4)),
    ("kernel_size: 3 stride: 2 pad: 1", (2, 3, 20)),
    ("kernel_size: 2 stride: 2 axis: 2", (2, 2, 3, 4, 5)),
    ("global_pooling: true", (2, 2, 3, 4, 5)),
]


def pooling(options, x=VOLUME, **more):
    return one_layer("Pooling", f"pooling_param {{ {options} }}", x, **more)


@pytest.mark.parametrize(("window", "shape"), WINDOWS)
@pytest.mark.parametrize(("pool", "tops"), [("MAX", 2), ("AVE", 1)])
def test_values_places_and_gradients(window, shape, pool, tops, family):
    x = np.round(normal(*shape))  # with ties, of which the first wins
    options = f"pooling_nd_param {{ pool: {pool} {window} }}"
    assert_matches_reference(one_layer("PoolingND", options, x, tops=tops))


@pytest.mark.parametrize(("window", "shape"), [one for one in WINDOWS if len(one[1]) < 6])
@pytest.mark.parametrize(("pool", "tops"), [("MAX", 2), ("AVE", 1)])
def test_export(window, shape, pool, tops, tmp_path):
    net = pooling(f"pool: {pool} {window}", normal(*shape), tops=tops)
    assert minicaffe.export_onnx(net, tmp_path / "net.onnx", verify=True) < 1e-5


@pytest.mark.parametrize(
    "options",
    [
        "kernel_size: 1 kernel_size: 2 kernel_size: 3 stride: 2 stride: 1 stride: 2 pad: 0",
        "kernel_size: 1 stride: 2 kernel_size: 2 stride: 1 kernel_size: 3 stride: 2",
        "kernel_size: [1, 2, 3] stride: [2, 1] stride: 2 pad: [0]",
        "kernel_shape { dim: [1, 2, 3] } stride: [2, 1, 2]",
    ],
)
def test_every_spelling_means_the_same(options):
    block = "pooling_nd_param { kernel_size: [1, 2, 3] stride: [2, 1, 2] }"
    expected = one_layer("PoolingND", block, VOLUME).forward()["y0"]
    assert expected.shape == (2, 2, 3, 3, 3)
    assert_close(pooling(options).forward()["y0"], expected, 0)


def test_a_pad_counts_only_on_its_own_axis_and_an_empty_window_has_no_place():
    net = pooling("kernel_size: 2 stride: [4, 1, 2] pad: [0, 0, 1]", normal(1, 1, 3, 2, 3), tops=2)
    places = net.forward()["y1"]
    assert places.shape == (1, 1, 2, 1, 2)
    assert (places[0, 0, 1] == -1).all() and (places[0, 0, 0] >= 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("kernel_size: [2, 2]", "has 2 values of kernel_size, but needs 1 or 3"),
        ("kernel_h: 2 kernel_w: 2", "kernel_h and kernel_w are for two axes"),
        ("kernel_size: 2 pad_h: 1", "takes both pad_h and pad_w"),
        ("kernel_size: [2, 0, 2]", "kernel_size must be from 1"),
        ("kernel_size: [2, -1, 2]", '"kernel_size" must be a whole number'),
        ("kernel_shape { dim: [2, -1, 2] }", "kernel_size must be from 1"),
        ("kernel_size: 2 kernel_shape { dim: 2 }", "either kernel_size, or kernel_shape"),
        ("kernel_size: [2, 2] kernel_shape { dim: 2 }", 'either "kernel_size" or "kernel_shape"'),
        ("kernel_size: 2 pad: [0, 2, 0]", "must be smaller than the kernel"),
        ("kernel_size: [9, 2, 2]", "room for a 9 x 2 x 2 window"),
        ("kernel_size: 2 axis: -1", "axes to pool after axis -1"),
        ("kernel_size: 2 pool: STOCHASTIC", "only for planes"),
        ("kernel_size: 2 pool: MAX pool: AVE", '"pool" is given twice'),
        ("global_pooling: true stride: [1, 2, 1]", "takes no stride"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(MinicaffeError, match=message):
        pooling(options)


def test_a_rewritten_definition_keeps_its_windows(tmp_path):
    text = input_layer("x", VOLUME.shape)
    text += layer("Pooling", "x", "y", "pooling_param { kernel_size: [1, 2, 3] stride: 2 }")
    (path := tmp_path / "net.prototxt").write_text(text)
    definition = prototxt.read_net(path)
    assert make_net(prototxt.net_text(definition)).blobs["y"].shape == (2, 2, 3, 2, 3)
    picture = draw.draw_net(prototxt.net_message(definition), ext="dot").decode()
    assert "kernel 1 x 2 x 3" in picture


def test_a_net_spec_takes_lists():
    x = L.Input(shape={"dim": [1, 1, 5, 7, 9]})
    y = L.Pooling(x, kernel_size=[1, 3, 3], stride=np.array([1, 2, 2]), pad=[0])
    z = L.NdPooling(x, kernel_shape={"dim": [1, 3, 3]}, stride_shape={"dim": [1, 2, 2]})
    for top in (y, z):
        (values,) = make_net(str(top.to_proto())).forward().values()
        assert values.shape == (1, 1, 5, 3, 4)
        assert_close(coord_map.coord_map_from_to(x, top)[1], [1, 0.5, 0.5])
    with pytest.raises(DefinitionError, match="kernel_size"):
        L.Pooling(x, kernel_size=[1, "2"]).to_proto()


U_NET = "".join(
    [
        convolution("x", "a", "num_output: 4 kernel_size: 3 pad: 1"),
        layer("BatchNorm", "a", "a", "batch_norm_param { use_global_stats: true }"),
        layer("Scale", "a", "a", "scale_param { bias_term: true }"),
        layer("ReLU", "a", "a"),
        layer("Pooling", "a", "b", "pooling_param { kernel_size: [1, 2, 2] stride: [1, 2, 2] }"),
        convolution("b", "c", "num_output: 4 kernel_size: 1"),
        layer("Eltwise", "c b", "d"),
        layer("PReLU", "d", "d"),
        layer(
            "Deconvolution",
            "d",
            "e",
            "convolution_param { num_output: 2 kernel_size: [1, 2, 2] stride: [1, 2, 2] }",
        ),
        layer("Concat", "a e", "f"),
        layer("Pooling", "f", "g", "pooling_param { pool: AVE kernel_size: 2 stride: 2 }"),
        layer(
            "NdConvolution", "g", "h", "convolution_param { num_output: 3 kernel_size: [2,1,1] }"
        ),
        layer("ReLU", "h", "h"),
        layer("Pooling", "h", "y", "pooling_param { pool: AVE global_pooling: true }"),
    ]
)


def test_a_net_of_volumes_is_the_same_planned_lean_and_exported(tmp_path):
    text = input_layer("x", (2, 2, 4, 4, 6)) + U_NET
    plain, planned, lean = (
        randomise_params(net)
        for net in (unplanned(make_net(text)), make_net(text), make_net(text, keep=[]))
    )
    for shape in [(2, 2, 4, 4, 6)] * 3 + [(1, 2, 3, 6, 4)] * 3:
        for net in (plain, planned, lean):
            net.blobs["x"].reshape(shape)
        expected = plain.forward(x=normal(*shape))["y"]
        assert expected.shape == (shape[0], 3, 1, 1) and expected.any()
        for net in (planned, lean):
            assert_close(net.forward(x=normal(*shape))["y"], expected)
    assert minicaffe.export_onnx(planned, tmp_path / "net.onnx", verify=True) < 1e-4


def test_a_net_of_volumes_runs_backward():
    plain, planned = (randomise_params(net_on(U_NET, x=normal(2, 2, 4, 4, 6))) for _ in range(2))
    for net in (unplanned(plain), planned):
        net.forward()
        net.backward(y=normal(2, 3, 1, 1))
    assert plain.blobs["x"].diff.any()
    assert_close(planned.blobs["x"].diff, plain.blobs["x"].diff)
    assert_close(planned.params["a"][0].diff, plain.params["a"][0].diff)
