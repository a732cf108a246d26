import struct
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest

from minicaffe.errors import FileError
from minicaffe.formats import archives, files
from minicaffe.formats.weights import OMITTED, read_weights, write_weights
from minicaffe.proto import weights_pb2
from minicaffe.proto.caffe_pb2 import LayerParameter, NetParameter, SolverState

STORED = Path(__file__).parent / "stored"  # "caffe.*" were written by Caffe, the rest by releases
FC = [[[0, 0.25, 0.5], [0.75, 1, 1.25]], [-1, 2.5]]
PAIR = {"shape": {"dim": [2]}}
FORMATS = ["w.caffemodel", "w.h5", "w.npz"]


def contents(path):
    return {name: [b.values.tolist() for b in blobs] for name, blobs in read_weights(path) if blobs}


def write(path, arrays, **options):
    layers = [(LayerParameter(name=name), blobs) for name, blobs in arrays]
    write_weights(path, "net", layers, hdf5=path.suffix == ".h5", **options)
    return path


@pytest.mark.parametrize(
    "name", ["1.0.caffemodel", "1.0.caffemodel.h5", "1.0.npz", "caffe.caffemodel"]
)
def test_stored_files_open_whole(name):
    assert contents(STORED / name)["fc"] == FC


def test_caffe_leaves_shared_params_out_of_hdf5():
    layers = dict(read_weights(STORED / "caffe.caffemodel.h5"))
    assert [blob.values.tolist() for blob in layers["fc"]] == FC
    assert layers["fc2"][0] is OMITTED
    assert layers["fc2"][1].values.tolist() == FC[1]


@pytest.mark.parametrize("file", FORMATS)
def test_any_name_and_shape_comes_back(tmp_path, file):
    names = ["a", "a/b", "a/0", "a/0/c", "/a", "a/", "", ".", "é 层", "(renamed)", "file"]
    arrays = {name: [np.float32(i), np.arange(6).reshape(2, 3).T] for i, name in enumerate(names)}
    arrays["many"] = [np.full(1, i) for i in range(12)]
    expected = {name: [blob.tolist() for blob in blobs] for name, blobs in arrays.items()}
    assert contents(write(tmp_path / file, arrays.items())) == expected


def test_a_caffemodel_is_an_ordinary_message(tmp_path):
    param = LayerParameter(name="fc", type="Scale", blobs=[{"data": [9]}])
    write_weights(tmp_path / "w", "net", [(param, [np.ones(2)])], diffs=[[np.zeros(2)]])
    blob = {**PAIR, "data": [1, 1], "diff": [0, 0]}
    assert NetParameter.FromString((tmp_path / "w").read_bytes()) == NetParameter(
        name="net", layer=[{"name": "fc", "type": "Scale", "blobs": [blob]}]
    )


def test_hdf5_has_caffes_layout(tmp_path):
    with h5py.File(write(tmp_path / "w.h5", [("a/b", [np.ones(2)])], diffs=[[np.zeros(2)]])) as f:
        assert (f["data/a/b/0"][:].tolist(), f["diff/a/b/0"][:].tolist()) == ([1, 1], [0, 0])


@pytest.mark.parametrize("file", FORMATS[1:])
def test_repeated_names_are_not_lost_silently(tmp_path, file):
    with pytest.raises(FileError, match='2 layers with weights are named "a"'):
        write(tmp_path / file, [("a", [np.ones(1)])] * 2)
    assert not list(tmp_path.iterdir())


def with_blob(serialised):
    net = weights_pb2.Net()
    net.layer.add(name=b"a").blobs.add(**PAIR).MergeFromString(serialised)
    return net


def with_fields_of_a_fork():
    net = with_blob(b"\x2a\x08" + struct.pack("<2f", 1, 2))
    net.layer[0].MergeFromString(b"\x88\x09\x01" + b"\xfa\x08\x02\xff\xff")  # 145 and 143
    return net


@pytest.mark.parametrize(
    "net",
    [
        NetParameter(layers=[{"name": "a", "blobs": [{**PAIR, "data": [1, 2]}]}]),
        NetParameter(layers=[{"layer": {"name": "a", "blobs": [{**PAIR, "data": [1, 2]}]}}]),
        NetParameter(layer=[{"name": "a", "blobs": [{**PAIR, "double_data": [1, 2]}]}]),
        with_blob(struct.pack("<BfBf", 0x2D, 1, 0x2D, 2)),
        with_blob(struct.pack("<BBfBBf", 0x2A, 4, 1, 0x2A, 4, 2)),
        with_blob(b"\x50\x00\x62\x10" + struct.pack("<2d", 1, 2)),
        with_blob(b"\x50\x01\x62\x08" + struct.pack("<2f", 1, 2)),
        with_blob(b"\x50\x02\x62\x04" + struct.pack("<2e", 1, 2)),
        with_fields_of_a_fork(),
    ],
    ids=["v1", "v0", "double", "unpacked", "chunks", "raw double", "raw float", "raw half", "fork"],
)
def test_every_way_to_store_floats(tmp_path, net):
    (tmp_path / "w").write_bytes(net.SerializeToString())
    assert contents(tmp_path / "w") == {"a": [[1, 2]]}
    assert read_weights(tmp_path / "w")[0][1][0].values.dtype == np.float32


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (b"", "empty"),
        (b'name: "net"\nlayer { }', "swapped"),
        ((STORED / "1.0.caffemodel").read_bytes()[:-9], "cut off"),
        ((STORED / "1.0.npz").read_bytes()[:-40], "cut-off"),
        ((STORED / "1.0.caffemodel.h5").read_bytes()[:3000], "cut-off"),
        ((STORED / "1.0.binaryproto").read_bytes(), "one array"),
        (SolverState(iter=1, learned_net="w").SerializeToString(), "solver state.*'w'"),
        (with_blob(b"").SerializeToString(), 'layer "a": the shape is 2, but there are 0 values'),
    ],
    ids=range(8),
)
def test_wrong_files_are_named(tmp_path, wrong, cause):
    (tmp_path / "wrong").write_bytes(wrong)
    with pytest.raises(FileError, match=f"wrong: .*{cause}"):
        read_weights(tmp_path / "wrong")


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [({"weights": [1]}, "conv1/0"), ({"a/0": ["x"]}, "numbers"), ({"a/0": [{}]}, "pickle")],
)
def test_other_npz_files_are_refused(tmp_path, arrays, cause):
    np.savez(tmp_path / "w.npz", **arrays)
    with pytest.raises(FileError, match=cause):
        read_weights(tmp_path / "w.npz")


def test_files_past_the_limits_are_refused_unread(tmp_path):
    with (tmp_path / "w").open("wb") as sparse:
        sparse.write((STORED / "1.0.caffemodel").read_bytes())
        sparse.truncate(2**31)
    with pytest.raises(FileError, match="limit of 2,147,483,647"):
        read_weights(tmp_path / "w")
    with h5py.File(tmp_path / "w.h5", "w") as file:
        file.create_dataset("data/a/0", (2**20, 2**20), "f4", chunks=True)
    with pytest.raises(FileError, match="limit is 8,589,934,592"):
        read_weights(tmp_path / "w.h5")


def test_an_npz_is_measured_as_it_would_unpack(tmp_path, monkeypatch):
    np.savez_compressed(tmp_path / "w.npz", **{"a/0": np.zeros(1000)})
    monkeypatch.setattr(archives, "MAX_ARCHIVE_BYTES", 1000)
    with pytest.raises(FileError, match="limit is 1,000"):
        read_weights(tmp_path / "w.npz")


def test_a_name_that_hdf5_cannot_hold_is_written_in_no_heap_and_read_from_one(tmp_path):
    write(tmp_path / "w.h5", [("é/1", [np.ones(1)])])
    assert b"GCOL" not in (tmp_path / "w.h5").read_bytes()
    assert contents(tmp_path / "w.h5") == {"é/1": [[1]]}
    with h5py.File(tmp_path / "w.h5", "r+") as file:
        file["data/(renamed)/0"].attrs["key"] = "ü/1/0"  # as release 1.0 wrote it
    assert contents(tmp_path / "w.h5") == {"ü/1": [[1]]}


def test_a_caffemodel_too_large_to_read_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    with pytest.raises(FileError, match="Save them as HDF5"):
        write(tmp_path / "w", [("a", [np.ones(100)])])


def test_saving_copies_no_array(tmp_path):
    array = np.ones(2**20, np.float32)
    tracemalloc.start()
    write(tmp_path / "w", [("a", [array])])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < array.nbytes / 4
