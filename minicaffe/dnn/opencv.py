"""What we need of OpenCV itself: its module, word of its import, and its class of errors."""

import functools
import importlib.abc
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, ParamSpec, TypeVar

from minicaffe import optional
from minicaffe.errors import MinicaffeError

P = ParamSpec("P")
T = TypeVar("T")


def load(purpose: str) -> ModuleType:
    return optional.require("cv2", "images", purpose)


def when_imported(action: Callable[[ModuleType], None]) -> None:
    """Call `action` on OpenCV now or after its import, which takes too long to do unasked."""
    if cv2 := sys.modules.get("cv2"):
        action(cv2)
    else:
        sys.meta_path.insert(0, _Watcher(action))


class _Watcher(importlib.abc.MetaPathFinder):
    def __init__(self, action: Callable[[ModuleType], None]) -> None:
        self._action = action
        self._is_busy = False  # OpenCV imports its compiled part under its own name

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "cv2" or self._is_busy:
            return None
        spec: Any = self._unwatched(importlib.util.find_spec, name)
        if spec and spec.loader:
            spec.loader.exec_module = functools.partial(self._execute, spec.loader.exec_module)
        return spec

    def _execute(self, execute: Callable[[ModuleType], None], module: ModuleType) -> None:
        self._unwatched(execute, module)
        if module.__name__ == "cv2":  # a frozen program has one loader for all of its modules
            self._action(sys.modules["cv2"])

    def _unwatched(self, function: Callable[[Any], T], argument: Any) -> T:
        was_busy, self._is_busy = self._is_busy, True
        try:
            return function(argument)
        finally:
            self._is_busy = was_busy


def raises_cv2_errors(function: Callable[P, T]) -> Callable[P, T]:
    """Make our errors `cv2.error`s as well, since scripts catch them by that name."""

    @functools.wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except MinicaffeError as error:
            raise _as_cv2_error(error).with_traceback(error.__traceback__) from error.__cause__

    return call


def _as_cv2_error(error: MinicaffeError) -> Exception:
    cv2 = sys.modules.get("cv2")
    if cv2 is None or isinstance(error, cv2.error):
        return error
    ours: type = type(error)
    both = _both(ours, cv2.error)(*error.args)
    both.msg = both.err = str(error)
    both.original = error
    return both


@functools.cache
def _both(ours: type, theirs: type) -> Any:
    """A pool of processes pickles its workers' errors, and could not find this class by name."""
    pickling = {"__reduce__": lambda self: (_as_cv2_error, (self.original,))}
    return type(ours.__name__, (ours, theirs), {"__module__": ours.__module__, **pickling})
