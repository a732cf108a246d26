"""What scripts count on in `Net` and `Blob`, beyond the recorded conformance cases."""

import gc

import numpy as np
import pytest

import minicaffe as caffe
from minicaffe.errors import ShapeError, UsageError
from tests.support.nets import assert_close, input_layer, layer, make_net, net_on, normal

TEXT = (
    input_layer("x", (2, 3))
    + """
    layer { name: "fc/1" type: "InnerProduct" bottom: "x" top: "h"
            inner_product_param { num_output: 4 weight_filler { type: "gaussian" } } }
    layer { name: "relu" type: "ReLU" bottom: "h" top: "h" }
    layer { name: "z" type: "TanH" bottom: "h" top: "z" }
    layer { name: "a" type: "Sigmoid" bottom: "h" top: "a" }"""
)
LOSS = """
    layer { name: "loss" type: "EuclideanLoss" bottom: "z" bottom: "a" top: "loss"
            loss_weight: 2 }"""


def test_both_constructors_take_paths(tmp_path):
    (model := tmp_path / "net.prototxt").write_text(TEXT)
    first = caffe.Net(model, caffe.TEST)
    first.save(weights := tmp_path / "net.caffemodel")
    for net in (caffe.Net(model, weights, caffe.TEST), caffe.Net(model, 1, weights=weights)):
        assert_close(net.params["fc/1"][0].data, first.params["fc/1"][0].data)
    with pytest.raises(RuntimeError, match="absent"):
        caffe.Net(tmp_path / "absent", caffe.TEST)


def test_names_and_numbers():
    net = make_net(TEXT)
    assert net._layer_names == ["x", "fc/1", "relu", "h_relu_0_split", "z", "a"]
    assert (net.inputs, net.outputs) == (["x"], ["a", "z"])
    assert [net._blob_names[i] for i in net._bottom_ids(5)] == ["h_relu_0_split_1"]
    assert [net._blob_names[i] for i in net._top_ids(2)] == net.top_names["relu"] == ["h"]
    params = net.params["fc/1"]
    assert type(params) is caffe._caffe.BlobVec
    assert (len(params), params[-1].shape, len(params[:1])) == (2, (4,), 1)
    net.mine = net.blobs["x"].mine = "scripts add attributes"
    assert net.mine == net.blobs["x"].mine


def test_a_seed_repeats_the_weights():
    def weights(seed):
        caffe.set_random_seed(seed)
        return make_net(TEXT).params["fc/1"][0].data

    assert np.array_equal(weights(3), weights(3))
    assert not np.array_equal(weights(3), weights(4))


def test_held_arrays_are_live_both_ways_and_outlast_the_net():
    net = make_net(TEXT)
    row, weights, h = net.blobs["x"].data[0], net.params["fc/1"][0].data, net.blobs["h"].data
    for value in (1, 2):
        row[...] = weights[...] = value
        net.forward()
        assert_close(h[0], [3 * value**2] * 4)
    del net
    gc.collect()
    assert_close(h[0], [12] * 4)


def test_blob_shapes_and_assignment():
    blob = make_net(TEXT).blobs["x"]
    assert (blob.num, blob.channels, blob.height, blob.width, blob.count) == (2, 3, 1, 1, 6)
    blob.data += np.arange(6).reshape(2, 3)
    old = blob.data
    blob.reshape(np.int64(2), 1)
    blob.reshape((3, 2))
    assert blob.shape == (3, 2) == tuple(blob.shape)
    assert blob.data.ravel().tolist() == list(range(6))
    blob.reshape(9, 9)
    assert not blob.data.any()
    assert old.sum() == 15
    with pytest.raises(AttributeError):
        blob.data = np.ones((9, 9))


def test_wrong_arguments_are_explained():
    net = make_net(TEXT)
    with pytest.raises(ValueError, match='Did you mean "relu"'):
        net.forward(end="rellu")
    with pytest.raises(ShapeError, match=r"2 x 3.*5 x 3.*reshape"):
        net.forward(x=np.zeros((5, 3)))
    with pytest.raises(UsageError, match="inputs are"):
        net.forward(y=np.zeros((2, 3)))


def test_backward_with_nothing_to_do_warns(log):
    net = make_net(TEXT)
    net.forward()
    assert not net.backward()["x"].any()
    assert "force_backward" in log.text


def test_a_loss_is_unweighted_and_its_diff_is_the_weight():
    net = make_net(TEXT + LOSS)
    loss = net.forward(x=normal(2, 3))["loss"]
    assert (loss.shape, net.blobs["loss"].diff, net.blob_loss_weights["loss"]) == ((), 2, 2)
    assert net._forward(0, len(net.layers) - 1) == pytest.approx(2 * loss)
    net.backward()
    once = net.params["fc/1"][0].diff.copy()
    net.backward(loss=6)
    assert_close(net.params["fc/1"][0].diff, 4 * once)


def test_any_number_of_samples():
    net, x = make_net("force_backward: true " + TEXT), normal(5, 3)
    h = (x @ net.params["fc/1"][0].data.T).clip(0)
    assert_close(net.forward_all(x=x)["z"], np.tanh(h))
    _, gradients = net.forward_backward_all(x=x, z=np.ones((5, 4)), a=np.zeros((5, 4)))
    assert_close(gradients["x"], ((h > 0) / np.cosh(h) ** 2) @ net.params["fc/1"][0].data)
    assert make_net(TEXT + LOSS).forward_all(x=x)["loss"].size


def test_share_with_aliases_values_and_not_gradients():
    net, other = make_net(TEXT), make_net(TEXT)
    net.share_with(other)
    other.params["fc/1"][0].data[...] = other.params["fc/1"][0].diff[...] = 2
    assert_close(net.forward(["h"], x=np.ones((2, 3)))["h"], np.full((2, 4), 6))
    assert not net.params["fc/1"][0].diff.any()


def test_hooks_see_each_layer():
    net, calls = make_net(TEXT + LOSS), []
    for name in ("before_forward", "after_forward", "before_backward", "after_backward"):
        getattr(net, name)(lambda index, name=name: calls.append((name[0], index)))
    net.forward(end="fc/1")
    net.backward(start="fc/1")
    assert calls == [(when, index) for index in (0, 1, 1, 0) for when in "ba"]


def test_hdf5_takes_a_slash_in_a_name(tmp_path):
    net, other = make_net(TEXT), make_net(TEXT)
    net.save_hdf5(tmp_path / "net.h5")
    other.load_hdf5(tmp_path / "net.h5")
    assert_close(other.params["fc/1"][0].data, net.params["fc/1"][0].data)


def test_weights_that_misfit_or_are_absent_are_named(tmp_path, log):
    make_net(TEXT).save(path := tmp_path / "net.caffemodel")
    with pytest.raises(ShapeError, match=r"(?s)fc/1.*(4 x 3.*7 x 3|7 x 3.*4 x 3)"):
        make_net(TEXT.replace("num_output: 4", "num_output: 7"), weights=path)
    make_net(TEXT.replace("fc/1", "renamed"), weights=path)
    assert "renamed" in log.text


def test_memory_data_borrows_its_arrays():
    net = make_net("""layer { name: "m" type: "MemoryData" top: "x" top: "y"
        memory_data_param { batch_size: 2 channels: 1 height: 1 width: 1 } }""")
    data = np.arange(4, dtype="f").reshape(4, 1, 1, 1)
    net.set_input_arrays(data, -data)
    data[2] = 9
    assert [net.forward()["x"].ravel().tolist() for _ in range(3)] == [[0, 1], [9, 3], [0, 1]]
    assert net.blobs["y"].shape == (2, 1, 1, 1)
    net.layers[0].restore(3)  # from a snapshot with another batch size
    assert net.forward()["x"].ravel().tolist() == [9, 3]


def test_weights_may_be_given_only_once():
    with pytest.raises(UsageError, match="given twice"):
        caffe.Net("lenet", "a.caffemodel", caffe.TEST, weights="b.caffemodel")


def test_a_gradient_passes_through_a_chain_of_aliases():
    layers = """
    layer { name: "r" type: "Reshape" bottom: "x" top: "r"
            reshape_param { shape { dim: [2, 3, 2] } } }
    layer { name: "f" type: "Flatten" bottom: "r" top: "f" }
    layer { name: "y" type: "Power" bottom: "f" top: "y" power_param { scale: 3 } }"""
    net = net_on(layers, x=normal(2, 6))
    net.forward()
    assert_close(net.backward(y=normal(2, 6, seed=1))["x"], 3 * normal(2, 6, seed=1))


def test_weights_without_a_phase_mean_test_and_paths_may_be_bytes(here):
    caffe.Net(b"lenet", caffe.TRAIN).save(b"w.H5")
    assert (here / "w.H5").read_bytes().startswith(b"\x89HDF")
    net = caffe.Net("lenet", b"w.H5")
    assert net.outputs == [net._blob_names[index] for index in net._outputs] == ["prob"]


def test_a_frozen_batch_norm_goes_back_by_the_statistics_that_it_used():
    shared = "".join(f"param {{ name: '{name}' lr_mult: 0 }}" for name in "mvw")
    frozen = layer("BatchNorm", "x", "a", shared + "batch_norm_param { use_global_stats: true }")
    net = net_on(frozen + layer("BatchNorm", "x", "b", shared), x=10 * normal(4, 3))
    for _ in range(4):  # the last passes are replayed
        for blob, value in zip(net.params["a"], (0, 4, 1)):
            blob.data[...] = value
        net.forward()
        assert_close(net.backward(a=np.ones((4, 3)), b=np.zeros((4, 3)))["x"], np.full((4, 3), 0.5))
