"""Net and solver definitions, from text files or from messages, in today's syntax."""

import os
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from types import MappingProxyType

from google.protobuf import text_format
from google.protobuf.message import Message

from minicaffe import resources
from minicaffe.errors import DefinitionError, FileError
from minicaffe.formats import files, forks, upgrade
from minicaffe.formats.diagnose import Problem, Scope, mangled_paths, merge_fields
from minicaffe.formats.files import StrPath
from minicaffe.formats.outline import Field, Outline
from minicaffe.glog import logger
from minicaffe.proto.caffe_pb2 import NetParameter, SolverParameter
from minicaffe.proto.definition import LayerDefinition, NetDefinition

MAX_PROTOTXT_BYTES = 16 * 2**20
MAX_LAYERS = 50_000

_NET_FIELDS = set(NetParameter.DESCRIPTOR.fields_by_name)
_SOLVER_FIELDS = set(SolverParameter.DESCRIPTOR.fields_by_name)


def read_net(
    path: StrPath,
    blocks: Mapping[str, type[Message]] = MappingProxyType({}),
    problems: list[Problem] | None = None,
) -> NetDefinition:
    """Read a net's prototxt, or the bundled one of that name.

    `blocks` has the message class of each `*_param` block that another package declares.
    If `problems` is given, bad fields are added to it and left out, and do not raise.
    """
    outline, fields = _read_outline(path, "net definition")
    if _is_solver(fields):
        raise DefinitionError(f"{outline.path}: expected a net definition, but this is a solver's")
    scope = Scope(outline, "a net")
    layers = [
        block for field in fields if field.name in ("layer", "layers") for block in field.blocks()
    ]

    set_aside = [field for field in fields if field.name == forks.UNREAD_BLOCK]
    fields = [field for field in fields if field.name != forks.UNREAD_BLOCK]
    for field in set_aside:
        logger.warning("%s: %s is ignored: the net runs in float32", scope.place(field), field.name)

    param = NetParameter()
    parsed_blocks: list[dict[str, Message]] = []
    found: list[Problem] = []
    for layer in layers:
        foreign = [field for field in layer.fields if field.name in blocks]
        layer.fields = [field for field in layer.fields if field.name not in blocks]
        set_aside += foreign
        parsed_blocks.append({})
        if foreign:
            found += _parse_blocks(foreign, blocks, parsed_blocks[-1], scope.enter("layer", layer))
    set_aside.sort(key=lambda field: field.start)
    _report(_parse(fields, param, scope, set_aside), found, problems)

    inputs = [field for field in fields if field.name.startswith("input")]
    places = [scope.place(layer) for layer in layers]
    return _define(
        param,
        outline.path,
        list(zip(places, parsed_blocks)),
        scope.place(inputs[0]) if inputs else outline.path,
    )


def define_net(param: NetParameter, path: StrPath = "") -> NetDefinition:
    """Return the definition of a net that is already a message. `param` is left as it is."""
    # Going through bytes also takes the messages of Caffe's own generated classes.
    own = NetParameter.FromString(param.SerializePartialToString())
    count = len(own.layer) + len(own.layers)
    place = os.fspath(path)
    _check_layer_count(count, place)
    return _define(own, place, [(place, {}) for _ in range(count)], place)


def net_message(net: NetDefinition) -> NetParameter:
    """Return a definition as one message, less the blocks that other packages declare."""
    param = deepcopy(net.param)
    param.layer.extend(layer.param for layer in net.layers)
    return param


def read_solver(path: StrPath, problems: list[Problem] | None = None) -> SolverParameter:
    """Read a solver's prototxt, or the bundled one of that name. `problems` is as in read_net."""
    outline, fields = _read_outline(path, "solver definition")
    if not _is_solver(fields) and any(field.name in _NET_FIELDS for field in fields):
        raise DefinitionError(f"{outline.path}: expected a solver definition, but this is a net's")
    param = SolverParameter()
    _report(_parse(fields, param, Scope(outline, "a solver")), [], problems)
    upgrade.upgrade_solver(param, outline.path)
    return param


def is_solver_file(path: StrPath) -> bool:
    """Say whether a prototxt defines a solver rather than a net."""
    return _is_solver(_read_outline(path, "definition")[1])


def field_places(path: StrPath) -> dict[str, str]:
    """Return where each outermost field of a prototxt first stands, as "solver.prototxt:12"."""
    outline, fields = _read_outline(path, "definition")
    return {field.name: outline.place(field.start) for field in reversed(fields)}


def net_text(net: NetDefinition) -> str:
    """Return a definition as a prototxt."""
    parts = [text_format.MessageToString(net.param, as_utf8=True)]
    for layer in net.layers:
        parts += ["layer {\n", text_format.MessageToString(layer.param, as_utf8=True, indent=2)]
        for name, block in layer.blocks.items():
            fields = text_format.MessageToString(block, as_utf8=True, indent=4)
            parts.append(f"  {name} {{\n{fields}  }}\n")
        parts.append("}\n")
    return "".join(parts)


def resolve(path: StrPath) -> str:
    """Return `path`, or the bundled prototxt's if it is a bare name that no file has."""
    file = files.as_path(path, "definition")
    bundled = {other.stem: other for other in resources.MODELS.glob("*.prototxt")}
    name = os.fspath(path)
    return str(bundled[name]) if name in bundled and not file.is_file() else name


def _read_outline(path: StrPath, what: str) -> tuple[Outline, list[Field]]:
    file = resolve(path)
    try:
        text = files.read_text(file, what, MAX_PROTOTXT_BYTES)
    except FileError as error:
        if not file.isidentifier() or "does not exist" not in str(error):
            raise
        names = sorted(other.stem for other in resources.MODELS.glob("*.prototxt"))
        raise FileError(f"{error} The bundled definitions are: {', '.join(names)}.") from None
    outline = Outline(text, file)
    fields = []
    layer_count = 0
    for field in outline.fields():
        fields.append(field)
        if field.name in ("layer", "layers"):
            layer_count += len(field.values)
            _check_layer_count(layer_count, file)
    if not fields:
        raise FileError(f"{file}: the {what} is empty but for comments and spaces")
    return outline, fields


def _check_layer_count(count: int, path: str) -> None:
    if count > MAX_LAYERS:
        raise DefinitionError(f"{path or 'the net'}: more layers than the limit of {MAX_LAYERS:,}")


def _is_solver(fields: list[Field]) -> bool:
    names = {field.name for field in fields}
    has_layers = bool(names & {"layer", "layers"})
    return not has_layers and len(names & _SOLVER_FIELDS) > len(names & _NET_FIELDS)


def _parse(
    fields: list[Field], message: Message, scope: Scope, set_aside: Sequence[Field] = ()
) -> Iterator[Problem]:
    """Fill `message` from the text less the fields set aside, and yield what is wrong in it."""
    text = scope.outline.text
    starts = [0, *(field.end for field in set_aside)]
    ends = [*(field.start for field in set_aside), len(text)]
    mangled = dict.fromkeys(mangled_paths(fields, scope) if "\\" in text else ())
    yield from mangled
    try:
        text_format.Parse(" ".join(text[start:end] for start, end in zip(starts, ends)), message)
    except (text_format.ParseError, ValueError):
        # Field by field, the parse can go on past a fault, and knows which layer it is in.
        # It also takes the several sizes of a pooling over volumes.
        message.Clear()
        yield from (bad for bad in merge_fields(fields, message, scope) if bad not in mangled)


def _parse_blocks(
    fields: list[Field],
    classes: Mapping[str, type[Message]],
    parsed: dict[str, Message],
    scope: Scope,
) -> Iterator[Problem]:
    for field in fields:
        if field.name in parsed or len(field.values) != 1 or not field.blocks():
            yield scope.problem(field, f'"{field.name}" must be given once, as a block in braces')
            continue
        parsed[field.name] = classes[field.name]()
        block = field.blocks()[0]
        yield from merge_fields(block.fields, parsed[field.name], scope.enter(field.name, block))


def _report(more: Iterator[Problem], found: list[Problem], problems: list[Problem] | None) -> None:
    if problems is not None:
        problems += [*found, *more]
    elif first := next(more, None) or next(iter(found), None):
        raise DefinitionError(str(first))


def _define(
    param: NetParameter, path: str, origins: list[tuple[str, dict[str, Message]]], input_place: str
) -> NetDefinition:
    """Turn `param`, which is used up, into a definition. `origins` has each layer's own parts."""
    if param.layer and param.layers:
        raise DefinitionError(
            f'{path or "the net"}: mixes "layer" blocks with the old "layers" blocks. '
            "Use one syntax throughout."
        )
    if param.layers:
        layers = upgrade.upgrade_layers(param.layers, [place for place, _ in origins])
    else:
        layers = [
            LayerDefinition(deepcopy(layer), *origin) for layer, origin in zip(param.layer, origins)
        ]
    layers = upgrade.input_layers(param, layers, input_place) + layers
    if not layers:
        raise DefinitionError(f"{path or 'the net'}: the net definition has no layers")
    for layer in layers:
        upgrade.freeze_batch_norm(layer.param)
    for name in ("layer", "layers", "input", "input_shape", "input_dim"):
        param.ClearField(name)
    net = NetDefinition(deepcopy(param), layers, path)
    forks.warn_of_low_precision(net)
    return net
