"""A struct is passed as a run of numbers, so its twin in Python must have the same fields."""

import importlib
import pkgutil
import re

import pytest

from minicaffe import ops
from minicaffe.resources import KERNELS

SOURCE = re.sub("//.*", "", "".join(path.read_text() for path in sorted(KERNELS.rglob("*.cl"))))
PARAMETERS = " ".join(re.findall(r"^kernel .*?void \w+\(([^{]*)\{", SOURCE, re.MULTILINE))
INNER = {"Column"}  # of vectors, which only kernels make
STRUCTS = [
    (name, re.findall(r"(\w+)[,;]", body))
    for body, name in re.findall(r"typedef struct \{([^}]*)\} (\w+);", SOURCE)
    if re.search(rf"\b{name}\b", PARAMETERS) and name not in INNER
]


def named_tuples(name):
    modules = pkgutil.walk_packages(ops.__path__, "minicaffe.ops.")
    found = {getattr(importlib.import_module(module.name), name, None) for module in modules}
    return [kind for kind in found if hasattr(kind, "_fields")]


def test_the_structs_are_found():
    assert {"Geometry", "Blocking", "SlotRow"} <= dict(STRUCTS).keys()


@pytest.mark.parametrize(("name", "fields"), STRUCTS, ids=[name for name, _ in STRUCTS])
def test_a_kernels_struct_has_one_named_tuple_with_its_fields(name, fields):
    assert [list(kind._fields) for kind in named_tuples(name)] == [fields]
