"""Where each field of a prototxt stands. Protobuf parses the values but keeps no positions."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from minicaffe.errors import DefinitionError, printable

MAX_NESTING = 32

_TOKEN = re.compile(
    r"""\#.* | "[^"\\\n]*(?:\\.[^"\\\n]*)*" | '[^'\\\n]*(?:\\.[^'\\\n]*)*'
        | (?:-[ \t]*)?[\w.+-]+ | \S""",
    re.VERBOSE,
)
_NAME = re.compile(r"[A-Za-z_]\w*")
_WORD = re.compile(r"[\w.+-]")
_CLOSERS = {"{": "}", "<": ">"}
_MISTAKES = {
    "/": 'Comments start with "#".',
    "}": "Is there one closing brace too many, or a missing value?",
    "=": 'Write "name: value".',
    **dict.fromkeys(
        "\"'", "This quote is not closed on its line; is there a backslash before one?"
    ),
    **dict.fromkeys("\u2018\u2019\u201c\u201d", 'That is a typographic quote; use a plain ".'),
    **dict.fromkeys("\uff1a\uff5b\uff5d\uff0c", "That is a full-width sign; use the ASCII one."),
    "\x1b": "That starts a colour code, as left by copying from a terminal.",
    "\ufeff": "That is a byte order mark, as left by joining two files.",
}


@dataclass(slots=True)
class Block:
    start: int
    fields: list["Field"]


@dataclass(slots=True)
class Field:
    name: str
    start: int
    end: int
    values: list[str | Block]  # as written; several if they are in a [list]

    def blocks(self) -> list[Block]:
        return [value for value in self.values if isinstance(value, Block)]


class Outline:
    """Walks a prototxt's text, and raises DefinitionError where its punctuation is wrong."""

    def __init__(self, text: str, path: str) -> None:
        self.text = text
        self.path = path
        self._line_ends = [match.start() for match in re.finditer("\n", text)]
        self._tokens = (match for match in _TOKEN.finditer(text) if match[0][0] != "#")
        self._token = ""  # the next one to use; "" at the end of the text
        self._start = 0
        self._advance()

    def place(self, offset: int) -> str:
        return f"{self.path}:{bisect_left(self._line_ends, offset) + 1}"

    def fields(self) -> Iterator[Field]:
        """Yield the outermost fields."""
        while self._token:
            yield self._field(depth=0)

    def _advance(self) -> str:
        used, match = self._token, next(self._tokens, None)
        self._token, self._start = (match[0], match.start()) if match else ("", len(self.text))
        return used

    def _skip(self, *tokens: str) -> bool:
        return self._token in tokens and bool(self._advance())

    def _field(self, depth: int) -> Field:
        start = self._start
        if not _NAME.fullmatch(self._token):
            raise self._unexpected("a field's name")
        name = self._advance()
        if not self._skip(":") and self._token not in ("{", "<", "["):
            raise self._unexpected(f'":" or "{{" after {quoted(name)}')
        values: list[str | Block] = []
        if self._skip("["):
            while not self._skip("]"):
                if values and not self._skip(","):
                    raise self._unexpected('"," or "]"')
                values.append(self._value(name, depth))
        else:
            values.append(self._value(name, depth))
        self._skip(",", ";")
        return Field(name, start, self._start, values)

    def _value(self, name: str, depth: int) -> str | Block:
        if self._token in _CLOSERS:
            return self._block(name, depth + 1)
        if _WORD.match(self._token):
            return self._advance()
        strings = []  # neighbours are joined, as in C
        while len(self._token) > 1 and self._token[0] in "\"'":
            strings.append(self._advance())
        if not strings:
            raise self._unexpected(f"a value for {quoted(name)}")
        return " ".join(strings)

    def _block(self, name: str, depth: int) -> Block:
        block = Block(self._start, [])
        if depth > MAX_NESTING:
            raise DefinitionError(
                f"{self.place(block.start)}: blocks are nested deeper than the limit of "
                f"{MAX_NESTING}. Are closing braces missing?"
            )
        closer = _CLOSERS[self._advance()]
        while not self._skip(closer):
            if not self._token:
                raise DefinitionError(
                    f"{self.place(block.start)}: the {quoted(name)} block that opens here is "
                    f'never closed: a "{closer}" is missing, or the file is cut off.'
                )
            block.fields.append(self._field(depth))
        return block

    def _unexpected(self, expected: str) -> DefinitionError:
        found = quoted(self._token) if self._token else "the end of the file. Is it cut off?"
        if self._token in _MISTAKES:
            found += f". {_MISTAKES[self._token]}"
        elif re.fullmatch(r"\d,\d", self.text[self._start - 2 : self._start + 1]):
            found += ". Write numbers with a decimal point, and no thousands separator."
        place = self.place(min(self._start, len(self.text.rstrip())))
        return DefinitionError(f"{place}: expected {expected}, found {found}")


def quoted(token: str) -> str:
    """Return text from a file as a message shows it: short, printable and in quotes."""
    short = token if len(token) <= 80 else f"{token[:77]}..."
    shown = printable(short)
    return shown if len(token) > 1 and token[0] in "\"'" else f'"{shown}"'
