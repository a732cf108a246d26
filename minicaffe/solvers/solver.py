"""The training loop, with pycaffe's names."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import nullcontext

from minicaffe import seeding
from minicaffe.device import current, public_call, user_code
from minicaffe.device.pending import Checkpoint
from minicaffe.errors import DefinitionError, FileError, MinicaffeError
from minicaffe.formats.blobs import StoredBlob
from minicaffe.formats.files import StrPath, as_text
from minicaffe.formats.prototxt import read_solver
from minicaffe.formats.solver_state import State, read_state
from minicaffe.glog import logger
from minicaffe.net.debug import DebugLog
from minicaffe.net.net import Net
from minicaffe.proto.caffe_pb2 import SolverParameter
from minicaffe.solvers import nets, rules, snapshots
from minicaffe.solvers.joining import trainers_of_script
from minicaffe.solvers.loss import LossWindow
from minicaffe.solvers.monitor import Monitor
from minicaffe.solvers.options import check_definition, choose_type, unused_options
from minicaffe.solvers.rates import Schedule
from minicaffe.solvers.report import Report
from minicaffe.solvers.scoring import Score, detection_tables
from minicaffe.solvers.trainers import Trainers

Callback = Callable[[], object]


class Solver:
    """Trains the net of a solver prototxt. `get_solver` makes the one that the file asks for."""

    type = "SGD"

    def __init__(self, solver_file: StrPath) -> None:
        path = as_text(solver_file)
        self.prepare(read_solver(path), os.fspath(path), None, Monitor())

    def prepare(
        self, param: SolverParameter, path: str, trainers: Trainers | None, monitor: Monitor
    ) -> None:
        try:
            self.type = param.type = choose_type(param, self.type)
            check_definition(param)
            self._schedule = Schedule(param)
        except DefinitionError as error:
            raise DefinitionError(f"{path}: {error}") from None
        for name, cause in unused_options(param):
            logger.warning("%s: %s has no effect %s", path, name, cause)
        trainers = trainers or trainers_of_script(param, path)
        if param.random_seed >= 0:
            seeding.set_random_seed(param.random_seed)

        self.param = param
        self.iter = 0
        self.net = nets.build_train_net(param, path)
        self.test_nets = nets.build_test_nets(param, path) if trainers.has_test_nets else []
        self.trainers, self._monitor = trainers, monitor
        self._updater = rules.Updater(param, self.net.engine.wiring.params)
        self._losses = LossWindow(self.net.engine.wiring, param.average_loss)
        self._report = Report(param, monitor)
        self._snapshots = snapshots.Snapshots(param, path)
        self._on_start: list[Callback] = []
        self._on_gradients_ready: list[Callback] = []
        self._stopped = self._has_begun = False
        if param.snapshot:
            self._check_snapshots()
        if not self.net.engine.runs_backward:
            logger.warning("%s: no loss depends on a parameter that learns", path)
        if trainers.has_test_nets:
            nets.load_weights([self.net, *self.test_nets], param.weights)
        trainers.broadcast_weights(self.net)

    @property
    def lr(self) -> float:
        """The rate of the next update."""
        return self._schedule.rate(self.iter)

    def add_callback(self, on_start: Callback, on_gradients_ready: Callback | None = None) -> None:
        """Call these in each iteration: before the forward pass, and before the update."""
        self._on_start.append(on_start)
        if on_gradients_ready is not None:  # pycaffe's scripts also say add_callback(nccl)
            self._on_gradients_ready.append(on_gradients_ready)

    def share_weights(self, net: Net) -> None:
        """Make `net` use the very weights that are being trained."""
        net.share_with(self.net)

    def step(self, iters: int) -> None:
        """Run iterations, with the tests, log lines and snapshots that fall due in them."""
        self._begin(f"step({iters})")
        end = self.iter + iters
        self._stopped = False
        self._losses.clear()
        self._report.start_clock(self.iter)
        with public_call():
            kept = True  # an update that no one will look at leaves the gradients clear
            while self.iter < end and not self._stopped:
                if kept:
                    self._updater.clear_gradients()
                if self._test_is_due() and not self._test():
                    break
                self._compute_gradients()
                kept = self.iter + 1 == end or self.param.snapshot_diff
                self._update(kept)
                self._finish_iteration()
        self.trainers.agree("the end of step()")  # the snapshots are there for all to read

    def solve(self, resume_file: StrPath | None = None) -> None:
        """Train up to max_iter, from a solver state if one is given, and write a last snapshot."""
        param = self.param
        logger.info("Solving %s", self.net.name)
        logger.info("Learning Rate Policy: %s", self._schedule.policy)
        if param.snapshot_after_train:
            self._check_snapshots()
        if resume_file:
            self.restore(resume_file)
        start = self.iter
        self.step(param.max_iter - start)
        is_written = self.iter > start and self._is_due(param.snapshot)
        if (param.snapshot_after_train or self._stopped) and not is_written:
            self.snapshot()
            self.trainers.agree("the last snapshot")
        if self._stopped:
            logger.info("Optimization stopped early.")
            return
        with public_call():
            if self._is_due(param.display):
                self._losses.begin_iteration()
                self._forward(share=1).reach()
                self.trainers.synchronise(self.net)
                self._report.last_pass(self.iter, self.net, self._losses.mean(), self.lr)
            if self._is_due(param.test_interval):
                self._test()
        logger.info("Optimization Done.")

    def apply_update(self) -> None:
        """Update the weights from the gradients as they stand, and count an iteration."""
        self._begin("apply_update()")
        with public_call():
            self.trainers.average_gradients()
            self.trainers.synchronise(self.net)
            self._follow_loss(self._loss_of_script)
            self._update(keep=True)

    def snapshot(self) -> None:
        """Write the weights and the solver state of this iteration."""
        with public_call():
            current().raise_fault()
            extra = {
                "type": self.type,
                "train": self.trainers.layer_states(self.net),
                "test": [snapshots.layer_states(net) for net in self.test_nets],
            }
            if self.trainers.rank == 0:
                history = [StoredBlob(view.read()) for view in self._updater.history]
                weights_path = self._snapshots.paths(self.iter)[0]
                steps, plateau = self._schedule.steps, self._schedule.plateau
                state = State(self.iter, weights_path, steps, history, extra, plateau)
                self._snapshots.write(self.net, state)

    def restore(self, state_file: StrPath) -> None:
        """Go on from a solver state, as if training had never stopped."""
        self.trainers.agree("restore()")  # rank 0 may still be writing the file
        state, path = read_state(as_text(state_file)), os.fsdecode(state_file)
        snapshots.check_history(state, self._updater.history, self.type, path)
        with public_call():
            if state.weights_path:
                self.net.copy_from(snapshots.find_weights(state, path))
            for view, blob in zip(self._updater.history, state.history):
                view.write(blob.values.reshape(view.shape))
            self.iter, self._schedule.steps = state.iteration, state.current_step
            self._schedule.plateau = state.plateau
            self._restore_layers(state, path)
            self.trainers.synchronise(self.net)
        self._snapshots.begin_run()
        for layer in (node.layer for node in self.net.engine.nodes):
            if layer.type == "Python" and not layer.param.bottom:
                layer.warn("a snapshot does not hold its position in the data")

    def _restore_layers(self, state: State, path: str) -> None:
        if "train" not in state.extra:
            logger.info("%s holds no data position, so the data layers are not moved", path)
            return
        try:
            by_rank = state.extra["train"]
            if len(by_rank) != self.trainers.size:
                logger.warning(
                    "%s is from %d rank(s) and this run has %d, so the batches will differ",
                    *(path, len(by_rank), self.trainers.size),
                )
                by_rank = by_rank[:1] * self.trainers.size
            snapshots.restore_layers(self.net, by_rank[self.trainers.rank])
            for net, states in zip(self.test_nets, state.extra["test"]):
                snapshots.restore_layers(net, states)
        except MinicaffeError:
            raise
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise FileError(f"{path}: the layers' states are damaged: {error}") from error

    def _begin(self, call: str) -> None:
        self.trainers.agree(f"{call} in iteration {self.iter} with base_lr {self.param.base_lr}")
        if not self._has_begun:  # a script may have loaded or drawn weights since the set-up
            self.trainers.broadcast_weights(self.net)
            for net in self.test_nets:
                net.loader.require_filled_by(self.net.loader)
            self._has_begun = True

    def _is_due(self, interval: int) -> bool:
        return interval > 0 and self.iter % interval == 0

    def _test_is_due(self) -> bool:
        wanted = self.iter > 0 or self.param.test_initialization
        return wanted and self._is_due(self.param.test_interval)

    def _check_snapshots(self) -> None:
        if self.trainers.rank == 0:
            self._snapshots.check(self._updater.history)

    def _compute_gradients(self) -> None:
        param, engine = self.param, self.net.engine
        display = self._is_due(param.display)
        debugs = display and param.debug_info
        _call(self._on_start)
        self._losses.begin_iteration()
        with DebugLog(self.net.engine.wiring).attached(engine) if debugs else nullcontext():
            # The host waits for a forward pass only once the backward pass is queued behind it.
            # So the device has work meanwhile, and a fault is seen before the blobs are reused.
            for _ in range(param.iter_size - 1):
                forward_done = self._forward(1 / param.iter_size)
                engine.backward()
                forward_done.reach()
            self.trainers.backward(self.net, self._forward(1 / param.iter_size))
        self.trainers.synchronise(self.net)
        self._follow_loss(self._losses.latest)
        if display:
            self._report.training(self.iter, self.net, self._losses.mean(), self.lr)
        _call(self._on_gradients_ready)

    def _follow_loss(self, read_loss: Callable[[], float]) -> None:
        self._schedule.follow_loss(self.iter, lambda: self.trainers.mean(read_loss()))

    def _loss_of_script(self) -> float:
        """Return the loss of the last forward pass that the script itself ran."""
        self._losses.begin_iteration()
        self._losses.add_pass(1, self.iter)
        return self._losses.latest()

    def _forward(self, share: float) -> Checkpoint:
        self.net.engine.forward()
        self._losses.add_pass(share, self.iter)
        return Checkpoint([self.net.blobs[name].values for name in self.net.outputs])

    def _update(self, keep: bool) -> None:
        rate, display = self._schedule.advance(self.iter), self._is_due(self.param.display)
        if display:
            logger.info("Iteration %d, lr = %g", self.iter, rate)
        self._updater.apply(self.iter, rate, keep, display)
        self.iter += 1

    def _finish_iteration(self) -> None:
        monitor = self._monitor
        monitor.progress(self.iter, self._losses.mean)
        asked, self._stopped = self.trainers.any(monitor.wants_snapshot, monitor.wants_stop)
        if asked:
            monitor.wants_snapshot = False
        if self._is_due(self.param.snapshot) or (asked and not self._stopped):
            self.snapshot()

    def _test(self) -> bool:
        """Score the test nets. Return False if a stop was asked for meanwhile."""
        before = [snapshots.layer_states(net) for net in self.test_nets]
        for index, net in enumerate(self.test_nets):
            if self.trainers.rank:
                self.share_weights(net)  # for a script that runs its test nets on every rank
            elif not self._monitor.wants_stop:
                self._score(index, net)
        self.trainers.broadcast_weights(self.net)  # rank 0's tests may have normalised some of them
        (self._stopped,) = self.trainers.any(self._monitor.wants_stop)
        if self._stopped:  # a resumed run starts with this test, and on the same batches
            for net, states in zip(self.test_nets, before):
                snapshots.restore_layers(net, states)
        return not self._stopped

    def _score(self, index: int, net: Net) -> None:
        logger.info("Iteration %d, Testing net (#%d)", self.iter, index)
        self.share_weights(net)
        tables = net.outputs if self.param.eval_type == "detection" else detection_tables(net)
        score = Score(net, tables, self.param.ap_version)
        for _ in range(self.param.test_iter[index]):
            if self._monitor.wants_stop:
                logger.info("Test interrupted.")
                return
            score.run_batch()
        self._report.test(self.iter, index, score)


def _call(callbacks: list[Callback]) -> None:
    for callback in callbacks:
        with user_code():
            callback()
