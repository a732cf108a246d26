"""Records written by a Caffe whose Datum was patched."""

import struct

import lmdb
import pytest

import minicaffe
from minicaffe.data.records import mean_image, read_labels
from minicaffe.errors import DataError
from minicaffe.proto.caffe_pb2 import Datum
from tests.support.nets import make_net

pytestmark = pytest.mark.usefixtures("here")
CHANNELS, HEIGHT, WIDTH, DATA, LABEL, FLOAT_DATA, ENCODED = range(1, 8)
SHAPE = Datum(channels=1, height=1, width=2).SerializeToString()
IMAGE = SHAPE + Datum(data=b"\3\4").SerializeToString()


def single(number, code, *values):
    """Fields of one value each. The code "B" is a varint below 128."""
    wire = {1: 0, 4: 5, 8: 1}[struct.calcsize(code)]
    return b"".join(struct.pack(f"<B{code}", number << 3 | wire, value) for value in values)


def packed(number, code, *values):
    body = struct.pack(f"<{len(values)}{code}", *values)
    return bytes([number << 3 | 2, len(body)]) + body


def batch(record, tops='top: "x" top: "y"'):
    with lmdb.open("db") as database, database.begin(write=True) as transaction:
        transaction.put(b"key", record)
    options = 'data_param { source: "db" batch_size: 1 }'
    return make_net(f'layer {{ name: "feed" type: "Data" {tops} {options} }}').forward()


@pytest.mark.parametrize(
    ("code", "label"),
    [("B", 7), ("f", 2.5), ("f", 0), ("f", -3), ("d", -0.25), ("I", 7), ("i", -1), ("q", -9)],
)
def test_a_label_of_any_type(code, label):
    assert batch(IMAGE + single(LABEL, code, label))["y"].tolist() == [label]
    assert read_labels("db").tolist() == [label]


@pytest.mark.parametrize(
    "record",
    [
        SHAPE + single(FLOAT_DATA, "d", 3, 4),
        SHAPE + single(FLOAT_DATA, "B", 3, 4),
        SHAPE + packed(FLOAT_DATA, "f", 3, 4),
        SHAPE + single(DATA, "f", 3, 4),
        SHAPE + single(DATA, "B", 3, 4),
        single(CHANNELS, "f", 1) + single(HEIGHT, "I", 1) + single(WIDTH, "d", 2) + IMAGE[6:],
        IMAGE + single(ENCODED, "f", 0.5, 0.25),
        IMAGE + packed(ENCODED, "B", *b"a.jpg"),
        IMAGE + single(9, "f", 1.5),
    ],
)
def test_an_image_of_any_type(record):
    found = batch(record + single(LABEL, "B", 5))
    assert (found["x"].tolist(), found["y"].tolist()) == ([[[[3, 4]]]], [5])
    assert mean_image("db").tolist() == [[[3, 4]]]
    assert minicaffe.io.datum_to_array(Datum.FromString(record)).tolist() == [[[3, 4]]]


def test_encoded_as_a_fixed_width_integer():
    record = Datum(data=b"P5 2 1 255\n\3\4").SerializeToString() + single(ENCODED, "I", 1)
    assert batch(record)["x"].tolist() == [[[[3, 4]]]]


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (single(LABEL, "B", 1, 0, 1), "3 numbers"),
        (single(LABEL, "f", 0.5, 2), "2 numbers"),
        (packed(LABEL, "f", 0.5), "text, a message or a list"),
    ],
)
def test_a_label_that_is_not_one_number_matters_only_where_it_is_used(label, message):
    assert batch(IMAGE + label, 'top: "x"')["x"].tolist() == [[[[3, 4]]]]
    assert mean_image("db").tolist() == [[[3, 4]]]
    with pytest.raises(DataError, match=f'"key": `label` holds {message}.*patched.*HDF5Data'):
        batch(IMAGE + label)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (SHAPE + packed(FLOAT_DATA, "d", 3, 4), "`float_data` patched"),
        (SHAPE + packed(DATA, "f", 3, 4), "`data` patched"),
        (IMAGE + packed(DATA, "B", 5, 6), "`data` holds 2 images"),
        (IMAGE[2:] + single(CHANNELS, "f", 1.5), "`channels` is 1.5"),
        (packed(CHANNELS, "B", *IMAGE), "AnnotatedDatum"),
    ],
)
def test_an_image_without_a_clear_meaning_is_refused(record, message):
    with pytest.raises(DataError, match=f'"key".*{message}'):
        batch(record)
