"""Compiles the GPU kernels as strict OpenCL C 1.2 for NVIDIA and AMD, and fails on spills in the
product kernel, which is both GEMM and convolution. These are not the vendors' own compilers.
"""

import re
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from minicaffe.device import Program, current
from minicaffe.glog import logger
from tests.kernels.exercise import run_all

CLANG = ["clang-15", "-x", "cl", "-cl-std=CL1.2"]
TARGETS = {
    "nvptx64--nvidiacl": ["-target", "nvptx64-nvidia-nvcl", "-march=sm_80"],
    "gfx906-amdgcn-mesa-mesa3d": ["-target", "amdgcn-mesa-mesa3d", "-mcpu=gfx906", "-nogpulib"],
}
PTXAS = Path(sysconfig.get_path("purelib"), "nvidia/cuda_nvcc/bin/ptxas")


def output_of(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise RuntimeError(done.stdout)
    return done.stdout


def spilled_bytes(source):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "kernel.cl")).write_text(source)
        # A double would fail on the devices that have none.
        output_of(*CLANG, "-fsyntax-only", "-Wdouble-promotion", "-Werror", path)
        for library, target in TARGETS.items():
            builtins = [
                "-Xclang",
                "-mlink-builtin-bitcode",
                "-Xclang",
                f"/usr/lib/clc/{library}.bc",
            ]
            output_of(*CLANG, "-O3", "-S", *builtins, *target, path, "-o", Path(folder, library))
        nvidia, amd = (Path(folder, library) for library in TARGETS)
        report = output_of(PTXAS, "-arch=sm_90", "-v", nvidia, "-o", Path(folder, "cubin"))
        sizes = re.findall(r"(\d+) bytes (?:spill|stack)", report)
        return sum(map(int, sizes + re.findall(r"; ScratchSize: (\d+)", amd.read_text())))


def main():
    if current().cpu_kernels:
        return "Set MINICAFFE_KERNELS=gpu."
    logger.setLevel("ERROR")
    files, source_of = {}, Program.source

    def noting(program, device):
        files[source := source_of(program, device)] = program.path.name
        return source

    Program.source = noting
    run_all()
    with ThreadPoolExecutor(4) as pool:
        spills = list(zip(files.values(), pool.map(spilled_bytes, files)))
    products = [size for name, size in spills if name == "product_gpu.cl"]
    print(f"{len(spills)} programs compile. The product's tiles spill {products} bytes.")
    return int(any(products) or not products)


if __name__ == "__main__":
    sys.exit(main())
