"""Checks a solver's options before anything is built."""

import math
from collections.abc import Iterator

from minicaffe.errors import DefinitionError, did_you_mean, printable
from minicaffe.proto.caffe_pb2 import SolverParameter
from minicaffe.solvers import nets, rules
from minicaffe.solvers.average_precision import AP_VERSIONS

MAX_AVERAGE_LOSS = 2**24
_RULES_OPTIONS = {
    "momentum2": ["Adam"],
    "rms_decay": ["RMSProp"],
    "delta": ["AdaGrad", "RMSProp", "AdaDelta", "Adam"],
}
_POLICIES_OPTIONS: dict[str, list[str]] = {
    "gamma": ["step", "multistep", "exp", "inv", "sigmoid", "plateau"],
    "power": ["inv", "poly"],
    "stepsize": ["step", "sigmoid"],
    "stepvalue": ["multistep"],
    "plateau_winsize": ["plateau"],
}


def choose_type(param: SolverParameter, of_class: str) -> str:
    """Scripts say SGDSolver whatever the file says, so that class alone gives way to the file."""
    if not param.HasField("type"):
        return of_class
    if of_class not in ("SGD", param.type) and param.type in rules.RULES:
        raise DefinitionError(
            f"asks for the solver type {param.type}, but the script asks for {of_class}Solver. "
            "Change one of them, or call get_solver, which obeys the file."
        )
    return param.type


def check_definition(param: SolverParameter) -> None:
    """Raise a DefinitionError for the first option that no solver could follow."""
    rules.check_options(param)
    nets.train_source(param)
    nets.test_sources(param)
    check_numbers(param)
    check_evaluation(param)


def check_evaluation(param: SolverParameter) -> None:
    for name, known in (
        ("eval_type", ["classification", "detection"]),
        ("ap_version", AP_VERSIONS),
    ):
        if (given := getattr(param, name)) not in known:
            hint = did_you_mean(given, known) or f" It may be {', '.join(known)}."
            raise DefinitionError(f'there is no {name} "{printable(given)}".{hint}')


def check_numbers(param: SolverParameter) -> None:
    for field, value in param.ListFields():
        if isinstance(value, float) and math.isnan(value):
            raise DefinitionError(f"{field.name} must be a number, not nan")
    least = {"iter_size": 1, "average_loss": 1, "display": 0, "snapshot": 0, "max_iter": 0}
    for name, limit in least.items():
        if getattr(param, name) < limit:
            raise DefinitionError(f"{name} must be at least {limit}, not {getattr(param, name)}")
    if param.average_loss > MAX_AVERAGE_LOSS:
        raise DefinitionError(f"average_loss may be at most {MAX_AVERAGE_LOSS}")


def unused_options(param: SolverParameter) -> Iterator[tuple[str, str]]:
    """Yield each option that is given but that nothing reads, with why."""
    policy = param.lr_policy or "fixed"
    for name, users in _RULES_OPTIONS.items():
        if param.HasField(name) and param.type not in users:
            yield name, f"on {param.type}"
    for field, _ in param.ListFields():
        if policy not in _POLICIES_OPTIONS.get(field.name, [policy]):
            yield field.name, f'under lr_policy "{policy}"'
    for name in ("stepvalue", "plateau_winsize"):
        if policy in _POLICIES_OPTIONS[name] and not getattr(param, name):
            yield "lr_policy", f"without a {name}"
