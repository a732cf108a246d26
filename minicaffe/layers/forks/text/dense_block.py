"""DenseBlock: a whole block of a DenseNet in one layer."""

import contextlib
from collections.abc import Iterator, Sequence

from minicaffe.blob import Blob
from minicaffe.device import View, scratch
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.forks.text.dense_unit import DenseUnit
from minicaffe.layers.registry import register
from minicaffe.layers.seeded import Seeded
from minicaffe.ops.dropout import dropout
from minicaffe.ops.map import assign
from minicaffe.plan.traits import Traits

MOST_TRANSITIONS = 1000  # the deepest published DenseNet has 64 in a block


@register("DenseBlock")
class DenseBlock(Seeded):
    """Appends `growthRate` channels to its input, `numTransition` times over.

    Each transition is batch normalisation, a ReLU and a 3 x 3 convolution, whose filters are stored
    flipped. `use_BC` puts a 1 x 1 convolution, another normalisation and a ReLU before the 3 x 3.

    The parameters are all transitions' 3 x 3 filters, then their scales, biases, means and
    variances. `use_BC` adds five such runs. Last is a counter, which the means and variances are
    divided by unless it is 0. TRAIN sets it to 0, and keeps averages in which the latest batch has
    the share `moving_average_fraction`.
    """

    option_blocks = ("denseblock_param",)
    traits = Traits(backward_reads=("top",))

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.denseblock_param
        count, self.growth = options.numTransition, options.growthRate
        self.require(
            0 < count <= MOST_TRANSITIONS, f"needs a numTransition from 1 to {MOST_TRANSITIONS}"
        )
        self.require(self.growth > 0, "needs a growthRate above 0")
        self.ratio = options.dropout_amount if options.use_dropout and self.training else 0
        self.require(0 <= self.ratio < 1, f"dropout_amount must be in [0, 1), not {self.ratio:g}")
        fraction = options.moving_average_fraction
        self.require(
            0 <= fraction <= 1, f"moving_average_fraction must be in [0, 1], not {fraction:g}"
        )
        self.refine(random=self.ratio > 0, remembers=self.training)
        self.take_seed()

        self.require_shape(bottom[0].channels, "at least one channel", bottom[0])
        self.widths = [bottom[0].channels + t * self.growth for t in range(count)]
        narrow = [4 * self.growth] * count
        self._add_runs(self.growth, narrow if options.use_BC else self.widths, 3, self.widths)
        if options.use_BC:
            self._add_runs(4 * self.growth, self.widths, 1, narrow)
        self.statistics.add(len(self.blobs))
        self.add_param((1,))

        self.transitions = []
        for t in range(count):
            own = range(t, len(self.blobs) - 1, count)
            units = [(own[5], own[1:5]), (own[0], own[6:])] if options.use_BC else [(t, own[1:])]
            self.transitions.append([DenseUnit(self, *unit, fraction) for unit in units])

    def _add_runs(self, outputs: int, inputs: list[int], side: int, normalised: list[int]) -> None:
        options = self.param.denseblock_param
        for width in inputs:
            self.add_param((outputs, width, side, side), options.Filter_Filler)
        scale = options.BN_Scaler_Filler if options.HasField("BN_Scaler_Filler") else 1.0
        for filler in (scale, options.BN_Bias_Filler, 0.0, 1.0):
            for width in normalised:
                self.add_param((1, width, 1, 1), filler)
        self.statistics.update(range(len(self.blobs) - 2 * len(inputs), len(self.blobs)))

    def explain_count(self, count: int) -> str:
        return "It has 5 for each of numTransition, or 10 with use_BC, and a counter."

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        blob = bottom[0]
        fits = len(blob.shape) == 4 and blob.channels == self.widths[0] and all(blob.shape[2:])
        self.require_shape(fits, f"N x {self.widths[0]} x H x W", blob)
        top[0].reshape(blob.num, self.widths[-1] + self.growth, *blob.shape[2:])
        Blob(self.transitions[0][0].output_shape(blob.values))  # refuses too large a bottleneck

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.passes += 1
        y = top[0].values
        assign(y[:, : self.widths[0]], bottom[0].values)
        for t, (units, width) in enumerate(zip(self.transitions, self.widths)):
            with _through(units, y[:, :width], again=False) as new:
                self._drop(new, t)
                assign(y[:, width : width + self.growth], new)
        if self.training and y.count:
            assign(self.blobs[-1].values, 0)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        y = top[0].values
        with scratch(*y.shape) as dy, scratch(y.shape[0], self.growth, *y.shape[2:]) as dnew:
            assign(dy, top[0].grads)
            for t, width in reversed(list(enumerate(self.widths))):
                assign(dnew, dy[:, width : width + self.growth])
                self._drop(dnew, t)
                _back_through(self.transitions[t], dy[:, :width], dnew, y[:, :width])
            if propagate_down[0]:
                assign(bottom[0].grads, dy[:, : self.widths[0]])

    def _drop(self, view: View, t: int) -> None:
        if self.ratio:
            number = self.passes * len(self.widths) + t
            dropout(view, view, self.ratio, 1 / (1 - self.ratio), self.seed_of_rank, number)

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        weights = sum(unit.filters.count for units in self.transitions for unit in units)
        return 2 * weights * top[0].count // top[0].channels


@contextlib.contextmanager
def _through(units: Sequence[DenseUnit], x: View, again: bool) -> Iterator[View]:
    """Lend what the units make of x. `again` repeats a pass, and so leaves the statistics alone."""
    with contextlib.ExitStack() as loans:
        for unit in units:
            y = loans.enter_context(scratch(*unit.output_shape(x)))
            if not again:
                unit.take_statistics(x)
            unit.forward(y, x)
            x = y
        yield x


def _back_through(units: Sequence[DenseUnit], dx: View, dy: View, x: View) -> None:
    """Add to dx."""
    if len(units) == 1:
        units[0].backward(dx, dy, x)
        return
    with _through(units[:1], x, again=True) as narrow, scratch(*narrow.shape) as dnarrow:
        assign(dnarrow, 0)
        units[1].backward(dnarrow, dy, narrow)
        units[0].backward(dx, dnarrow, x)
