"""`minicaffe time`: what each layer costs, in the log lines of `caffe time`."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

from minicaffe import device
from minicaffe.cli import common, nets
from minicaffe.cli.parser import Parser
from minicaffe.cli.random_inputs import feed_random_inputs
from minicaffe.errors import UsageError
from minicaffe.glog import logger
from minicaffe.layers.forks.detection import result_files
from minicaffe.net.engine import Engine
from minicaffe.net.node import Node
from minicaffe.net.section import Work

_WARMING_PASSES = 4  # which compile kernels, pack weights and record tapes


@dataclass
class _Row:
    time: float = 0.0
    carrier: Node | None = None  # the layer in whose kernel this one runs


def time(parser: Parser) -> None:
    common.add_model_flags(parser, phase="TRAIN")
    common.add_weights_flag(parser)
    common.add_shape_flag(parser, "the shape to time an input at")
    common.add_device_flag(parser)
    parser.flag("iterations", "the passes to average over (default: 50)", type=int, default=50)
    flags = parser.parse()
    if flags.iterations < 1:
        raise UsageError(f"--iterations must be at least 1, but is {flags.iterations}")

    definition = nets.read_model(flags)
    if flags.phase == "TRAIN":  # Caffe times the backward pass of a net without a loss too
        nodes = nets.wire_model(flags, definition).nodes
        definition.param.force_backward |= not any(
            node.runs_backward or node.layer.refuses_backward for node in nodes
        )
    net = nets.load_model(flags, definition)
    feed_random_inputs(net)
    with device.public_call(), result_files.paused():
        _benchmark(net.engine, flags.iterations)


def _benchmark(engine: Engine, iterations: int) -> None:
    whole: list[Work] = [engine.forward, engine.backward]
    _by_the_clock(whole, _WARMING_PASSES)
    logger.info("*** Benchmark begins ***")
    logger.info("Testing for %d iterations.", iterations)
    forward, backward = _by_the_clock(whole, iterations)

    rows = _by_events(engine, iterations)
    total = sum(row.time for pair in rows.values() for row in pair)
    logger.info("Average time per layer: ")
    for node, pair in rows.items():
        _log_layer(node, pair, total)
    logger.info("Average Forward pass: %g ms.", forward)
    logger.info("Average Backward pass: %g ms.", backward)
    logger.info("Average Forward-Backward: %g ms.", forward + backward)
    logger.info("Total Time: %g ms.", (forward + backward) * iterations)
    logger.info("*** Benchmark ends ***")


def _by_the_clock(work: Sequence[Work], iterations: int) -> list[float]:
    """Return the mean milliseconds from the start of each piece until the device has done it."""
    seconds = [0.0] * len(work)
    for _ in range(iterations):
        for index, piece in enumerate(work):
            seconds[index] += _seconds(piece)
    return [1e3 * total / iterations for total in seconds]


def _by_events(engine: Engine, iterations: int) -> dict[Node, tuple[_Row, _Row]]:
    """Return the mean milliseconds in each layer's kernels or, if it has none, on the host."""
    rows = {node: (_Row(), _Row()) for node in engine.nodes}
    with device.current().timed() as events:
        for _, way in itertools.product(range(iterations), (0, 1)):
            # Anew in each pass, as a detector's count of regions changes.
            for nodes, work in engine.backward_steps() if way else engine.forward_steps():
                events.clear()
                on_host = _seconds(work)
                in_kernels = sum(event.profile.end - event.profile.start for event in events) / 1e9
                # Fused layers cannot be timed apart, so a step's time goes to the largest.
                carrier = max(nodes, key=lambda node: node.layer.flops(node.bottom, node.top))
                rows[carrier][way].time += 1e3 * (in_kernels if events else on_host) / iterations
                for node in nodes:
                    rows[node][way].carrier = carrier
    return rows


def _seconds(piece: Work) -> float:
    start = perf_counter()
    piece()
    device.current().finish()
    return perf_counter() - start


def _log_layer(node: Node, rows: Sequence[_Row], total: float) -> None:
    layer = node.layer
    flops = layer.flops(node.bottom, node.top)
    # Each gradient that a layer computes costs about what its forward pass does.
    learns = len(layer.frozen) < len(layer.blobs)
    gradients = (any(node.propagate_down) + learns) * node.runs_backward
    for direction, row, count in zip(("forward", "backward"), rows, (flops, flops * gradients)):
        if row.carrier and row.carrier is not node and not row.time:
            text = f"{direction}: 0 ms."
            logger.info("%10s\t%-24sin %s", layer.name, text, row.carrier.layer.name)
            continue
        rate = f"{count / row.time / 1e6:7.1f} GFLOP/s" if count and row.time else ""
        text = f"{direction}: {row.time:.3f} ms."
        logger.info("%10s\t%-24s%5.1f%% %s", layer.name, text, 100 * row.time / total, rate)
