"""Data layers on files as people have them, and the errors that they give."""

from pathlib import Path

import cv2
import h5py
import lmdb
import numpy as np
import pytest

import minicaffe
from minicaffe.data.databases import write_database
from minicaffe.errors import DataError, FileError, MinicaffeError
from tests.support.nets import make_net
from tests.support.training import samples

pytestmark = pytest.mark.usefixtures("here")
CLEAN = "a b.png 0\nc.png 1\n"


def data_net(kind, block, options):
    tops = 'top: "data" top: "label"'
    return make_net(f'layer {{ name: "feed" type: "{kind}" {tops} {block} {{ {options} }} }}')


def image_net(text, encoding="utf-8"):
    for name, shade in (("a b.png", 10), ("c.png", 20)):
        cv2.imwrite(name, np.full((2, 2, 3), shade, np.uint8))
    Path("list.txt").write_bytes(text.encode(encoding))
    return data_net("ImageData", "image_data_param", 'source: "list.txt" batch_size: 3')


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "\n a b.png\t0 \n\n\nc.png   1",
        '# images\n"a b.png",0\n"c.png",1.0\n,\n',
        "a b.png;0\nc.png;1\n",
    ],
)
def test_an_image_list_as_people_save_it(text):
    batch = image_net(text).forward()
    assert batch["label"].tolist() == [0, 1, 0]
    assert batch["data"][:, 0, 0, 0].tolist() == [10, 20, 10]


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (CLEAN, "utf-16", "UTF-16"),
        ("", "utf-8", "empty"),
        ("file label\n" + CLEAN, "utf-8", "list.txt:1.*header"),
        (CLEAN + "c.png 0.5", "utf-8", "list.txt:3.*integer"),
        (CLEAN + "absent.png 1", "utf-8", "list.txt:3.*absent.png"),
        (CLEAN + "list.txt 1", "utf-8", "list.txt:3"),
    ],
)
def test_a_wrong_list_is_explained(text, encoding, message):
    with pytest.raises(MinicaffeError, match=message):
        image_net(text, encoding).forward()


@pytest.mark.parametrize("backend", ["lmdb", "leveldb"])
def test_two_nets_share_a_database(backend):
    if backend == "leveldb":
        pytest.importorskip("plyvel", reason="it has wheels for few systems")
    images, labels = samples(5)
    write_database("db", images, labels, backend)
    options = f'source: "db" backend: {backend.upper()} batch_size: 3'
    first, second = (data_net("Data", "data_param", options) for _ in range(2))
    for net, rows in ((first, [0, 1, 2]), (first, [3, 4, 0]), (second, [0, 1, 2])):
        assert np.array_equal(net.forward()["data"], images[rows])


def test_the_threads_error_reaches_the_caller_with_the_key():
    write_database("db", *samples(4), "lmdb")
    with lmdb.open("db") as database, database.begin(write=True) as transaction:
        transaction.put(b"zz_damaged", b"\xff\xff")
    net = data_net("Data", "data_param", 'source: "db" backend: LMDB batch_size: 4')
    net.forward()
    with pytest.raises(DataError, match=r'"feed".*zz_damaged'):
        net.forward()


def test_a_missing_database_is_named_and_not_created():
    with pytest.raises(FileError, match="absent"):
        data_net("Data", "data_param", 'source: "absent" backend: LMDB batch_size: 1')
    assert not Path("absent").exists()


def test_hdf5_names_a_missing_dataset():
    with h5py.File("a.h5", "w") as file:
        file["data"], file["labels"] = np.ones((2, 3)), np.ones(2)
    Path("list.txt").write_text("a.h5\r\n")
    with pytest.raises(MinicaffeError, match=r'a\.h5.*"label"'):
        data_net("HDF5Data", "hdf5_data_param", 'source: "list.txt" batch_size: 1')


def test_hdf5_output_writes_what_passes():
    net = make_net("""
        layer { name: "in" type: "Input" top: "x" top: "y" input_param { shape { dim: 2 dim: 1 } } }
        layer { name: "out" type: "HDF5Output" bottom: "x" bottom: "y"
                hdf5_output_param { file_name: "out.h5" } }""")
    net.forward(x=[[1], [2]], y=[[3], [4]])
    with h5py.File("out.h5") as file:
        assert (file["data"][:].ravel().tolist(), file["label"][:].ravel().tolist()) == (
            [1, 2],
            [3, 4],
        )


def test_windows_are_drawn_in_the_asked_proportion():
    cv2.imwrite("a.png", np.full((20, 20, 3), 7, np.uint8))
    Path("windows.txt").write_text("# 0\na.png\n3\n20\n20\n2\n5 0.9 1 1 9 9\n5 0.1 8 8 19 19\n")
    minicaffe.set_random_seed(0)
    options = (
        'source: "windows.txt" batch_size: 4 fg_fraction: 0.25 } transform_param { crop_size: 5'
    )
    batch = data_net("WindowData", "window_data_param", options).forward()
    assert batch["label"].tolist() == [0, 0, 0, 5]
    assert np.array_equal(batch["data"], np.full((4, 3, 5, 5), 7))
