"""`minicaffe time`: what each layer costs, in the log lines of `caffe time`."""

import functools
from collections.abc import Callable, Sequence
from time import perf_counter

from minicaffe import device
from minicaffe.cli import common
from minicaffe.cli.parser import Parser
from minicaffe.errors import UsageError
from minicaffe.glog import logger
from minicaffe.net.node import Node
from minicaffe.net.passes import Passes

Work = Callable[[], None]


def time(parser: Parser) -> None:
    common.add_model_flags(parser, phase="TRAIN")
    common.add_weights_flag(parser)
    common.add_device_flag(parser)
    parser.flag("iterations", "the passes to average over (default: 50)", type=int, default=50)
    flags = parser.parse()
    if flags.iterations < 1:
        raise UsageError(f"--iterations must be at least 1, but is {flags.iterations}")

    definition = common.read_model(flags)
    if flags.phase == "TRAIN":  # Caffe times the backward pass of a net without a loss too
        nodes = common.wire_model(flags, definition).nodes
        definition.param.force_backward |= not any(node.runs_backward for node in nodes)
    net = common.load_model(flags, definition)
    common.feed_random_inputs(net)
    with device.public_call():
        _benchmark(net._passes, flags.iterations)


def _benchmark(passes: Passes, iterations: int) -> None:
    whole = [passes.forward, passes.backward]
    _by_the_clock(whole, 1)  # compiles the kernels
    logger.info("*** Benchmark begins ***")
    logger.info("Testing for %d iterations.", iterations)
    forward, backward = _by_the_clock(whole, iterations)

    spans = _spans(passes)
    work: list[Work] = [functools.partial(passes.forward, first, last) for first, last in spans]
    work += [functools.partial(passes.backward, last, first) for first, last in reversed(spans)]
    times = _by_events(work, iterations)
    logger.info("Average time per layer: ")
    for (first, last), *pair in zip(spans, times, reversed(times)):
        _log_step(passes.nodes[first : last + 1], pair, sum(times))

    logger.info("Average Forward pass: %g ms.", forward)
    logger.info("Average Backward pass: %g ms.", backward)
    logger.info("Average Forward-Backward: %g ms.", forward + backward)
    logger.info("Total Time: %g ms.", (forward + backward) * iterations)
    logger.info("*** Benchmark ends ***")


def _spans(passes: Passes) -> list[tuple[int, int]]:
    """Return the first and last layer of each step. Fused layers cannot be timed apart."""
    spans, first = [], 0
    while first < len(passes.nodes):
        length = len(passes.steps[first].nodes) if first in passes.steps else 1
        spans.append((first, first + length - 1))
        first += length
    return spans


def _by_the_clock(work: Sequence[Work], iterations: int) -> list[float]:
    """Return the mean milliseconds from the start of each piece until the device has done it."""
    seconds = [0.0] * len(work)
    for _ in range(iterations):
        for index, piece in enumerate(work):
            seconds[index] += _seconds(piece)
    return [1e3 * total / iterations for total in seconds]


def _by_events(work: Sequence[Work], iterations: int) -> list[float]:
    """Return the mean milliseconds in each piece's kernels or, if it has none, on the host."""
    seconds = [0.0] * len(work)
    with device.current().timed() as events:
        for _ in range(iterations):
            for index, piece in enumerate(work):
                on_host = _seconds(piece)
                in_kernels = sum(event.profile.end - event.profile.start for event in events) / 1e9
                seconds[index] += in_kernels if events else on_host
                events.clear()
    return [1e3 * total / iterations for total in seconds]


def _seconds(piece: Work) -> float:
    start = perf_counter()
    piece()
    device.current().finish()
    return perf_counter() - start


def _log_step(nodes: Sequence[Node], times: Sequence[float], total: float) -> None:
    producer, *followers = nodes
    name = producer.layer.name
    flops = sum(node.layer.flops(node.bottom, node.top) for node in nodes)
    # Each gradient that a layer computes costs about what its forward pass does.
    learns = len(producer.layer.frozen) < len(producer.layer.blobs)
    gradients = (any(producer.propagate_down) + learns) * producer.runs_backward
    for direction, taken, count in zip(("forward", "backward"), times, (flops, flops * gradients)):
        rate = f"{count / taken / 1e6:7.1f} GFLOP/s" if count and taken else ""
        text = f"{direction}: {taken:.3f} ms."
        logger.info("%10s\t%-24s%5.1f%% %s", name, text, 100 * taken / total, rate)
    for node in followers:
        for direction in ("forward", "backward"):
            logger.info("%10s\t%-24sin %s", node.layer.name, f"{direction}: 0 ms.", name)
