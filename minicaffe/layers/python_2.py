"""Recognises what goes wrong when Python 3 runs a layer that was written for Python 2."""

import contextlib
import linecache
import re
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path

from minicaffe.errors import DefinitionError, printable

_OLD_SYNTAX = re.compile(
    r"""\b(print|exec)\s+[^\s(=]|\bprint\s*(["'>]|$)|\bexcept\b.*,.*:|\braise\s+[\w.]+\s*,"""
    r"""|`|<>|\b0\d+\b|\b\d\w*[lL]\b|\b[uU][rR]["']|\b(lambda|def \w+\(.*)\s*\(\w+,"""
)
_OLD_NAMES = "apply|basestring|buffer|cmp|execfile|file|long|raw_input|reduce|reload|unichr|unicode"
_OLD_MODULES = (
    "__builtin__|commands|ConfigParser|copy_reg|cPickle|cStringIO|exceptions|HTMLParser|httplib"
    "|md5|Queue|sets|StringIO|thread|Tkinter|urllib2|urlparse"
)
_VIEWS = "dict_keys|dict_values|dict_items|filter|map|range|zip"
# From a pattern of an error's message to what has changed.
_CHANGES = {
    r"name 'xrange' is not": "Write range.",
    rf"name '({_OLD_NAMES})' is not": "Python 3 has no such built-in.",
    rf"No module named '({_OLD_MODULES})'": "That module has another name in Python 3.",
    r"(attribute|name) '(i(zip|map|filter)\w*|maxint|next)'": "Python 3 has dropped that name.",
    r"attribute '(iter(items|keys|values)|has_key)'": 'Write items, keys, values or "in".',
    rf"'({_VIEWS})' (object|has no len)|operand.*'({_VIEWS})'": "Put list(...) around it.",
    r"'(numpy\.)?float\d*' object cannot be interpreted as an integer"
    r"|slice indices must be integers|must be integers.*(float|\d\.\d)"
    r"|only integers, slices|non-int of type 'float'": "If whole numbers are divided, write //.",
    r"'cmp' is an invalid keyword|sort\(\) takes no positional": "Sort with key=.",
    r"undefined symbol: _?Py(String|Int|Class|CObject|Unicode(UCS)|_Zero|_InitModule)"
    r"|bad magic number": "Build that module again.",
}
_LIBRARIES = (str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib")))


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Say so if an error comes from Python 2 code. Any other passes as it is."""
    try:
        yield
    except Exception as error:
        if getattr(error, "located", False) or not (cure := _cure(error)):
            raise
        raise DefinitionError(
            f"{described(error)}. This looks like Python 2, and minicaffe runs Python 3. {cure}"
        ) from error


def described(error: Exception) -> str:
    """Return an error on one line, after the place in a script that it came from."""
    file, line = _place(error)
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return printable(f"{file}, line {line}: {type(error).__name__}: {text.rstrip('.')}")


def _cure(error: Exception) -> str | None:
    file, line = _place(error)
    if isinstance(error, TabError):
        return "Replace each tab with eight spaces."
    if isinstance(error, SyntaxError):
        source = error.text or linecache.getline(file, line)
        return "Rewrite that line." if _OLD_SYNTAX.search(source.rstrip()) else None
    if isinstance(error, ModuleNotFoundError) and (name := error.name):
        folder = Path(file).parent
        if (folder / "__init__.py").exists() and any(folder.glob(f"{name}.*")):
            return f'Write "from .{name} import ...", since that module is in the same package.'
    return next((cure for sign, cure in _CHANGES.items() if re.search(sign, str(error))), None)


def _place(error: Exception) -> tuple[str, int]:
    """Return the innermost line that is the script's own, or else the innermost of all."""
    if isinstance(error, SyntaxError) and error.filename:
        return error.filename, error.lineno or 0
    frames = [one for one in traceback.extract_tb(error.__traceback__) if one.filename[0] != "<"]
    for libraries in (_LIBRARIES, _LIBRARIES[:1], ()):
        own = [one for one in frames if not any(map(Path(one.filename).is_relative_to, libraries))]
        if own:
            break
    return own[-1].filename, own[-1].lineno or 0
