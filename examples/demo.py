"""Trains a net with each of the four core losses, and draws them in one picture."""

import autoencoder
import digits
import hinge
import infogain
import siamese
from matplotlib.figure import Figure


def draw(figure: Figure, iterations: int) -> None:
    panels = figure.subfigures(2, 2).flat
    for example, panel in zip((infogain, hinge, autoencoder, siamese), panels):
        example.draw(panel, iterations)


if __name__ == "__main__":
    digits.main(draw, "demo", (12, 8))
