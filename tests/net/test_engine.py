"""What a planned pass costs, in launches, transfers, waits and memory, and whom it blames."""

import gc
import weakref

import numpy as np
import pytest

import minicaffe
from minicaffe.device import Memory, Tape, choice, current
from minicaffe.errors import DataError, DeviceError, ShapeError
from minicaffe.layers import registry
from minicaffe.layers.activation import ReLU
from minicaffe.layers.convolution import Convolution
from minicaffe.layers.scale import Scale
from minicaffe.net import laid_out
from minicaffe.ops.map import scale
from tests.fuzz.planned_nets import Halve
from tests.support.compare import randomise_params
from tests.support.devices import device_for
from tests.support.nets import (
    assert_close,
    convolution,
    input_layer,
    layer,
    make_net,
    normal,
    unplanned,
)

X = normal(2, 3, 6, 7)
STEM = input_layer("x", X.shape) + convolution("x", "a", "num_output: 16 kernel_size: 3 pad: 1")


def pointwise(bottom, top):
    return convolution(bottom, top, "num_output: 16 kernel_size: 1")


def normalised(blob, activation="ReLU"):
    affine = layer("Scale", blob, blob, "scale_param { bias_term: true }")
    return layer("BatchNorm", blob, blob) + affine + layer(activation, blob, blob)


NETS = {
    "residual": STEM
    + normalised("a")
    + pointwise("a", "b")
    + layer("BatchNorm", "b", "c")
    + layer("Eltwise", "a c", "d")
    + layer("ELU", "d", "out"),
    "separable": STEM
    + convolution("a", "b", "num_output: 16 group: 16 kernel_size: 3 pad: 1")
    + normalised("b", "ReLU6")
    + pointwise("b", "out")
    + normalised("out", "PReLU"),
    "dense": STEM
    + pointwise("a", "b")
    + layer("Concat", "a b", "c")
    + layer("BatchNorm", "c", "d")
    + layer("ReLU", "d", "d")
    + pointwise("d", "e")
    + layer("Concat", "c e", "f")
    + pointwise("f", "out"),
    "shuffle": STEM
    + layer("ShuffleChannel", "a", "b", "shuffle_channel_param { group: 2 }")
    + pointwise("b", "c")
    + layer("Slice", "c", "d", 'top: "rest"')
    + 'layer { name: "silence" type: "Silence" bottom: "rest" }'
    + layer("Dropout", "d", "e")
    + pointwise("e", "out"),
    "heads": STEM
    + "".join(
        pointwise("a", f"head{i}")
        + layer("Permute", f"head{i}", f"turned{i}", "permute_param { order: [0, 2, 3, 1] }")
        + layer("Flatten", f"turned{i}", f"flat{i}")
        for i in range(2)
    )
    + layer("Concat", "flat0 flat1", "out"),
}
RESIDUAL = NETS["residual"]


def pair(text=RESIDUAL, **options):
    return randomise_params(make_net(text, **options)), unplanned(randomise_params(make_net(text)))


def cost(work, warm_ups=0):
    for _ in range(warm_ups):
        work()
    current().finish()
    before = current().counts.copy()
    work()
    counts = current().counts - before
    del counts["flushes"]  # which only a GPU needs
    return counts


# On a CPU and on a GPU: with every blob visible, and with `keep=[]`. A CPU's last launch is a copy
# from channels-last. In "residual", a visible sum parts the ELU from its step.
LAUNCHES = {
    "residual": {"cpu": (4, 3), "gpu": (3, 2)},
    "separable": {"cpu": (3, 3), "gpu": (3, 3)},
    "dense": {"cpu": (5, 5), "gpu": (6, 6)},
    "shuffle": {"cpu": (4, 4), "gpu": (7, 4)},
    "heads": {"cpu": (5, 5), "gpu": (7, 7)},
}


@pytest.mark.parametrize("keep", [None, []], ids=["whole", "lean"])
@pytest.mark.parametrize("name", NETS)
def test_the_cost_of_a_pass(family, name, keep):
    net, plain = pair(NETS[name], keep=keep)
    counts = cost(lambda: net.forward(x=X), warm_ups=5)
    assert_close(net.blobs["out"].data, plain.forward(x=X)["out"])
    launches = LAUNCHES[name][family[:3]][keep is not None]
    expected = {"launches": launches, "replayed": launches, "waits": 1}
    if not current().shares_memory:
        size = 4 * net.blobs["out"].count
        expected |= {"uploads": 1, "uploaded_bytes": X.nbytes}
        expected |= {"downloads": 1, "downloaded_bytes": size}
    assert counts == expected


def test_a_training_pass_is_replayed_and_stays_on_the_device(family):
    net = randomise_params(make_net("force_backward: true " + RESIDUAL, minicaffe.TRAIN))

    def both():
        net.engine.forward()
        net.engine.backward()

    counts = cost(both, warm_ups=5)
    assert counts.keys() == {"launches", "replayed"}
    assert counts["launches"] == counts["replayed"]
    steps = [[node.layer.name for node in nodes] for nodes, _ in net.engine.backward_steps()]
    assert ["a_BatchNorm", "a_Scale", "a_ReLU"] in steps


@pytest.mark.parametrize(("name", "more"), [("a_BatchNorm", 3), ("a_Scale", 2), ("c", 2)])
def test_weights_are_folded_only_when_they_change(family, name, more):
    """A BatchNorm takes a launch, and so does each fold of two stages."""
    net, plain = pair()
    usual = cost(net.forward, warm_ups=5)["launches"]
    for each in (net, plain):
        each.params[name][0].data[...] += 1
    assert cost(lambda: net.forward(x=X))["launches"] == usual + more
    assert_close(net.blobs["out"].data, plain.forward(x=X)["out"])
    counts = cost(net.forward, warm_ups=2)
    assert counts["launches"] == counts["replayed"] == usual


@pytest.mark.parametrize("family", ["cpu8"], indirect=True)
def test_a_blob_that_lies_elsewhere_costs_one_copy_when_it_is_read(family):
    net, _ = pair()
    net.forward()
    assert [cost(lambda: net.blobs["b"].data)["launches"] for _ in range(2)] == [1, 0]


def test_a_pyramid_is_planned_once_and_each_size_is_replayed(family, monkeypatch):
    plans, lay_out = [], laid_out.lay_out
    monkeypatch.setattr(laid_out, "lay_out", lambda *given: plans.append(1) or lay_out(*given))
    net, plain = pair()

    def pyramid(net):
        for side in (9, 21, 5, 14):
            net.blobs["x"].reshape(2, 3, side, side + 1)
            yield net.forward(x=normal(2, 3, side, side + 1))["out"].copy()

    counts = cost(lambda: list(pyramid(net)), warm_ups=5)
    assert (len(plans), counts["replayed"]) == (1, counts["launches"])
    for found, expected in zip(pyramid(net), pyramid(plain)):
        assert_close(found, expected)


def at_size(net, *shape):
    net.blobs["x"].reshape(shape)
    return net.forward(x=normal(*shape))


def test_a_size_at_which_a_layer_wants_another_layout(family):
    window = convolution("a", "b", "num_output: 300 kernel_size: 2 stride: 2")
    net, plain = pair(STEM + window + layer("TanH", "b", "out"))

    def both(net):  # the smaller is one window, and so a dense product
        return [at_size(net, 2, 3, side, side)["out"].copy() for side in (3, 2)]

    counts = cost(lambda: both(net), warm_ups=5)
    assert counts["replayed"] == counts["launches"]  # what the other size owed is not copied
    assert_close(both(net), both(plain))
    assert_close(net.blobs["a"].data, plain.blobs["a"].data)


def test_the_tapes_of_outgrown_sizes_hold_no_memory():
    net, _ = pair()
    counts = []
    for side in (9, 12, 15):
        for _ in range(4):
            at_size(net, 1, 3, side, side)
        counts.append(len(all_of(Tape)))
    assert counts[0] >= counts[-1]


def test_a_recurrent_layer_starts_afresh_when_a_number_of_streams_returns():
    inputs = input_layer("x", (2, 3, 4)) + input_layer("cont", (2, 3))
    nets = pair(inputs + layer("RNN", "x cont", "out", "recurrent_param { num_output: 5 }"))
    for streams in (3, 3, 3, 3, 2, 3, 3):
        for net in nets:
            net.blobs["cont"].reshape(2, streams)
            net.blobs["x"].reshape(2, streams, 4)
        arrays = {"x": normal(2, streams, 4), "cont": np.ones((2, streams))}
        assert_close(*(net.forward(**arrays)["out"] for net in nets))


@pytest.mark.parametrize("backward", [False, True])
def test_a_net_moves_to_another_device(backward, monkeypatch):
    net, plain = pair("force_backward: true " * backward + NETS["dense"])
    for factor, name in enumerate(("cpu8", "gpu", "cpu16"), 1):
        monkeypatch.setattr(choice, "_current", device_for(name))
        assert_close(net.blobs["b"].data, plain.blobs["b"].data)
        for _ in range(4):
            assert_close(*(each.forward(x=factor * X)["out"] for each in (net, plain)))


def test_an_input_may_come_to_share_another_blobs_values():
    (net, plain), source = pair(), minicaffe.Blob(X.shape)
    cost(net.forward, warm_ups=4)
    source.data[...] = X
    net.blobs["x"].share_data(source)
    assert_close(net.forward()["out"], plain.forward(x=X)["out"])


def test_a_file_may_give_a_layer_more_parameters_between_passes(tmp_path):
    text = input_layer("x", X.shape) + layer("BN", "x", "out", "OPTIONS")
    _, stored = pair(text.replace("OPTIONS", "bn_param { momentum: 0.5 }"))
    stored.save(file := tmp_path / "four.caffemodel")
    net, _ = pair(text.replace("OPTIONS", ""))
    cost(net.forward, warm_ups=4)
    net.copy_from(file)
    assert_close(net.forward(x=X)["out"], stored.forward(x=X)["out"])


def test_a_partial_pass_may_add_to_a_blob_again_and_again():
    text = STEM + pointwise("a", "b") + pointwise("a", "c") + layer("Eltwise", "b c", "b")
    nets = pair(text + pointwise("b", "out"))
    for net, lender in zip(nets, pair(text + pointwise("b", "out"))):
        net.forward(x=X)
        net.forward(start="c")
        net.share_with(lender)  # which makes it plan again
        net.forward(start="c")
    assert_close(*(net.blobs["out"].data for net in nets))


def test_a_lean_net_carries_a_blob_past_a_layer_whose_shapes_vary():
    halved = layer(
        "Python", "b", "c", f'python_param {{ module: "{Halve.__module__}" layer: "Halve" }}'
    )
    text = (
        STEM + pointwise("a", "b") + halved + pointwise("c", "d") + layer("Eltwise", "a d", "out")
    )
    assert_close(*(net.forward(x=X)["out"] for net in pair(text, keep=[])))


def test_weights_that_are_shared_again_are_folded_again():
    net, plain = pair(STEM + layer("TanH", "a", "b") + layer("BatchNorm", "b", "out"))
    other, _ = pair(STEM + layer("BatchNorm", "a", "out"))
    other.params["out"][0].data[...] += 5
    for lender in (plain, other, plain):
        net.share_with(lender)
        for _ in range(5 if lender is plain else 1):
            found = net.forward(x=X)["out"].copy()
            if lender is plain:
                assert_close(found, plain.forward(x=X)["out"])


@pytest.mark.parametrize("backward", [False, True])
def test_a_parameter_may_be_swapped_for_another_blob(backward):
    nets = pair("force_backward: true " * backward + RESIDUAL)
    for net in nets:
        cost(net.forward, warm_ups=4)
        net.params["b"][0] = minicaffe.Blob(16, 16, 1, 1)
    assert_close(*(net.forward(x=X)["out"] for net in nets))


def all_of(kind):
    return {each for each in gc.get_objects() if type(each) is kind}


def test_a_lean_net_needs_no_more_memory_as_it_deepens(family):
    def bytes_for(depth):
        chain = [pointwise(f"c{i}" if i else "a", f"c{i + 1}") for i in range(depth)]
        net, before = make_net(STEM + "".join(chain), keep=[]), all_of(Memory)
        net.forward()
        mine = {blob.values.memory for blob in net.blobs.values()} | all_of(Memory) - before
        return sum(m.count for m in mine if m.on_device and m.count == net.blobs["a"].count)

    assert bytes_for(9) == bytes_for(4)


@pytest.mark.parametrize("mode", ["whole", "lean", "backward"])
def test_a_dropped_net_frees_its_memory_at_once(mode):
    def run():
        text = "force_backward: true " * (mode == "backward") + RESIDUAL
        net, _ = pair(text, keep=[] if mode == "lean" else None)
        for _ in range(5):
            net.forward()
            if mode == "backward":
                net.backward()
        return net

    run()  # the arena stays
    gc.collect()
    gc.disable()
    try:
        before, net = all_of(Memory), run()
        made = [weakref.ref(memory) for memory in all_of(Memory) - before]
        del net
        assert made and not any(memory() for memory in made)
    finally:
        gc.enable()


@pytest.mark.parametrize("name", ["a", "a_BatchNorm", "a_Scale", "c"])
def test_a_misshapen_parameter_in_a_fused_step_names_its_layer(name):
    net, _ = pair()
    cost(net.forward, warm_ups=4)
    net.params[name][0].reshape(5)
    with pytest.raises(ShapeError, match=f'layer "{name}" '):
        net.forward()


@pytest.mark.parametrize(
    ("text", "name", "method"),
    [
        (RESIDUAL, "a", "forward_fused"),
        (RESIDUAL, "a_Scale", "epilogue"),
        (NETS["separable"], "b_BatchNorm", "epilogue"),
        (NETS["separable"], "b", "channelwise"),
        (NETS["separable"], "out", "forward_after"),
    ],
    ids=["producer", "stage", "stage of a prologue", "prologue", "after a prologue"],
)
@pytest.mark.parametrize("family", ["cpu8"], indirect=True)
def test_an_error_in_a_fused_step_names_the_layer_that_caused_it(family, text, name, method):
    def fail(*_):
        raise DeviceError("it broke")

    net, _ = pair(text)
    setattr(net.layer_dict[name], method, fail)
    with pytest.raises(DeviceError, match=f'layer "{name}" .*it broke'):
        net.forward()


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("base", [Convolution, Scale, ReLU, minicaffe.BaseLayer])
def test_a_class_that_is_not_ours_runs_its_own_code_on_every_pass(base, backward, monkeypatch):
    class Mine(base):
        passes = backward_passes = 0

        def forward(self, bottom, top):
            self.passes += 1
            assert [*bottom, *top] == [net.blobs["a"], net.blobs["b"]]
            scale(top[0].values, bottom[0].values, self.passes)

        def backward(self, top, propagate_down, bottom):
            self.backward_passes += 1

    monkeypatch.setitem(registry._classes, "Mine", Mine)
    mine = pointwise("a", "b").replace("Convolution", "Mine")
    mine = mine if base is Convolution else layer("Mine", "a", "b")
    text = "force_backward: true " * backward + STEM + mine + layer("ReLU", "b", "out")
    net = randomise_params(make_net(text, keep=None if backward else []))
    for passes in range(1, 7):
        out = net.forward(x=X)["out"]
        assert_close(out, passes * np.maximum(net.blobs["a"].data, 0))
        if backward:
            net.backward()
    assert net.layer_dict["b"].backward_passes == 6 * backward


def test_dropout_draws_anew_on_every_pass():
    net = make_net(input_layer("x", X.shape) + layer("Dropout", "x", "out"), minicaffe.TRAIN)
    assert len({net.forward(x=X)["out"].tobytes() for _ in range(6)}) == 6


def test_a_bad_label_names_its_layer_at_a_size_that_has_returned():
    inputs = input_layer("x", (2, 3)) + input_layer("label", (2,))
    net = make_net(inputs + layer("Accuracy", "x label", "score"))
    for images in (2, 2, 2, 2, 1, 2):
        net.blobs["x"].reshape(images, 3)
        net.blobs["label"].reshape(images)
        net.forward()
    net.blobs["label"].data[...] = 7
    with pytest.raises(DataError, match=r'layer "score" .* label 7'):
        net.forward()


@pytest.mark.parametrize("keep", [None, []])
def test_a_part_with_no_channels(family, keep):
    cut = layer("Slice", "a", "none", "slice_param { slice_point: 16 }").replace(
        "top", 'top: "all" top'
    )
    rest = layer("ReLU", "none", "b") + layer("Concat", "b all b", "c") + pointwise("c", "out")
    assert_close(*(net.forward(x=X)["out"] for net in pair(STEM + cut + rest, keep=keep)))


@pytest.mark.parametrize("family", ["cpu8"], indirect=True)
def test_a_depthwise_1x1_is_a_prologue_and_takes_none(family):
    text = STEM + layer("Pooling", "a", "b", "pooling_param { kernel_size: 2 }")
    text += convolution("b", "c", "num_output: 16 group: 16 kernel_size: 1") + pointwise("c", "out")
    net, plain = pair(text)
    assert_close(net.forward(x=X)["out"], plain.forward(x=X)["out"])
    assert ["c", "out"] in [
        [n.layer.name for n in nodes] for nodes, _ in net.engine.forward_steps()
    ]
