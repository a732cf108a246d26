"""What `minicaffe bench` and the race time, and the files from which every contender builds it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import json_format

from minicaffe.formats.blobs import write_binaryproto
from minicaffe.formats.prototxt import read_net
from minicaffe.graph.rules import select_layers
from minicaffe.layers.registry import layer_class
from minicaffe.proto.caffe_pb2 import (
    TEST,
    TRAIN,
    LayerParameter,
    NetParameter,
    NetState,
    Phase,
    SolverParameter,
)
from minicaffe.resources import MODELS

_NETS = ["alexnet", "googlenet", "resnet50", "mobilenet"]
_LOSSES = ["infogain_pixels", "infogain_1000", "euclidean", "hinge", "contrastive"]
# A "loss" step is forward and backward, "train" adds an SGD update, and "infer" is a forward pass.
# So is "small", on nets whose arithmetic costs less than launching it.
WORKLOADS = {
    **{f"loss-{name.replace('_', '-')}": f"race/{name}" for name in _LOSSES},
    **{f"train-{name}": name for name in ["lenet", *_NETS]},
    **{f"infer-{name}": name for name in _NETS},
    **{f"small-{name}": name for name in ["lenet", "euclidean", "hinge", "infogain"]},
}
SOLVER: dict[str, Any] = {
    "lr_policy": "fixed",
    "base_lr": 1e-5,
    "momentum": 0.9,
    "weight_decay": 5e-4,
}


def prepare(name: str, folder: Path) -> None:
    """Write a workload's net, solver and inputs, and its layers as JSON for PyTorch and NumPy."""
    mode = name.partition("-")[0].replace("small", "infer")
    definition = read_net(MODELS / f"{WORKLOADS[name]}.prototxt", {})
    state = NetState(phase=TRAIN if mode == "train" else TEST)
    layers = [layer.param for layer in select_layers(definition, state)]
    if mode == "infer":
        layers = _predicting(layers)
    net = NetParameter(layer=layers, force_backward=definition.param.force_backward)
    (folder / "net.prototxt").write_text(str(net))
    (folder / "solver.prototxt").write_text(str(SolverParameter(net_param=net, **SOLVER)))

    random = np.random.default_rng(0)
    inputs: dict[str, Any] = {}
    for layer in layers:
        if layer.type == "Input":
            values = random.random(list(layer.input_param.shape[0].dim), np.float32)
            inputs[layer.top[0]] = values.round() if layer.top[0] == "label" else values
        elif layer.type == "InfogainLoss":
            gains = random.random([inputs["data"].shape[1]] * 2, np.float32)
            write_binaryproto(folder / layer.infogain_loss_param.source, gains)
            np.save(folder / "gains.npy", gains)
    np.savez(folder / "inputs.npz", **inputs)
    phase = {"phase": Phase.Name(state.phase)}
    plain = [_plain(layer) | phase for layer in layers if layer.type != "Input"]
    (folder / "workload.json").write_text(json.dumps({"mode": mode, "layers": plain}))


def _predicting(layers: list[LayerParameter]) -> list[LayerParameter]:
    """Leave out the layers that score a net, and the inputs that only they read."""
    traits = [layer_class(layer.type).traits for layer in layers]
    layers = [layer for layer, own in zip(layers, traits) if not (own.is_loss or own.is_metric)]
    return [layer for layer in layers if layer.type != "Input" or layer.top[0] == "data"]


def _plain(layer: LayerParameter) -> dict[str, Any]:
    """Return a layer's fields with its options beside them. A list of sizes gives its first."""
    fields = json_format.MessageToDict(layer, preserving_proto_field_name=True)
    for block in [key for key in fields if key.endswith("_param")]:
        for option, value in fields.pop(block).items():
            fields[option] = value[0] if isinstance(value, list) else value
    return fields
