"""LRN: local response normalisation."""

from minicaffe.device import View, current, scratch
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.layers.window import LARGEST_WINDOW
from minicaffe.ops import lrn_pixels_cpu, lrn_planes_cpu
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.map import Map
from minicaffe.ops.pooling import average_pool
from minicaffe.plan.traits import Layout
from minicaffe.proto.caffe_pb2 import LRNParameter


def _statements(power_of_s: str) -> tuple[Map, Map]:
    start = f"const vec s = k + alpha * y; const vec factor = {power_of_s};"
    return Map(f"{start} y = x * factor"), Map(f"{start} dx = dy * factor; y = dx * x / s")


_ANY_BETA = _statements("vexp(-beta * vlog(s))")
_USUAL_BETA = _statements("1.0f / vsqrt(s * vsqrt(s))")  # 0.75
_THROUGH_WINDOW = Map("dx -= factor * x * mean")


@register("LRN")
class LRN(BaseLayer):
    """x / (`k` + `alpha` m)^`beta`, where m is the mean square over a window of `local_size`.

    The window runs ACROSS_CHANNELS, or is a square WITHIN_CHANNEL, where k is always 1.
    """

    option_blocks = ("lrn_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.lrn_param
        self.size = options.local_size
        self.require(self.size % 2, f"local_size must be odd, not {self.size}")
        self.require(self.size <= LARGEST_WINDOW, f"local_size is above {LARGEST_WINDOW}")
        self.across = options.norm_region == LRNParameter.ACROSS_CHANNELS
        if not self.across and options.k != 1:
            self.warn("lrn_param.k has no effect WITHIN_CHANNEL")
        self.k, self.alpha, self.beta = options.k if self.across else 1, options.alpha, options.beta
        self.function, self.gradient = _USUAL_BETA if self.beta == 0.75 else _ANY_BETA

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.require_four_axes(bottom[0])
        images, planes, height, width = bottom[0].shape
        window = (self.size, self.size)
        if self.across:  # an image is one plane, with a channel to a row
            planes, height, width, window = 1, planes, height * width, (self.size, 1)
        size, pad = (height, width), (window[0] // 2, window[1] // 2)
        self.geometry = Geometry.of(
            images=images, groups=planes, size=size, out_size=size, kernel=window, pad=pad
        )
        top[0].reshape(bottom[0].shape)

    def layout(self) -> Layout:
        fits = self.geometry.height + self.size <= lrn_pixels_cpu.MOST_CHANNELS
        return Layout.EITHER if self.across and fits else Layout.DENSE

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y, x = top[0].values, bottom[0].values
        if not (y.is_plain and x.is_plain):
            lrn_pixels_cpu.normalise_pixels(y, x, self.size, self.k, self.alpha, self.beta)
        elif self._is_one_pass():
            lrn_planes_cpu.normalise(y, x, self.size, self.k, self.alpha, self.beta)
        else:
            self._from_mean_squares(self.function, y=y, x=x)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if not propagate_down[0]:
            return
        x, dx, dy = bottom[0].values, bottom[0].grads, top[0].grads
        if self._is_one_pass():
            lrn_planes_cpu.gradient(dx, dy, x, self.size, self.k, self.alpha, self.beta)
            return
        with scratch(*x.shape) as ratios, scratch(*x.shape) as mean:
            self._from_mean_squares(self.gradient, y=ratios, x=x, dx=dx, dy=dy)
            average_pool(mean, ratios, self.geometry)
            _THROUGH_WINDOW(dx=dx, factor=2 * self.alpha * self.beta, x=x, mean=mean)

    def _is_one_pass(self) -> bool:
        return current().cpu_kernels and self.across and self.size <= lrn_planes_cpu.LARGEST_SIZE

    def _from_mean_squares(self, statement: Map, y: View, x: View, **others: View) -> None:
        average_pool(y, x, self.geometry, of_squares=True)
        statement(y=y, x=x, k=self.k, alpha=self.alpha, beta=self.beta, **others)

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return top[0].count * (2 * self.geometry.taps + 4)
