"""An autoencoder squeezes 64 pixels into 8 numbers and back, trained with EuclideanLoss."""

import digits
import numpy as np
from matplotlib.figure import Figure


def draw(figure: Figure, iterations: int) -> None:
    images, _, test_images, test_labels = digits.split()
    random = np.random.default_rng(0)

    def next_batch() -> digits.Arrays:
        return {"data": random.choice(images, digits.BATCH)}

    net = digits.train("euclidean", next_batch, iterations)
    copies = digits.evaluate(net, "copy", test_images)
    explained = 1 - np.mean((copies - test_images) ** 2) / test_images.var(0).mean()
    summary = f"8 numbers keep {explained:.0%} of the variance"
    print(f"EuclideanLoss    {summary}")

    shown = [np.flatnonzero(test_labels == digit)[0] for digit in range(10)]
    rows = [
        source[shown[start : start + 5]] for start in (0, 5) for source in (test_images, copies)
    ]
    axes = figure.add_subplot(title=f"EuclideanLoss: {summary}", xticks=[])
    sheet = np.block([[np.pad(image.reshape(8, 8), 1) for image in row] for row in rows])
    axes.imshow(sheet, cmap="gray_r", vmin=0, vmax=1)
    axes.set_yticks(range(5, 40, 10), ["digit", "copy"] * 2)


if __name__ == "__main__":
    digits.main(draw, "autoencoder")
