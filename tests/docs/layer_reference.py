"""Writes docs/layers.md from the registry, the layers' docstrings and the schema."""

import inspect
import textwrap
from pathlib import Path

from minicaffe.convert.onnx.walk import can_export
from minicaffe.layers import registry
from minicaffe.proto.caffe_pb2 import LayerParameter

PAGE = Path(__file__).parents[2] / "docs/layers.md"
INTRODUCTION = """# Layers

Every layer type, with its options and their defaults. `protos/` says what each option means, and
`make docs` makes this page from the code. A layer may run in place if its top has the shape of its
bottom, except for Reshape, Flatten and Filter.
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


def section(name):
    layer = registry.layer_class(name)
    facts = [amount(layer.bottoms, "bottom"), amount(layer.tops, "top")]
    facts += ["exports to ONNX"] * can_export(name)
    lines = [f"### {name}", "", inspect.cleandoc(layer.__doc__), "", f"- {', '.join(facts)}"]
    for block in layer.option_blocks:
        fields = LayerParameter.DESCRIPTOR.fields_by_name[block].message_type.fields
        text = f"- `{block}`: {', '.join(map(option, fields))}"
        lines.append(textwrap.fill(text, 100, subsequent_indent="  "))
    return "\n".join(lines) + "\n"


def page():
    modules = {name: registry.layer_class(name).__module__ for name in registry.layer_type_list()}
    ours = [name for name, module in modules.items() if module.startswith("minicaffe.")]
    forks = [name for name in ours if ".forks." in modules[name]]
    parts = [INTRODUCTION, "## Caffe's layers\n"]
    parts += [section(name) for name in ours if name not in forks]
    return "\n".join([*parts, "## Layers from forks\n", *map(section, forks)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
