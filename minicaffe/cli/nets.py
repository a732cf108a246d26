"""Makes the net that a command's flags describe. It obeys those that the command has."""

from argparse import Namespace
from collections.abc import Mapping, Sequence

from minicaffe.blob import Blob
from minicaffe.cli.common import choose_device, given_shapes
from minicaffe.errors import UsageError
from minicaffe.formats.prototxt import read_net
from minicaffe.glog import logger
from minicaffe.graph.rules import is_included, state_for
from minicaffe.layers import registry
from minicaffe.layers.data import stand_ins
from minicaffe.layers.data.input import shapeless_tops
from minicaffe.net.engine import Engine
from minicaffe.net.net import Net
from minicaffe.net.wiring import Wiring, wire
from minicaffe.proto.caffe_pb2 import TEST, TRAIN, LayerParameter, NetState, Phase
from minicaffe.proto.definition import NetDefinition

Shapes = Mapping[str, Sequence[int]]


def read_model(flags: Namespace) -> NetDefinition:
    return read_net(flags.model, registry.declared_blocks())


def wire_model(flags: Namespace, definition: NetDefinition) -> Wiring:
    """Work out the layers and shapes. No weights are made and no device is opened."""
    shapes = _shape_before_setup(flags, definition, {})
    wiring = wire(definition, state_of(flags, definition))
    _shape_after_setup(wiring.by_name, shapes)
    Engine(wiring).reshape()
    return wiring


def load_model(
    flags: Namespace,
    definition: NetDefinition,
    keep: Sequence[str] | None = None,
    shapes: Shapes | None = None,
) -> Net:
    """Make the net on its device, with its weights. `shapes` of inputs outrank --shape."""
    shapes = _shape_before_setup(flags, definition, shapes or {})
    choose_device(getattr(flags, "gpu", None))
    first, *more = getattr(flags, "weights", None) or [None]
    net = Net(definition, _phase(flags), flags.level, flags.stage, first, keep=keep)
    for path in more:
        net.copy_from(path)
    _shape_after_setup(net.blobs, shapes)
    return net


def require_trained(flags: Namespace, net: Net) -> None:
    """For results that count: in TEST, --weights must fill every layer."""
    net.loader.require_filled()
    if net.params and not flags.weights:
        logger.warning("No --weights were given, so the parameters come from their fillers.")


def state_of(flags: Namespace, definition: NetDefinition) -> NetState:
    given = NetState(phase=_phase(flags), level=flags.level, stage=flags.stage)
    return state_for(definition, given.phase, given)


def input_layers(flags: Namespace, definition: NetDefinition) -> list[LayerParameter]:
    state = state_of(flags, definition)
    layers = [layer for layer in definition.layers if layer.param.type == "Input"]
    return [layer.param for layer in layers if is_included(layer, state)]


def do_without_datasets(flags: Namespace, definition: NetDefinition) -> None:
    """Put inputs in place of the data layers whose source is absent, or that --shape names."""
    state = state_of(flags, definition)
    layers = {i: layer for i, layer in enumerate(definition.layers) if is_included(layer, state)}
    params = [layer.param for layer in layers.values()]
    fed = [param for param in params if param.type == "Input" or stand_ins.reads_files(param)]
    shapes = given_shapes(flags, [name for param in fed for name in param.top])
    for index, layer in layers.items():
        problem = stand_ins.why_no_source(layer.param)
        is_named = stand_ins.reads_files(layer.param) and shapes.keys() & set(layer.param.top)
        if not (problem or is_named):
            continue
        if not (stand_in := stand_ins.as_input(layer, shapes)):
            known = stand_ins.top_shapes(layer.param, shapes)
            wanted = " ".join(f"--shape {name}=SIZES" for name in known if known[name] is None)
            why = f"{problem} " if problem else ""
            raise UsageError(f"{layer.describe()}: {why}To do without it, add {wanted}")
        if not is_named:
            logger.warning("%s: %s Its shapes come from its options.", layer.describe(), problem)
        definition.layers[index] = stand_in


def _shape_before_setup(flags: Namespace, definition: NetDefinition, known: Shapes) -> Shapes:
    """Write shapes into the definition where it has none, and return all that were given."""
    layers = input_layers(flags, definition)
    shapes = {**given_shapes(flags, [name for layer in layers for name in layer.top]), **known}
    for layer in layers:
        names = shapeless_tops(layer)
        if not shapes.keys().isdisjoint(names):
            for name in names:
                if name not in shapes:
                    raise UsageError(f'the input "{name}" has no shape; add --shape {name}=SIZES')
                layer.input_param.shape.add(dim=shapes[name])
    return shapes


def _shape_after_setup(blobs: Mapping[str, Blob], shapes: Shapes) -> None:
    """A shape in the definition gives way only now, as the parameters' sizes follow from it."""
    for name, shape in shapes.items():
        blobs[name].reshape(shape)


def _phase(flags: Namespace) -> Phase:
    return TRAIN if getattr(flags, "phase", None) == "TRAIN" else TEST
