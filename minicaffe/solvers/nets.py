"""Finds and builds the nets that a solver definition names."""

from collections.abc import Sequence
from pathlib import Path

from minicaffe.errors import DefinitionError, ShapeError
from minicaffe.formats.prototxt import define_net, read_net
from minicaffe.formats.weights import read_weights
from minicaffe.glog import logger
from minicaffe.graph.rules import state_for
from minicaffe.layers import registry
from minicaffe.net import weights as net_weights
from minicaffe.net.net import Net
from minicaffe.proto.caffe_pb2 import TEST, TRAIN, NetParameter, NetState, SolverParameter
from minicaffe.solvers.average_precision import require_table

NetSource = str | NetParameter  # a file's path, or a net that stands in the solver's own file

_TRAIN_FIELDS = ("net", "net_param", "train_net", "train_net_param")


def train_source(param: SolverParameter) -> NetSource:
    given = [field.name for field, _ in param.ListFields() if field.name in _TRAIN_FIELDS]
    if len(given) != 1:
        raise DefinitionError(
            f"needs exactly one of {', '.join(_TRAIN_FIELDS)}, "
            f"but has {' and '.join(given) or 'none'}"
        )
    return getattr(param, given[0])


def test_sources(param: SolverParameter) -> list[tuple[NetSource, NetState]]:
    """Return the test nets in Caffe's order. `net` serves each test_iter that is left over."""
    sources: list[NetSource] = [*param.test_net_param, *param.test_net]
    if param.HasField("net") or param.HasField("net_param"):
        sources += [train_source(param)] * (len(param.test_iter) - len(sources))
    count = len(sources)
    if len(param.test_iter) != count:
        raise DefinitionError(
            f"needs one test_iter for each of its {count} test net(s), "
            f"but has {len(param.test_iter)}"
        )
    if len(param.test_state) not in (0, count):
        raise DefinitionError(
            f"has {len(param.test_state)} test_state(s), but needs none or one for each of its "
            f"{count} test net(s)"
        )
    if count and param.test_interval <= 0:
        raise DefinitionError("has a test net, so it needs a test_interval above 0")
    if min(param.test_iter, default=0) < 0:
        raise DefinitionError("test_iter cannot be negative")
    return list(zip(sources, param.test_state or [NetState()] * count))


def build_train_net(param: SolverParameter, path: str) -> Net:
    return _build(train_source(param), TRAIN, param.train_state, path)


def build_test_nets(param: SolverParameter, path: str) -> list[Net]:
    nets = [_build(source, TEST, state, path) for source, state in test_sources(param)]
    for net in nets:
        net.loader.is_deploy = False  # what its files miss, it is about to learn
        if param.eval_type == "detection":
            _require_tables(net, path)
    return nets


def _require_tables(net: Net, path: str) -> None:
    """Refuse now what the first test would. A Python layer may not know its shapes yet."""
    makers = {name: node.layer for node in net.engine.nodes for name in node.layer.param.top}
    for name in net.outputs:
        if makers[name].type != "Python":
            try:
                require_table(name, net.blobs[name].shape)
            except ShapeError as error:
                raise DefinitionError(f"{path}: {error}") from None


def weight_files(lists: Sequence[str]) -> list[str]:
    """Each entry may name several files, with commas between."""
    names = ([entry] if Path(entry).is_file() else entry.split(",") for entry in lists)
    return [name.strip() for entry in names for name in entry if name.strip()]


def load_weights(nets: Sequence[Net], lists: Sequence[str]) -> None:
    """Load files in order into every net."""
    paths, loaded = weight_files(lists), []
    for path in paths:
        logger.info("Finetuning from %s", path)
        stored = read_weights(path)
        matches = [net_weights.match_stored(net.engine.wiring, stored, path) for net in nets]
        for net, each in zip(nets, matches):
            net.loader.take(each)
        loaded += matches[0]
    if paths:
        net_weights.warn_of_unfilled(nets[0].engine.wiring, loaded, ", ".join(paths))


def _build(source: NetSource, phase: int, given: NetState, solver_path: str) -> Net:
    if isinstance(source, NetParameter):
        definition = define_net(source, solver_path)
    else:
        definition = read_net(source, registry.declared_blocks())
    state = state_for(definition, phase, given)
    net = Net(definition, state.phase, state.level, list(given.stage))  # it adds its own stages
    tops = [blob for node in net.engine.nodes for blob in node.top]
    logger.info("Memory required for data: %d", 4 * sum(blob.count for blob in tops))
    return net
