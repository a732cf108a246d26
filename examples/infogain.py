"""Five digits are rare in training. InfogainLoss weights them up, and more of them are found."""

import digits
import numpy as np
from matplotlib.figure import Figure

import minicaffe

SEEDS = 5
RARE = range(5, 10)
RARE_SAMPLES = 6  # against about 120 of each other digit


def recalls(seed: int, weighted: bool, iterations: int) -> list[float]:
    """Train once, and return the share of each digit's test images that the net gets right."""
    images, labels, test_images, test_labels = digits.split()
    random = np.random.default_rng(seed)
    rare = [random.choice(np.flatnonzero(labels == digit), RARE_SAMPLES, False) for digit in RARE]
    kept = np.concatenate([np.flatnonzero(~np.isin(labels, RARE)), *rare])
    # With the identity, InfogainLoss is the plain softmax loss.
    gains = minicaffe.infogain_matrix(labels=labels[kept]) if weighted else np.eye(10)

    def next_batch() -> digits.Arrays:
        chosen = random.choice(kept, digits.BATCH)
        return {"data": images[chosen], "label": labels[chosen], "gains": gains}

    minicaffe.set_random_seed(seed)
    net = digits.train("infogain", next_batch, iterations)
    guesses = digits.evaluate(net, "scores", test_images).argmax(1)
    return [np.mean(guesses[test_labels == digit] == digit) for digit in range(10)]


def draw(figure: Figure, iterations: int) -> None:
    axes = figure.add_subplot(xlabel="digit (5 to 9 are rare)", xticks=range(10), ylim=(0, 1.15))
    for name, weighted, shift in (("plain softmax", False, -0.2), ("Infogain", True, 0.2)):
        runs = np.array([recalls(seed, weighted, iterations // 2) for seed in range(SEEDS)])
        summary = f"{name}: {runs[:, RARE].mean():.0%} of rare"
        print(f"InfogainLoss     {summary}, {runs.mean():.0%} of all digits found")
        axes.bar(np.arange(10) + shift, runs.mean(0), 0.4, yerr=runs.std(0), label=summary)
    axes.set(title="InfogainLoss: imbalanced classes", ylabel=f"test recall, over {SEEDS} seeds")
    axes.legend(loc="upper center", ncols=2, frameon=False)


if __name__ == "__main__":
    digits.main(draw, "infogain")
