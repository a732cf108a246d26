"""The Normalize layer of the face recognition forks, which has no weights."""

from minicaffe.blob import Blob
from minicaffe.device import View, scratch
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.ops.map import Map, assign
from minicaffe.ops.reduce import Reduce, dot
from minicaffe.plan.traits import Traits

_SUM = Reduce("l1 > 0.0f ? vabs(x) : x * x")
_FINISH = Map("norm = l1 > 0.0f ? norm + epsilon : vsqrt(norm + epsilon)")
_DIVIDE = Map("y = x / norm")
_SLOPE = "(l1 > 0.0f && y != 0.0f ? y / vabs(y) : y)"  # of the norm
_GRADIENT = Map(f"dx = (dy - {_SLOPE} * along) / divisor + {_SLOPE} * dnorm")
_ZERO, _ONE = View.of([0]), View.of([1])


class UnitNorm(BaseLayer):
    """What a Normalize layer becomes when its definition asks for it."""

    tops = (1, 2)
    option_blocks = ("normalize_param",)
    traits = Traits(in_place=True, backward_reads=("top",))
    epsilon = 1e-6

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.require(
            not self.param.HasField("norm_param"),
            "has norm_param, as SSD's layer with a learned scale does, and also normalize_param or "
            "a second top, as the face recognition forks' layer without one does. Keep one.",
        )
        kind = self.param.normalize_param.normalize_type
        self.require(kind in ("L1", "L2"), f'normalize_type must be "L2" or "L1", not {kind!r}')
        self.is_l1 = kind == "L1"
        self.norms = Blob()

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        (x,) = bottom
        self.require_shape(len(x.shape) <= 4, "at most four axes", x)
        self.shape = (x.num, x.channels, x.height * x.width)
        self.norms.reshape(x.num, 1, x.height * x.width)
        if top[0] is not x:  # in place, the shape is the earlier layer's to set
            top[0].reshape(x.num, x.channels, x.height, x.width)
        for blob in top[1:]:
            blob.reshape(x.num, 1, x.height, x.width)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        x, norms = bottom[0].values.reshape(*self.shape), self.norms.values
        _SUM(norms, x=x, l1=self.is_l1)
        _FINISH(norm=norms, epsilon=self.epsilon, l1=self.is_l1)
        _DIVIDE(y=top[0].values.reshape(*self.shape), x=x, norm=norms)
        for blob in top[1:]:
            assign(blob.values.reshape(*norms.shape), norms)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if not propagate_down[0]:
            return
        options, norms = self.param.normalize_param, self.norms.values
        views = (bottom[0].grads, top[0].grads, top[0].values)
        dx, dy, y = (view.reshape(*self.shape) for view in views)
        dnorm = top[1].grads.reshape(*norms.shape) if options.bp_norm and top[1:] else _ZERO
        divisor = _ONE if options.fix_gradient else norms
        with scratch(*norms.shape) as along:
            dot(along, x=dy, y=y)
            _GRADIENT(dx=dx, dy=dy, y=y, along=along, divisor=divisor, dnorm=dnorm, l1=self.is_l1)
