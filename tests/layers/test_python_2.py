"""A Python layer that was written for Python 2 is said to be one, with its file and line."""

import sys

import pytest

from minicaffe.errors import DefinitionError
from tests.support.nets import normal, one_layer

MODULE = """import caffe
{top}
class {name}(caffe.Layer):
    def reshape(self, bottom, top):
        top[0].reshape(1)
    def forward(self, bottom, top):
        {body}
"""


@pytest.fixture
def run(here, monkeypatch):
    def write_and_run(top="", body="pass", name="Old"):
        (here / "old_layers").mkdir()
        for module in ("__init__", "sibling"):
            (here / f"old_layers/{module}.py").touch()
        (here / "old_layers/own.py").write_text(MODULE.format(top=top, body=body, name=name))
        options = f'python_param {{ module: "old_layers.own" layer: "{name}" }}'
        one_layer("Python", options, normal(4)).forward()

    monkeypatch.syspath_prepend(here)
    yield write_and_run
    for module in ("old_layers", "old_layers.own"):
        sys.modules.pop(module, None)


@pytest.mark.parametrize("name", ["Old", "ProposalLayer"])
@pytest.mark.parametrize(
    "line",
    [
        "print 'anchors:'",
        "print >>sys.stderr, 1; print x",
        "raise ValueError, 'no'",
        "mode = 0777",
        "f = lambda (a, b): a",
        "import cPickle",
        "from itertools import izip",
        "from sibling import x",
    ],
)
def test_one_that_cannot_be_imported(run, line, name):
    with pytest.raises(DefinitionError, match=r'"it".*own\.py, line 2: .*Python 2'):
        run(top=line, name=name)


@pytest.mark.parametrize(
    "line",
    [
        "xrange(3)",
        "{}.iteritems()",
        "{1: 2}.keys()[0]",
        "len(map(int, '12'))",
        "bottom[0].data[: 4 / 2]",
        "bottom[0].data[4 / 2]",
        "bottom[0].data.reshape(4 / 2, 2)",
        "top[0].reshape(4 / 2)",
        "list(top)[0 / 2]",
        "[1, 2].sort(lambda a, b: a - b)",
    ],
)
def test_one_that_cannot_run(run, line):
    with pytest.raises(DefinitionError, match=r'"it".*own\.py, line 7: .*Python 2'):
        run(body=line)


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("x = (", SyntaxError),
        ("import absent", ModuleNotFoundError),
        ("undefined", NameError),
        ("list()['key']", TypeError),
        ("str()['key']", TypeError),
    ],
)
def test_any_other_error_is_left_as_it_is(run, line, kind):
    with pytest.raises(kind):
        run(top=line)
