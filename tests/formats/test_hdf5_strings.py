"""Sound strings of variable length read as h5py wrote them. test_damage.py has the damaged ones."""

import h5py
import numpy as np
import pytest

from minicaffe.errors import FileError
from minicaffe.formats.solver_state import State, read_state, write_state
from minicaffe.formats.weights import read_weights


@pytest.mark.parametrize("libver", ["earliest", "latest"])
@pytest.mark.parametrize("options", [{}, {"track_order": True, "track_times": True}])
def test_keys_are_found_in_any_header_and_any_heap(tmp_path, libver, options):
    names = [f"{'é' * 7 * number}/1" for number in range(1, 40)] + ["x" * 70_000]
    with h5py.File(tmp_path / "w.h5", "w", libver=libver) as file:
        for number, name in enumerate(names):
            array = np.full((1,) * (number % 20), number)  # many axes leave no room for the key
            dataset = file.create_dataset(f"data/(renamed)/{number}", data=array, **options)
            dataset.attrs.update({"monkey": "other", "key": f"{name}/0", "keys": "other"})
    found = {name: blob.values.item() for name, (blob,) in read_weights(tmp_path / "w.h5")}
    assert found == {name: number for number, name in enumerate(names)}


@pytest.mark.parametrize("name", ["", "moved/run.caffemodel.h5"])
def test_a_state_may_be_pointed_at_other_weights_with_h5py(tmp_path, name):
    write_state(tmp_path / "state", State(7, "weights", 0, []), hdf5=True)
    with h5py.File(tmp_path / "state", "r+") as file:
        del file["learned_net"]
        file["learned_net"] = name
    assert read_state(tmp_path / "state").weights_path == name


def test_a_string_in_chunks_is_refused_by_name(tmp_path):
    write_state(tmp_path / "state", State(7, "weights", 0, []), hdf5=True)
    with h5py.File(tmp_path / "state", "r+") as file:
        del file["learned_net"]
        file.create_dataset("learned_net", data=["weights"], chunks=True)
    with pytest.raises(FileError, match="learned_net must be a string that is stored whole"):
        read_state(tmp_path / "state")
