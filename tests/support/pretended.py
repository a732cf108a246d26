"""A GPU as the planners see it, on which nothing can run."""

from types import SimpleNamespace


class PretendedGpu:
    cpu_kernels = is_cpu = is_pocl = False
    lanes = 1

    def __init__(self, vendor, compute_units):
        self.compute_units = compute_units
        self.handle = SimpleNamespace(
            vendor=vendor, max_work_group_size=256, local_mem_size=2**15, max_mem_alloc_size=2**31
        )
