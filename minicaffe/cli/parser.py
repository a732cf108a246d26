"""argparse with Caffe's habits: flags take one dash or two, and a mistake exits with 1."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from minicaffe.errors import UsageError, did_you_mean


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, summary: str, arguments: Sequence[str]) -> None:
        self.arguments = arguments
        self.switches: set[str] = set()
        super().__init__(f"minicaffe {command}", description=summary, allow_abbrev=False)

    def flag(self, name: str, help: str, **options: Any) -> None:
        """Declare `--name VALUE`."""
        self.add_argument(f"--{name}", help=help, **options)

    def switch(self, name: str, help: str) -> None:
        """Declare `--name`, which is off unless given. `--name=false` and `--noname` work too."""
        self.add_argument(f"--{name}", help=help, action="store_true")
        self.switches.add(f"--{name}")

    def parse(self) -> argparse.Namespace:
        words = [word for word in map(self._normalised, self.arguments) if word is not None]
        return self.parse_intermixed_args(words)

    def _normalised(self, word: str) -> str | None:
        name, equals, value = word.partition("=")
        flag = "--" + name.lstrip("-").replace("-", "_")
        if not name.startswith("-") or not flag[2:3].isalpha() or word == "-h":
            return word
        if flag.startswith("--no") and f"--{flag[4:]}" in self.switches:
            return None
        if flag in self.switches and value.lower() in ("false", "f", "no", "n", "0"):
            return None
        if flag in self.switches and value.lower() in ("true", "t", "yes", "y", "1"):
            return flag
        if flag not in self._option_string_actions:
            self.error(f"there is no flag {name}.{did_you_mean(flag, self._option_string_actions)}")
        return flag + equals + value

    def error(self, message: str) -> NoReturn:
        raise UsageError(f'{message} (see "{self.prog} --help")')
