"""The flags of the commands that make or read a database."""

import numpy as np

from minicaffe import seeding
from minicaffe.cli.parser import Parser
from minicaffe.data.databases import BACKENDS


def add_backend_flag(parser: Parser, help: str = "default: lmdb") -> None:
    parser.flag("backend", help, type=str.lower, choices=BACKENDS, default="lmdb")


def add_shuffle_flags(parser: Parser) -> None:
    parser.switch("shuffle", "store the images in a random order")
    parser.flag("seed", "make that order repeatable", type=int)


def shuffled(count: int, seed: int | None) -> np.ndarray:
    if seed is not None:
        seeding.set_random_seed(seed)
    return seeding.generator().permutation(count)
