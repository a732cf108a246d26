"""`minicaffe plot`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from minicaffe import optional
from minicaffe.cli.common import check_output
from minicaffe.cli.parser import Parser
from minicaffe.errors import FileError, UsageError, printable
from minicaffe.formats.files import atomic_path
from minicaffe.formats.metrics import Record, read_metrics

Curves = dict[str, dict[int, float]]  # by label, the value at each iteration

_FORMATS = (".png", ".svg", ".pdf")


def plot(parser: Parser) -> None:
    parser.add_argument("metrics", nargs="+", help="files written by train --metrics")
    parser.flag("output", "a .png, .svg or .pdf (default: the first file's name, as .png)")
    parser.switch("log", "draw the loss on a logarithmic scale")
    flags = parser.parse()
    panels = gather_curves({path: read_metrics(path) for path in flags.metrics})
    if not panels:
        raise FileError(f"{', '.join(flags.metrics)}: there is no figure to draw")
    output = Path(flags.output or Path(flags.metrics[0]).with_suffix(".png"))
    if output.suffix.lower() not in _FORMATS:
        raise UsageError(f'--output must end in {" or ".join(_FORMATS)}, but is "{output}"')
    check_output(str(output), *flags.metrics)
    figure = _draw(panels, flags.log)
    with atomic_path(output) as temporary:
        figure.savefig(temporary, format=output.suffix[1:].lower(), dpi=120)
    print(output)


def gather_curves(runs: dict[str, list[Record]]) -> dict[str, Curves]:
    """Sort the figures into panels: the total loss, then each other output of one value."""
    panels: dict[str, Curves] = {}
    for run, records in runs.items():
        for record in records:
            label = record["phase"] + (f" net {record['net']}" if record.get("net") else "")
            label = f"{run}: {label}" if len(runs) > 1 else label
            for name, value in _figures(record):
                panels.setdefault(name, {}).setdefault(label, {})[record["iteration"]] = value
    return dict(sorted(panels.items(), key=lambda panel: panel[0] != "loss"))


def _figures(record: Record) -> Iterator[tuple[str, float]]:
    loss, outputs = record.get("loss"), record.get("outputs", {})
    has_loss = record["phase"] == "train" or loss != 0  # a test net may have no loss layer
    for name, value in {**outputs, **({"loss": loss} if has_loss else {})}.items():
        if value is None or isinstance(value, int | float):
            yield name, math.nan if value is None else value


def _draw(panels: dict[str, Curves], logarithmic: bool) -> Any:
    figures = optional.require("matplotlib.figure", "plot", "minicaffe plot")
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    figure = figures.Figure(figsize=(5 * columns, 3.8 * rows), layout="constrained")
    labels = list(dict.fromkeys(label for curves in panels.values() for label in curves))
    for number, (name, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number, xlabel="iteration")
        axes.set_title(_as_text(name))
        for label, points in curves.items():
            style = {"color": f"C{labels.index(label)}", "marker": "." if len(points) < 50 else ""}
            axes.plot(list(points), list(points.values()), **style)
        axes.legend(axes.lines, map(_as_text, curves))
        axes.grid(alpha=0.3)
        if logarithmic and name == "loss":
            axes.set_yscale("log")
    return figure


def _as_text(name: str) -> str:
    return printable(name).replace("$", r"\$")  # between two of them it would be a formula
