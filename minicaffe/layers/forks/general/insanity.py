"""Insanity: the randomised leaky ReLU."""

import math

from minicaffe.device import View
from minicaffe.layers.activation import ReLU
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.layers.seeded import Seeded
from minicaffe.ops.forks.insanity import divide_at_random
from minicaffe.plan.traits import Role


@register("Insanity")
class Insanity(Seeded, ReLU):
    """Divides negative values by a number between `lb` and `ub`.

    TRAIN draws one for each value. TEST multiplies by the mean of their inverses.
    """

    option_blocks = ("insanity_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.bounds = low, high = self.param.insanity_param.lb, self.param.insanity_param.ub
        self.require(
            -math.inf < low <= high < math.inf and low and high and low != -high,
            f"cannot divide by the numbers from lb {low:g} up to ub {high:g}",
        )
        self.slope = math.log(abs(high / low)) / (high - low) if low < high else 1 / low
        self.refine(backward_reads=("top",) if low > 0 else ("bottom",))
        if self.training:
            self.refine(role=Role.PLAIN, random=True)
        self.take_seed()

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        if self.training:
            self.passes += 1
            self._divide(top[0].values, bottom[0].values, bottom[0].values)
        else:
            super().forward(bottom, top)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if not self.training:
            super().backward(top, propagate_down, bottom)
        elif propagate_down[0]:
            self._divide(bottom[0].grads, top[0].grads, self.signs(top, bottom))

    def _divide(self, y: View, x: View, signs: View) -> None:
        divide_at_random(y, x, signs, *self.bounds, self.seed_of_rank, self.passes)
