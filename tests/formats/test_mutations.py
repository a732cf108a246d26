"""However our files are damaged, the outcome is a result or one of our own errors."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from minicaffe.errors import MinicaffeError
from minicaffe.formats.blobs import read_binaryproto
from minicaffe.formats.weights import read_weights

STORED = Path(__file__).parent / "stored"

quick = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


@st.composite
def damaged(draw, contents):
    """`contents` with a few bytes changed, added or dropped, and perhaps cut short."""
    result = bytearray(contents)
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(result)))
        new = draw(st.binary(max_size=3))
        result[start : start + draw(st.sampled_from([len(new), len(new), 0, 5, 10**6]))] = new
    return bytes(result)


@pytest.mark.parametrize("original", sorted(STORED.iterdir()), ids=lambda path: path.name)
@quick
@given(data=st.data())
def test_damaged_weights(tmp_path, original, data):
    path = tmp_path / original.name
    path.write_bytes(data.draw(damaged(original.read_bytes())))
    with suppress(MinicaffeError):
        if path.suffix == ".binaryproto":
            assert read_binaryproto(path, "mean file").dtype == "float32"
        else:
            layers = read_weights(path)
            assert all(blob.values.dtype == "float32" for _, blobs in layers for blob in blobs)
