"""Where this process stands among those that train one net together."""

import os

# Where MPICH and Intel MPI, Open MPI, MVAPICH and Slurm say how many processes they started.
_SIZES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
_RANKS = ("PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID")

_count: int | None = None
_rank = 0


def solver_count() -> int:
    """Return how many processes train together. Data layers deal their records out among them."""
    return 1 if _count is None else _count


def solver_rank() -> int:
    """Return this process's number among them, from 0."""
    return _rank


def set_solver_count(count: int) -> None:
    global _count
    _count = count


def set_solver_rank(rank: int) -> None:
    global _rank
    _rank = rank


def chose_to_be_alone() -> bool:
    """Say whether a script has called `set_solver_count(1)`."""
    return _count == 1


def launched_count() -> int:
    """Return how many processes a launcher is known to have started, this one included."""
    sizes = [os.environ.get(name, "") for name in _SIZES]
    rank = os.environ.get("PMIX_RANK", "")
    least = int(rank) + 1 if rank.isdecimal() else 1
    return next((int(size) for size in sizes if size.isdecimal()), least)


def is_rank() -> bool:
    """A PMIx launcher may keep the count to itself; then only MPI can tell."""
    count_is_known = any(name in os.environ for name in _SIZES)
    return launched_count() > 1 or ("PMIX_RANK" in os.environ and not count_is_known)


def is_later_rank() -> bool:
    """Say, before MPI has started, whether a launcher has put another process first."""
    return is_rank() and any(os.environ.get(name, "0") != "0" for name in _RANKS)


def divide_cores(local_size: int) -> None:
    """Keep the ranks on one machine from each starting a thread for every core."""
    cores = max((os.cpu_count() or 1) // local_size, 1)
    if hasattr(os, "sched_getaffinity"):
        cores = min(cores, len(os.sched_getaffinity(0)))
    # For an older PoCL, a newer one, and Intel's runtime.
    names = ("POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT", "CL_CONFIG_CPU_TBB_NUM_WORKERS")
    if not any(name in os.environ for name in names):
        os.environ.update(dict.fromkeys(names, str(cores)))
