"""What the four loss examples share: scikit-learn's handwritten digits, a loop, and a picture.

The digits are by E. Alpaydin and C. Kaynak, from the UCI Machine Learning Repository (CC BY 4.0).
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_digits

import minicaffe

BATCH = 32  # of the bundled nets
Arrays = dict[str, np.ndarray]


def split() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return training images and labels, then test ones. An image is 64 values from 0 to 1."""
    images, labels = load_digits(return_X_y=True)
    is_test = np.arange(len(labels)) % 3 == 0
    return images[~is_test] / 16, labels[~is_test], images[is_test] / 16, labels[is_test]


def train(model: str, next_batch: Callable[[], Arrays], iterations: int) -> minicaffe.Net:
    """Train a bundled net with Adam, and return it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "solver.prototxt")
        path.write_text(
            f'net: "{model}" type: "Adam" momentum: 0.9 weight_decay: 0.0005 '
            f'base_lr: 0.01 lr_policy: "poly" power: 1 max_iter: {iterations}'
        )
        solver = minicaffe.get_solver(path)
    for _ in range(iterations):
        for name, values in next_batch().items():
            solver.net.blobs[name].data[...] = values
        solver.step(1)
    return solver.net


def evaluate(net: minicaffe.Net, blob: str, images: np.ndarray) -> np.ndarray:
    """Return a blob's values when the images are the net's first input."""
    for name in net.inputs:
        if net.blobs[name].num == BATCH:
            net.blobs[name].reshape(len(images), *net.blobs[name].shape[1:])
    net.blobs[net.inputs[0]].data[...] = images
    return net.forward([blob])[blob].copy()


def main(draw: Callable[[Figure, int], None], name: str, size: tuple[int, int] = (6, 5)) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--iterations", type=int, default=2000)
    parser.add_argument("--output", type=Path, default=f"output/{name}.png")
    flags = parser.parse_args()
    minicaffe.set_random_seed(0)
    figure = Figure(figsize=size, layout="constrained")
    draw(figure, flags.iterations)
    flags.output.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(flags.output, dpi=100)
    print(f"The picture is {flags.output}")
