"""Finds and words every bad field of a prototxt. Protobuf stops at the first, and is terse."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from google.protobuf import text_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from minicaffe.errors import did_you_mean
from minicaffe.formats.forks import fork_note
from minicaffe.formats.outline import Block, Field, Outline, quoted
from minicaffe.formats.windows import shape_field

_LAYER_LISTS = ("layer", "layers")
_PATH_FIELDS = frozenset(
    {"source", "mean_file", "meanfile", "root_folder", "file_name"}
    | {"net", "train_net", "test_net", "snapshot_prefix", "weights"}
)
# A backslash, a quote, or a byte of a character beyond ASCII.
_ESCAPE_MEANT_IN_PATH = re.compile(r"""\\([\\'"]|[23][0-7][0-7]|x[89a-fA-F][0-9a-fA-F])""")
_EXPECTED = {
    FieldDescriptor.CPPTYPE_BOOL: "true or false",
    FieldDescriptor.CPPTYPE_DOUBLE: "a decimal number",
    FieldDescriptor.CPPTYPE_FLOAT: "a decimal number",
    FieldDescriptor.CPPTYPE_INT32: f"a whole number of at most {2**31 - 1}",
    FieldDescriptor.CPPTYPE_INT64: "a whole number",
    FieldDescriptor.CPPTYPE_UINT32: f"a whole number from 0 to {2**32 - 1}",
    FieldDescriptor.CPPTYPE_UINT64: "a whole number that is not negative",
    FieldDescriptor.CPPTYPE_STRING: "text in quotes",
    FieldDescriptor.CPPTYPE_MESSAGE: "a block in braces",
}
_BACKSLASH = 'has a backslash that is read as an escape. Write a Windows path with "/".'
_OLD_SYNTAX = ' It belongs to the old syntax, in which a layer starts with "layers {".'


@dataclass(frozen=True)
class Problem:
    place: str  # "net.prototxt:12"
    text: str
    layer_place: str = ""  # where the layer that it is in begins
    is_from_fork: bool = False
    unknown_field: str = ""  # its name, if that is what is wrong

    def __str__(self) -> str:
        return f"{self.place}: {self.text}"


@dataclass(frozen=True)
class Scope:
    """The block that is being read."""

    outline: Outline
    name: str
    layer: str = ""  # 'layer "conv1": '
    layer_place: str = ""

    def enter(self, name: str, block: Block) -> "Scope":
        if name not in _LAYER_LISTS:
            return Scope(self.outline, name, self.layer, self.layer_place)
        names = [value for field in block.fields if field.name == "name" for value in field.values]
        layer = f"layer {quoted(names[0])}: " if names and isinstance(names[0], str) else self.layer
        return Scope(self.outline, "a layer", layer, self.layer_place or self.place(block))

    def place(self, item: Field | Block) -> str:
        return self.outline.place(item.start)

    def problem(self, field: Field, text: str) -> Problem:
        is_from_fork = bool(fork_note(field.name))
        return Problem(self.place(field), self.layer + text, self.layer_place, is_from_fork)


def merge_fields(fields: list[Field], message: Message, scope: Scope) -> Iterator[Problem]:
    """Put the sound fields into `message`, and yield a problem for each of the others."""
    counts = Counter(field.name for field in fields for _ in field.values)
    for field in fields:
        descriptor = message.DESCRIPTOR.fields_by_name.get(field.name)
        if descriptor is None:
            problem = scope.problem(field, _unknown(field.name, message.DESCRIPTOR, scope))
            yield replace(problem, unknown_field=field.name)
            continue
        target = getattr(message, field.name)
        repeated = hasattr(target, "extend")
        if not repeated and not field.values:
            yield scope.problem(field, f'"{field.name}" takes one value, found an empty list')
        shape = shape_field(message, field.name) if counts[field.name] > 1 else None
        if shape and counts[shape]:
            yield scope.problem(field, f'{scope.name} takes either "{field.name}" or "{shape}"')
            continue
        for value in field.values:
            if not repeated and message.HasField(field.name):
                yield scope.problem(field, f'"{field.name}" is given twice in {scope.name}')
            elif isinstance(value, Block) and descriptor.message_type:
                inner = target.add() if repeated else target
                inner.SetInParent()
                yield from merge_fields(value.fields, inner, scope.enter(field.name, value))
            elif isinstance(value, Block) or not _parses(f"{field.name}: {value}", message):
                yield scope.problem(field, _bad_value(descriptor, value))
            elif shape:
                getattr(message, shape).dim.append(getattr(message, field.name))
                message.ClearField(field.name)


def mangled_paths(fields: list[Field], scope: Scope) -> Iterator[Problem]:
    """Yield a problem for each path like "C:\\train", which parses, but holds a tab."""
    for field in fields:
        for value in field.values:
            if isinstance(value, Block):
                yield from mangled_paths(value.fields, scope.enter(field.name, value))
            elif field.name in _PATH_FIELDS and "\\" in _ESCAPE_MEANT_IN_PATH.sub("", value):
                yield scope.problem(field, f"{field.name}: {quoted(value)} {_BACKSLASH}")


def _parses(text: str, message: Message) -> bool:
    try:
        text_format.Parse(text, message)
    except (text_format.ParseError, ValueError):
        return False
    return True


def _unknown(name: str, message: Any, scope: Scope) -> str:
    problem = f"unknown field {quoted(name)} in {scope.name}."
    if message.name == "LayerParameter" and name in ("blobs_lr", "weight_decay"):
        return f"{problem}{_OLD_SYNTAX} Here, write param {{ lr_mult: 1 decay_mult: 1 }}."
    if name in _LAYER_LISTS and scope.layer_place:
        return f'{problem} Is a "}}" missing before it?'
    homes = [
        field.name
        for field in message.fields
        if field.message_type
        and field.name not in ("layers", "blobs")
        and name in field.message_type.fields_by_name
    ]
    inside = f" It belongs inside {' or '.join(homes[:4])}." if homes else ""
    return problem + (fork_note(name) or inside or did_you_mean(name, message.fields_by_name))


def _bad_value(field: Any, value: str | Block) -> str:
    found = "a block" if isinstance(value, Block) else value
    is_string = found[0] in "\"'"
    if field.enum_type:
        choices = list(field.enum_type.values_by_name)
        if field.enum_type.name == "LayerType" and is_string:
            return f'a type in quotes, {quoted(found)}, needs "layer {{" in place of "layers {{"'
        expected = f"one of {', '.join(choices)}" + ", without quotes" * is_string
        hint = did_you_mean(found.strip("\"'"), choices)
    elif field.cpp_type == FieldDescriptor.CPPTYPE_STRING and is_string:
        if "\\" in found:
            return f"{field.name}: {quoted(found)} {_BACKSLASH}"
        return f"{field.name}: {quoted(found)} is not UTF-8. Save the file as UTF-8."
    else:
        expected = _EXPECTED[field.cpp_type]
        is_old_type = field.full_name == "minicaffe.LayerParameter.type" and found.isupper()
        hint = _OLD_SYNTAX if is_old_type else ""
    shown = quoted(found) if is_string else quoted(found)[1:-1]
    return f'"{field.name}" must be {expected}, found {shown}.{hint}'
