"""A siamese net learns, from pairs alone, to put equal digits together: ContrastiveLoss."""

import digits
import numpy as np
from matplotlib.figure import Figure


def draw(figure: Figure, iterations: int) -> None:
    images, labels, test_images, test_labels = digits.split()
    random = np.random.default_rng(0)

    def next_batch() -> digits.Arrays:
        left, right = random.choice(len(images), (2, digits.BATCH))
        for pair in range(digits.BATCH // 4):  # chance alone makes too few similar pairs
            right[pair] = random.choice(np.flatnonzero(labels == labels[left[pair]]))
        similar = labels[left] == labels[right]
        return {"left": images[left], "right": images[right], "similar": similar}

    net = digits.train("contrastive", next_batch, 3 * iterations)
    points = digits.evaluate(net, "left_point", test_images)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    neighbours = distances.argsort(1)[:, 1]
    summary = f"{np.mean(test_labels[neighbours] == test_labels):.0%} lie next to their own kind"
    print(f"ContrastiveLoss  {summary}")

    axes = figure.add_subplot(title=f"ContrastiveLoss: {summary}", xticks=[], yticks=[])
    for digit in range(10):
        own = points[test_labels == digit]
        axes.scatter(*own.T, s=12, alpha=0.6)
        axes.text(*np.median(own, 0), digit, size=16, weight="bold", ha="center", va="center")


if __name__ == "__main__":
    digits.main(draw, "siamese")
