"""Picks, from the files in helpers/, the definitions and imports that a program uses."""

import ast
import functools
import re
from pathlib import Path

_FOLDER = Path(__file__).with_name("helpers")
_IMPORTS = (
    {
        "math": "import math",
        "Callable": "from collections.abc import Callable",
        "Sequence": "from collections.abc import Sequence",
        "Path": "from pathlib import Path",
    },
    {
        "torch": "import torch",
        "torchvision": "import torchvision",
        "Tensor": "from torch import Tensor",
        "nn": "from torch import nn",
        "F": "from torch.nn import functional as F",
    },
)


def global_names() -> set[str]:
    """Return all names that a program may get from here."""
    return set(_helpers()).union(*_IMPORTS)


def preamble(program: str) -> str:
    """Return the imports and helpers that `program` needs."""
    helpers, used = _helpers(), _free_names(program)
    waiting = list(used)
    while waiting:
        found = _free_names(helpers.get(waiting.pop(), "")) - used
        used |= found
        waiting += found
    groups = ["\n".join(group[name] for name in group if name in used) for group in _IMPORTS]
    imports = re.sub(r"(?m)^(from \S+ import )(.*)\n\1", r"\1\2, ", "\n\n".join(groups))
    return "\n\n\n".join([imports, *(text for name, text in helpers.items() if name in used)])


def _free_names(code: str) -> set[str]:
    nodes = list(ast.walk(ast.parse(code)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    return {node.id for node in names} - bound


@functools.cache
def _helpers() -> dict[str, str]:
    """Return each helper's source by its name."""
    helpers = {}
    for path in sorted(_FOLDER.glob("*.py")):
        text = path.read_text(encoding="utf-8")
        lines = text.splitlines()
        for node in ast.parse(text).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                helpers[node.name] = "\n".join(lines[node.lineno - 1 : node.end_lineno])
    return helpers
