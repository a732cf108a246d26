"""Each converter to PyTorch, held against its layer."""

import copy

import numpy as np
import pytest
import torch

import minicaffe
from minicaffe import export_torch
from minicaffe.convert.torch.site import CONVERTERS
from minicaffe.errors import UsageError
from tests.peers.torch_export.cases import ALL, BATCHED, EXPORTED, cases, is_offered
from tests.peers.torch_export.modules import assert_same_outputs, exported, gradient, inputs_of
from tests.support.layer_cases import CASES, X
from tests.support.nets import (
    assert_close,
    normal,
    one_layer,
)

# A detector loops over the images, and a trace unrolls that.
TRACED = [case for case in BATCHED if "DetectionOutput" not in case.kind]
TRACED += [case for case in CASES if "Loss" in case.kind]


def test_every_converter_is_tried():
    tried = {case.kind for case in EXPORTED} | {"DummyData", "UnitNorm"}
    assert set(CONVERTERS) <= tried


@pytest.mark.parametrize("phase", [minicaffe.TRAIN, minicaffe.TEST])
@cases(EXPORTED)
def test_a_layer(case, phase, here):
    net = case.net(phase=phase)
    module = exported(net)
    doubled = copy.deepcopy(module, {id(module.program): None}).double()
    inputs, found = assert_same_outputs(module, net)
    wide = doubled(*(tensor.detach().double() for tensor in inputs))
    for name, tensor in (wide if isinstance(wide, dict) else {net.outputs[0]: wide}).items():
        assert tensor.dtype == torch.float64
        assert_close(tensor.detach().numpy(), net.blobs[name].data)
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
def test_another_batch_size_in_the_other_mode(case, here):
    module = exported(case.net(phase=minicaffe.TEST), verify=False).train()
    larger = np.concatenate([case.bottoms[0], case.bottoms[0][:1]])
    assert_same_outputs(module, case._replace(bottoms=[larger]).net())


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:`torch.jit")
@cases(TRACED)
def test_a_trace_takes_another_batch_size(case, here):
    net = case.net(phase=minicaffe.TEST)
    module = exported(net, verify=False)
    traced = torch.jit.trace(module, inputs_of(net), strict=False, check_trace=False)
    batch = len(case.bottoms[0])
    larger = [np.concatenate([x, x[:1]]) if len(x) == batch else x for x in case.bottoms]
    assert_same_outputs(traced, case._replace(bottoms=larger).net(phase=minicaffe.TEST))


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
def test_pooling_at_any_size(pool, rounding, window, here):
    sizes = "kernel_size: {} stride: {} pad_h: {} pad_w: {}".format(*window)
    options = f"pooling_param {{ pool: {pool} round_mode: {rounding} {sizes} }}"
    net = one_layer("Pooling", options, X)
    module = exported(net)
    for height in range(3, 9):
        x = normal(1, 2, height, 12 - height)
        net.blobs["x0"].reshape(x.shape)
        found = module(torch.tensor(x)).numpy()
        np.testing.assert_allclose(found, net.forward(x0=x)["y0"], atol=1e-5)
