"""BatchNorm."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minicaffe.blob import Blob
from minicaffe.device import Derived, View
from minicaffe.formats.blobs import StoredBlob
from minicaffe.formats.solver_state import stored_count
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops import batch_norm
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.map import Map
from minicaffe.ops.prepare_weights import fold_affines, normaliser
from minicaffe.ops.reduce import Reduce, dot, total
from minicaffe.plan.traits import Role, Traits

# NVIDIA's stored mean and variance are averages, which its first two passes set outright.
_AVERAGE = Map("mean = passes < 2.0f ? latest : fraction * mean + (1.0f - fraction) * latest")
_COUNT_PASS = Map("passes = passes < 2.0f ? passes + 1.0f : passes")
_SCALE_GRADIENT = Reduce("dy * (x * factor + shift)")
_STORED_ONE = StoredBlob(np.ones(1, np.float32))
_NVIDIAS_LEAST_EPSILON = 1e-5


@register("BatchNorm")
class BatchNorm(BaseLayer):
    """Gives each channel mean 0 and variance 1. A Scale layer after it adds the learned part.

    TRAIN uses the batch's statistics and adds them to the three parameters; TEST uses those.
    `use_global_stats` overrides the phase. With NVIDIA's `scale_bias` or Intel's `use_weight_bias`,
    it has a learned scale and bias of its own, as parameters 3 and 4.
    """

    option_blocks = ("batch_norm_param",)
    traits = Traits(in_place=True)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.batch_norm_param
        self.follows_phase = not options.HasField("use_global_stats")
        self.uses_stored = not self.training if self.follows_phase else options.use_global_stats
        self.fraction = options.moving_average_fraction
        self.require(options.eps >= 0, f"eps cannot be negative, but is {options.eps:g}")
        is_intels = options.use_weight_bias or options.HasField("filler")
        has_filler = options.HasField("scale_filler") or options.HasField("bias_filler")
        self.keeps_averages = options.scale_bias or (has_filler and not is_intels)
        self.channels = bottom[0].channels
        self.add_param((self.channels,))
        self.add_param((self.channels,))
        self.add_param((1,), float(self.keeps_averages))
        self.statistics = {0, 1, 2}
        self.refine(backward_reads=() if self.uses_stored else ("top",))
        self.refine(remembers=not self.uses_stored)
        if self.keeps_averages or options.use_weight_bias:
            self._add_own_scale()
        elif self.uses_stored and not self.training:
            self.spare = [Blob(self.channels), Blob(self.channels)]
        if self.uses_stored:
            self.refine(role=Role.AFFINE)
        elif not self.has_scale:
            self.refine(role=Role.PRODUCER, fuses_backward=True)
        self.mean, self.variance = View.zeros(self.channels), View.zeros(self.channels)
        self._passes, self._normal = View.zeros(1), Blob()
        self._affine, self._scaled = View.zeros(2, self.channels), View.zeros(2, self.channels)
        self._stored: Derived[Epilogue] = Derived()

    def _add_own_scale(self) -> None:
        options = self.param.batch_norm_param
        given = [name for name in ("scale_filler", "filler") if options.HasField(name)]
        self.add_param((self.channels,), getattr(options, given[0]) if given else 1.0)
        self.add_param((self.channels,), options.bias_filler)
        self.refine(backward_reads=("bottom",) if self.uses_stored else ())
        for spec in self.param.param[3:] if self.keeps_averages else ():
            if (spec.lr_mult, spec.decay_mult) != (1, 1):
                self.warn("as in NVIDIA's fork, its scale and bias have lr_mult and decay_mult 1")
                spec.lr_mult = spec.decay_mult = 1

    @property
    def has_scale(self) -> bool:
        return len(self.blobs) == 5

    @property
    def epsilon(self) -> float:
        options = self.param.batch_norm_param
        is_nvidias = self.has_scale and not options.use_weight_bias
        return max(options.eps, _NVIDIAS_LEAST_EPSILON * is_nvidias)

    def arrange(self, stored: Sequence[StoredBlob]) -> Sequence[StoredBlob]:
        if len(stored) not in (3, 5):
            return stored
        if len(stored) == 5 and not self.param.batch_norm_param.use_weight_bias:
            stored = self._in_nvidias_order(stored)
        sizes = (self.channels, self.channels, 1, self.channels, self.channels)
        mean, variance, weight, *own = (blob.as_vector([n]) for blob, n in zip(stored, sizes))
        # Sums with a weight of 0 are 0 themselves. These are averages, from NVIDIA's fork.
        if weight.fits([1]) and not weight.values.any() and variance.values.any():
            weight = _STORED_ONE
        return [mean, variance, weight, *own]

    def _in_nvidias_order(self, stored: Sequence[StoredBlob]) -> Sequence[StoredBlob]:
        third, last = stored[2].values, stored[4].values
        is_unused = third.size == 1 and third.item() in (0, 1)
        if last.size == 1 and (third.size > 1 or (not is_unused and last.item() in (0, 1))):
            return [*stored[2:4], _STORED_ONE, *stored[:2]]  # the older order has the scale first
        self.require(
            self.keeps_averages or is_unused or third.size != 1,
            "its weights have a scale and a bias, and a third blob that Intel's fork would divide "
            "the mean and variance by, and NVIDIA's would not. In batch_norm_param, say "
            '"use_weight_bias: true" for Intel\'s or "scale_bias: true" for NVIDIA\'s.',
        )
        return stored

    def explain_count(self, count: int) -> str:
        if count == 5:
            return (
                "The last two are a scale and a bias. To train with them, add to batch_norm_param "
                '"scale_bias: true" for NVIDIA\'s fork, or "use_weight_bias: true" for Intel\'s.'
            )
        return "BatchNorm has 3, or 5 if batch_norm_param gives it a scale and a bias of its own."

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        blob = bottom[0]
        self.require_shape(blob.channels == self.channels, f"{self.channels} channels", blob)
        self.shape = (blob.num, self.channels, blob.around(1)[2])
        self._normal.reshape(self.shape)
        top[0].reshape(blob.shape)

    def epilogue(self) -> Epilogue:
        if not self.uses_stored:
            return self._own()
        sources = [blob.values.memory for blob in self.blobs]
        return self._stored.get(sources, self._affine.memory, self._from_stored)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y, x, epilogue = top[0].values, bottom[0].values, self.epilogue()
        if self.uses_stored:
            epilogue.apply(self._planes(y), self._planes(x))
        else:
            kept = self._normal.values if self.has_scale and self.runs_backward else None
            self.forward_fused(y, x, epilogue._replace(raw=kept))

    def forward_fused(self, y: View, x: View, epilogue: Epilogue) -> None:
        """Use the batch's statistics."""
        planes = self._planes(y), self._planes(x)
        running = None if self.keeps_averages else self._running_sums()
        batch_norm.normalise(*planes, self.mean, self.variance, self.epsilon, epilogue, running)
        if self.keeps_averages:
            for blob, latest in zip(self.blobs, (self.mean, self.variance)):
                _AVERAGE(
                    mean=blob.values, latest=latest, fraction=self.fraction, passes=self._passes
                )
            _COUNT_PASS(passes=self._passes)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        self._add_own_gradients(self._planes(top[0].grads), self._planes(bottom[0].values))
        if propagate_down[0] and self.uses_stored:
            # As forward left it: a layer that shares the statistics may have moved them since.
            scaling = Epilogue((self._scaled if self.has_scale else self._affine)[0])
            scaling.apply(self._planes(bottom[0].grads), self._planes(top[0].grads))
        elif propagate_down[0] and self.has_scale:
            dx = self._planes(bottom[0].grads)
            Epilogue(self._own().scale).apply(dx, self._planes(top[0].grads))
            normal = (self._normal.values, self.variance, self.epsilon)
            batch_norm.normalise_gradient(dx, dx, *normal, NOTHING, None, None)
        elif propagate_down[0]:
            self.backward_fused(top[0], bottom[0], NOTHING, None, None)

    def backward_fused(
        self, top: Blob, bottom: Blob, epilogue: Epilogue, scale: View | None, shift: View | None
    ) -> None:
        dx, dy, normal = map(self._planes, (bottom.grads, top.grads, top.values))
        statistics = (self.variance, self.epsilon)
        batch_norm.normalise_gradient(dx, dy, normal, *statistics, epilogue, scale, shift)

    def state(self) -> Any:
        return int(self._passes.read()[0]) if self.keeps_averages else None

    def restore(self, state: Any) -> None:
        self._passes.write(stored_count(state or 0))

    def _running_sums(self) -> batch_norm.Running:
        """Caffe stores sums of means and variances, whose weights add up to the third parameter."""
        mean, variance, weight = (blob.values for blob in self.blobs[:3])
        count = self.shape[0] * self.shape[2]
        unbiased = count / (count - 1) if count > 1 else 1
        return batch_norm.Running(mean, variance, weight, self.fraction, 1, unbiased)

    def _add_own_gradients(self, dy: View, x: View) -> None:
        if (grads := self.param_grads(3)) and self.uses_stored:
            scale, shift = (self._affine[row].reshape(-1, 1) for row in range(2))
            _SCALE_GRADIENT(
                grads.reshape(-1, 1), accumulate=True, dy=dy, x=x, factor=scale, shift=shift
            )
        elif grads:
            dot(grads.reshape(-1, 1), accumulate=True, x=dy, y=self._normal.values)
        if grads := self.param_grads(4):
            total(grads.reshape(-1, 1), accumulate=True, x=dy)

    def _own(self) -> Epilogue:
        return Epilogue(self.blobs[3].values, self.blobs[4].values) if self.has_scale else NOTHING

    def _planes(self, view: View) -> View:
        return view.reshape(*self.shape)

    def _from_stored(self) -> Epilogue:
        mean, variance, weight = (blob.values for blob in self.blobs[:3])
        scale, shift = self._affine[0], self._affine[1]
        normaliser(
            scale, shift, mean, variance, None if self.keeps_averages else weight, self.epsilon
        )
        if not self.has_scale:
            return Epilogue(scale, shift)
        fold_affines(self._scaled[0], self._scaled[1], (scale, shift), self._own()[:2])
        return Epilogue(self._scaled[0], self._scaled[1])
