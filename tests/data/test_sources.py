"""Data layers on files as people have them, and the errors that they give."""

import os
import subprocess
import sys
from pathlib import Path

import cv2
import h5py
import lmdb
import numpy as np
import pytest

import minicaffe
from minicaffe.data.databases import open_database, write_database
from minicaffe.data.labels import read_labels
from minicaffe.data.lists import read_image_list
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


def test_a_name_may_end_in_a_comma_and_digits():
    Path("list.txt").write_text("tiles/3,12 101\n")
    assert read_image_list("list.txt") == [(1, "tiles/3,12", 101)]


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (CLEAN, "utf-16", "UTF-16"),
        ("", "utf-8", "empty"),
        ("file label\n" + CLEAN, "utf-8", "list.txt:1.*header"),
        (CLEAN + "c.png 0.5", "utf-8", "list.txt:3.*integer"),
        (CLEAN + 'c.png,"1,200"', "utf-8", 'list.txt:3.*"1,200".*plain integer'),
        (CLEAN + "c.png;1\xa0200", "utf-8", "list.txt:3.*plain integer"),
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


def hdf5_labels(text, count):
    for label, name in enumerate(["a.h5", "b c.h5", "plain", "no suffix", "a.h5 copy"]):
        with h5py.File(name, "w") as file:
            file["data"], file["label"] = np.ones((1, 3)), [label]
    Path("list.txt").write_text(text)
    net = data_net("HDF5Data", "hdf5_data_param", f'source: "list.txt" batch_size: {count}')
    return net.forward()["label"].tolist()


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("a.h5 plain\ta.h5\nplain", [0, 2, 0, 2]),
        ("b c.h5\nno suffix\na.h5 copy\n", [1, 3, 4]),
        ("b c.h5 no suffix  a.h5", [1, 3, 0]),
        ('"b c.h5" \'a.h5 copy\' "a.h5"', [1, 4, 0]),
        ("a.h5,b c.h5; plain,", [0, 1, 2]),
    ],
)
def test_an_hdf5_list_has_any_count_of_names_on_a_line(text, labels):
    assert hdf5_labels(text, len(labels)) == labels
    assert read_labels("list.txt").tolist() == labels


@pytest.mark.parametrize("absent", ["gone.h5", "not here.h5", "not here"])
def test_an_absent_name_among_several_is_named(absent):
    with pytest.raises(FileError, match=f"list.txt:2: {absent}: .*does not exist"):
        hdf5_labels(f"a.h5\nplain {absent}", 3)


def test_a_list_of_files_without_rows_is_an_error():
    with h5py.File("a.h5", "w") as file:
        file["data"], file["label"] = np.ones((0, 3)), np.ones(0)
    Path("list.txt").write_text("a.h5 a.h5")
    with pytest.raises(DataError, match="any rows"):
        data_net("HDF5Data", "hdf5_data_param", 'source: "list.txt" batch_size: 1').forward()


def test_listed_names_do_not_depend_on_the_locale():
    cv2.imwrite("café.png", np.zeros((2, 2), np.uint8))
    Path("list.txt").write_text("café.png 3", encoding="utf-8")
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "minicaffe", "convert_imageset", "./", "list.txt", "db"]
    subprocess.run(command, env=ascii_only, check=True)
    assert read_labels("db").tolist() == [3]


def output_net():
    return make_net("""
        layer { name: "in" type: "Input" top: "x" top: "y" input_param { shape { dim: 2 dim: 1 } } }
        layer { name: "out" type: "HDF5Output" bottom: "x" bottom: "y"
                hdf5_output_param { file_name: "out.h5" } }""")


def written():
    with h5py.File("out.h5") as file:
        return [file[name][:].ravel().tolist() for name in ("data", "label")]


def test_hdf5_output_touches_nothing_before_its_first_write(here):
    first = output_net()
    assert not list(here.iterdir())
    first.forward(x=[[1], [2]], y=[[3], [4]])
    second = output_net()
    second.reshape()
    assert written() == [[1, 2], [3, 4]]
    second.forward(x=[[5], [6]], y=[[7], [8]])
    assert written() == [[5, 6], [7, 8]]


@pytest.mark.parametrize("rows_before_resuming", [0, 2])
def test_hdf5_output_keeps_a_file_of_another_kind(rows_before_resuming):
    net = output_net()
    Path("notes.txt").write_text("mine")
    Path("out.h5").symlink_to("notes.txt")
    net.layers[-1].restore(rows_before_resuming)
    with pytest.raises(FileError, match=r"out\.h5.*not HDF5"):
        net.forward()
    assert Path("notes.txt").read_text() == "mine"


def test_hdf5_outputs_do_not_write_over_each_other():
    first, second = output_net(), output_net()
    first.forward(x=[[1], [2]], y=[[3], [4]])
    with pytest.raises(FileError, match="rows of another HDF5Output"):
        second.forward()
    assert written() == [[1, 2], [3, 4]]
    Path("out.h5").rename("first.h5")
    second.forward()
    output_net().forward(x=[[5], [6]], y=[[7], [8]])
    with pytest.raises(FileError, match="rows of another HDF5Output"):
        first.forward()
    assert written() == [[5, 6], [7, 8]]


def test_hdf5_output_stays_with_its_file_in_another_folder(here, monkeypatch):
    net = output_net()
    Path("elsewhere").mkdir()
    with monkeypatch.context() as moved:
        moved.chdir("elsewhere")
        net.forward(x=[[1], [2]], y=[[3], [4]])
    assert written() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("shuffle", ["false", "true"])
def test_hdf5_data_is_what_the_file_held_when_the_net_was_built(shuffle):
    Path("list.txt").write_text("fold.h5")
    nets, options = [], f'source: "list.txt" batch_size: 2 shuffle: {shuffle}'
    for fold in (1, 2, 3):
        with h5py.File("fold.h5", "w") as file:
            file["data"] = file["label"] = np.full(3, fold)
        nets.append(data_net("HDF5Data", "hdf5_data_param", options))
    Path("fold.h5").unlink()
    for _ in range(3):
        assert [net.forward()["data"][0] for net in nets] == [1, 2, 3]
        nets[0].layers[0].restore(nets[0].layers[0].state())


@pytest.mark.parametrize(("commits", "size"), [(4, 9), (1, 2**24)])
def test_a_database_that_another_process_writes_to(commits, size):
    write_database("db", *samples())
    writer = f"""if True:
        import lmdb
        with lmdb.open("db", map_size=2**26) as database:
            for _ in range({commits}):
                with database.begin(write=True) as transaction:
                    transaction.put(b"more", bytes({size}))"""
    with open_database("db") as database:
        next(records := database.records())
        subprocess.run([sys.executable, "-c", writer], check=True)
        with pytest.raises(FileError, match="another process has written"):
            list(records), list(database.records())


def test_hdf5_output_fills_an_empty_file():
    Path("out.h5").touch()
    output_net().forward(x=[[1], [2]], y=[[3], [4]])
    assert written() == [[1, 2], [3, 4]]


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
