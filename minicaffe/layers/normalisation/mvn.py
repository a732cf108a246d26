"""MVN: mean and variance normalisation."""

from minicaffe.blob import Blob
from minicaffe.device import View, scratch
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map, add
from minicaffe.ops.reduce import dot, total
from minicaffe.plan.traits import Traits

_DIVIDE = Map("y = y / (vsqrt(variance) + eps)")
_GRADIENT = Map(
    "const vec deviation = vsqrt(variance);"
    "dx = (dy - mean) / (deviation + eps) - (deviation > 0.0f ? y * overlap / deviation : 0.0f)"
)


@register("MVN")
class MVN(BaseLayer):
    """Subtracts the mean of each channel of each sample, and divides by its deviation plus `eps`.

    With `across_channels` it takes a whole sample at once. `normalize_variance: false` leaves out
    the division. The top has at least four axes, unless the layer runs in place.
    """

    option_blocks = ("mvn_param",)
    traits = Traits(in_place=True)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.mvn_param
        self.divides, self.eps = options.normalize_variance, options.eps
        self.axis = 1 if options.across_channels else 2
        self.refine(backward_reads=("top",) if self.divides else ())
        self.variance = Blob()

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.rows, self.columns, _ = bottom[0].around(self.axis, len(bottom[0].shape) + self.axis)
        self.share = 1 / max(self.columns, 1)
        self.variance.reshape(self.rows, 1)
        missing = 0 if top[0] is bottom[0] else 4 - len(bottom[0].shape)
        top[0].reshape(*bottom[0].shape, *[1] * missing)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y, x = self._rows(top[0].values), self._rows(bottom[0].values)
        with scratch(self.rows, 1) as mean:
            total(mean, scale=self.share, x=x)
            add(y, x, mean, 1, -1)
        if self.divides:
            dot(self.variance.values, scale=self.share, x=y, y=y)
            _DIVIDE(y=y, variance=self.variance.values, eps=self.eps)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if not propagate_down[0]:
            return
        dx, dy, y = map(self._rows, (bottom[0].grads, top[0].grads, top[0].values))
        with scratch(self.rows, 1) as mean, scratch(self.rows, 1) as overlap:
            total(mean, scale=self.share, x=dy)
            if self.divides:
                dot(overlap, scale=self.share, x=dy, y=y)
                moments = {"mean": mean, "overlap": overlap, "variance": self.variance.values}
                _GRADIENT(dx=dx, dy=dy, y=y, eps=self.eps, **moments)
            else:
                add(dx, dy, mean, 1, -1)

    def _rows(self, view: View) -> View:
        return view.reshape(self.rows, self.columns)
