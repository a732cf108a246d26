"""`debug_info`: logs the mean magnitude of all that each layer reads and writes."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from minicaffe.device import View
from minicaffe.glog import logger
from minicaffe.net.engine import Engine
from minicaffe.net.wiring import Wiring


class DebugLog:
    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring

    def attach(self, engine: Engine) -> None:
        engine.after_forward.append(self.after_forward)
        engine.after_backward.append(self.after_backward)

    @contextmanager
    def attached(self, engine: Engine) -> Iterator[None]:
        self.attach(engine)
        try:
            yield
        finally:
            engine.after_forward.remove(self.after_forward)
            engine.after_backward.remove(self.after_backward)

    def after_forward(self, index: int) -> None:
        node = self.wiring.nodes[index]
        layer, line = node.layer, "    [Forward] Layer %s, %s blob %s data: %g"
        for name, blob in zip(self.wiring.names_of(node.top), node.top):
            logger.info(line, layer.name, "top", name, _magnitude(blob.values))
        names = {number: spec.name for number, spec in enumerate(layer.param.param)}
        for number, blob in enumerate(layer.blobs):
            name = names.get(number) or str(number)
            logger.info(line, layer.name, "param", name, _magnitude(blob.values))

    def after_backward(self, index: int) -> None:
        node = self.wiring.nodes[index]
        layer, line = node.layer, "    [Backward] Layer %s, %s blob %s diff: %g"
        if node.runs_backward:
            names = self.wiring.names_of(node.bottom)
            for name, blob, wanted in zip(names, node.bottom, node.propagate_down):
                if wanted:
                    logger.info(line, layer.name, "bottom", name, _magnitude(blob.grads))
            for number, blob in enumerate(layer.blobs):
                if number not in layer.frozen:
                    logger.info(line, layer.name, "param", number, _magnitude(blob.grads))
        if index == 0:
            blobs = [param.blob for param in self.wiring.params]
            sides = [blob.values for blob in blobs], [blob.grads for blob in blobs]
            logger.info(
                "    [Backward] All net params (data, diff): "
                "L1 norm = (%g, %g); L2 norm = (%g, %g)",
                *(_norm(views, order) for order in (1, 2) for views in sides),
            )


def _magnitude(view: View) -> float:
    return _norm([view], 1) / max(view.count, 1)


def _norm(views: list[View], order: int) -> float:
    powers = (np.abs(view.read(), dtype=np.float64) ** order for view in views)
    return float(sum(power.sum() for power in powers) ** (1 / order))
