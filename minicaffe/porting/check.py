"""Checks a net's or a solver's prototxt, and the files that it names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from minicaffe.errors import DefinitionError, MinicaffeError
from minicaffe.formats import prototxt
from minicaffe.formats.diagnose import Problem
from minicaffe.formats.weights import read_weights
from minicaffe.glog import warnings_sent_to
from minicaffe.graph.rules import data_layers, is_fed_by_script, is_included, state_for
from minicaffe.layers import registry
from minicaffe.porting.check_net import Options, check_net
from minicaffe.porting.findings import Finding, Findings
from minicaffe.proto.caffe_pb2 import TEST, TRAIN, NetState, SolverParameter
from minicaffe.proto.definition import LayerDefinition, NetDefinition
from minicaffe.solvers import nets, rules, snapshots
from minicaffe.solvers.options import check_evaluation, check_numbers, unused_options
from minicaffe.solvers.rates import Schedule


def check_file(
    path: str, state: NetState, weights: Sequence[str], options: Options
) -> list[Finding]:
    """Return all that is wrong. With no phase in `state`, a net is checked in each that it has."""
    findings = Findings(prototxt.resolve(path))
    with warnings_sent_to(findings.warn), findings.caught():
        if prototxt.is_solver_file(path):
            _check_solver(path, state, weights, replace(options, for_solver=True), findings)
        else:
            options = _with_weights(options, weights, findings)
            net = _read_net(path, findings)
            for phase in [state.phase] if state.HasField("phase") else _phases(net):
                for staged in _stages(net, state_for(net, phase, state)):
                    check_net(net, staged, options, findings)
    return findings.in_order()


def _phases(net: NetDefinition) -> list[int]:
    """A net whose inputs are all for one phase was never meant to run in the other.

    One whose Input layers serve all phases is a deploy net, whatever is left in it from training.
    """
    sources = [layer.param for layer in net.layers if not layer.param.bottom]
    rules = [rule for layer in net.layers for rule in (*layer.param.include, *layer.param.exclude)]
    for_test = [one for one in _feeds(net) if is_included(one, NetState(phase=TEST))]
    is_deploy = is_fed_by_script(for_test) and not any(
        one.param.include or one.param.exclude for one in for_test
    )
    if is_deploy or not any(rule.HasField("phase") for rule in rules):
        return [TEST]
    phases = {rule.phase for param in sources for rule in param.include if rule.HasField("phase")}
    is_restricted = all(any(rule.HasField("phase") for rule in p.include) for p in sources)
    return sorted(phases) if phases and is_restricted else [TRAIN, TEST]


def _stages(net: NetDefinition, state: NetState) -> list[NetState]:
    """Return `state` or, if its data layers all wait for a stage, a state for each such stage."""
    sources = _feeds(net)
    if state.stage or any(is_included(layer, state) for layer in sources):
        return [state]
    rules = [rule for layer in sources for rule in layer.param.include if rule.stage]
    states = {
        tuple(rule.stage): NetState(phase=state.phase, level=state.level, stage=rule.stage)
        for rule in rules
        if not rule.HasField("phase") or rule.phase == state.phase
    }
    return list(states.values()) or [state]


def _feeds(net: NetDefinition) -> list[LayerDefinition]:
    """Return the data layers, less those with both kinds of rule, which are reported later."""
    return [one for one in data_layers(net.layers) if not (one.param.include and one.param.exclude)]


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
    attempt(check_evaluation)
    for name, cause in unused_options(param):
        findings.warn(f"{places.get(name, findings.path)}: {name} has no effect {cause}")
    if param.snapshot or param.snapshot_after_train:
        attempt(lambda p: snapshots.Snapshots(p, path).check([]))

    options = _with_weights(options, weights or nets.weight_files(param.weights), findings)
    options = replace(options, needs_tables=param.eval_type == "detection")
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
            names = check_net(net, state_for(net, phase, given), options, findings)
            if phase == TRAIN and names:
                options = replace(options, trained=names)
