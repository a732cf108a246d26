"""What a plugin's own kernels may be given."""

import pytest

from minicaffe.device import Program, View
from minicaffe.resources import KERNELS

SOURCE = """
#include "vector.cl"
typedef struct { int count, step; } Walk;
kernel void take(global float *y, global const float *x, Walk walk) {
    const int i = get_global_id(0);
    if (i < walk.count) y[i] = x[i * walk.step];
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    (path := tmp_path_factory.mktemp("plugin") / "take.cl").write_text(SOURCE)
    return Program(path)


def test_a_view_with_gaps_is_taken_if_the_call_says_that_the_kernel_knows(program):
    y, x = View.zeros(2), View.of([1, 2, 3, 4])[::2]
    program.launch("take", 2, y, x, (2, *x.strides), strided=(x,))
    assert y.read().tolist() == [1, 3]


@pytest.mark.parametrize("x", [View.zeros(4)[::2], View.zeros(2, 2).T], ids=["gaps", "transposed"])
def test_any_other_view_that_is_not_dense_is_refused(program, x):
    y = View.zeros(2)
    with pytest.raises(ValueError, match='kernel "take" is not told the strides of "x"'):
        program.launch("take", 2, y, x, (2, 1), strided=(y,))


def test_the_stride_of_an_axis_of_one_does_not_matter(program):
    y = View.zeros(2)
    program.launch("take", 2, y, View.of([[5, 6]]).T, (2, 1))
    assert y.read().tolist() == [5, 6]


def test_an_offset_needs_a_parameter(program):
    with pytest.raises(ValueError, match='kernel "take" is not told the offset of "x"'):
        program.launch("take", 2, View.zeros(2), View.zeros(3)[1:], (2, 1))


def test_each_of_our_files_is_found_by_its_plain_name():
    paths = list(KERNELS.rglob("*.cl"))
    assert paths
    assert [Program(path.name).path for path in paths] == paths
