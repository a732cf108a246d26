"""A solver's figures: as the log lines that people's scripts parse, and as records."""

import time
from typing import Any

from minicaffe.glog import logger
from minicaffe.net.net import Net
from minicaffe.proto.caffe_pb2 import SolverParameter
from minicaffe.solvers.monitor import Monitor
from minicaffe.solvers.scoring import Outputs, Score, output_lines, read_outputs


class Report:
    def __init__(self, param: SolverParameter, monitor: Monitor) -> None:
        self._param = param
        self._monitor = monitor
        self.start_clock(0)

    def start_clock(self, iteration: int) -> None:
        self._since = iteration, time.perf_counter()

    def training(self, iteration: int, net: Net, loss: float, rate: float) -> None:
        count, seconds = iteration - self._since[0], time.perf_counter() - self._since[1]
        self.start_clock(iteration)
        logger.info(
            "Iteration %d (%g iter/s, %gs/%d iters), loss = %g",
            *(iteration, count / (seconds or 1), round(seconds, 3), self._param.display, loss),
        )
        outputs = read_outputs(net)
        for number, line in enumerate(output_lines(net, outputs)):
            logger.info("    Train net output #%d: %s", number, line)
        self._record("train", iteration, outputs, loss=loss, lr=rate)

    def last_pass(self, iteration: int, net: Net, loss: float, rate: float) -> None:
        logger.info("Iteration %d, loss = %g", iteration, loss)
        self._record("train", iteration, read_outputs(net), loss=loss, lr=rate)

    def test(self, iteration: int, index: int, score: Score) -> None:
        if self._param.test_compute_loss:
            logger.info("Test loss: %g", score.loss)
        with_classes = self._param.show_per_class_result
        for line in score.lines("    Test net output #{number}: {text}", with_classes):
            logger.info("%s", line)
        more = {"classes": classes} if with_classes and (classes := score.by_class()) else {}
        self._record("test", iteration, score.outputs, net=index, loss=score.loss, **more)

    def _record(self, phase: str, iteration: int, outputs: Outputs, **figures: Any) -> None:
        values = {
            name: array.item() if array.size == 1 else array.ravel().tolist()
            for name, array in outputs.items()
        }
        place = {"phase": phase, "iteration": iteration, "time": round(time.time(), 3)}
        self._monitor.record({**place, **figures, "outputs": values})
