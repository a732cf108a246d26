"""LabelSpecificAdd and CosinAddm, which lower the labelled class's cosine in training."""

import math

from minicaffe.device import View
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.forks.faces.annealing import Annealed
from minicaffe.layers.losses.base import labels_for, require_finite
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map, assign
from minicaffe.plan.traits import Traits


class CosineMargin(BaseLayer):
    """In TEST it copies, and never looks at the labels, which may then be of other people."""

    bottoms = (2, 2)
    traits = Traits(in_place=True, backward_reads=())

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        if self.training:
            self.labels = labels_for(self, bottom, (1, len(bottom[0].shape)), None)
        top[0].reshape(bottom[0].shape)

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index == 0

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        if self.training:
            self.labels.check(bottom[1].values)
            self.apply_margin(*self.by_class(top[0].values, bottom[0].values))
        else:
            assign(top[0].values, bottom[0].values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            assign(bottom[0].grads, top[0].grads)

    def apply_margin(self, y: View, x: View) -> None:
        raise NotImplementedError

    def by_class(self, *views: View) -> list[View]:
        return [view.reshape(*self.labels.shape) for view in views]


@register("LabelSpecificAdd")
class LabelSpecificAdd(Annealed, CosineMargin):
    """AM-Softmax's margin: adds `bias` to the labelled cosine, if that is above -`bias`.

    Bottoms: cosines and labels. In TEST it only copies. With `bias_base`, the bias is `bias_base` +
    (1 + `bias_gamma` t)^`bias_power` - 1, kept from `bias_min` to `bias_max`. t counts the earlier
    passes from `iteration` on, and snapshots keep it. A second top gets the bias.
    """

    tops = (1, 2)
    option_blocks = ("label_specific_add_param",)
    _ADD = Map("y = k == label && x > -bias ? x + bias : x")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.options = options = self.param.label_specific_add_param
        require_finite(self, options, "bias", "bias_base", "bias_gamma", "bias_power")
        self.passes = options.iteration
        self.anneals = self.training and options.HasField("bias_base")
        self.refine(random=self.anneals, remembers=self.anneals)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        for blob in top[1:]:
            blob.reshape(1)

    @property
    def bias(self) -> float:
        options = self.options
        if not options.HasField("bias_base"):
            return options.bias
        bias = options.bias_base + self.growth(options.bias_gamma, options.bias_power) - 1
        return min(options.bias_max, max(options.bias_min, bias))

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        super().forward(bottom, top)
        for blob in top[1:]:
            assign(blob.values, self.bias)
        self.passes += self.anneals

    def apply_margin(self, y: View, x: View) -> None:
        self._ADD(y=y, x=x, k=self.labels.numbers, label=self.labels.values, bias=self.bias)


@register("CosinAddm")
class CosinAddm(CosineMargin):
    """ArcFace's margin: adds `m` radians to the angle of the labelled cosine.

    Where the sum would pass pi, it takes `m` sin `m` from the cosine instead. Bottoms: cosines and
    labels. In TEST it only copies.
    """

    option_blocks = ("cosin_add_m_param",)
    _TURN = Map(
        "const vec sine = vsqrt(vmax((1.0f - c) * (1.0f + c), 0.0f));"
        "slope = c > limit && c < 1.0f ? cos_m + c * sin_m / sine : 1.0f;"
        "c = c > limit ? vmin(c, 1.0f) * cos_m - sine * sin_m : c - m * sin_m"
    )
    _PUT = Map("y = k == label ? own : x")
    _GRADIENT = Map("dx = k == label ? dy * slope : dy")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        m = self.param.cosin_add_m_param.m
        self.require(0 <= m < math.pi, f"m is in radians, from 0 up to pi, but is {m:g}")
        self.numbers = {"m": m, "cos_m": math.cos(m), "sin_m": math.sin(m), "limit": -math.cos(m)}

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        self.own, self.slopes = (View.zeros(bottom[0].num, 1, 1) for _ in range(2))

    def apply_margin(self, y: View, x: View) -> None:
        self.labels.pick(self.own, x, otherwise=0)
        self._TURN(c=self.own, slope=self.slopes, **self.numbers)
        self._PUT(y=y, x=x, k=self.labels.numbers, label=self.labels.values, own=self.own)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if not self.training:
            super().backward(top, propagate_down, bottom)
        elif propagate_down[0]:
            dx, dy = self.by_class(bottom[0].grads, top[0].grads)
            labels = self.labels
            self._GRADIENT(dx=dx, dy=dy, k=labels.numbers, label=labels.values, slope=self.slopes)
