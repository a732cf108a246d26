"""A deploy net never predicts from parameters that its weight files missed."""

from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe import TEST, TRAIN
from minicaffe.cli import main
from minicaffe.errors import DefinitionError, FileError, ShapeError
from minicaffe.net import unfilled
from tests.support.nets import assert_close, input_layer, make_net, normal

X, TRUNK, HEAD = normal(2, 4), normal(5, 4), normal(3, 5)
INPUT = input_layer("x", X.shape)
DATA = """layer { name: "x" type: "DummyData" top: "x"
                  dummy_data_param { shape { dim: 2 dim: 4 } data_filler { value: 1 } } }"""
NOISE = 'weight_filler { type: "xavier" }'
LOSS = input_layer("t", (2, 3)) + (
    'layer { name: "loss" type: "EuclideanLoss" bottom: "y" bottom: "t" top: "loss" }'
)

pytestmark = pytest.mark.usefixtures("files")


def fc(name, bottom, top, size, options=""):
    return f"""layer {{ name: "{name}" type: "InnerProduct" bottom: "{bottom}" top: "{top}"
                        inner_product_param {{ num_output: {size} {options} }} }}\n"""


def text(head="new_head", options="", source=INPUT):
    return source + fc("trunk", "x", "h", 5) + fc(head, "h", "y", 3, options)


def after_trunk(kind, options=""):
    layer = f'layer {{ name: "new" type: "{kind}" bottom: "h" top: "y" {options} }}'
    return make_net(INPUT + fc("trunk", "x", "h", 5) + layer, weights="trunk.npz")


@pytest.fixture
def files(here):
    trunk = {"trunk/0": TRUNK, "trunk/1": np.zeros(5)}
    np.savez("trunk.npz", **trunk)
    np.savez("whole.npz", **trunk, **{"head/0": HEAD, "head/1": np.zeros(3)})
    np.savez("new_head.npz", **{"new_head/0": HEAD, "new_head/1": np.zeros(3)})


def assert_refused(net):
    for _ in range(2):
        with pytest.raises(FileError, match="no weights for the layer"):
            net.forward()


@pytest.mark.parametrize(
    "options", ["", NOISE, NOISE + " bias_filler { value: 1 }", "weight_filler { std: 0.01 }"]
)
def test_a_renamed_layer_is_named_with_its_match(options):
    net = make_net(text("scores", options), weights="whole.npz")
    with pytest.raises(FileError, match=r'whole.npz.*Is "scores" the file.s unused "head"'):
        net.forward(x=X)


def test_unused_layers_are_named_even_if_none_fits():
    net = make_net(
        INPUT + fc("trunk", "x", "h", 5) + fc("scores", "h", "y", 7), weights="whole.npz"
    )
    with pytest.raises(FileError, match='unused layers begin with "head"'):
        net.forward()


def test_a_file_cut_between_layers():
    net = make_net(text())
    net.forward()  # with no file at all, the fillers are meant
    net.copy_from("trunk.npz")
    with pytest.raises(FileError, match=r'"new_head".*cut off'):
        net.forward_all(x=X)


def test_layers_before_the_gap_run():
    net = make_net(text(), weights="whole.npz")
    assert_close(net.forward(x=X, end="trunk")["h"], X @ TRUNK.T)
    assert_refused(net)


@pytest.mark.parametrize("order", [1, -1])
def test_two_files_fill_it(order):
    first, second = ["trunk.npz", "new_head.npz"][::order]
    net = make_net(text(), weights=first)
    assert_refused(net)
    net.copy_from(second)
    assert_close(net.forward(x=X)["y"], X @ TRUNK.T @ HEAD.T)


def test_sharing_passes_on_weights_and_gaps():
    net = make_net(text(), weights="trunk.npz")
    borrower = make_net(text())
    borrower.share_with(net)
    assert_refused(borrower)
    net.share_with(
        make_net(input_layer("h", (2, 5)) + fc("new_head", "h", "y", 3), weights="new_head.npz")
    )
    assert_close(net.forward(x=X)["y"], X @ TRUNK.T @ HEAD.T)


@pytest.mark.parametrize("options", ["", NOISE])
def test_reading_fills_nothing_and_nor_does_a_bias(options):
    net = make_net(text(options=options))
    held = [blob.data for blob in net.params["new_head"]]
    net.copy_from("whole.npz")
    assert [blob.data.shape for blob in net.params["new_head"]] == [(3, 5), (3,)]
    assert_refused(net)
    held[1][...] = 1
    assert_refused(net)


@pytest.mark.parametrize("options", ["", NOISE])
@pytest.mark.parametrize("values", [HEAD, np.zeros((3, 5))])
def test_surgery_through_a_held_array(options, values):
    net = make_net(text(options=options), weights="whole.npz")
    held = net.params["new_head"][0].data
    assert_refused(net)
    held[...] = values
    assert_close(net.forward(x=X)["y"], X @ TRUNK.T @ values.T)


@pytest.mark.parametrize("options", ["", NOISE])
def test_surgery_before_loading(options):
    net = make_net(text(options=options))
    net.params["new_head"][0].data[...] = HEAD
    net.copy_from("whole.npz")
    assert_close(net.forward(x=X)["y"], X @ TRUNK.T @ HEAD.T)


@pytest.mark.parametrize(("kind", "value"), [("Scale", 1), ("PReLU", 0.25), ("BatchNorm", 0)])
def test_a_default_is_no_choice_until_the_script_writes_it(kind, value):
    net = after_trunk(kind)
    assert_refused(net)
    net.params["new"][0].data[...] = value
    assert net.forward(x=X)["y"].any()


def test_stated_fillers_that_are_not_random():
    net = after_trunk("Scale", "scale_param { filler { value: 2 } bias_term: true }")
    assert_close(net.forward(x=X)["y"], 2 * X @ TRUNK.T)
    up = """layer { name: "up" type: "Deconvolution" bottom: "x" top: "y" convolution_param {
                    num_output: 1 kernel_size: 4 stride: 2 weight_filler { type: "bilinear" } } }"""
    net = make_net(input_layer("x", (1, 1, 3, 3)) + up, weights="trunk.npz")
    assert_close(net.forward(x=np.ones((1, 1, 3, 3)))["y"][0, 0, 2:-2, 2:-2], np.ones((4, 4)))


def test_statistics_that_are_never_read_are_not_missed():
    net = after_trunk("BatchNorm", "batch_norm_param { use_global_stats: false }")
    assert_close(np.abs(net.forward(x=X)["y"]), np.ones((2, 5)), 1e-2)


@pytest.mark.parametrize(
    ("phase", "source", "more"),
    [(TRAIN, INPUT, LOSS), (TRAIN, INPUT, "force_backward: true"), (TEST, DATA, "")],
)
def test_nets_that_may_learn_run(phase, source, more):
    net = make_net(text(options=NOISE, source=source) + more, phase, weights="whole.npz")
    assert net.forward(["y"])["y"].shape == (2, 3)


def test_a_deploy_net_opened_in_train_cannot_learn_either():
    assert_refused(make_net(text(options=NOISE), TRAIN, weights="whole.npz"))


def make_solver(test_net, more=""):
    Path("train.prototxt").write_text(text(options=NOISE) + LOSS)
    Path("test.prototxt").write_text(test_net)
    Path("solver.prototxt").write_text(
        'train_net: "train.prototxt" test_net: "test.prototxt" base_lr: 0.01 test_iter: 1 '
        f"test_interval: 2 test_initialization: false {more}"
    )
    return minicaffe.get_solver("solver.prototxt")


@pytest.mark.parametrize("options", ["", NOISE])
def test_a_test_layer_that_is_never_trained_is_refused_before_any_work(options):
    solver = make_solver(text("head", options))
    with pytest.raises(DefinitionError, match=r'test.prototxt.*"head".*train net has "new_head"'):
        solver.step(1)
    assert solver.iter == 0
    solver.test_nets[0].params["head"][0].data[...] = HEAD
    solver.step(3)
    assert solver.iter == 3


def test_check_foresees_that_refusal(capsys):
    make_solver(text("head"))
    assert main(["check", "solver.prototxt"]) == 1
    assert '"head" (InnerProduct): is in a test net but not' in capsys.readouterr().out
    assert main(["check", "solver.prototxt", "--weights", "whole.npz"]) == 0


def test_a_resumed_run_loads_a_test_layer_again(caplog):
    np.savez("bias.npz", **{"bias/0": np.full(3, 7.0)})
    bias = 'layer { name: "bias" type: "Bias" bottom: "y" top: "z" }'
    make_solver(text() + bias, 'weights: "bias.npz" max_iter: 2').snapshot()
    assert main(["train", "--solver=solver.prototxt", "--snapshot=solver_iter_0.solverstate"]) == 0
    assert "Test net output #0: z = 7\n" in caplog.text


def test_a_test_layer_may_come_from_the_weights_even_at_its_default():
    np.savez("ones.npz", **{"scale/0": np.ones(3)})
    scale = 'layer { name: "scale" type: "Scale" bottom: "y" top: "z" }'
    solver = make_solver(text() + scale, 'weights: "ones.npz"')
    solver.step(3)
    assert (solver.test_nets[0].params["scale"][0].data == 1).all()


def test_fine_tuning_with_a_test_net_on_inputs():
    solver = make_solver(text(options=NOISE) + LOSS, 'weights: "whole.npz"')
    solver.test_nets[0].copy_from("whole.npz")
    assert (
        solver.test_nets[0].forward(x=X, t=np.ones((2, 3)))["loss"] > 0
    )  # the score before any training
    solver.step(3)
    assert solver.iter == 3


def test_classifier_and_export_refuse():
    Path("net.prototxt").write_text(text(source=input_layer("x", (1, 1, 2, 2))))
    net = minicaffe.Classifier("net.prototxt", "whole.npz")
    with pytest.raises(FileError, match="new_head"):
        net.predict([np.ones((2, 2, 1))])
    with pytest.raises(FileError, match="new_head"):
        minicaffe.export_onnx(net, "net.onnx")
    assert not Path("net.onnx").exists()


def test_the_check_is_free_once_it_has_passed(monkeypatch):
    net = make_net(text(), weights="whole.npz")
    net.params["new_head"][0].data[...] = HEAD
    net.forward()
    monkeypatch.delattr(unfilled.Loader, "require_filled")
    assert_close(net.forward(x=X)["y"], X @ TRUNK.T @ HEAD.T)


def test_weights_for_a_layer_that_takes_none():
    relu = 'layer { name: "head" type: "ReLU" bottom: "x" top: "x" }'
    with pytest.raises(ShapeError, match=r'"head" \(ReLU\): has 0 parameter.*holds 2'):
        make_net(INPUT + relu, weights="whole.npz")
    namesakes = make_net(text("head", source=INPUT + relu), weights="whole.npz")
    assert_close(namesakes.params["head"][0].data, HEAD)


@pytest.mark.parametrize("first", ["forward", "save", "copy_from"])
def test_weights_reshaped_to_the_same_count(first):
    net = make_net(text("head"), weights="whole.npz")
    net.params["trunk"][0].reshape(5, 1, 2, 2)
    net.params["trunk"][0].data[...] = 2 * TRUNK.reshape(5, 1, 2, 2)
    if first == "copy_from":
        net.copy_from("whole.npz")
    elif first == "save":
        net.save("saved.caffemodel")
        net = make_net(text("head"), weights="saved.caffemodel")
    factor = 1 if first == "copy_from" else 2
    assert_close(net.forward(x=X)["y"], factor * X @ TRUNK.T @ HEAD.T)
    net.params["trunk"][0].reshape(20)
    assert minicaffe.export_onnx(net, "net.onnx", verify=True) < 1e-5
    net.params["trunk"][0].reshape(5, 3)
    with pytest.raises(ShapeError, match="reshaped to 5 x 3"):
        net.forward()
