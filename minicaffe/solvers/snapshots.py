"""Writes and restores snapshots: a weights file and a solver state that names it."""

import filecmp
import os
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from minicaffe import optional
from minicaffe.device import View
from minicaffe.errors import FileError, TrainingError, shape_text
from minicaffe.formats import aside, files
from minicaffe.formats.solver_state import State, write_state
from minicaffe.glog import logger
from minicaffe.net.net import Net
from minicaffe.proto.caffe_pb2 import SolverParameter
from minicaffe.solvers.loss import ADVICE, is_finite

LayerStates = list[tuple[str, str, Any]]  # the name, type and state of each layer that has one


class Snapshots:
    """Where and how a solver's snapshots are written."""

    def __init__(self, param: SolverParameter, solver_path: str) -> None:
        self._param = param
        self._default = os.path.splitext(solver_path)[0]  # noqa: PTH122 (it keeps the spelling)
        self.begin_run()

    def begin_run(self) -> None:
        """Count all the snapshots that exist by now as another run's."""
        self._last_written: set[tuple[int, int]] = set()
        self._aside: Path | None = None

    @property
    def prefix(self) -> str:
        given = self._param.snapshot_prefix
        if given and Path(given).is_dir():
            return str(Path(given, Path(self._default).name))
        return given or self._default

    @property
    def hdf5(self) -> bool:
        return self._param.snapshot_format == SolverParameter.HDF5

    def paths(self, iteration: int) -> tuple[str, str]:
        """Return the names of the weights and of the state."""
        stem, suffix = f"{self.prefix}_iter_{iteration}", ".h5" if self.hdf5 else ""
        return f"{stem}.caffemodel{suffix}", f"{stem}.solverstate{suffix}"

    def check(self, history: Sequence[View]) -> None:
        """Refuse now what would fail only when there is work to lose."""
        folder = Path(self.paths(0)[0]).parent
        try:
            tempfile.TemporaryFile(dir=folder).close()
            with suppress(FileNotFoundError):  # the name may be too long
                Path(self.paths(self._param.max_iter)[1]).stat()
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error) if folder.is_dir() else "it does not exist"
            raise FileError(
                f'cannot write snapshots to the folder "{folder.absolute()}": {cause}. '
                "Create a writable one, or change snapshot_prefix."
            ) from error
        if self.hdf5:
            optional.require("h5py", "hdf5", "snapshot_format: HDF5")
        elif (size := 4 * sum(view.count for view in history)) > files.MAX_FILE_BYTES - 2**20:
            raise FileError(
                f"a binary snapshot holds at most {files.MAX_FILE_BYTES:,} bytes, and this "
                f"solver's needs {size:,}. Set snapshot_format: HDF5."
            )

    def write(self, net: Net, state: State) -> None:
        _require_finite(net, state.iteration)
        paths = [Path(name) for name in self.paths(state.iteration)]
        with aside.turn_in(paths[0].parent), self._room_for(paths):
            self._write(net, state)
            self._last_written = set(map(_identity, paths))

    def _room_for(self, paths: Sequence[Path]) -> AbstractContextManager[None]:
        """Move another run's pair to a folder, where the state finds its weights beside it."""
        taken = [path for path in paths if path.is_file()]
        if self._last_written.issuperset(map(_identity, taken)):
            return nullcontext()
        if not self._aside or any((self._aside / path.name).exists() for path in paths):
            self._aside = aside.free_place(self.prefix)
        return aside.moved(taken, self._aside)

    def _write(self, net: Net, state: State) -> None:
        weights_path, state_path = self.paths(state.iteration)
        kind = "HDF5" if self.hdf5 else "binary proto"
        logger.info("Snapshotting to %s file %s", kind, weights_path)
        # Neither name changes hands until both files are on the disk, and the state's goes last.
        with files.atomic_path(state_path) as temporary:
            write_state(temporary, state, self.hdf5)
            net.save(weights_path, self._param.snapshot_diff)
            logger.info("Snapshotting solver state to %s file %s", kind, state_path)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns


def _require_finite(net: Net, iteration: int) -> None:
    """An update can spoil the weights one iteration before the loss shows it."""
    for param in net.engine.wiring.params:
        changes = param.spec.lr_mult or param.index in param.layer.statistics
        if changes and not is_finite(param.blob.values):
            raise TrainingError(
                f"the weights are not finite at iteration {iteration}, so no snapshot was written. "
                f"The first layer affected is {param.layer.definition.describe()}. {ADVICE}"
            )


def check_history(state: State, history: Sequence[View], kind: str, path: str) -> None:
    """Refuse a state from another net, or from a rule that keeps more or fewer values."""
    advice = "To go on from its weights alone, give the .caffemodel as weights."
    if len(state.history) != len(history):
        raise FileError(
            f"{path}: holds {len(state.history)} history blob(s), but {kind} on this net keeps "
            f"{len(history)}. It is cut off, or from another net or solver type. {advice}"
        )
    for index, (blob, view) in enumerate(zip(state.history, history)):
        if not blob.fits(view.shape):
            raise FileError(
                f"{path}: history blob {index} is {shape_text(blob.values.shape)}, but in this "
                f"net it is {shape_text(view.shape)}. {advice}"
            )
    if (stored := state.extra.get("type", kind)) != kind:
        logger.warning("%s holds the history of %s, but this solver is %s", path, stored, kind)


def find_weights(state: State, path: str) -> str:
    """Prefer the weights beside the state: at the stored path, another run's may now lie."""
    given, stored = Path(path), Path(state.weights_path)
    name = PureWindowsPath(state.weights_path).name  # it knows both slashes
    stem, _, rest = name.rpartition("_iter_")
    state_name = f"{stem}_iter_{rest.replace('.caffemodel', '.solverstate')}"
    beside = given.parent / name
    if given.name != state_name or not beside.is_file():
        # This may be a copy of a state that has been moved aside since, or that very state.
        for folder in (f for at in (beside, stored) for f in aside.taken_places(at.parent / stem)):
            if (folder / state_name).is_file() and filecmp.cmp(folder / state_name, given, False):
                return str(folder / name)
    return str(beside) if beside.is_file() else state.weights_path


def layer_states(net: Net) -> LayerStates:
    states = [(node.layer.name, node.layer.type, node.layer.state()) for node in net.engine.nodes]
    return [entry for entry in states if entry[2] is not None]


def restore_layers(net: Net, states: LayerStates) -> None:
    """Give each layer the state stored for its name and type. Others start afresh."""
    waiting: dict[tuple[str, str], list[Any]] = {}
    for name, kind, state in states:
        waiting.setdefault((name, kind), []).append(state)
    for node in net.engine.nodes:
        if stored := waiting.get((node.layer.name, node.layer.type)):
            node.layer.restore(stored.pop(0))
