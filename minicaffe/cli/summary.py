"""`minicaffe summary`: a net's layers, shapes and costs, worked out with no device."""

from collections import Counter

from minicaffe.cli import common, nets
from minicaffe.cli.parser import Parser
from minicaffe.errors import printable, shape_text


def summary(parser: Parser) -> None:
    common.add_model_flags(parser)
    common.add_shape_flag(parser, "the shape of an input")
    flags = parser.parse()
    definition = nets.read_model(flags)
    nets.do_without_datasets(flags, definition)
    wiring = nets.wire_model(flags, definition)

    owned: Counter[object] = Counter()  # a shared parameter counts for its first layer alone
    for param in wiring.params:
        owned[param.layer] += param.blob.count
    flops = [node.layer.flops(node.bottom, node.top) for node in wiring.nodes]
    rows: list[tuple[str, ...]] = [("layer", "type", "top shapes", "parameters", "FLOPs")]
    for node, count in zip(wiring.nodes, flops):
        shapes = ", ".join(shape_text(blob.shape) for blob in node.top)
        costs = (f"{cost:,}" if cost else "" for cost in (owned[node.layer], count))
        rows.append((printable(node.layer.name), node.layer.type, shapes, *costs))

    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<<>>", widths))
        print("  ".join(cells).rstrip())
    passes = "forward and backward" if any(n.runs_backward for n in wiring.nodes) else "forward"
    print(f"\nParameters: {owned.total():,} ({_megabytes(4 * owned.total())})")
    print(f"FLOPs: {sum(flops):,} for a forward pass")
    print(f"Memory: {_megabytes(wiring.memory_needed())} of blobs and parameters, to run {passes}")


def _megabytes(size: int) -> str:
    return f"{size / 2**20:,.2f} MB"
