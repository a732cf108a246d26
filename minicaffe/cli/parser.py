"""argparse with Caffe's habits: flags take one dash or two, and a mistake exits with 1."""

import argparse
import os
from collections.abc import Sequence
from typing import Any, NoReturn

from minicaffe import ranks
from minicaffe.compat.modes import init_log
from minicaffe.errors import UsageError, did_you_mean
from minicaffe.glog import copy_log_to, logger

# Caffe's tools all take glog's flags, and the verbs of `caffe` take each other's.
_GLOG_FLAGS = ("log_dir", "minloglevel", "stderrthreshold", "v")
_GLOG_SWITCHES = ("logtostderr", "alsologtostderr", "colorlogtostderr")
_VERBS = ("train", "test", "time", "device_query")
_VERBS_FLAGS = ["solver", "model", "weights", "snapshot", "phase", "stage", "level", "iterations"]
_VERBS_FLAGS += ["sigint_effect", "sighup_effect"]


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, summary: str, arguments: Sequence[str]) -> None:
        self.command, self.arguments = command, arguments
        self.switches: set[str] = set()
        super().__init__(f"minicaffe {command}", description=summary, allow_abbrev=False)

    def flag(self, name: str, help: str, **options: Any) -> None:
        """Declare `--name VALUE`."""
        self.add_argument(f"--{name}", help=help, **options)

    def switch(self, name: str, help: str, default: bool = False) -> None:
        """Declare `--name`. `--name=false` and `--noname` turn it off."""
        self.add_argument(f"--{name}", help=help, action="store_true", default=default)
        self.add_argument(f"--no{name}", help=argparse.SUPPRESS, action="store_false", dest=name)
        self.switches.add(f"--{name}")

    def parse(self) -> argparse.Namespace:
        """Return the declared flags, and deal with those that Caffe's tools take beside them."""
        shared = _VERBS_FLAGS if self.command in _VERBS else []
        foreign = [name for name in shared if f"--{name}" not in self._option_string_actions]
        for name in (*foreign, *_GLOG_FLAGS):
            self.flag(name, argparse.SUPPRESS)
        for name in _GLOG_SWITCHES:
            self.switch(name, argparse.SUPPRESS)
        flags = self.parse_intermixed_args(list(map(self._normalised, self.arguments)))
        extra = {name: vars(flags).pop(name) for name in (*foreign, *_GLOG_FLAGS, *_GLOG_SWITCHES)}
        if extra["minloglevel"] in ("0", "1", "2", "3"):
            init_log(int(extra["minloglevel"]))
        folder = extra["log_dir"] or os.environ.get("GLOG_log_dir")  # noqa: SIM112
        if folder and not ranks.is_later_rank():
            copy_log_to(folder)
        for name in filter(extra.get, foreign):
            logger.warning("--%s has no effect on %s", name, self.command)
        return flags

    def _normalised(self, word: str) -> str:
        name, equals, value = word.partition("=")
        flag = "--" + name.lstrip("-").replace("-", "_")
        if not name.startswith("-") or not flag[2:3].isalpha() or word == "-h":
            return word
        if flag.startswith("--no") and f"--{flag[4:].lstrip('_')}" in self.switches:
            return f"--no{flag[4:].lstrip('_')}"
        if flag in self.switches and value.lower() in ("false", "f", "no", "n", "0"):
            return f"--no{flag[2:]}"
        if flag in self.switches and value.lower() in ("true", "t", "yes", "y", "1"):
            return flag
        if flag not in self._option_string_actions:
            self.error(f"there is no flag {name}.{did_you_mean(flag, self._option_string_actions)}")
        return flag + equals + value

    def error(self, message: str) -> NoReturn:
        raise UsageError(f'{message} (see "{self.prog} --help")')
