"""Compiles the GPU kernels as strict OpenCL C 1.2 for AMD and NVIDIA, and checks the products.

Those are GEMM and convolution. None may spill, on Intel's GPUs either if it can be chosen there,
and the main loop of the large tile must be mostly multiply-adds.
"""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from minicaffe.device import Program, current
from minicaffe.glog import logger
from minicaffe.ops.conv import winograd_gpu
from minicaffe.ops.gemm import gemm_gpu, product_gpu
from minicaffe.ops.gemm.product_operands import ProductSizes
from tests.kernels import compilers
from tests.kernels.exercise import run_all
from tests.support.pretended import PretendedGpu

LEAST_MULTIPLY_ADDS = 0.75
INTEL = PretendedGpu("Intel(R) Corporation", 96)


def figures_of(source, intel_gpus=()):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "kernel.cl")).write_text(source)
        compilers.require_strict(path)
        figures = {"gfx1030": compilers.for_amd(path), "sm_86": compilers.for_nvidia(path)}
        return figures | {gpu: compilers.for_intel(path, gpu) for gpu in intel_gpus}


def products():
    """Yield each program's title, whether Intel's GPUs run it, and its least share of FMAs."""
    for_intel = [plan.tile for plan in product_gpu.plans_for(ProductSizes(1, 1, 1, 1), INTEL)]
    for tile in (*product_gpu.TILES, product_gpu.LAST_RESORT):
        least = LEAST_MULTIPLY_ADDS if tile == product_gpu.LARGE else 0
        for quads in (False, True):
            title = f"{tile.rows}x{tile.columns}x{tile.depth}" + quads * " in fours"
            yield title, tile.program.specialised(QUADS=quads), tile in for_intel, least
    yield "few rows", gemm_gpu.FEW_ROWS, True, 0
    yield "Winograd", winograd_gpu.TRANSFORMS, True, 0


def judge(product):
    """Return a line of the table, and what is wrong."""
    title, program, runs_on_intel, least = product
    figures = figures_of(program.source(INTEL), compilers.INTEL_GPUS if runs_on_intel else ())
    amd, nvidia = figures["gfx1030"], figures["sm_86"]
    faults = [
        f"{title} spills {each.spilled} bytes on {gpu}."
        for gpu, each in figures.items()
        if each.spilled
    ]
    if amd.multiply_adds < least:
        faults.append(f"{title} has under {least:.0%} of multiply-adds in its main loop.")
    numbers = f"{amd.multiply_adds:5.0%}{amd.registers:19}{nvidia.registers:17}"
    return f"{title:20}{numbers}  {', '.join(figures)}", faults


def other_sources():
    sources, source_of = set(), Program.source
    judged = {program.path for _, program, *_ in products()}

    def noting(program, device):
        source = source_of(program, device)
        if program.path not in judged:
            sources.add(source)
        return source

    Program.source = noting
    run_all()
    Program.source = source_of
    return sources


def main():
    if current().cpu_kernels:
        return "Set MINICAFFE_KERNELS=gpu."
    logger.setLevel("ERROR")
    with ThreadPoolExecutor(min(os.cpu_count(), 4)) as pool:
        lines, faults = zip(*pool.map(judge, products()))
        print(f"{'':20}  FMA  gfx1030 registers  sm_86 registers  compiled for", *lines, sep="\n")
        print(f"{len(list(pool.map(figures_of, other_sources())))} other programs compile.")
    return "\n".join(fault for some in faults for fault in some) or 0


if __name__ == "__main__":
    sys.exit(main())
