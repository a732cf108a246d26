"""BatchNorm."""

from minicaffe.blob import Blob
from minicaffe.device import Derived, View
from minicaffe.layers.base import Blobs, Flags, Producer
from minicaffe.layers.registry import register
from minicaffe.ops import batch_norm
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.map import Map

# The stored mean and variance are sums, whose weights add up to the third parameter.
_FROM_SUMS = Map(
    "const vec share = weight == 0.0f ? 0.0f : 1.0f / weight;"
    "scale = 1.0f / vsqrt(variance * share + epsilon); shift = -mean * share * scale"
)
_REMEMBER = Map("sum = fraction * sum + factor * latest")
_ONE = View.of([1])


@register("BatchNorm")
class BatchNorm(Producer):
    """Gives each channel mean 0 and variance 1. A Scale layer after it adds the learned part.

    TRAIN uses the batch's statistics and adds them to the three parameters; TEST uses those.
    `use_global_stats` overrides the phase.
    """

    option_blocks = ("batch_norm_param",)
    works_in_place = True

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.batch_norm_param
        chosen = options.HasField("use_global_stats")
        self.uses_stored = options.use_global_stats if chosen else not self.training
        self.epsilon, self.fraction = options.eps, options.moving_average_fraction
        self.require(self.epsilon >= 0, f"eps cannot be negative, but is {self.epsilon:g}")
        self.channels = bottom[0].channels
        for size in (self.channels, self.channels, 1):
            self.add_param((size,))
        self.statistics = {0, 1, 2}
        self.backward_reads = () if self.uses_stored else ("top",)
        self.epilogue_kind = "linear" if self.uses_stored else None
        self.mean, self.variance = View.zeros(self.channels), View.zeros(self.channels)
        self._affine = View.zeros(2, self.channels)
        self._composed = View.zeros(2, self.channels)
        self._stored: Derived[Epilogue] = Derived()

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        blob = bottom[0]
        self.require_shape(blob.channels == self.channels, f"{self.channels} channels", blob)
        self.shape = (blob.num, self.channels, blob.around(1)[2])
        top[0].reshape(blob.shape)

    def epilogue(self, channels: int) -> Epilogue:
        return self._stored.get([blob.values.memory for blob in self.blobs], self._from_sums)

    def forward_fused(self, bottom: Blobs, top: Blobs, epilogue: Epilogue) -> None:
        if self.uses_stored:
            whole = self.epilogue(self.channels).then(epilogue, self._composed)
            whole.apply(self._planes(top[0].values), self._planes(bottom[0].values))
        else:
            self.normalise(bottom[0], top[0], epilogue)

    def normalise(self, bottom: Blob, top: Blob, then: Epilogue, kept: Blob | None = None) -> None:
        """Use the batch's statistics. `kept` gets the values from before the epilogue."""
        y, x = self._planes(top.values), self._planes(bottom.values)
        normal = self._planes(kept.values) if kept else None
        batch_norm.normalise(y, normal, x, self.mean, self.variance, self.epsilon, then)
        count = self.shape[0] * self.shape[2]
        unbiased = count / (count - 1) if count > 1 else 1
        for blob, latest, factor in zip(
            self.blobs, (self.mean, self.variance, _ONE), (1, unbiased, 1)
        ):
            _REMEMBER(sum=blob.values, fraction=self.fraction, factor=factor, latest=latest)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0] and self.uses_stored:
            scaling = Epilogue(self.epilogue(self.channels).scale)
            scaling.apply(self._planes(bottom[0].grads), self._planes(top[0].grads))
        elif propagate_down[0]:
            self.backward_fused(top[0], bottom[0], Epilogue(), None, None)

    def backward_fused(
        self,
        kept: Blob,
        bottom: Blob,
        then: Epilogue,
        scale_grads: View | None,
        shift_grads: View | None,
    ) -> None:
        """Run backward through the epilogue that `normalise` applied, and through this layer."""
        dx, dy, normal = map(self._planes, (bottom.grads, kept.grads, kept.values))
        batch_norm.normalise_gradient(
            dx, dy, normal, self.variance, self.epsilon, then, scale_grads, shift_grads
        )

    def _planes(self, view: View) -> View:
        return view.reshape(*self.shape)

    def _from_sums(self) -> Epilogue:
        mean, variance, weight = (blob.values for blob in self.blobs)
        scale, shift = self._affine[0], self._affine[1]
        _FROM_SUMS(
            scale=scale,
            shift=shift,
            mean=mean,
            variance=variance,
            weight=weight,
            epsilon=self.epsilon,
        )
        return Epilogue(scale, shift)
