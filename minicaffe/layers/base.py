"""The class that every layer type extends."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from minicaffe.blob import Blob, BlobVec
from minicaffe.device import Fault, View
from minicaffe.errors import DefinitionError, MinicaffeError, ShapeError, shape_text
from minicaffe.formats.blobs import StoredBlob
from minicaffe.glog import logger
from minicaffe.layers import fillers
from minicaffe.ops.epilogue import Epilogue
from minicaffe.proto.caffe_pb2 import TRAIN, FillerParameter
from minicaffe.proto.definition import LayerDefinition

Blobs = Sequence[Blob]
Flags = Sequence[bool]
Reads = tuple[Literal["bottom", "top"], ...]
EpilogueKind = Literal["linear", "rectifier"] | None


class BaseLayer:
    """A layer type is four methods: `setup`, `reshape`, `forward` and `backward`.

    The first two never touch a device. `forward` writes every top on every pass, and no gradient.
    `backward` overwrites the bottoms' gradients, adds to the parameters', and can be repeated.
    Errors are raised without the layer's name, which the net adds.
    """

    bottoms: tuple[int, int | None] = (1, 1)  # the fewest and the most; None is no limit
    tops: tuple[int, int | None] = (1, 1)
    option_blocks: tuple[str, ...] = ()  # the `*_param` blocks that it reads; others get a warning
    makes_missing_tops = False  # whether tops may be left out of the definition, as a loss's may
    # Whether the code is right when a top is its bottom. If not, the net passes it a copy.
    works_in_place = False
    # Whose values `backward` reads. If an in-place layer overwrites those, the net keeps a copy.
    backward_reads: Reads = ("bottom",)
    overwrites = True  # whether running in place changes the values at all
    always_reshapes = False  # else `reshape` runs only when a shape has changed
    # Fusion: see `epilogue` and `forward_fused`.
    epilogue_kind: EpilogueKind = None
    takes_epilogue = False

    def __init_subclass__(cls) -> None:
        # Fusion would pass over a `forward` that a subclass has replaced.
        if "forward" in vars(cls) and not {"epilogue", "forward_fused"} & set(vars(cls)):
            cls.epilogue_kind, cls.takes_epilogue = None, False

    def __init__(self, definition: LayerDefinition) -> None:
        self.definition = definition
        self.param = definition.param
        self.name: str = self.param.name
        self.type: str = self.param.type
        self.phase: int = self.param.phase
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

    def epilogue(self, channels: int) -> Epilogue:
        """Describe this layer to the one before it, which then does its work while storing."""
        raise NotImplementedError

    def forward_fused(self, bottom: Blobs, top: Blobs, epilogue: Epilogue) -> None:
        """Run forward, and apply an epilogue along axis 1 of the top."""
        raise NotImplementedError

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

    def set_up(self, bottom: Blobs, top: Blobs) -> None:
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
        self.reshape(bottom, top)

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


class Producer(BaseLayer):
    """A layer that can apply the in-place layers after it as it stores its result."""

    takes_epilogue = True

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.forward_fused(bottom, top, Epilogue())

    def forward_fused(self, bottom: Blobs, top: Blobs, epilogue: Epilogue) -> None:
        raise NotImplementedError
