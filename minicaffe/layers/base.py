"""The class that every layer type extends."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minicaffe.blob import Blob, BlobVec
from minicaffe.device import Fault, View
from minicaffe.errors import DefinitionError, MinicaffeError, ShapeError, shape_text
from minicaffe.formats.blobs import StoredBlob
from minicaffe.glog import logger
from minicaffe.layers import fillers
from minicaffe.ops.channelwise_cpu import Channelwise, Prologue
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.plan.traits import Layout, Part, Role, Traits
from minicaffe.proto.caffe_pb2 import TRAIN, FillerParameter
from minicaffe.proto.definition import LayerDefinition

Blobs = Sequence[Blob]
Flags = Sequence[bool]


class BaseLayer:
    """A layer type is four methods: `setup`, `reshape`, `forward` and `backward`.

    The first two never touch a device. `forward` writes every top on every pass, and no gradient.
    `backward` overwrites the bottoms' gradients, adds to the parameters', and can be repeated.
    Errors are raised without the layer's name, which the net adds.
    """

    bottoms: tuple[int, int | None] = (1, 1)  # the fewest and the most; None is no limit
    tops: tuple[int, int | None] = (1, 1)
    option_blocks: tuple[str, ...] = ()  # the `*_param` blocks that it reads; others get a warning
    traits = Traits()

    def __init__(self, definition: LayerDefinition) -> None:
        self.definition = definition
        self.param = definition.param
        self.name: str = self.param.name
        self.type: str = self.param.type
        self.phase: int = self.param.phase
        self.is_foreign = not type(self).__module__.startswith("minicaffe.")
        self.blobs = BlobVec()
        self.fillers: dict[int, FillerParameter] = {}
        self.stated_fillers: set[int] = set()  # those that the definition asks for
        self.spare: list[Blob] = []  # parameters that join `blobs` only if loaded weights have them
        self.runs_backward = True  # if not, `forward` need save nothing for it
        self.frozen: set[int] = set()  # the parameters that get no gradient
        self.statistics: set[int] = set()  # those that `forward` updates, and never a solver

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        """Read and check the options, and declare parameters with `add_param`."""

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        """Check the bottoms' shapes and set the tops'. By default the top is like the bottom."""
        top[0].reshape(bottom[0].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        raise NotImplementedError

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        """Write the gradient of each bottom whose flag is set."""

    def has_gradient(self, bottom_index: int) -> bool:
        """Say whether a bottom can get a gradient at all. Labels and indices cannot."""
        return type(self).backward is not BaseLayer.backward

    @property
    def refuses_backward(self) -> bool:
        """Whether it ought to pass a gradient back, but cannot, and so raises."""
        return False

    def layout(self) -> Layout:
        """Say how the values may lie at the present shapes, on the device in use."""
        return self.traits.layout

    # A layer has those of the next methods that its traits promise.

    def epilogue(self) -> Epilogue:
        """Describe this layer as a stage of an epilogue. A producer's own stage is its bias."""
        return NOTHING

    def forward_fused(self, y: View, x: View, epilogue: Epilogue) -> None:
        """Run forward, with an epilogue along axis 1 of the top in place of the layer's own."""
        raise NotImplementedError

    def channelwise(self) -> Channelwise:
        """Describe this layer as a prologue."""
        raise NotImplementedError

    def forward_after(self, prologue: Prologue, y: View, x: View, epilogue: Epilogue) -> None:
        """Like `forward_fused`, on what the prologue makes of x."""
        raise NotImplementedError

    def affine_grads(self) -> tuple[View | None, View | None] | None:
        """If the stage's scale and shift are the very parameters, return their gradients."""
        return None

    def backward_fused(
        self, top: Blob, bottom: Blob, epilogue: Epilogue, scale: View | None, shift: View | None
    ) -> None:
        """Run back through an epilogue, adding to its `affine_grads`, and through this layer."""
        raise NotImplementedError

    def parts(self, bottom: Blobs, top: Blobs) -> list[Part]:
        """Say where each bottom lies in the top, or each top in the first bottom."""
        return [Part(())] * len(top)

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        """Count the forward pass's arithmetic. The default is one operation for each output."""
        return sum(blob.count for blob in top)

    def arrange(self, stored: Sequence[StoredBlob]) -> Sequence[StoredBlob]:
        """Return a file's blobs as this layer keeps them, where a fork stores them otherwise."""
        return stored

    def explain_count(self, count: int) -> str:
        """Say why a file may hold `count` blobs for this layer, which has another number."""
        if self.blobs:
            return "Does bias_term differ?"
        return "Was it trained as another type, such as PReLU? If its weights must go, rename it."

    def state(self) -> Any:
        """Return, in a form that JSON can hold, what `restore` needs to go on from here."""
        return None

    def restore(self, state: Any) -> None:
        """Go on from a `state()`: the same records and the same random numbers come next."""

    @property
    def public(self) -> Any:
        """What `net.layers` shows for this layer."""
        return self

    @property
    def training(self) -> bool:
        return self.phase == TRAIN

    def attach(self, bottom: Blobs, top: Blobs) -> None:
        """Count the blobs, then run `setup` and `reshape`. Nets and outer layers call this."""
        for what, count, (fewest, most) in (
            ("bottom", len(bottom), self.bottoms),
            ("top", len(top), self.tops),
        ):
            wanted = f"at least {fewest}" if most is None else f"{fewest} to {most}"
            self.require(
                fewest <= count <= (count if most is None else most),
                f"takes {fewest if fewest == most else wanted} {what} blob(s), but has {count}",
            )
        self.setup(bottom, top)
        if self.is_foreign:
            self.traits = self.traits.guarded()
        self.reshape(bottom, top)

    def refine(self, **traits: Any) -> None:
        """Change the traits that depend on the options. `setup` calls this."""
        self.traits = self.traits._replace(**traits)

    def add_param(self, shape: Sequence[int], filler: FillerParameter | float = 0.0) -> Blob:
        """Declare the next parameter. It is filled later, unless weights are loaded into it."""
        if not isinstance(filler, FillerParameter):
            filler = FillerParameter(value=filler)
        elif filler.ListFields():
            self.stated_fillers.add(len(self.blobs))
        blob = Blob(shape)
        fillers.check(filler, blob.shape)
        self.fillers[len(self.blobs)] = filler
        self.blobs.append(blob)
        return blob

    def param_grads(self, index: int) -> View | None:
        """Return the gradient that `backward` adds to, or None if there is none to compute."""
        if index >= len(self.blobs) or index in self.frozen:
            return None
        return self.blobs[index].grads

    def index_fault(self, noun: str) -> Fault:
        """Make the fault that this layer's kernels pass to `checked_index`."""
        return Fault.for_index(self.definition.describe(), noun)

    def require(self, condition: object, problem: str) -> None:
        """Refuse a definition unless `condition` holds."""
        if not condition:
            raise DefinitionError(problem)

    def require_shape(self, condition: object, expected: str, *found: Blob) -> None:
        """Refuse blobs unless `condition` holds. `expected` completes 'expected ...'."""
        if not condition:
            shapes = " and ".join(shape_text(blob.shape) for blob in found)
            raise ShapeError(f"expected {expected}, but found {shapes}")

    def require_four_axes(self, blob: Blob) -> None:
        self.require_shape(len(blob.shape) == 4, "four axes: N x C x H x W", blob)

    def refuse_in_place(self) -> None:
        self.require(
            set(self.param.bottom).isdisjoint(self.param.top),
            "cannot run in place; give its top a name of its own",
        )

    def warn(self, problem: str) -> None:
        logger.warning("%s: %s", self.definition.describe(), problem)

    def locate(self, error: MinicaffeError) -> MinicaffeError:
        """Put this layer's place and name in front of an error's message."""
        if not error.located:
            error.args, error.located = (f"{self.definition.describe()}: {error}",), True
        return error


class Stage(BaseLayer):
    """A layer that is nothing but its `epilogue`, which the layer before it may apply."""

    traits = Traits(Role.ACTIVATION, in_place=True)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.epilogue().apply(top[0].values, bottom[0].values)
