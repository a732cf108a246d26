import numpy as np
import pytest
from google.protobuf import text_format

import minicaffe
from minicaffe.errors import DataError, MinicaffeError
from minicaffe.proto.caffe_pb2 import NetParameter
from tests.support.nets import assert_close, make_net, net_on, normal, one_layer

X = normal(2, 3, 5, 7)


def bilinear(x, *sizes):
    for axis, size in zip((2, 3), sizes):
        places = np.linspace(0, x.shape[axis] - 1, size)
        x = np.apply_along_axis(
            lambda row, at: np.interp(at, range(len(row)), row), axis, x, places
        )
    return x


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("height: 11 width: 4", bilinear(X, 11, 4)),
        ("height: 1 width: 30", bilinear(X, 1, 30)),
        ("zoom_factor: 3 height: 2 width: 2", bilinear(X, 13, 19)),
        ("shrink_factor: 3", bilinear(X, 2, 3)),
        ("shrink_factor: 3 zoom_factor: 2", bilinear(X, 3, 5)),
        ("shrink_factor: 3 zoom_factor: 2 height: 6 width: 6", bilinear(X, 6, 6)),
        ("zoom_factor: 2 pad_beg: -1 pad_end: -2", bilinear(X[..., 1:-2, 1:-2], 3, 7)),
        ("height: 3 width: 3 pad_beg: -4", bilinear(X[..., 4:, 4:], 3, 3)),
    ],
)
def test_interp(fields, expected):
    net = one_layer("Interp", f"interp_param {{ {fields} }}", X)
    assert_close(net.forward()["y0"], expected)
    net.blobs["x0"].diff[...] = 7
    minicaffe.check_gradients(net)


def test_interp_to_a_second_bottoms_size():
    net = one_layer("Interp", "interp_param { use_blob_size: true }", X, np.zeros((1, 1, 8, 3)))
    assert_close(net.forward()["y0"], bilinear(X, 8, 3))


@pytest.mark.parametrize(("options", "scale"), [("", 1), ("upsample_param { scale: 3 }", 3)])
def test_upsample_repeats_values(options, scale):
    net = one_layer("Upsample", options, X)
    assert_close(net.forward()["y0"], X.repeat(scale, 2).repeat(scale, 3), 0)
    minicaffe.check_gradients(net, samples=8)


@pytest.mark.parametrize(
    "fields", ["pad_out_h: true pad_out_w: true", "upsample_h: 5 upsample_w: 7"]
)
def test_upsample_undoes_max_pooling(fields):
    layers = f"""
        layer {{ name: "pool" type: "Pooling" bottom: "x" top: "small" top: "mask"
                 pooling_param {{ kernel_size: 2 stride: 2 }} }}
        layer {{ name: "up" type: "Upsample" bottom: "small" bottom: "mask" top: "y"
                 upsample_param {{ {fields} }} }}"""
    net = net_on(layers, x=X)
    assert_close(net.forward()["y"], X * np.isin(X, net.blobs["small"].data), 0)
    minicaffe.check_gradients(net, step=1e-3)


def test_the_last_value_for_a_place_wins():
    net = one_layer("Upsample", "", [[[[5, 6]]]], [[[[3, 3]]]])
    assert net.forward()["y0"].tolist() == [[[[0, 0, 0, 6], [0, 0, 0, 0]]]]
    net.blobs["x1"].data[...] = 8
    with pytest.raises(DataError, match="pooling index 8"):
        net.forward()


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("Interp", "", "needs height and width"),
        ("Interp", "interp_param { zoom_factor: 2 pad_end: 1 }", "pads"),
        ("Interp", "interp_param { zoom_factor: 2 pad_end: -5 }", "pads leave"),
        ("Interp", "interp_param { height: 0 width: 2 }", "larger than 0 x 2"),
        ("Upsample", "upsample_param { scale: 0 }", "scale above 0"),
        ("Upsample", "upsample_param { upsample_h: 9 }", "second bottom"),
        ("Unpooling", "", "either unpool_size or both unpool_h and unpool_w"),
        ("Unpooling", "unpooling_param { unpool_size: 9 unpool_h: 9 unpool_w: 9 }", "either"),
        ("Unpooling", "unpooling_param { unpool_size: 9 pad: 1 }", "cannot have a pad"),
        ("Unpooling", "unpooling_param { unpool_size: 9 stride: 0 }", "stride"),
        ("Unpooling", "unpooling_param { unpool_size: 9 unpool: AVE }", "kernel_size"),
    ],
)
def test_refusals(kind, options, message):
    with pytest.raises(MinicaffeError, match=message):
        one_layer(kind, options, X)


def test_the_old_syntaxs_types_and_their_weights(tmp_path):
    text = """input: "x" input_dim: [2, 3, 5, 7]
        layers { name: "bn" type: BN bottom: "x" top: "z" bn_param { bn_mode: INFERENCE } }
        layers { name: "pool" type: POOLING bottom: "z" top: "small" top: "mask"
                 pooling_param { kernel_size: 2 stride: 2 } }
        layers { name: "up" type: UNPOOLING bottom: "small" bottom: "mask" top: "u"
                 unpooling_param { unpool: MAX kernel_size: 2 stride: 2 unpool_h: 5 unpool_w: 7 } }
        layers { name: "crf" type: MULTI_STAGE_MEANFIELD bottom: ["u", "z", "x"] top: "y"
                 multi_stage_meanfield_param { num_iterations: 2 } }"""
    stored = text_format.Parse(text, NetParameter())
    for value in (2, 1):
        stored.layers[0].blobs.add(num=1, channels=3, height=1, width=1, data=[value] * 3)
    for value in (1, 2, -1):
        stored.layers[3].blobs.add(num=1, channels=1, height=3, width=3, data=[value] * 9)
    (path := tmp_path / "old.caffemodel").write_bytes(stored.SerializeToString())
    net = make_net(text, weights=path)
    y, z = net.forward(x=X)["y"], net.blobs["z"].data
    assert_close(z, 2 * X + 1)
    assert_close(y, z * np.isin(z, net.blobs["small"].data) + 9)
