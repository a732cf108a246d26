"""MultiBoxLoss's share of a training step of MobileNet-SSD, or of the solver that is given."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import minicaffe
from minicaffe import layers as L
from minicaffe import params as P
from minicaffe.device import current
from minicaffe.layers.forks.detector_training.multibox_loss import MultiBoxLoss

CLASSES, SIZE = 21, 300
# The outputs and stride of each separable block, and the outputs of each block after them.
BODY = [
    (64, 1),
    (128, 2),
    (128, 1),
    (256, 2),
    (256, 1),
    (512, 2),
    *[(512, 1)] * 5,
    (1024, 2),
    (1024, 1),
]
EXTRAS = [512, 256, 256, 128]
PRIOR_SIZES = [60, 105, 150, 195, 240, 285, 300]


def unit(x: Any, outputs: int, kernel: int, stride: int = 1, group: int = 1) -> Any:
    shape = {"kernel_size": kernel, "pad": kernel // 2, "stride": stride, "group": group}
    x = L.Convolution(
        x, num_output=outputs, bias_term=False, weight_filler={"type": "msra"}, **shape
    )
    x = L.Scale(L.BatchNorm(x, in_place=True), bias_term=True, in_place=True)
    return L.ReLU(x, in_place=True)


def head(x: Any, outputs: int) -> Any:
    x = L.Convolution(x, num_output=outputs, kernel_size=1, weight_filler={"type": "msra"})
    return L.Flatten(L.Permute(x, order=[0, 2, 3, 1]))


def mobilenet_ssd(batch: int) -> str:
    """The net for VOC, with 1917 priors, and with inputs in place of its data layer."""
    net = minicaffe.NetSpec()
    net.data = L.Input(shape={"dim": [batch, 3, SIZE, SIZE]})
    net.label = L.Input(shape={"dim": [1, 1, 1, 8]})
    maps, channels = [unit(net.data, 32, 3, 2)], 32
    for outputs, stride in BODY:
        maps.append(unit(unit(maps[-1], channels, 3, stride, channels), outputs, 1))
        channels = outputs
    maps = [maps[11], maps[13]]
    for outputs in EXTRAS:
        maps.append(unit(unit(maps[-1], outputs // 2, 1), outputs, 3, 2))
    offsets, scores, priors = [], [], []
    for number, x in enumerate(maps):
        more = {"aspect_ratio": [2, 3], "max_size": PRIOR_SIZES[number + 1]}
        options, count = (more, 6) if number else ({"aspect_ratio": [2]}, 3)
        offsets.append(head(x, 4 * count))
        scores.append(head(x, CLASSES * count))
        options |= {"min_size": PRIOR_SIZES[number], "variance": [0.1, 0.1, 0.2, 0.2]}
        priors.append(L.PriorBox(x, net.data, prior_box_param=options))
    net.loss = L.MultiBoxLoss(
        *(L.Concat(*offsets), L.Concat(*scores), L.Concat(*priors, axis=2), net.label),
        multibox_loss_param={"num_classes": CLASSES, "code_type": P.PriorBox.CENTER_SIZE},
        propagate_down=[True, True, False, False],
    )
    return str(net.to_proto())


def own_solver(batch: int) -> minicaffe.Solver:
    """Train on noise, with three new boxes an image on average, as VOC has a little fewer."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "solver.prototxt")
        path.write_text(f'type: "RMSProp" base_lr: 5e-4 net_param {{ {mobilenet_ssd(batch)} }}')
        solver = minicaffe.get_solver(path)
    random, blobs = np.random.default_rng(0), solver.net.blobs
    blobs["data"].data[...] = random.uniform(-1, 1, blobs["data"].shape)

    def draw_boxes() -> None:
        rows = np.zeros((random.integers(2 * batch, 4 * batch + 1), 8))
        rows[:, :2] = random.integers([0, 1], [batch, CLASSES], (len(rows), 2))
        rows[:, 3:7] = np.sort(random.random((len(rows), 2, 2)), axis=1).reshape(-1, 4)
        blobs["label"].reshape(1, 1, *rows.shape)
        blobs["label"].data[...] = rows

    solver.add_callback(draw_boxes)
    return solver


def timed(work: Callable[..., None], seconds: list[float]) -> Callable[..., None]:
    """Add the time that `work` takes, on the host and on the device, to the last of `seconds`."""

    def run(*arguments: Any) -> None:
        current().finish()
        start = time.perf_counter()
        work(*arguments)
        current().finish()
        seconds[-1] += time.perf_counter() - start

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solver", nargs="?")
    parser.add_argument("--batch", type=int, default=24, help="of the built-in net")
    parser.add_argument("--steps", type=int, default=10)
    flags = parser.parse_args()
    solver = minicaffe.get_solver(flags.solver) if flags.solver else own_solver(flags.batch)
    losses = [layer for layer in solver.net.layers if isinstance(layer, MultiBoxLoss)]
    if not losses:
        parser.error("the net has no MultiBoxLoss")
    solver.step(3)  # kernels are built, and tapes recorded
    in_loss: list[float] = []
    in_step: list[float] = []
    for layer in losses:
        for name in ("forward", "backward"):
            setattr(layer, name, timed(getattr(layer, name), in_loss))
    for _ in range(flags.steps):
        in_loss.append(0)
        in_step.append(0)
        timed(solver.step, in_step)(1)
    loss, step = statistics.median(in_loss), statistics.median(in_step)
    images, priors = losses[0].slopes.shape[:2]
    print(f"{current().name}, batch {images}, {priors} priors")
    print(
        f"MultiBoxLoss takes {loss * 1e3:.1f} ms of a {step * 1e3:.0f} ms step: {loss / step:.1%}"
    )


if __name__ == "__main__":
    main()
