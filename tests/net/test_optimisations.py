"""Fusion, packed weights and reused memory change nothing that a script can see."""

import numpy as np
import pytest

import minicaffe
from minicaffe.device import current
from minicaffe.errors import MinicaffeError
from minicaffe.ops.gemm import product_gpu
from tests.support.compare import randomise_params
from tests.support.nets import assert_close, input_layer, make_net, normal, unplanned

X = normal(2, 9, 7, 6)
TEXT = (
    input_layer("x", X.shape)
    + """
    layer { name: "conv" type: "Convolution" bottom: "x" top: "y"
            convolution_param { num_output: 9 kernel_size: 3 pad: 1 } }
    layer { name: "norm" type: "BatchNorm" bottom: "y" top: "y" }
    layer { name: "scale" type: "Scale" bottom: "y" top: "y" scale_param { bias_term: true } }
    layer { name: "relu" type: "ReLU" bottom: "y" top: "y" }
    layer { name: "mix" type: "Convolution" bottom: "y" top: "mix"
            convolution_param { num_output: 9 kernel_size: 1 } }
    layer { name: "sum" type: "Eltwise" bottom: "x" bottom: "mix" top: "sum" }
    layer { name: "prelu" type: "PReLU" bottom: "sum" top: "sum" }
    layer { name: "pool" type: "Pooling" bottom: "sum" top: "out"
            pooling_param { kernel_size: 2 stride: 2 } }"""
)


@pytest.mark.parametrize("phase", [minicaffe.TRAIN, minicaffe.TEST])
def test_fused_steps_give_the_values_and_gradients_of_single_layers(phase):
    nets = [randomise_params(make_net("force_backward: true " + TEXT, phase)) for _ in range(2)]
    for net in (nets[0], unplanned(nets[1])):
        net.backward(out=net.forward(x=X)["out"].copy())
    for name, blob in nets[0].blobs.items():
        assert_close(blob.data, nets[1].blobs[name].data)
        assert_close(blob.diff, nets[1].blobs[name].diff)


@pytest.mark.parametrize("layer", ["conv", "norm", "scale", "mix", "prelu"])
def test_surgery_reaches_packed_and_fused_weights(layer):
    net, fresh = (randomise_params(make_net(TEXT)) for _ in range(2))
    held = net.params[layer][0].data
    net.forward(x=X)
    held *= 2
    fresh.params[layer][0].data[...] *= 2
    assert_close(net.forward()["out"], unplanned(fresh).forward(x=X)["out"])


def test_a_pass_may_end_inside_a_fused_step():
    net, plain = (randomise_params(make_net(TEXT)) for _ in range(2))
    found = net.forward(x=X, end="norm")["y"]
    assert found.min() < 0
    assert_close(found, unplanned(plain).forward(x=X, end="norm")["y"])


def test_keep_drops_other_blobs_and_says_so():
    net, plain = randomise_params(make_net(TEXT, keep=["y"])), randomise_params(make_net(TEXT))
    for name, values in plain.forward(["y"], x=X).items():
        assert_close(net.forward(["y"], x=X)[name], values)
    with pytest.raises(MinicaffeError, match="keep"):
        net.blobs["mix"].data.sum()


@pytest.mark.parametrize("keep", [None, []])
@pytest.mark.parametrize(
    "options", ["kernel_size: 1", "kernel_size: 3 pad: 1", "kernel_size: 3 pad: 1 group: 9"]
)
def test_a_relu_with_its_own_top_leaves_the_convolutions_too(options, keep):
    text = input_layer("r0", X.shape) + "".join(
        f"""
        layer {{ name: "c{i}" type: "Convolution" bottom: "r{i - 1}" top: "c{i}"
                 convolution_param {{ num_output: 9 {options} }} }}
        layer {{ name: "r{i}" type: "ReLU" bottom: "c{i}" top: "r{i}"
                 relu_param {{ negative_slope: {i / 8} }} }}"""
        for i in range(1, 5)
    )
    net, plain = randomise_params(make_net(text, keep=keep)), randomise_params(make_net(text))
    names = net.blobs if keep is None else []
    for name, values in net.forward(names, r0=X).items():
        assert_close(values, unplanned(plain).forward(names, r0=X)[name])
    assert all(
        len(nodes) != 1
        for nodes, task in [*net.engine.forward_steps()][1:]
        if not task.step.is_copy
    )


@pytest.mark.parametrize(
    "middle",
    [
        """type: "Convolution" top: "m" convolution_param { num_output: 12 kernel_size: 1 } }
           layer { name: "relu" bottom: "m" top: "c" type: "ReLU" """,
        """type: "SoftmaxWithLoss" bottom: "label" top: "loss" top: "c" loss_weight: [0, 0]""",
        """type: "SPP" top: "c" spp_param { pyramid_height: 2 }""",
    ],
    ids=["two-tops", "probabilities", "inner-layers"],
)
def test_keep_changes_no_result_as_the_input_grows(middle):
    text = f"""{input_layer("x", (1, 3, 4, 4))} {input_layer("label", (1, 4, 4))}
        layer {{ name: "a" type: "TanH" bottom: "x" top: "a" }}
        layer {{ name: "a2" type: "TanH" bottom: "a" top: "a2" }}
        layer {{ name: "b" type: "TanH" bottom: "a2" top: "b" }}
        layer {{ name: "middle" bottom: "b" {middle} }}
        layer {{ name: "out" type: "TanH" bottom: "c" top: "out" }}"""
    nets = [randomise_params(make_net(text, keep=keep)) for keep in ([], None)]
    for batch in (1, 3):
        for net in nets:
            net.blobs["x"].reshape(batch, 3, 4, 4)
            net.blobs["label"].reshape(batch, 4, 4)
            net.blobs["x"].data[...] = normal(batch, 3, 4, 4)
        assert_close(*(net.forward()["out"] for net in nets))


def test_new_sizes_compile_nothing():
    net = make_net(TEXT)
    net.forward()
    if not current().cpu_kernels:  # there the sizes choose among a fixed set of tiles
        for tile in product_gpu.TILES:
            tile.program.largest_group("multiply")
    builds = current().counts["builds"]
    for batch, height, width in ((1, 2, 2), (5, 31, 17), (1, 120, 161)):
        net.blobs["x"].reshape(batch, 9, height, width)
        assert np.isfinite(net.forward()["out"]).all()
    assert current().counts["builds"] == builds
