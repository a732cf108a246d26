"""What `minicaffe check` has found."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from minicaffe.errors import MinicaffeError

Severity = Literal["error", "warning"]

_PLACE = re.compile(r"(.*?):(\d+): (.*)", re.DOTALL)
_LAYER = re.compile(r'layer "(.*?)"(?: \(|:)', re.DOTALL)


@dataclass(frozen=True)
class Finding:
    """An error keeps the model from running. A warning is about what runs, but may be wrong."""

    severity: Severity
    file: str
    line: int | None
    layer: str | None
    message: str

    def __str__(self) -> str:
        line = "" if self.line is None else f":{self.line}"
        return f"{self.file}{line}: {self.severity}: {self.message}"


class Findings:
    """Each finding once, however many of a net's phases it turns up in."""

    def __init__(self, path: str) -> None:
        self.path = path  # of the file that a message with no place of its own is about
        self._found: dict[Finding, None] = {}

    def add(self, severity: Severity, text: object) -> None:
        """Take a message as the rest of minicaffe words it: "FILE:LINE: layer "NAME" ..."."""
        message = str(text)
        if placed := _PLACE.fullmatch(message):
            file, line, message = placed[1], int(placed[2]), placed[3]
        else:
            file, line, message = self.path, None, message.removeprefix(f"{self.path}: ")
        layer = _LAYER.match(message)
        self._found[Finding(severity, file, line, layer[1] if layer else None, message)] = None

    def warn(self, text: object) -> None:
        self.add("warning", text)

    def error(self, text: object) -> None:
        self.add("error", text)

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Note the error that ends a block, and go on after it."""
        try:
            yield
        except MinicaffeError as error:
            self.error(error)

    def in_order(self) -> list[Finding]:
        files = list(dict.fromkeys(finding.file for finding in self._found))
        return sorted(self._found, key=lambda one: (files.index(one.file), one.line or 0))
