"""What a net may assume of a layer."""

from __future__ import annotations

import enum
from typing import Literal, NamedTuple


class Role(enum.Enum):
    """What a layer can be in a plan, and so which of BaseLayer's optional methods it has."""

    PLAIN = enum.auto()
    PRODUCER = enum.auto()  # applies an epilogue as it stores its one top: `forward_fused`
    AFFINE = enum.auto()  # a scale and a shift for each channel: `epilogue`
    SUM = enum.auto()  # of two bottoms
    ACTIVATION = enum.auto()  # `epilogue`
    GATHERS = enum.auto()  # its bottoms are `parts` of its top
    PICKS = enum.auto()  # its tops are `parts` of its first bottom, or that very memory


class Layout(enum.Enum):
    """How the values that `forward` is given may lie."""

    OWN = enum.auto()  # only the net's own blobs will do
    DENSE = enum.auto()  # at the start of any memory
    PIXELS = enum.auto()  # channels-last, with any pitch and offset
    INTO_PIXELS = enum.auto()  # the same, but the bottom may also be dense
    EITHER = enum.auto()  # all dense, or all channels-last
    ANY = enum.auto()  # with any strides and offset


class Part(NamedTuple):
    """A window on a whole blob: its axes in this order, each from its start on.

    Axes at the end that it always takes whole have no start.
    """

    starts: tuple[int, ...]
    order: tuple[int, ...] | None = None


class Traits(NamedTuple):
    role: Role = Role.PLAIN
    layout: Layout = Layout.DENSE
    is_prologue: bool = False  # a 1 x 1 convolution after it can do its work: `channelwise`
    takes_prologue: bool = False
    fuses_backward: bool = False  # it can take a gradient back through its epilogue too

    in_place: bool = False  # the code is right when a top is its bottom. Else it gets a copy.
    overwrites: bool = True  # running in place changes the values at all
    reads: int | None = None  # how many bottoms' values it needs; of the rest, only the shapes
    smooth_tops: int | None = None  # how many tops a gradient could move; the rest are choices
    backward_reads: tuple[Literal["bottom", "top"], ...] = ("bottom",)  # whose values

    on_host: bool = False  # its passes do more than launch kernels
    random: bool = False  # its launches differ from pass to pass
    varies: bool = False  # its tops' shapes depend on the data, so it reshapes on every pass
    remembers: bool = False  # a pass changes its state, and so cannot be run a second time
    is_loss: bool = False  # it may leave its top out, which has a weight of 1 unless it is given
    is_metric: bool = False  # it judges its first bottom against labels, so `deploy` drops it
    detects: bool = False  # its top is 1 x 1 x K x n, with a row for each box that it finds

    @property
    def repeats(self) -> bool:
        """Whether equal shapes mean equal launches, so that a tape can stand in for the layer."""
        return not (self.on_host or self.random or self.varies)

    def guarded(self) -> Traits:
        """Assume nothing of the passes, for a class whose code is not ours."""
        return Traits(layout=Layout.OWN, on_host=True)._replace(
            in_place=self.in_place,
            backward_reads=self.backward_reads,
            varies=self.varies,
            is_loss=self.is_loss,
        )
