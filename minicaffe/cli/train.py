"""`minicaffe train`."""

import os
import sys
import traceback
from argparse import Namespace

from minicaffe import device, ranks
from minicaffe.cli import common, launch
from minicaffe.cli.lifeline import Lifeline
from minicaffe.cli.parser import Parser
from minicaffe.cli.watch import Watcher, on_signals
from minicaffe.errors import MinicaffeError, UsageError
from minicaffe.formats.metrics import keep_earlier_run, prepare_metrics
from minicaffe.formats.prototxt import read_solver
from minicaffe.glog import logger
from minicaffe.proto.caffe_pb2 import SolverParameter
from minicaffe.solvers.kinds import make_solver
from minicaffe.solvers.nets import load_weights
from minicaffe.solvers.trainers import Trainers


def train(parser: Parser) -> int:
    flags = _parse(parser)
    if ranks.is_rank():
        _train_as_rank(flags)
        return 0
    param = _read_definition(flags)
    numbers = launch.listed_devices(flags.gpu) if flags.gpu else []
    if len(numbers) > 1:
        device.set_device(max(numbers))  # one that is not there is refused once, not by each rank
        return launch.start_ranks(len(numbers), parser.arguments, _effects(flags))
    if numbers:
        device.set_device(numbers[0])
    elif not flags.gpu:
        _obey_solver_mode(param)
    _train(flags, param, Trainers(), Watcher(flags.metrics))
    return 0


def _parse(parser: Parser) -> Namespace:
    parser.flag("solver", "the solver's prototxt", required=True)
    parser.flag("snapshot", "a solver state to resume from")
    common.add_weights_flag(parser)
    parser.flag("gpu", 'device numbers, with commas between, or "all" for every GPU')
    common.add_state_flags(parser)
    parser.set_defaults(level=None)  # so that one in the solver's train_state stands
    parser.flag("metrics", "a file to add each display's and test's figures to, as JSON Lines")
    for name, default in (("sigint", "stop"), ("sighup", "snapshot")):
        text = f"what {name.upper()} does (default: {default})"
        parser.flag(f"{name}_effect", text, default=default, choices=["stop", "snapshot", "none"])
    flags = parser.parse()
    if flags.snapshot and flags.weights:
        raise UsageError("give --snapshot to resume or --weights to fine-tune, but not both")
    return flags


def _effects(flags: Namespace) -> dict[str, str]:
    chosen = {"SIGINT": flags.sigint_effect, "SIGHUP": flags.sighup_effect}
    return {**chosen, "SIGTERM": "stop", "SIGUSR1": "snapshot"}


def _read_definition(flags: Namespace) -> SolverParameter:
    param = read_solver(flags.solver)
    param.train_state.stage.extend(flags.stage)
    if flags.level is not None:
        param.train_state.level = flags.level
    if flags.weights:
        param.weights[:] = flags.weights
    return param


def _obey_solver_mode(param: SolverParameter) -> None:
    if param.solver_mode == SolverParameter.CPU:
        device.prefer("cpu")
    elif param.device_id and param.device_id in launch.listed_devices("all"):
        device.set_device(param.device_id)
    elif param.device_id:
        logger.warning("There is no GPU %d, so device_id is passed over", param.device_id)


def _train_as_rank(flags: Namespace) -> None:
    from minicaffe.solvers.group import Group, launched_ranks
    from minicaffe.solvers.parallel import MpiTrainers

    lifeline = Lifeline()
    group = Group(launched_ranks())
    try:
        trainers = MpiTrainers(group, tests_everywhere=False)
        watcher = Watcher(flags.metrics if trainers.rank == 0 else None)
        lifeline.attach(group.roll_call(), watcher)
        ranks.divide_cores(group.local_size)
        param = _read_definition(flags)
        wants_cpu = param.solver_mode == SolverParameter.CPU
        if not flags.gpu and (wants_cpu or os.environ.get("MINICAFFE_DEVICE")):
            _obey_solver_mode(param)
        elif numbers := launch.listed_devices(flags.gpu or "all"):
            device.set_device(numbers[group.local_rank % len(numbers)])
        _train(flags, param, trainers, watcher)
        lifeline.leave_if_cut(0)
    except BaseException as error:  # the other ranks would wait for this one for ever
        lifeline.detach()
        if not isinstance(error, MinicaffeError):
            traceback.print_exc()
        cause = str(error) or type(error).__name__
        print(
            f"minicaffe: error: rank {group.rank}: {cause}\n", end="", file=sys.stderr, flush=True
        )
        lifeline.leave_if_cut(1)
        group.abort()


def _train(flags: Namespace, param: SolverParameter, trainers: Trainers, watcher: Watcher) -> None:
    if flags.metrics and trainers.rank == 0:
        prepare_metrics(flags.metrics)
        if not param.display:
            logger.warning("The solver has no display interval, so --metrics gets tests alone")
    weights = list(param.weights)
    if flags.snapshot:
        param.ClearField("weights")
    solver = make_solver(param, flags.solver, trainers, watcher)
    if flags.snapshot:
        logger.info("Resuming from %s", flags.snapshot)
        solver.restore(flags.snapshot)
        # A snapshot lacks the layers that only a test net has.
        if needy := [net for net in solver.test_nets if net.loader.left_by(solver.net.loader)]:
            load_weights(needy, weights)
    if flags.metrics and trainers.rank == 0:
        keep_earlier_run(flags.metrics, flags.snapshot, solver.iter)
    device.current()  # a driver that starts later would take the signals for itself
    with on_signals(_effects(flags), watcher.request), watcher.bar(solver.iter, param.max_iter):
        solver.solve()
