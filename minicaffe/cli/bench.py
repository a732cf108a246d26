"""`minicaffe bench`: times bundled nets, checks their values, and prints a table for a ticket."""

import gc
import importlib.util
import logging
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from minicaffe import device, seeding
from minicaffe.bench import measure, workloads
from minicaffe.bench.check import TOLERANCE
from minicaffe.bench.peak import peak_flops
from minicaffe.cli import common
from minicaffe.cli.parser import Parser
from minicaffe.cli.selftest import print_setting
from minicaffe.errors import MinicaffeError, UsageError
from minicaffe.glog import logger

WORKLOADS = [f"infer-{net}" for net in ("alexnet", "googlenet", "resnet50", "mobilenet")]
WORKLOADS += [f"train-{net}" for net in ("lenet", "resnet50", "mobilenet")]
_TITLES = ["Workload".ljust(15), "Batch", "ms a step", "GFLOP/s", "Of peak", "Values".ljust(11)]
_TORCH_TITLES = ["PyTorch, ms", "vs PyTorch"]


def bench(parser: Parser) -> int:
    flags, names = _parse(parser)
    python, rivals, torch_line = _find_torch(flags)
    print_setting()
    peak = peak_flops(max(flags.seconds, 0.3))
    print(f"  {'Peak:':16}{peak / 1e9:,.1f} GFLOP/s in float32, as measured now")
    print(f"  {'PyTorch:':16}{torch_line}\n")
    titles = _TITLES + _TORCH_TITLES * bool(rivals)
    _print_row(titles, titles)
    _print_row(
        ["-" * (len(title) - 1) + (":" if i else "-") for i, title in enumerate(titles)], titles
    )
    failures: list[str] = []
    notes: list[str] = []
    for name in names:
        with tempfile.TemporaryDirectory(prefix="minicaffe-") as folder:
            workloads.prepare(name, Path(folder))
            cells, ms = _our_cells(name, Path(folder), flags.seconds, peak, failures)
            gc.collect()  # a card may not hold two nets
            try:
                runs = [
                    measure.in_child(python, one, Path(folder), flags.seconds) for one in rivals
                ]
                if theirs := min((run["ms"] for run in runs), default=None):
                    cells += [f"{theirs:.2f}", f"{theirs / ms:.2f}" if ms else ""]
            except measure.PeerError as error:
                notes.append(f"{name} has no time from PyTorch: {error}")
        _print_row([name, *cells], titles)
    verdict = f"{len(names) - len(failures)} of {len(names)} workloads gave NumPy's values."
    print("", *notes, *failures, verdict, sep="\n")
    return int(bool(failures))


def _parse(parser: Parser) -> tuple[Namespace, list[str]]:
    common.add_device_flag(parser)
    parser.flag("only", "run one workload, one net's, or those that infer or train", default="")
    parser.flag("seconds", "how long to time each (default: 1)", type=float, default=1)
    parser.flag("torch", 'a Python that has PyTorch (default: this one), or "none"')
    flags = parser.parse()
    if not 0 <= flags.seconds <= 3600:
        raise UsageError(f"--seconds must be from 0 to 3600, but is {flags.seconds:g}")
    names = [name for name in WORKLOADS if flags.only.lower() in ("", name, *name.split("-"))]
    if not names:
        raise UsageError(f'--only is "{flags.only}", which names none of {", ".join(WORKLOADS)}')
    common.choose_device(flags.gpu)
    return flags, names


def _find_torch(flags: Namespace) -> tuple[str, list[str], str]:
    """Return the Python that has PyTorch, its contenders, and a line that says where they run."""
    python = flags.torch or sys.executable
    if python == "none" or not (flags.torch or importlib.util.find_spec("torch")):
        return python, [], "left out" if flags.torch else "not installed"
    try:
        version, gpus = measure.torch_facts(python)
    except measure.PeerError as error:
        if flags.torch:
            raise UsageError(f"--torch must name a Python that has PyTorch, but {error}") from error
        return python, [], f"installed, but {error}"
    used = device.current()
    if used.is_cpu or not gpus:
        return (
            python,
            ["torch-nhwc"],
            f"{version} on the CPU" + ", as it finds no GPU" * (not used.is_cpu),
        )
    number = next((i for i, gpu in enumerate(gpus) if gpu == used.handle.name.strip()), 0)
    rivals = [f"torch-cuda:{number}", f"torch-cuda:{number}-nhwc"]
    return python, rivals, f"{version} on {gpus[number]}, in float32 with TF32 off"


def _our_cells(
    name: str, folder: Path, seconds: float, peak: float, failures: list[str]
) -> tuple[list[str], float | None]:
    """Wrong values get no time, which someone might quote."""
    seeding.set_random_seed(0)
    level = logger.level
    logger.setLevel(max(level, logging.WARNING))  # or a net's log would break up the table
    try:
        run = measure.checked(folder, seconds)
    except MinicaffeError as error:
        failures.append(f"{name} FAILED: {error}")
        return ["", "", "", "", "FAILED"], None
    finally:
        logger.setLevel(level)
    if not run.error <= TOLERANCE:
        failures.append(f"{name} FAILED: {run.place} is off by {run.error:.1e} of its size")
        return [str(run.batch), "", "", "", "FAILED"], None
    rate = run.flops / run.ms * 1e3
    figures = [f"{run.ms:.2f}", f"{rate / 1e9:,.1f}", f"{rate / peak:.1%}"]
    return [str(run.batch), *figures, f"ok, {run.error:.0e}"], run.ms


def _print_row(cells: list[str], titles: list[str]) -> None:
    """Markdown, lined up so that it reads in a terminal too."""
    first, *rest = cells + [""] * (len(titles) - len(cells))
    padded = [cell.strip().rjust(len(title)) for cell, title in zip(rest, titles[1:])]
    print("|", " | ".join([first.ljust(len(titles[0])), *padded]), "|", flush=True)
