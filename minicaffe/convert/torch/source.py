"""Writes a Program as the text of a Python file."""

import hashlib
import textwrap

from minicaffe.convert.torch import library
from minicaffe.convert.torch.code import quoted, spell
from minicaffe.convert.torch.walk import Line, Program
from minicaffe.errors import shape_text

WEIGHTS_SUFFIX = ".pt"
_SEAL = "# As exported, the text above has the SHA-256 "


def source(program: Program, name: str, checksum: str, training: bool) -> str:
    """`checksum` is that of the weights' file."""
    parts = [_module(program), _total_loss(program), _loader(checksum, training)]
    body = "\n\n\n".join(filter(None, parts))
    title = f"The net {quoted(name)}" if name else "A net"
    summary = f'"""{title}, exported from Caffe by minicaffe. `load()` gives it its weights."""'
    return _sealed(f"{summary}\n\n{library.preamble(body)}\n\n\n{body}\n\n\n")


def is_as_exported(text: str) -> bool:
    return text == _sealed(text.rpartition(_SEAL)[0])


def _sealed(text: str) -> str:
    return f"{text}{_SEAL}{hashlib.sha256(text.encode()).hexdigest()}\n"


def _module(program: Program) -> str:
    shapes = [f"{name}: {shape_text(top.blob.shape)}" for name, top in program.inputs.items()]
    notes = "\n".join(['"""It was exported with these inputs, of float32:', "", *shapes, '"""'])
    methods = [
        _block("def __init__(self):", "super().__init__()", *program.members.lines),
        _block(
            f"def forward({', '.join(['self', *program.inputs])}):",
            *[notes] * bool(shapes),
            *map(_statement, program.lines),
            f"return {_returned(program)}",
        ),
    ]
    return _block("class Net(nn.Module):", "\n\n".join(methods))


def _statement(line: Line) -> str:
    comment = "" if line.names_layer else f"  # {quoted(line.node.layer.name)}"
    return f"{', '.join(line.variables)} = {line.code}{comment}"


def _returned(program: Program) -> str:
    outputs = program.outputs
    if len(outputs) == 1:
        return next(iter(outputs.values())).code
    items = [f"{quoted(name)}: {output.code}," for name, output in outputs.items()]
    return _block("{", *items) + "\n}" if items else "{}"


def _total_loss(program: Program) -> str:
    def term(name: str, weight: float) -> str:
        value = "outputs" if len(program.outputs) == 1 else f"outputs[{quoted(name)}]"
        return f"{spell(weight)} * " * (weight != 1) + f"{value}.sum()"

    weights = {name: output.loss_weight for name, output in program.outputs.items()}
    terms = [term(name, weight) for name, weight in weights.items() if weight]
    summary = '"""Return what training minimises, given what the net returned."""'
    body = summary, f"return {' + '.join(terms)}"
    return _block("def total_loss(outputs):", *body) if terms else ""


def _loader(checksum: str, training: bool) -> str:
    return _block(
        "def load(path=None):",
        '"""Return the net with the weights at `path`, or else with those beside this file."""',
        f"# As exported, their SHA-256 is {checksum}",
        f'path = path or Path(__file__).with_suffix("{WEIGHTS_SUFFIX}")',
        "net = Net()",
        'net.load_state_dict(torch.load(path, map_location="cpu", weights_only=True))',
        f"return net.{'train' if training else 'eval'}()",
    )


def _block(head: str, *lines: str) -> str:
    return f"{head}\n" + textwrap.indent("\n".join(lines), "    ")
