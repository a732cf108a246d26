from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from minicaffe.errors import DataError, FileError, ShapeError
from minicaffe.formats import blobs
from minicaffe.proto.caffe_pb2 import BlobProto, Datum

STORED = Path(__file__).parent / "stored"
VALUES = np.arange(6).reshape(2, 3) / 4


@pytest.mark.parametrize("array", [VALUES, VALUES.T, np.array(2.0), np.zeros((0, 3)), np.ones(99)])
def test_arrays_come_back_from_a_blobproto(array):
    blob = blobs.array_to_blobproto(array, diff=-array)
    assert (tuple(blob.shape.dim), list(blob.data)) == (array.shape, array.ravel().tolist())
    assert_array_equal(blobs.blobproto_to_array(blob), array, strict=True)
    assert_array_equal(blobs.blobproto_to_array(blob, return_diff=True), -array)


def test_legacy_shapes_and_doubles():
    blob = BlobProto(num=1, channels=1, height=1, width=2, double_data=[0.1, 0.2])
    assert blobs.blobproto_to_array(blob).tolist() == [[[[0.1, 0.2]]]]
    stored = blobs.stored_blob(blob)
    assert all(map(stored.fits, [(2,), (1, 2), (1, 1, 1, 2)]))
    assert not any(map(stored.fits, [(2, 1), (), (1, 1, 1, 1, 2)]))
    assert not blobs.stored_blob(blobs.array_to_blobproto(np.ones((1, 1, 1, 2)))).fits((2,))


@pytest.mark.parametrize("dim", [[3], [-1, -2], [2**40, 2**40], [1] * 40 + [2]])
def test_values_must_fill_the_shape(dim):
    with pytest.raises(ShapeError):
        blobs.blobproto_to_array(BlobProto(shape={"dim": dim}, data=[1, 2]))


def test_vectors():
    first, second = blobs.blobprotovector_str_to_arraylist(
        blobs.arraylist_to_blobprotovector_str([VALUES, VALUES[1]])
    )
    assert (first.tolist(), second.tolist()) == (VALUES.tolist(), VALUES[1].tolist())
    with pytest.raises(DataError):
        blobs.blobprotovector_str_to_arraylist(b"\x0a\x7f")


def test_datums_keep_bytes_as_bytes():
    pixels = np.arange(6, dtype=np.uint8).reshape(1, 2, 3)
    datum = blobs.array_to_datum(pixels, np.int64(7))
    assert datum == Datum(channels=1, height=2, width=3, data=bytes(range(6)), label=7)
    assert_array_equal(blobs.datum_to_array(datum), pixels, strict=True)
    datum = blobs.array_to_datum(VALUES[None])
    assert datum == Datum(channels=1, height=2, width=3, float_data=VALUES.ravel())
    assert_array_equal(blobs.datum_to_array(datum), VALUES[None], strict=True)
    with pytest.raises(ShapeError, match="got 2 x 3"):
        blobs.array_to_datum(VALUES)
    with pytest.raises(DataError, match="encoded"):
        blobs.datum_to_array(Datum(data=b"png", encoded=True))


def test_a_written_mean_has_the_fields_that_scripts_read(tmp_path):
    blobs.write_binaryproto(tmp_path / "mean", VALUES[None, None])
    blob = BlobProto.FromString((tmp_path / "mean").read_bytes())
    assert (blob.num, blob.channels, blob.height, blob.width) == (1, 1, 2, 3)
    for path in (tmp_path / "mean", STORED / "1.0.binaryproto"):
        assert_array_equal(
            blobs.read_binaryproto(path, "mean file"), np.float32(VALUES[None, None]), strict=True
        )


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"1,0\n0,1\n", "text"),
        (b"\x93NUMPY\x01\x00", r"\.npy"),
        ((STORED / "1.0.binaryproto").read_bytes()[:-3], "cut off"),
    ],
)
def test_other_files_are_not_binaryprotos(tmp_path, contents, cause):
    (tmp_path / "mean").write_bytes(contents)
    with pytest.raises(FileError, match=f"mean: the mean file .*{cause}"):
        blobs.read_binaryproto(tmp_path / "mean", "mean file")


@pytest.mark.parametrize("count", [31, 32, 33, 4095, 4096, 4097, 4128])
def test_lengths_at_which_a_varint_grows(count):
    values = np.arange(count)
    assert list(blobs.array_to_blobproto(values).data) == values.tolist()
