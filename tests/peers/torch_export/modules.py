"""Exports a net to the present folder, and runs the module beside it."""

import runpy

import torch

from minicaffe import export_torch
from tests.support.nets import (
    assert_close,
    layer,
)

torch.set_num_threads(1)  # on such small tensors, more only wait for each other


def exported(net, verify=True):
    """Export a net and return its module. The program's other names are in `module.program`."""
    difference = export_torch(net, "model.py", verify=verify)
    assert difference < 1e-4 if verify else difference is None
    program = runpy.run_path("model.py")
    module = program["load"]()
    module.program = program
    return module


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


def fc(bottom, top, outputs, params="", fields=""):
    options = f"{params} inner_product_param {{ num_output: {outputs} {fields} }}"
    return layer("InnerProduct", bottom, top, options)
