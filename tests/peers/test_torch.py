"""Exported programs, run in PyTorch and held against the nets that they came from."""

import copy
import runpy
import subprocess
import sys

import numpy as np
import pytest
import torch

import minicaffe
from minicaffe import export_torch
from minicaffe.cli import main
from minicaffe.convert.torch import library
from minicaffe.convert.torch.site import CONVERTERS
from minicaffe.errors import FileError, MinicaffeError, UsageError
from tests.fuzz.nets import random_case
from tests.support.compare import randomise_params
from tests.support.forks import FORKS
from tests.support.layer_cases import CASES, PIXELS, POSITIVE, ROWS, Case, X, Z, case_id, conv
from tests.support.layer_cases import labels as random_labels
from tests.support.nets import (
    assert_close,
    convolution,
    input_layer,
    layer,
    make_net,
    net_on,
    normal,
    one_layer,
)
from tests.support.player import Player, under
from tests.support.ssd import detector

TIES = np.round(X)
CORNERS = np.sort(np.abs(normal(30, 2, 2)), axis=1).reshape(-1) / 2
PRIORS = np.stack([CORNERS, np.tile([0.1, 0.1, 0.2, 0.2], 30)])[None]
FOUND = [normal(2, 120), np.round(np.abs(normal(2, 90)), 1), PRIORS]
RPN = [np.abs(normal(2, 18, 5, 6)), normal(2, 36, 5, 6) / 2, [[80, 96, 1], [70, 90, 2]]]
REGIONS = [[1, -9, -9, 3.5, 2.5], [0, 30, 30, 40, 40], [1, 5, 4, 2, 1], [0, 1.5, 0.5, 12, 9]]


def detection(fields, bottoms=FOUND, nms="nms_threshold: 0.3"):
    options = f"detection_output_param {{ num_classes: 3 nms_param {{ {nms} }} {fields} }}"
    return Case("DetectionOutput", options, bottoms)


def priors(fields):
    return Case("PriorBox", f"prior_box_param {{ {fields} }}", [X, normal(2, 1, 50, 77)])


# What the shared tables lack: ties, kinks, and options that take another path in an export.
CORNER_CASES = [
    *(Case(kind, "", [6 * TIES]) for kind in ("AbsVal", "ReLU", "ReLU6", "PReLU", "ELU", "Swish")),
    Case("ReLU6", "relu6_param { negative_slope: -2 }", [3 * TIES]),
    Case("Clip", "clip_param { min: -1 max: inf }", [TIES]),
    Case("Power", "power_param { power: 0 }", [TIES]),
    Case("Dropout", "dropout_param { scale_train: false } phase: TEST", [X]),
    Case("Eltwise", "eltwise_param { operation: MAX }", [TIES, np.round(Z), -TIES]),
    Case("Convolution", conv("num_output: 3 kernel_size: 2 axis: 2 bias_term: false"), [X]),
    Case("Convolution", conv("num_output: 3 kernel_size: 2 axis: 0"), [X]),
    Case("Deconvolution", conv("num_output: 2 kernel_size: 2 dilation: 2 pad: 1"), [X[:, :, 0]]),
    Case("Im2col", conv("kernel_size: 2 dilation: [1, 2, 3] pad: [0, 1, 2] axis: 0"), [X]),
    Case("InnerProduct", "inner_product_param { num_output: 3 axis: 0 bias_term: false }", [X]),
    Case("InnerProduct", "inner_product_param { num_output: 3 normalize: true }", [X]),
    Case("Scale", "scale_param { axis: 1 bias_term: true }", [X, normal(4, 5)]),
    Case("Scale", "scale_param { num_axes: 0 }", [X]),
    Case("Bias", "", [X, normal(4)]),
    Case("Pooling", "pooling_param { kernel_size: 3 stride: 2 pad: 1 }", [TIES], 2),
    Case("Pooling", "pooling_param { kernel_size: 3 stride: 2 }", [TIES]),
    Case("Pooling", "pooling_param { global_pooling: true }", [TIES]),
    Case("Pooling", "pooling_param { global_pooling: true }", [TIES], 2),
    Case("Pooling", "phase: TEST pooling_param { pool: STOCHASTIC kernel_size: 2 }", [abs(TIES)]),
    Case(
        "Pooling",
        "pooling_param { pool: AVE kernel_size: 2 stride: 3 axis: 0 pad: [1, 0, 0] }",
        [X],
    ),
    Case("Pooling", "pooling_param { kernel_size: 2 stride: 3 axis: 2 }", [TIES], 2),
    Case("SPP", "spp_param { pyramid_height: 1 pool: AVE }", [X]),
    Case("SPP", "phase: TEST spp_param { pyramid_height: 2 pool: STOCHASTIC }", [POSITIVE]),
    Case("BatchNorm", "", [normal(6)]),
    Case("BatchNorm", "", [normal(1, 3)]),
    Case("BatchNorm", "batch_norm_param { scale_bias: true }", [X]),
    Case("BatchNorm", "batch_norm_param { use_weight_bias: true use_global_stats: false }", [X]),
    Case("BN", "bn_param { momentum: 0.8 }", [X]),
    Case("BN", "bn_param { inverse_std: true }", [X]),
    Case("BN", "bn_param { frozen: true }", [X]),
    Case("MVN", "", [ROWS]),
    Case("Flatten", "flatten_param { axis: 2 end_axis: 1 }", [X]),
    Case("Reshape", "reshape_param { axis: -3 num_axes: 1 shape { dim: 0 dim: 1 } }", [X]),
    Case("Reshape", "reshape_param { shape {} }", [[3]]),
    Case("Slice", "slice_param { axis: 0 }", [ROWS], 3),
    Case("AutoCrop", "crop_param { axis: 1 offset: 1 }", [X, normal(1, 2, 3, 4)]),
    Case("Reduction", "reduction_param { operation: MEAN }", [X]),
    Case("ArgMax", "argmax_param { top_k: 3 out_max_val: true }", [TIES]),
    Case("ArgMax", "argmax_param { top_k: 3 out_max_val: true axis: -1 }", [TIES]),
    Case("Accuracy", "", [TIES, PIXELS]),
    Case("SoftmaxWithLoss", "loss_param { normalization: BATCH_SIZE }", [200 * X, PIXELS], 2),
    Case("SoftmaxWithLoss", "loss_param { ignore_label: 0 }", [X, 0 * PIXELS]),
    Case("SoftmaxWithLoss", "loss_param { ignore_label: 0 normalization: FULL }", [X, PIXELS]),
    Case("InfogainLoss", "loss_weight: 3", [90 * X, PIXELS, normal(1, 1, 4, 4)]),
    Case("MultinomialLogisticLoss", "", [np.eye(5)[[0, 1, 2]], [0, 0, 2]]),
    Case(
        "SigmoidCrossEntropyLoss",
        "loss_param { ignore_label: 2 normalization: VALID }",
        [ROWS, random_labels(3, 6, 5)],
    ),
    Case(
        "ContrastiveLoss", "", [ROWS, ROWS + np.c_[[0, 0, 1e-4, 0.1, 1, 1]], [0, 1, 0, 0, 0.5, 2]]
    ),
    Case("SmoothL1Loss", "smooth_l1_loss_param { sigma: 3 }", [X, Z, POSITIVE, TIES]),
    Case("Interp", "interp_param { shrink_factor: 2 pad_beg: -1 pad_end: -1 }", [X]),
    Case("Interp", "", [X, normal(2, 1, 9, 3)]),
    Case(
        "ROIPooling",
        "roi_pooling_param { pooled_h: 3 pooled_w: 2 spatial_scale: 0.5 }",
        [TIES, REGIONS],
    ),
    Case(
        "PSROIPooling",
        "psroi_pooling_param { spatial_scale: 0.5 output_dim: 1 group_size: 2 }",
        [X, REGIONS],
    ),
    Case("Proposal", "proposal_param { post_nms_topn: 40 }", RPN, 2),
    Case("Python", 'python_param { module: "rpn.proposal_layer" layer: "ProposalLayer" }', RPN, 2),
    priors("min_size: 9 max_size: 20 aspect_ratio: 2 clip: true variance: [0.1, 0.1, 0.2, 0.2]"),
    priors("min_size: 9 img_h: 40 img_w: 60 step_h: 8 step_w: 9"),
    priors("width: [5, 6] height: [7, 8] offset_h: [0, 0.5] offset_w: [0.2, 1]"),
    priors("min_size: 64 dialect: FACEBOXES"),
    priors("min_size: 9.5 aspect_ratio: 3 dialect: TEXTBOXES"),
    detection("code_type: CENTER_SIZE keep_top_k: 9 confidence_threshold: 0.3 clip: true"),
    detection("code_type: CORNER_SIZE background_label_id: -1", nms="nms_threshold: 0.8 eta: 0.9"),
    detection("confidence_threshold: 99"),
    detection(
        "share_location: false variance_encoded_in_target: true",
        [normal(2, 360) / 9, *FOUND[1:]],
        "top_k: 7",
    ),
    detection("normalized_bbox: false clip: true", [*FOUND[:2], 9 * PRIORS, X]),
    detection(
        "code_type: CENTER_SIZE objectness_score: 0.1",
        [*FOUND, normal(2, 60), normal(2, 120, seed=1)],
    ),
]
ALL = [*CASES, *FORKS, *CORNER_CASES]


def is_offered(case):
    """All types with a converter are, but for these meanings that forks give them."""
    if case.kind == "DetectionOutput":
        return len(case.bottoms) > 1 and case.net().layers[-1].offset_count == 4
    if case.kind == "Unpooling":
        return case.net().layers[-1].has_places
    if case.kind == "BN":
        return case.tops == 1
    return case.kind in (*CONVERTERS, "Split", "Python")


EXPORTED = [case for case in ALL if is_offered(case)]
BATCHED = [
    case
    for case in EXPORTED
    if [np.shape(one)[:1] for one in case.bottoms] == [(2,)] and "axis: 0" not in case.options
]


def cases(selection):
    return pytest.mark.parametrize("case", selection, ids=case_id)


@pytest.fixture
def exported(here):
    """Export a net and return its module. The program's other names are in `module.program`."""

    def export(net, verify=True):
        difference = export_torch(net, "model.py", verify=verify)
        assert difference < 1e-4 if verify else difference is None
        program = runpy.run_path("model.py")
        module = program["load"]()
        module.program = program
        return module

    return export


def inputs_of(net):
    return [torch.tensor(net.blobs[name].data, requires_grad=True) for name in net.inputs]


def assert_same_outputs(module, net):
    """Return the module's inputs, and its outputs by name."""
    inputs = inputs_of(net)
    found = module(*inputs)
    found = found if isinstance(found, dict) else {net.outputs[0]: found}
    for name, values in net.forward().items():
        assert_close(found[name].detach().numpy(), values)
    return inputs, found


def gradient(tensor):
    return (torch.zeros_like(tensor) if tensor.grad is None else tensor.grad).numpy()


def test_every_converter_is_tried():
    tried = {case.kind for case in EXPORTED} | {"DummyData", "UnitNorm"}
    assert set(CONVERTERS) <= tried


@pytest.mark.parametrize("phase", [minicaffe.TRAIN, minicaffe.TEST])
@cases(EXPORTED)
def test_a_layer(case, phase, exported):
    net = case.net(phase=phase)
    module = exported(net)
    inputs, found = assert_same_outputs(module, net)
    seeds = {name: normal(*found[name].shape, seed=3) for name in net.outputs}
    if case.kind.startswith("Yolo"):  # which has no backward pass
        return
    net.backward(**seeds)
    terms = [(found[name] * torch.tensor(seed)).sum() for name, seed in seeds.items()]
    sum(terms, torch.zeros((), requires_grad=True)).backward()
    for name, tensor in zip(net.inputs, inputs):
        assert_close(gradient(tensor), net.blobs[name].diff)


@cases([case for case in ALL if not is_offered(case)])
def test_any_other_layer_is_named(case, here):
    with pytest.raises(UsageError, match=r'layer "it" .*cannot be exported'):
        export_torch(case.net(), "model.py")
    assert not list(here.iterdir())


@cases(BATCHED)
def test_another_batch_size_in_the_other_mode(case, exported):
    module = exported(case.net(phase=minicaffe.TEST), verify=False).train()
    larger = np.concatenate([case.bottoms[0], case.bottoms[0][:1]])
    assert_same_outputs(module, case._replace(bottoms=[larger]).net())


@pytest.mark.parametrize("pool", ["MAX", "AVE"])
@pytest.mark.parametrize("rounding", ["CEIL", "FLOOR"])
@pytest.mark.parametrize(
    "window",
    [
        (3, 2, 0, 0),
        (3, 2, 1, 1),
        (2, 3, 0, 0),
        (2, 3, 1, 0),
        (2, 2, 1, 1),
        (4, 3, 3, 2),
        (1, 2, 0, 0),
    ],
)
def test_pooling_at_any_size(pool, rounding, window, exported):
    sizes = "kernel_size: {} stride: {} pad_h: {} pad_w: {}".format(*window)
    options = f"pooling_param {{ pool: {pool} round_mode: {rounding} {sizes} }}"
    net = one_layer("Pooling", options, X)
    module = exported(net)
    for height in range(3, 9):
        x = normal(1, 2, height, 12 - height)
        net.blobs["x0"].reshape(x.shape)
        found = module(torch.tensor(x)).numpy()
        np.testing.assert_allclose(found, net.forward(x0=x)["y0"], atol=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_a_random_net(seed, here):
    steps, inputs = random_case(seed, here)
    player = Player(minicaffe, here / "net.prototxt")
    for number, (name, options) in enumerate(steps[:2], 1):  # make it, and give it values
        player.take_step(name, options, under(f"{number}/", inputs))
    assert export_torch(player.net, "model.py", verify=True) < 1e-3


def test_darknets_pooling_keeps_the_size(exported):
    layers = layer("Pooling", "x", "pooled", "pooling_param { kernel_size: 2 }")
    net = net_on(layers + layer("Concat", "x pooled", "y"), x=X)
    assert assert_same_outputs(exported(net), net)[1]["y"].shape == (2, 8, 5, 7)


def test_a_concat_of_an_embedding(exported):
    net = one_layer("Concat", "", ROWS, normal(6, 1, 3))
    assert_same_outputs(exported(net), net)


def test_an_ssd_at_another_size(exported):
    net = detector()
    net.blobs["data"].data[...] = normal(2, 3, 16, 16)
    module = exported(net)
    net.blobs["data"].reshape(3, 3, 12, 24)
    net.blobs["data"].data[...] = normal(3, 3, 12, 24)
    assert assert_same_outputs(module, net)[1]["detections"].shape[2] > 10


@pytest.mark.parametrize("options", ["", "batch_norm_param { scale_bias: true }"])
def test_batch_norm_learns_the_same_statistics(options, exported):
    net = one_layer("BatchNorm", options, X)
    module = exported(net)
    for seed in range(4):
        net.blobs["x0"].data[...] = seed + normal(*X.shape, seed=seed)
        assert_same_outputs(module, net)
    tester = one_layer("BatchNorm", options, Z, phase=minicaffe.TEST)
    tester.share_with(net)
    assert_same_outputs(module.eval(), tester)


@pytest.mark.parametrize(
    ("options", "in_training", "in_testing"),
    [
        ("dropout_param { dropout_ratio: 0.2 }", [0, 1.25], [1]),
        ("dropout_param { dropout_ratio: 0.2 scale_train: false }", [0, 1], [0.8]),
        ("dropout_param { sample_weights_test: true }", [0, 2], [0, 2]),
        ("phase: TRAIN", [0, 2], [0, 2]),
        ("phase: TEST", [1], [1]),
    ],
)
def test_dropout_follows_the_mode(options, in_training, in_testing, exported):
    module, ones = exported(one_layer("Dropout", options, X)), torch.ones(40_000)
    for mode, values in ((True, in_training), (False, in_testing)):
        y = module.train(mode)(ones)
        assert_close(y.unique().numpy(), values)
        assert abs(y.mean() - (0.8 if "scale_train" in options else 1)) < 0.03


@pytest.mark.parametrize(
    ("kind", "options", "values"),
    [
        ("Pooling", "pooling_param { pool: STOCHASTIC kernel_size: 2 }", [[0, 1], [3, 6]]),
        ("Insanity", "insanity_param { lb: 2 ub: 9 }", [[-1, 1], [-3, 6]]),
    ],
)
def test_random_layers_average_to_their_test_values(kind, options, values, exported):
    module = exported(one_layer(kind, options, [[values]]))
    x = torch.tensor(values).float().expand(20_000, 1, 2, 2)
    draws = module(x)
    assert len(draws.unique()) >= 3
    assert_close(draws.mean(0).numpy(), module.eval()(x)[0].numpy(), 0.02)


def test_an_lstm_carries_its_state(exported):
    net = Case(
        "LSTM", "recurrent_param { num_output: 5 }", [normal(3, 2, 4), np.ones((3, 2))]
    ).net()
    module = exported(net)
    first, second = (assert_same_outputs(module, net)[1]["y0"] for _ in range(2))
    assert not torch.allclose(first, second)


def fc(bottom, top, outputs, params="", fields=""):
    options = f"{params} inner_product_param {{ num_output: {outputs} {fields} }}"
    return layer("InnerProduct", bottom, top, options)


SHARED, STATISTICS = (
    'param { name: "w" }',
    'param { name: "m" } param { name: "v" } param { name: "n" }',
)
TRAINED = [
    fc("a", "left", 3, f'{SHARED} param {{ name: "b" }}'),
    fc("b", "right", 3, f'{SHARED} param {{ name: "b" }}'),
    layer("BatchNorm", "left", "left", STATISTICS),
    layer("BatchNorm", "right", "right", f"{STATISTICS} batch_norm_param {{ eps: 0.1 }}"),
    layer("ContrastiveLoss", "left right same", "pairs", "loss_weight: 0.5"),
    fc("left", "decoded", 5, f"{SHARED} param {{ lr_mult: 0 }}", "transpose: true"),
    layer("Sigmoid", "decoded", "decoded", "loss_weight: 0.01"),
    layer("EuclideanLoss", "decoded a", "distance"),
    fc("right", "folded", 5, 'param { name: "w" share_mode: PERMISSIVE }'),
    layer("Eltwise", "folded decoded", "sum", "propagate_down: true propagate_down: false"),
    'layer { name: "hinge" type: "HingeLoss" bottom: "sum" bottom: "same" }',
    layer("InfogainLoss", "folded same", "gain", 'infogain_loss_param { source: "H.binaryproto" }'),
    layer("Accuracy", "folded same", "accuracy"),
]


def test_training_takes_the_same_steps(here, exported):
    minicaffe.infogain_matrix([9, 3, 4, 5, 1], output="H.binaryproto")
    arrays = {"a": ROWS, "b": normal(6, 5, seed=1), "same": random_labels(2, 6)}
    inputs = [input_layer(name, array.shape) for name, array in arrays.items()]
    (here / "net.prototxt").write_text("\n".join(inputs + TRAINED))
    (here / "solver.prototxt").write_text('net: "net.prototxt" base_lr: 0.05 lr_policy: "fixed"')
    solver = minicaffe.get_solver("solver.prototxt")
    net = randomise_params(solver.net)
    for name, array in arrays.items():
        net.blobs[name].data[...] = array
    module = exported(net)
    total_loss = module.program.pop("total_loss")
    del module.program
    module = copy.deepcopy(module).double()  # neither may untie what is shared
    optimiser = torch.optim.SGD(module.parameters(), lr=0.05)
    tensors = [torch.tensor(array) for array in (ROWS.astype(float), arrays["b"].astype(float))]
    for _ in range(3):
        optimiser.zero_grad()
        total_loss(module(*tensors, torch.tensor(arrays["same"]))).backward()
        optimiser.step()
    solver.step(3)
    for name in ("left", "right", "decoded"):
        for ours, theirs in zip(net.params[name], getattr(module, name).parameters(), strict=True):
            assert_close(theirs.detach().numpy(), ours.data)
    assert_close(module.left_BatchNorm.variance.numpy(), net.params["right_BatchNorm"][1].data)
    assert not module.decoded.bias.requires_grad


@pytest.mark.parametrize("name", ["infogain", "euclidean", "hinge", "contrastive", "lenet"])
def test_the_bundled_nets_with_their_losses(name, here, capsys):
    assert main(f"export --model {name} --phase TRAIN --output model.py --verify".split()) == 0
    assert "largest difference from PyTorch" in capsys.readouterr().out
    assert "total_loss" in runpy.run_path("model.py")


def test_a_training_net_exports_without_its_dataset(here, capsys):
    data = """layer { name: "feed" type: "Data" top: "data" top: "label"
        data_param { source: "absent_lmdb" batch_size: 4 } }"""
    body = fc("data", "fc", 3) + layer("SoftmaxWithLoss", "fc label", "loss")
    (here / "net.prototxt").write_text(data + body)
    command = "export --model net.prototxt --phase TRAIN --output model.py --verify"
    assert main(command.split()) == 1
    assert "add --shape data=SIZES" in capsys.readouterr().err
    assert main(f"{command} --shape 4,1,2,2".split()) == 0
    loss = runpy.run_path("model.py")["load"]()(torch.ones(9, 1, 2, 2), torch.arange(9) % 3)
    assert_close(loss.item(), np.log(3))


def test_data_layers_become_arguments_and_constants_stay(exported):
    net = make_net(
        """layer { name: "feed" type: "MemoryData" top: "data" top: "label"
            memory_data_param { batch_size: 2 channels: 4 height: 5 width: 7 } }
        layer { name: "fixed" type: "DummyData" top: "gains"
            dummy_data_param { shape { dim: 4 } data_filler { value: 3 } } }
        layer { name: "quiet" type: "Silence" bottom: "label" }"""
        + layer("Scale", "data gains", "y")
    )
    net.set_input_arrays(np.concatenate([X, Z]), np.zeros(4))
    assert_close(exported(net)(data=torch.tensor(Z), label=None).numpy(), 3 * Z)
    assert_close(net.forward()["y"], 3 * X)  # verifying used up no batch


def test_weights_that_add_a_scale_to_batch_norm(here, exported):
    trained = Case("BatchNorm", "batch_norm_param { scale_bias: true }", [X]).net()
    trained.params["it"][2].data[...] = 1
    trained.save("nvidia.caffemodel")
    net = one_layer("BatchNorm", "", X, phase=minicaffe.TEST)
    net.copy_from("nvidia.caffemodel")
    assert_same_outputs(exported(net), net)


NAMES = [
    *("a/b", "a.b", "a_b", "a b", "class", "None", "self", "forward", "training", "_modules"),
    *("__class__", "__x", "1st", "", "torch", "nn", "F", "along", "Net", "load", "_probe", "type"),
    *('"""', "'", "\\", "x\nimport os\n", "x\ry", "\0", "# coding: ascii", "{x}", "é", "e\u0301"),
    *("ﬁ", "fi", "卷积", "\u202e", "\u2028", "😀", "\nimport torchvision\n"),
]


def test_names_stay_text(exported):
    spec = minicaffe.proto.caffe_pb2.NetParameter(name='"""\nraise SystemExit\\')
    spec.layer.add(name="in", type="Input", top=["def"]).input_param.shape.add(dim=[2, 3])
    for name in NAMES:
        spec.layer.add(name=name, type="Scale", bottom=["def"], top=[name], loss_weight=[2])
        spec.layer.add(name=name, type="AbsVal", bottom=["def"], top=[f"{name}!"])
    net = randomise_params(make_net(str(spec)))
    net.blobs["def"].data[...] = normal(2, 3)
    module = exported(net)
    assert set(assert_same_outputs(module, net)[1]) == set(net.outputs)
    assert_close(module.a_b.weight.detach().numpy(), net.params["a_b"][0].data)
    assert_close(module.卷积.weight.detach().numpy(), net.params["卷积"][0].data)


def test_the_program_needs_nothing_of_ours(here):
    net = randomise_params(net_on(convolution("x", "y", "num_output: 2 kernel_size: 3"), x=X))
    (here / "föl der").mkdir()
    export_torch(net, "föl der/model.py")
    script = (
        "import sys; sys.modules['minicaffe'] = sys.modules['torchvision'] = None;"
        "sys.path.append('föl der'); import model, torch;"
        "print(list(model.load()(torch.ones(5, 4, 9, 8)).shape))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[5, 2, 7, 6]\n"
    assert list(torch.load("föl der/model.pt", weights_only=True)) == ["y.weight", "y.bias"]


@pytest.mark.parametrize("name", library._helpers())
def test_a_helper_brings_all_that_it_needs(name):
    names = {}
    exec(text := library.preamble(name), names)
    assert library._free_names(text) <= {*names, *names["__builtins__"]}


@pytest.mark.parametrize(
    ("code", "what"),
    [
        ("1.01 * {x}.sigmoid()", '"b".* the output differs'),
        ("with_slope({x}.sigmoid(), {x}, 0.25)", '"a".* the top\'s gradient differs'),
        ("{x}.sigmoid().detach()", '"a".* the top\'s gradient differs'),
        ("{x}.sigmoid() + with_slope({x} * 0, self.a.bias)", '"a".* parameter 1 differs'),
        ("{x}.reshape(7)", '"b".* fails in PyTorch'),
    ],
)
def test_verifying_finds_a_wrong_line_and_leaves_the_old_files(code, what, here, monkeypatch):
    net = randomise_params(net_on(fc("x", "a", 3) + layer("Sigmoid", "a", "b"), x=ROWS))
    export_torch(net, "model.py")
    before = {path: path.read_bytes() for path in here.iterdir()}
    net.params["a"][0].data[...] += 0.1
    monkeypatch.setitem(CONVERTERS, "Sigmoid", lambda site: code.format(x=site.x))
    with pytest.raises(MinicaffeError, match=what):
        export_torch(net, "model.py", verify=True)
    assert {path: path.read_bytes() for path in here.iterdir()} == before


def test_only_an_earlier_exports_weights_are_replaced(here):
    net = Case("Scale", "", [X]).net()
    export_torch(net, "model.py")
    net.params["it"][0].data[...] = 7
    export_torch(net, "model.py")
    assert (torch.load("model.pt")["it.weight"] == 7).all()
    (here / "model.py").unlink()
    export_torch(net, "model.py")

    torch.save({"it.weight": torch.zeros(4)}, "model.pt")  # as after training
    torch.save({}, "other.pt")
    before = {path: path.read_bytes() for path in here.iterdir()}
    for name in ("model", "other"):
        with pytest.raises(FileError, match=f"{name}.pt: that file is not from an earlier export"):
            export_torch(net, f"{name}.py")
    assert {path: path.read_bytes() for path in here.iterdir()} == before


@pytest.mark.parametrize("folder", ["model.py", "model.pt"])
def test_neither_file_is_written_without_the_other(folder, here):
    (here / folder).mkdir()
    with pytest.raises(FileError, match="it is a folder"):
        export_torch(one_layer("ReLU", "", X), "model.py")
    assert [path.name for path in here.iterdir()] == [folder]
