"""Checks a net's or a solver's prototxt, and the files that it names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from minicaffe.errors import DefinitionError, MinicaffeError
from minicaffe.formats import prototxt
from minicaffe.formats.diagnose import Problem
from minicaffe.formats.weights import read_weights
from minicaffe.glog import warnings_sent_to
from minicaffe.graph.rules import state_for
from minicaffe.layers import registry
from minicaffe.porting.check_net import Options, check_net
from minicaffe.porting.findings import Finding, Findings
from minicaffe.proto.caffe_pb2 import TEST, TRAIN, NetState, SolverParameter
from minicaffe.proto.definition import NetDefinition
from minicaffe.solvers import nets, rules, snapshots
from minicaffe.solvers.options import check_numbers, unused_options
from minicaffe.solvers.rates import Schedule


def check_file(
    path: str, state: NetState, weights: Sequence[str], options: Options
) -> list[Finding]:
    """Return all that is wrong. With no phase in `state`, a net is checked in each that it has."""
    findings = Findings(prototxt.resolve(path))
    with warnings_sent_to(findings.warn), findings.caught():
        if prototxt.is_solver_file(path):
            _check_solver(path, state, weights, options, findings)
        else:
            options = _with_weights(options, weights, findings)
            net = _read_net(path, findings)
            for phase in [state.phase] if state.HasField("phase") else _phases(net):
                check_net(net, state_for(net, phase, state), options, findings)
    return findings.in_order()


def _phases(net: NetDefinition) -> list[int]:
    """A net whose inputs are all for one phase was never meant to run in the other."""
    sources = [layer.param for layer in net.layers if not layer.param.bottom]
    rules = [rule for layer in net.layers for rule in (*layer.param.include, *layer.param.exclude)]
    if not any(rule.HasField("phase") for rule in rules):
        return [TEST]
    phases = {rule.phase for param in sources for rule in param.include if rule.HasField("phase")}
    is_restricted = all(any(rule.HasField("phase") for rule in p.include) for p in sources)
    return sorted(phases) if phases and is_restricted else [TRAIN, TEST]


def _read_net(path: str, findings: Findings) -> NetDefinition:
    problems: list[Problem] = []
    try:
        return prototxt.read_net(path, registry.declared_blocks(), problems)
    finally:
        for problem in problems:
            findings.error(problem)


def _with_weights(options: Options, paths: Sequence[str], findings: Findings) -> Options:
    stored = {}
    for path in paths:
        with findings.caught():
            stored[path] = read_weights(path)
    return replace(options, weights=stored)


def _check_solver(
    path: str, state: NetState, weights: Sequence[str], options: Options, findings: Findings
) -> None:
    problems: list[Problem] = []
    param = prototxt.read_solver(path, problems)
    for problem in problems:
        findings.error(problem)
    places, sources = prototxt.field_places(path), []
    param.train_state.MergeFrom(state)

    def attempt(step: Callable[[SolverParameter], object]) -> None:
        try:
            step(param)
        except MinicaffeError as error:  # it is at the first field that it mentions
            named = (places[word] for word in re.findall(r"\w+", str(error)) if word in places)
            findings.error(f"{next(named, findings.path)}: {error}")

    attempt(Schedule)
    attempt(lambda p: sources.append((nets.train_source(p), TRAIN, p.train_state)))
    attempt(lambda p: sources.extend((net, TEST, given) for net, given in nets.test_sources(p)))
    attempt(rules.check_options)
    attempt(check_numbers)
    for name, cause in unused_options(param):
        findings.warn(f"{places.get(name, findings.path)}: {name} has no effect {cause}")
    if param.snapshot or param.snapshot_after_train:
        attempt(lambda p: snapshots.Snapshots(p, path).check([]))

    options = _with_weights(options, weights or nets.weight_files(param.weights), findings)
    for source, phase, given in sources:
        try:
            if isinstance(source, str):
                net = _read_net(source, findings)
            else:
                net = prototxt.define_net(source, path)
        except DefinitionError as error:
            findings.error(error)
        except MinicaffeError as error:
            fields = [name for name in ("net", "train_net", "test_net") if name in places]
            field = next((name for name in fields if source in getattr(param, name)), "")
            findings.error(f"{places.get(field, findings.path)}: {error}")
        else:
            check_net(net, state_for(net, phase, given), options, findings)
