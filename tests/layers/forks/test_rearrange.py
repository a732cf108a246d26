import numpy as np
import pytest

import minicaffe
from minicaffe.errors import MinicaffeError
from tests.support.compare import randomise_params
from tests.support.nets import assert_close, layer, net_on, normal, one_layer

X = normal(2, 6, 3, 5)


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        ("Permute", "permute_param { order: [0, 2, 3, 1] }", X.transpose(0, 2, 3, 1)),
        ("Permute", "permute_param { order: 3 }", X.transpose(3, 0, 1, 2)),
        ("Permute", "", X),
        ("ShuffleChannel", "shuffle_channel_param { group: 2 }", X[:, [0, 3, 1, 4, 2, 5]]),
        ("CropCenter", "crop_center_param { crop_size: [0, 2, 0, 1] }", X[:, 2:4, :, 1:4]),
        ("Reverse", "reverse_param { axis: 1 }", X[:, ::-1]),
        ("Flip", "flip_param { flip_width: false flip_height: true }", X[:, :, ::-1]),
        ("Flip", "flip_param { flip_width: false }", X),
    ],
)
def test_values_and_gradients(kind, options, expected):
    net = one_layer(kind, options, X)
    assert_close(net.forward()["y0"], expected, 0)
    net.blobs["x0"].diff[...] = 7
    assert_close(net.backward(y0=expected)["x0"], X * np.isin(X, expected), 0)
    minicaffe.check_gradients(net, samples=4)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("Permute", "permute_param { order: [1, 1] }", "twice"),
        ("Permute", "permute_param { order: 4 }", "an axis 4"),
        ("ShuffleChannel", "shuffle_channel_param { group: 4 }", "4 groups"),
        ("CropCenter", "crop_center_param { crop_size: [0, 3, 0, 0] }", "something left"),
        ("Transpose", "transpose_param { dim: [1, 0] }", "2 axes, one for each dim"),
        ("Transpose", "transpose_param { dim: [0, 1, 2, -1] }", "negative"),
        ("Reverse", "reverse_param { axis: -1 }", "negative"),
        ("Reverse", "reverse_param { axis: 4 }", "an axis 4"),
        ("Reorg", "", "stride above 0"),
        ("Reorg", "reorg_param { stride: 4000000000 }", "channels that"),
        ("Tiling", "tiling_param { tile_dim: -2 }", "tile_dim above 0"),
        ("Tiling", "tiling_param { tile_dim: 2 }", "channels that 2 x 2 divides"),
    ],
)
def test_refusals(kind, options, message):
    with pytest.raises(MinicaffeError, match=message):
        one_layer(kind, options, X)


def test_reorg_needs_whole_blocks():
    with pytest.raises(MinicaffeError, match="a height and a width that the stride 2 divides"):
        one_layer("Reorg", "reorg_param { stride: 2 }", normal(1, 4, 4, 5))


@pytest.mark.parametrize("names", ["words state", "state words"])
def test_concat_takes_an_embedding_beside_a_matrix(names, tmp_path):
    embed = layer("Embed", "ids", "words", "embed_param { input_dim: 4 num_output: 3 }")
    state = normal(2, 5)
    net = randomise_params(net_on(embed + layer("Concat", names, "y"), ids=[[3], [1]], state=state))
    table, bias = (blob.data for blob in net.params["words"])
    parts = {"words": table[[3, 1]] + bias, "state": state}
    assert_close(net.forward()["y"], np.hstack([parts[name] for name in names.split()]))
    dy = net.blobs["y"].data.copy()
    net.backward(y=dy)
    assert_close(net.blobs["state"].diff, state)
    assert_close(net.blobs["words"].diff, parts["words"][:, None])
    assert minicaffe.export_onnx(net, tmp_path / "net.onnx", verify=True) < 1e-6


@pytest.mark.parametrize(
    "shapes", [[(2, 5), (2, 2, 5)], [(2, 3, 5), (2, 3, 1, 5)], [(2, 5), (2, 1, 1, 5)]]
)
def test_concat_refuses_other_extra_axes(shapes):
    with pytest.raises(MinicaffeError, match="differ on axis 1 alone"):
        one_layer("Concat", "", *(normal(*shape) for shape in shapes))
