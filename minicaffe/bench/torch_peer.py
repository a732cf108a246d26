"""A workload in eager PyTorch, as its users would write it.

Another Python may run this file, so it imports no minicaffe.
"""

import functools
import json
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


def infogain(gains: Tensor, scores: Tensor, labels: Tensor) -> Tensor:
    rows = gains[labels.long().reshape(len(scores), *scores.shape[2:])].movedim(-1, 1)
    return (rows * scores.log_softmax(1)).sum() / -labels.numel()


def squared_hinge(scores: Tensor, labels: Tensor) -> Tensor:
    signs = torch.ones_like(scores).scatter_(1, labels.long().unsqueeze(1), -1.0)
    return (signs * scores + 1).relu().square().sum() / len(labels)


def contrastive(left: Tensor, right: Tensor, similar: Tensor) -> Tensor:
    distances = (left - right).norm(dim=1)
    return distances.where(similar > 0, (1 - distances).relu()).square().mean() / 2


def operation(layer: dict[str, Any], device: str) -> Callable[..., Tensor]:
    window = layer.get("kernel_size"), layer.get("stride", 1), layer.get("pad", 0)
    match layer["type"]:
        case "Convolution":
            options = {"groups": layer.get("group", 1), "bias": layer.get("bias_term", True)}
            return nn.LazyConv2d(layer["num_output"], *window, **options)
        case "InnerProduct":
            return nn.Sequential(nn.Flatten(), nn.LazyLinear(layer["num_output"]))
        case "Pooling" if layer.get("global_pooling"):
            return nn.AdaptiveAvgPool2d(1)
        case "Pooling":
            return nn.MaxPool2d(*window, ceil_mode=True)
        case "LRN":
            return nn.LocalResponseNorm(layer.get("local_size", 5), layer["alpha"])
        case "InfogainLoss":
            return functools.partial(infogain, torch.from_numpy(np.load("gains.npy")).to(device))
    return {
        "BatchNorm": nn.LazyBatchNorm2d(),
        "Scale": nn.Identity(),  # PyTorch's batch norm includes it
        "ReLU": nn.ReLU(inplace=True),
        "Dropout": nn.Dropout(layer.get("dropout_ratio", 0.5)),
        "Softmax": nn.Softmax(1),
        "Eltwise": torch.add,
        "Concat": lambda *parts: torch.cat(parts, 1),
        "SoftmaxWithLoss": lambda scores, labels: functional.cross_entropy(scores, labels.long()),
        "EuclideanLoss": lambda a, b: functional.mse_loss(a, b, reduction="sum") / len(a) / 2,
        "HingeLoss": squared_hinge,
        "ContrastiveLoss": contrastive,
    }[layer["type"]]


class Graph(nn.Module):
    def __init__(self, layers: list[dict[str, Any]], inputs: list[str], device: str) -> None:
        super().__init__()
        self.inputs = inputs
        self.steps = [(layer, operation(layer, device)) for layer in layers]
        self.parts = nn.ModuleList(run for _, run in self.steps if isinstance(run, nn.Module))

    def forward(self, *values: Tensor) -> Tensor:
        blobs = dict(zip(self.inputs, values))
        for layer, run in self.steps:
            blobs[layer["top"][0]] = top = run(*map(blobs.__getitem__, layer["bottom"]))
        return top


def step(name: str, workload: dict[str, Any], inputs: dict[str, np.ndarray]) -> Callable[[], float]:
    """`name` is torch, with any of the endings -cuda (or -cuda:1, and so on) and -nhwc."""
    torch.set_flush_denormal(True)
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    mode = workload["mode"]
    device = next((part for part in name.split("-") if part.startswith("cuda")), "cpu")
    layout = torch.channels_last if "-nhwc" in name else torch.contiguous_format
    on_host = [torch.from_numpy(values) for values in inputs.values()]
    resident = [tensor.to(device) for tensor in on_host]
    model = Graph(workload["layers"], list(inputs), device).to(device).train(mode == "train")
    with torch.no_grad():
        model(*resident)  # the lazy modules learn their sizes
    model.to(memory_format=layout)

    def run() -> Tensor:
        images, *others = (tensor.to(device) for tensor in on_host)
        return model(images.contiguous(memory_format=layout), *others)

    def train() -> float:
        solver.zero_grad()
        (loss := run()).backward()
        solver.step()
        return loss.item()

    if mode == "train":
        solver = torch.optim.SGD(model.parameters(), 1e-5, 0.9, weight_decay=5e-4, fused=True)
        return train
    if mode == "infer":
        return torch.inference_mode()(lambda: run().sum().item())
    scores = [tensor.requires_grad_() for key, tensor in zip(inputs, resident) if key != "label"]
    return lambda: torch.autograd.grad(model(*resident), scores)[0].view(-1)[0].item()


if __name__ == "__main__":
    gpus = map(torch.cuda.get_device_name, range(torch.cuda.device_count()))
    print(json.dumps([torch.__version__, *gpus]))
