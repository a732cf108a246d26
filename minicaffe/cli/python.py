"""`minicaffe python`: runs a script in which `import caffe` means minicaffe.

OpenCV 5 gets a reader for Caffe's files there, too.
"""

import os
import runpy
import sys
from pathlib import Path
from types import ModuleType

from minicaffe.alias import install_as_caffe
from minicaffe.cli.parser import Parser
from minicaffe.formats.files import read_head

_SHIM = str(Path(__file__).parents[1] / "compat" / "shim")


def python(parser: Parser) -> None:
    parser.usage = "%(prog)s (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]"
    # Not parsed: all that follows the script's name is the script's, as with Python itself.
    first, *rest = parser.arguments or [""]
    if first in ("-h", "-help", "--help"):
        parser.print_help()
        return
    if not (rest if first in ("-m", "-c") else first and not first.startswith("-")):
        parser.error("expected a script, -m MODULE or -c CODE")

    install_as_caffe()
    sys.path.insert(0, _SHIM)  # multiprocessing hands its children this, and not the variable
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [_SHIM, os.environ.get("PYTHONPATH")]))
    if first == "-c":
        sys.argv = [first, *rest[1:]]
        sys.path.insert(0, "")
        main = sys.modules["__main__"] = ModuleType("__main__")  # where pickle looks for functions
        exec(compile(rest[0], "<string>", "exec"), vars(main))
    elif first == "-m":
        sys.argv = rest
        sys.path.insert(0, str(Path.cwd()))
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    else:
        if not Path(first).exists():
            read_head(first, "script")  # explains a name that does not exist
        sys.argv = [first, *rest]
        sys.path.insert(0, str(Path(first).resolve().parent))
        runpy.run_path(first, run_name="__main__")
