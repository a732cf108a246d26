"""Runs compilers for AMD's, NVIDIA's and Intel's GPUs on a kernel file, and reads their figures.

Intel's is the one in its driver. AMD's is the same LLVM as in ROCm, in another version. For NVIDIA
only the assembler is the maker's, so its figures are estimates. None of them needs a GPU.
"""

import collections
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from minicaffe.device.binaries import BUILD_OPTIONS

TOOLS = Path(__file__).parents[2] / ".venv-compilers"  # filled by the Makefile
CLANG = ["clang-19", "-x", "cl"]
INTEL_GPUS = {"Iris Xe": "tgllp", "Arc A": "dg2"}


class Figures(NamedTuple):
    spilled: int  # bytes, in all kernels
    registers: int = 0  # of the kernel that needs most
    multiply_adds: float = 0  # their share of the instructions, in the loop that has most


def output_of(*command, **options):
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    if done.returncode:
        raise RuntimeError(done.stdout)
    return done.stdout


def numbers(pattern, text):
    found = [int(number) for number in re.findall(pattern, text)]
    if not found:
        raise RuntimeError(f"The compiler's report has no {pattern}:\n{text[-2000:]}")
    return found


def require_strict(path):
    """A double would fail on the devices that have none."""
    output_of(*CLANG, "-cl-std=CL1.2", "-fsyntax-only", "-Wdouble-promotion", "-Werror", path)


def for_amd(path):
    library = f"--rocm-device-lib-path={TOOLS}/amd/lib/amdgcn/bitcode"
    target = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1030", library]
    assembly = output_of(*CLANG, *BUILD_OPTIONS, "-O3", "-S", *target, path, "-o", "-")
    spilled = sum(numbers(r"; ScratchSize: (\d+)", assembly))
    registers = max(numbers(r"; NumVgprs: (\d+)", assembly))
    main = max(loops_in(assembly), key=multiply_adds_in, default=["none"])
    return Figures(spilled, registers, multiply_adds_in(main) / len(main))


def loops_in(assembly):
    """List each loop's instructions, on all of its branches. LLVM's comments name the loops."""
    loops, loop = collections.defaultdict(list), None
    for line in assembly.splitlines():
        if block := re.match(r"\.L(BB\w+):|; %bb\.", line):
            label, loop = block[1], None
        if "Loop Header" in line:
            loop = label
        elif header := re.search(r"in Loop: Header=(\w+)", line):
            loop = header[1]
        elif loop and (instruction := re.match(r"\t([a-z]\w+)", line)):
            loops[loop].append(instruction[1])
    return loops.values()


def multiply_adds_in(instructions):
    return sum(name.startswith(("v_fmac_f32", "v_fma_f32")) for name in instructions)


def for_nvidia(path):
    library = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc"]
    target, ptx = ["-target", "nvptx64-nvidia-nvcl", "-march=sm_80"], path.with_suffix(".ptx")
    output_of(*CLANG, *BUILD_OPTIONS, "-O3", "-S", *library, *target, path, "-o", ptx)
    ptxas = TOOLS / "nvidia/cuda_nvcc/bin/ptxas"
    report = output_of(ptxas, "-arch=sm_86", "-v", ptx, "-o", path.with_suffix(".cubin"))
    spilled = sum(numbers(r"(\d+) bytes (?:spill|stack)", report))
    return Figures(spilled, max(numbers(r"Used (\d+) registers", report)))


def for_intel(path, gpu):
    libraries = {**os.environ, "LD_LIBRARY_PATH": f"{TOOLS}/intel/usr/lib/x86_64-linux-gnu"}
    command = [TOOLS / "intel/usr/bin/ocloc", "compile", "-file", path, "-device", INTEL_GPUS[gpu]]
    command += ["-options", " ".join(BUILD_OPTIONS), "--format", "zebin"]
    output_of(*command, "-output", gpu, "-output_no_suffix", env=libraries, cwd=path.parent)
    notes = path.with_name(gpu).read_text(encoding="latin-1")
    numbers(r"simd_size: +(\d+)", notes)
    scratch = re.findall(r"type: +scratch\s+usage: +\w+\s+size: +(\d+)", notes)
    return Figures(sum(map(int, scratch)))
