"""MultiStageMeanfield: CRF-as-RNN's dense conditional random field."""

import math
from collections.abc import Sequence

import numpy as np

from minicaffe.blob import Blob
from minicaffe.layers.base import Blobs
from minicaffe.layers.forks.segmentation.lattice import Lattice
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.registry import register

_MOST_ITERATIONS = 1000


class _Mean:
    """A lattice's filter, divided by what it makes of ones."""

    def __init__(self, features: np.ndarray) -> None:
        self.lattice = Lattice(features)
        self.totals = self.lattice.filter(np.ones_like(features[:1])) + 1e-20

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.lattice.filter(values) / self.totals

    def gradient(self, grads: np.ndarray) -> np.ndarray:
        return self.lattice.filter(grads / self.totals, transposed=True)


@register("MultiStageMeanfield")
class MultiStageMeanfield(HostLayer):
    """Refines scores by `num_iterations` mean-field steps of a dense CRF, as in CRF-as-RNN.

    Bottoms: unary scores, starting scores and the image. The parameters are C x C matrices. The
    spatial and the bilateral filter's start as diagonals of `spatial_filter_weight` and
    `bilateral_filter_weight`: no `.par` file is read. The compatibilities start as Potts's.
    """

    bottoms = (3, 3)
    option_blocks = ("multi_stage_meanfield_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.options = options = self.param.multi_stage_meanfield_param
        self.require(
            2 <= options.num_iterations <= _MOST_ITERATIONS,
            f"needs a num_iterations from 2 to {_MOST_ITERATIONS}",
        )
        for name in ("theta_alpha", "theta_beta", "theta_gamma"):
            self.require(0 < getattr(options, name) < math.inf, f"needs a {name} above 0")
        self.classes = bottom[0].channels
        for diagonal in (options.spatial_filter_weight, options.bilateral_filter_weight, -1):
            self.blobs.append(matrix := Blob(1, 1, self.classes, self.classes))
            matrix.values.reshape(-1)[:: self.classes + 1].write(diagonal)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        unary, start, image = bottom
        self.require_shape(
            len(unary.shape) == 4
            and unary.channels == self.classes
            and start.shape == unary.shape
            and image.shape == (unary.num, 3, *unary.shape[2:]),
            f"two maps of {self.classes} scores, and an image of their size with 3 channels",
            *bottom,
        )
        top[0].reshape(unary.shape)

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index < 2

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        result = np.empty(bottoms[0].shape, np.float32)
        for top, unary, scores, image in zip(result, *bottoms) if result.size else ():
            filters, scores = self._filters(image), self._rows(scores)
            for _ in range(self.options.num_iterations):
                scores = self._step(filters, self._rows(unary), _softmax(scores))
            self._rows(top)[...] = scores
        return [result]

    def gradients(self, top_grads: Arrays, *bottoms: np.ndarray) -> Sequence[np.ndarray | None]:
        """Run forward again, so that a net that only predicts keeps nothing of its steps."""
        d_unary, d_start = np.zeros((2, *bottoms[0].shape), np.float32)
        *weights, compatibility = self._matrices()
        *d_weights, d_compatibility = np.zeros((3, self.classes, self.classes), np.float32)
        for n, (unary, start, image) in enumerate(zip(*bottoms) if d_unary.size else ()):
            filters, history = self._filters(image), [_softmax(self._rows(start))]
            while len(history) < self.options.num_iterations:
                history.append(_softmax(self._step(filters, self._rows(unary), history[-1])))
            d_scores = self._rows(top_grads[0][n])
            for beliefs in reversed(history):
                d_unary[n] += d_scores.reshape(unary.shape)
                d_message, d_beliefs = -compatibility.T @ d_scores, np.zeros_like(beliefs)
                for mean, weight, d_weight in zip(filters, weights, d_weights):
                    filtered = mean(beliefs)
                    d_weight += d_message @ filtered.T
                    d_compatibility -= d_scores @ filtered.T @ weight.T
                    d_beliefs += mean.gradient(weight.T @ d_message)
                d_scores = beliefs * (d_beliefs - (beliefs * d_beliefs).sum(axis=0))
            d_start[n] = d_scores.reshape(start.shape)
        return d_unary, d_start, None, *d_weights, d_compatibility

    def _step(self, filters: Sequence[_Mean], unary: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
        *weights, compatibility = self._matrices()
        spatial, bilateral = (
            compatibility @ weight @ mean(beliefs) for weight, mean in zip(weights, filters)
        )
        return unary - spatial - bilateral

    def _filters(self, image: np.ndarray) -> tuple[_Mean, _Mean]:
        options = self.options
        places = np.indices(image.shape[1:], np.float32)[::-1].reshape(2, -1)
        looks = np.vstack([places / options.theta_alpha, image.reshape(3, -1) / options.theta_beta])
        return _Mean(places / options.theta_gamma), _Mean(looks)

    def _matrices(self) -> list[np.ndarray]:
        return [blob.values.read()[0, 0] for blob in self.blobs]

    def _rows(self, maps: np.ndarray) -> np.ndarray:
        return maps.reshape(self.classes, -1)


def _softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=0))
    return powers / powers.sum(axis=0)
