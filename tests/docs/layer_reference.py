"""Writes docs/layers.md from the registry, the layers' docstrings and the schema."""

import inspect
import sys
import textwrap
from pathlib import Path

from minicaffe.convert.onnx import graph as to_onnx
from minicaffe.convert.torch import walk as to_torch
from minicaffe.layers import registry
from minicaffe.proto.caffe_pb2 import LayerParameter
from tests.docs.pages import anchors

PAGE = Path(__file__).parents[2] / "docs/layers.md"
EXPORTS = {"ONNX": to_onnx, "PyTorch": to_torch}
FAMILIES = "general detection detector_training regions segmentation faces losses text motion"
INTRODUCTION = """# Layers

Every layer type, with its options and their defaults. `protos/` says what each option means, and
`make docs` makes this page from the code.

- A layer may run in place if its top has the shape of its bottom, except for Reshape, Flatten and
  Filter.
- In a loss, N is the batch size, and Z is the divisor that [`loss_param`](losses.md) sets.
- Input, Silence and Split never stand in the way of an export.
- Where forks give one name to several layers, [Forks](forks.md#one-name-several-meanings) says
  which is meant.
"""


def amount(limits, noun):
    fewest, most = limits
    if most is None:
        return f"{fewest} or more {noun}s"
    count = fewest if fewest == most else f"{fewest} to {most}"
    return f"{count} {noun}{'s' * (most != 1)}"


def option(field):
    if not field.has_default_value:
        return f"`{field.name}`"
    value = field.default_value
    if field.enum_type:
        value = field.enum_type.values_by_number[value].name
    elif isinstance(value, float):
        value = f"{value:g}"
    elif isinstance(value, bool):
        value = str(value).lower()
    return f"`{field.name}`" if value == "" else f"`{field.name}` ({value})"


def options(block, name, first_readers):
    """List a block's fields. A long list stands once, and later layers link to it."""
    fields = LayerParameter.DESCRIPTOR.fields_by_name[block].message_type.fields
    text = f"- `{block}`: {', '.join(map(option, fields)) or 'no fields'}"
    if len(text) > 100 and (first := first_readers.setdefault(block, name)) != name:
        return f"- `{block}`: as in [{first}](#{first.lower()})"
    return textwrap.fill(text, 100, subsequent_indent="  ")


def section(name, first_readers):
    layer = registry.layer_class(name)
    facts = [amount(layer.bottoms, "bottom"), amount(layer.tops, "top")]
    targets = [to for to, table in EXPORTS.items() if name in table.CONVERTERS]
    facts += [f"exports to {' and '.join(targets)}"] * bool(targets)
    lines = [f"### {name}", "", inspect.cleandoc(layer.__doc__), "", f"- {', '.join(facts)}"]
    lines += [options(block, name, first_readers) for block in layer.option_blocks]
    return "\n".join(lines) + "\n"


def family_of(name):
    """Return the package of a fork's layer, "" for one of Caffe's, and None for a plugin's."""
    path = registry.layer_class(name).__module__.split(".")
    return (path[3] if path[2] == "forks" else "") if path[:2] == ["minicaffe", "layers"] else None


def title_of(family):
    if not family:
        return "Caffe's layers"
    return sys.modules[f"minicaffe.layers.forks.{family}"].__doc__.rstrip(".")


def index(titled):
    headings = [heading for title, types in titled.items() for heading in (title, *types)]
    links = {text: f"[{text}](#{anchor})" for text, anchor in zip(headings, anchors(headings))}
    rows = [
        f"| {links[title]} | {', '.join(map(links.get, types))} |\n"
        for title, types in titled.items()
    ]
    lead = "The first family is Caffe's own, and the others come from its forks.\n\n"
    return lead + "| Family | Types |\n| --- | --- |\n" + "".join(rows)


def page():
    names = {family: [] for family in ("", *FAMILIES.split())}
    for name in registry.layer_type_list():
        if (family := family_of(name)) is not None:
            names[family].append(name)
    titled = {title_of(family): types for family, types in names.items()}
    parts, first_readers = [INTRODUCTION, index(titled)], {}
    for title, types in titled.items():
        parts += [f"## {title}\n", *(section(name, first_readers) for name in types)]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
