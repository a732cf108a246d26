import h5py
import numpy as np
import pytest

from minicaffe.errors import FileError
from minicaffe.formats.blobs import StoredBlob
from minicaffe.formats.solver_state import Plateau, State, read_state, write_state
from minicaffe.proto.caffe_pb2 import SolverState


def written(folder, hdf5):
    history = [StoredBlob(np.float32([index])) for index in range(12)]
    state = State(7, "weights", 2, history, {"type": "SGD"}, Plateau(0.5, 3, [1.0, 0.5]))
    write_state(folder / "state", state, hdf5)
    return state


@pytest.mark.parametrize("hdf5", [False, True])
def test_a_state_comes_back_with_its_history_in_order(tmp_path, hdf5):
    assert written(tmp_path, hdf5) == read_state(tmp_path / "state")


@pytest.mark.parametrize("text", ["[" * 10**5, "[]", f'{{"losses": [{10**400}]}}'], ids=range(3))
def test_our_json_is_checked(tmp_path, text):
    (tmp_path / "state").write_bytes(SolverState(iter=1, minicaffe_state=text).SerializeToString())
    with pytest.raises(FileError, match="damaged"):
        read_state(tmp_path / "state")


@pytest.mark.parametrize(("name", "cause"), [("history/0", "the limit is"), ("iter", "one value")])
def test_a_huge_dataset_is_refused_unread(tmp_path, name, cause):
    written(tmp_path, hdf5=True)
    with h5py.File(tmp_path / "state", "r+") as file:
        del file[name]
        file.create_dataset(name, (2**20, 2**20), "f4", chunks=True)
    with pytest.raises(FileError, match=cause):
        read_state(tmp_path / "state")
