"""A linear support vector machine, trained with HingeLoss."""

import digits
import numpy as np
from matplotlib.figure import Figure


def draw(figure: Figure, iterations: int) -> None:
    images, labels, test_images, test_labels = digits.split()
    random = np.random.default_rng(0)

    def next_batch() -> digits.Arrays:
        chosen = random.choice(len(images), digits.BATCH)
        return {"data": images[chosen], "label": labels[chosen]}

    net = digits.train("hinge", next_batch, iterations)
    guesses = digits.evaluate(net, "scores", test_images).argmax(1)
    summary = f"{np.mean(guesses == test_labels):.1%} of test digits right"
    print(f"HingeLoss        {summary}")

    counts = np.histogram2d(test_labels, guesses, bins=range(11))[0]
    axes = figure.add_subplot(title=f"HingeLoss: {summary}", xlabel="guess", ylabel="digit")
    axes.imshow(counts, cmap="Blues", vmax=2 * counts.max(), aspect="auto")
    axes.set(xticks=range(10), yticks=range(10))
    for digit, guess in np.argwhere(counts):
        axes.text(guess, digit, f"{counts[digit, guess]:.0f}", ha="center", va="center")


if __name__ == "__main__":
    digits.main(draw, "hinge")
