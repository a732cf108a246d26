"""Dropout."""

from minicaffe.device import View
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.layers.seeded import Seeded
from minicaffe.ops.dropout import dropout
from minicaffe.ops.map import scale
from minicaffe.plan.traits import Role, Traits


@register("Dropout")
class Dropout(Seeded):
    """In training, zeroes each value with chance `dropout_ratio` and scales the others up.

    From forks: `scale_train: false` scales down in TEST instead, and `sample_weights_test: true`
    drops values in TEST too.
    """

    option_blocks = ("dropout_param",)
    traits = Traits(in_place=True, backward_reads=())

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.dropout_param
        self.ratio = options.dropout_ratio
        self.require(0 <= self.ratio < 1, f"dropout_ratio must be in [0, 1), not {self.ratio:g}")
        self.drops = self.training or options.sample_weights_test
        if options.scale_train:
            self.factor = 1 / (1 - self.ratio) if self.drops else 1
        else:
            self.factor = 1 if self.drops else 1 - self.ratio
        self.refine(random=self.drops)
        if not self.drops and self.factor == 1:
            self.refine(role=Role.PICKS, overwrites=False)
        self.take_seed()

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.passes += 1
        self._apply(top[0].values, bottom[0].values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            self._apply(bottom[0].grads, top[0].grads)

    def _apply(self, y: View, x: View) -> None:
        if self.drops:
            dropout(y, x, self.ratio, self.factor, self.seed_of_rank, self.passes)
        elif self.traits.overwrites or y.memory is not x.memory:
            scale(y, x, self.factor)
