"""Decides with whom a script's solver trains: the ranks that would write the same snapshots."""

import multiprocessing
import os
from typing import TYPE_CHECKING

from minicaffe import ranks
from minicaffe.device import choice
from minicaffe.errors import MissingExtraError, UsageError
from minicaffe.glog import logger
from minicaffe.proto.caffe_pb2 import SolverParameter
from minicaffe.solvers.snapshots import Snapshots
from minicaffe.solvers.trainers import Trainers, gpu_numbers

if TYPE_CHECKING:
    from minicaffe.solvers.group import Group

_PATIENCE = 120  # seconds, for every rank to come to its first solver
_ALONE = "To train alone under a launcher, call set_solver_count(1) first."
# Ranks may differ in their data and their device, but not in how they learn.
_OWN_FIELDS = {
    *("net", "net_param", "train_net", "train_net_param", "test_net", "test_net_param"),
    *("train_state", "test_state", "weights", "random_seed", "solver_mode", "device_id"),
}

_group: "Group | None" = None  # the first solver settles it, so ranks that are apart never wait


def trainers_of_script(param: SolverParameter, path: str) -> Trainers:
    global _group
    if not ranks.is_rank() or ranks.chose_to_be_alone():
        return Trainers()
    from minicaffe.solvers.parallel import MpiTrainers

    prefix = os.path.realpath(Snapshots(param, path).prefix)
    group = _group = _group or _join(param, prefix)
    if group.size == 1:
        return Trainers()
    settings = {f.name: str(value) for f, value in param.ListFields() if f.name not in _OWN_FIELDS}
    first, *others = group.gather(settings | {"snapshot_prefix": prefix})
    if differing := {name for other in others for name, _ in first.items() ^ other.items()}:
        raise UsageError(
            f"{path}: the ranks train together, but differ in {', '.join(sorted(differing))}. "
            "For separate runs, give each rank a snapshot_prefix of its own from the start."
        )
    return MpiTrainers(group, tests_everywhere=True)


def _join(param: SolverParameter, prefix: str) -> "Group":
    from minicaffe.solvers.group import Group, launched_ranks

    if multiprocessing.parent_process():
        raise UsageError(f"a rank's child process cannot join the other ranks. {_ALONE}")
    try:
        world = Group(launched_ranks(_PATIENCE))
    except (UsageError, MissingExtraError) as error:
        raise type(error)(f"{error}\n{_ALONE}") from None
    ranks.divide_cores(world.local_size)
    is_open = not choice.is_made() and not os.environ.get("MINICAFFE_DEVICE")
    if is_open and param.solver_mode != SolverParameter.CPU and (numbers := gpu_numbers()):
        choice.set_device(numbers[world.local_rank % len(numbers)])
    group = world.split(prefix)
    group.announce_exit()
    if group.size == 1:
        logger.info("Rank %d trains alone, as no other has its snapshot_prefix", world.rank)
    elif group.rank == 0:
        logger.info("%d ranks train together", group.size)
    return group
