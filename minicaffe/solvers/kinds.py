"""pycaffe's six solver classes, which differ only in their update rule."""

import os

from minicaffe.errors import DefinitionError
from minicaffe.formats.files import StrPath, as_text
from minicaffe.formats.prototxt import read_solver
from minicaffe.proto.caffe_pb2 import SolverParameter
from minicaffe.solvers.monitor import Monitor
from minicaffe.solvers.rules import check_options
from minicaffe.solvers.solver import Solver
from minicaffe.solvers.trainers import Trainers


class SGDSolver(Solver):
    """Stochastic gradient descent with momentum, unless the file states another `type`."""

    type = "SGD"


class NesterovSolver(SGDSolver):
    """Nesterov's accelerated gradient."""

    type = "Nesterov"


class AdaGradSolver(SGDSolver):
    """Divides each weight's rate by the root of the sum of its squared gradients."""

    type = "AdaGrad"


class RMSPropSolver(SGDSolver):
    """Divides each weight's rate by the root of a moving average of its squared gradients."""

    type = "RMSProp"


class AdaDeltaSolver(SGDSolver):
    """Scales each gradient by the ratio of its recent updates to its recent gradients."""

    type = "AdaDelta"


class AdamSolver(SGDSolver):
    """Moving averages of the gradient and its square, corrected for their start at zero."""

    type = "Adam"


_KINDS: list[type[Solver]] = [SGDSolver, *SGDSolver.__subclasses__()]
_CLASSES = {kind.type: kind for kind in _KINDS}


def get_solver(solver_file: StrPath) -> Solver:
    """Make the solver that a solver prototxt asks for with `type`."""
    path = as_text(solver_file)
    return make_solver(read_solver(path), os.fspath(path), None, Monitor())


def make_solver(
    param: SolverParameter, path: str, trainers: Trainers | None, monitor: Monitor
) -> Solver:
    """Make a solver from a definition that was read from `path`, and perhaps changed since."""
    try:
        check_options(param)
    except DefinitionError as error:
        raise DefinitionError(f"{path}: {error}") from None
    solver = object.__new__(_CLASSES[param.type])
    solver.prepare(param, path, trainers, monitor)
    return solver
