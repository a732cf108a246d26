"""BN: the batch normalisation of SegNet and ENet, and that of PSPNet."""

from collections.abc import Sequence

from minicaffe.blob import Blob
from minicaffe.device import Derived, View
from minicaffe.formats.blobs import StoredBlob
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops import batch_norm
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.map import Map, add, assign
from minicaffe.ops.reduce import Reduce, dot, total
from minicaffe.plan.traits import Role, Traits

_SEGNET_FIELDS = {"scale_filler", "shift_filler", "bn_mode"}
_INVERSE_STD = Map("inverse = 1.0f / vsqrt(variance + epsilon)")
_FOLD = Map("scale = slope * inverse; shift = bias - mean * scale")
_SLOPE_GRADIENT = Reduce("dy * (x - mean) * inverse")
_VARIANCE_GRADIENT = Map("dx += share * dy * normal * vsqrt(variance + epsilon)")


@register("BN")
class BN(BaseLayer):
    """Normalises each channel, then scales and shifts it. The fields tell two layers apart.

    SegNet's has a scale and a shift, and in `bn_mode: LEARN` uses the batch's statistics in both
    phases. PSPNet's also stores a mean and a variance, and uses those in TEST or if `frozen`.
    With `inverse_std` it stores 1 / sqrt(variance + eps) for the variance, as Cysu's fork did.
    Where the batch's statistics are used, a second and a third top get its mean and variance.
    """

    tops = (1, 3)
    option_blocks = ("bn_param",)
    traits = Traits(in_place=True)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.bn_param
        given = {field.name for field, _ in options.ListFields()}
        segnet, pspnet = sorted(given & _SEGNET_FIELDS), sorted(given - _SEGNET_FIELDS)
        self.require(not (segnet and pspnet), f"mixes SegNet's {segnet} with PSPNet's {pspnet}")
        stores = bool(pspnet) or len(self.param.param) == 4
        self.channels = bottom[0].channels
        shape = (1, self.channels, 1, 1)
        fillers = ("slope_filler", "bias_filler") if stores else ("scale_filler", "shift_filler")
        for name, usual in zip(fillers, (1.0, 0.0)):
            self.add_param(shape, getattr(options, name) if name in given else usual)
        if stores:
            self.add_param(shape)
            self.add_param(shape, float(options.frozen))
            self.statistics = {2, 3}
        elif not (given or self.training or top[1:]):  # only weights can tell which layer this is
            self.spare = [Blob(shape), Blob(shape)]
        self.require(
            self.uses_batch or len(top) == 1,
            "has tops for the batch's mean and variance only where it uses them: in bn_mode LEARN",
        )
        self.momentum = options.momentum
        self.require(self.epsilon >= 0, f"eps cannot be negative, but is {self.epsilon:g}")
        self.refine(backward_reads=() if self.uses_batch and not self.spare else ("bottom",))
        self.refine(role=Role.PLAIN if self.uses_batch else Role.AFFINE)
        self.refine(remembers=self.stores and self.uses_batch)
        self.normal = Blob()
        self.mean, self.variance = View.zeros(self.channels), View.zeros(self.channels)
        self._inverse = View.zeros(self.channels)
        self._affine = View.zeros(2, self.channels)
        self._folded: Derived[Epilogue] = Derived()

    @property
    def stores(self) -> bool:
        return len(self.blobs) == 4

    @property
    def uses_batch(self) -> bool:
        options = self.param.bn_param
        if self.stores:
            return self.training and not options.frozen
        return options.bn_mode == options.LEARN

    @property
    def epsilon(self) -> float:
        return self.param.bn_param.eps if self.stores else 1e-9

    def arrange(self, stored: Sequence[StoredBlob]) -> Sequence[StoredBlob]:
        return [blob.as_vector((1, self.channels, 1, 1)) for blob in stored]

    def explain_count(self, count: int) -> str:
        return (
            "SegNet's BN has 2, and PSPNet's 4. The fields of bn_param tell which is meant: "
            '"bn_mode" the first, "momentum" the second.'
        )

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        blob = bottom[0]
        self.require_shape(blob.channels == self.channels, f"{self.channels} channels", blob)
        self.shape = (blob.num, self.channels, blob.around(1)[2])
        self.normal.reshape(self.shape)
        top[0].reshape(blob.shape)
        for moment in top[1:]:
            moment.reshape(1, self.channels, 1, 1)

    def epilogue(self) -> Epilogue:
        if self.uses_batch or not self.stores:
            scale, shift, *_ = self._vectors()
            return Epilogue(scale, shift)
        sources = [blob.values.memory for blob in self.blobs]
        return self._folded.get(sources, self._affine.memory, self._fold)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y, x = self._planes(top[0].values, bottom[0].values)
        affine = self.epilogue()
        if not self.uses_batch:
            affine.apply(y, x)
            return
        affine = affine._replace(raw=self.normal.values if self.runs_backward else None)
        batch_norm.normalise(y, x, self.mean, self.variance, self.epsilon, affine)
        for blob, moment in zip(top[1:], (self.mean, self.variance)):
            assign(blob.values.reshape(self.channels), moment)
        spread = self._invert(self.variance) if self.param.bn_param.inverse_std else self.variance
        for stored, latest in zip(self._vectors()[2:], (self.mean, spread)):
            add(stored, stored, latest, self.momentum, 1 - self.momentum)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        x, dx, dy = self._planes(bottom[0].values, bottom[0].grads, top[0].grads)
        if grads := self.param_grads(0):
            self._add_scale_gradient(grads.reshape(-1, 1), dy, x)
        if grads := self.param_grads(1):
            total(grads.reshape(-1, 1), accumulate=True, x=dy)
        if propagate_down[0]:
            Epilogue(self.epilogue().scale).apply(dx, dy)
            if self.uses_batch:
                normal = (self.normal.values, self.variance, self.epsilon)
                batch_norm.normalise_gradient(dx, dx, *normal, NOTHING, None, None)
            if dx.count:
                self._add_moment_gradients(dx, *(blob.grads.reshape(-1, 1) for blob in top[1:]))

    def _add_moment_gradients(
        self, dx: View, d_mean: View | None = None, d_variance: View | None = None
    ) -> None:
        share = self.channels / dx.count
        if d_mean:
            add(dx, dx, d_mean, 1, share)
        if d_variance:
            batch = {"normal": self.normal.values, "variance": self.variance.reshape(-1, 1)}
            _VARIANCE_GRADIENT(dx=dx, dy=d_variance, share=2 * share, epsilon=self.epsilon, **batch)

    def _add_scale_gradient(self, grads: View, dy: View, x: View) -> None:
        if self.stores and not self.uses_batch:
            mean, inverse = self._vectors()[2].reshape(-1, 1), self._stored_inverse().reshape(-1, 1)
            _SLOPE_GRADIENT(grads, accumulate=True, dy=dy, x=x, mean=mean, inverse=inverse)
        else:
            dot(grads, accumulate=True, x=dy, y=self.normal.values if self.uses_batch else x)

    def _fold(self) -> Epilogue:
        stored = dict(zip(("slope", "bias", "mean"), self._vectors()))
        _FOLD(
            scale=self._affine[0], shift=self._affine[1], inverse=self._stored_inverse(), **stored
        )
        return Epilogue(self._affine[0], self._affine[1])

    def _stored_inverse(self) -> View:
        stored = self._vectors()[3]
        return stored if self.param.bn_param.inverse_std else self._invert(stored)

    def _invert(self, variance: View) -> View:
        _INVERSE_STD(inverse=self._inverse, variance=variance, epsilon=self.epsilon)
        return self._inverse

    def _vectors(self) -> list[View]:
        return [blob.values.reshape(self.channels) for blob in self.blobs]

    def _planes(self, *views: View) -> list[View]:
        return [view.reshape(*self.shape) for view in views]
