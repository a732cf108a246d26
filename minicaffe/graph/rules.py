"""Which layers belong to a net in a given phase, level and set of stages."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

from minicaffe.errors import DefinitionError
from minicaffe.proto.caffe_pb2 import TRAIN, NetState, NetStateRule
from minicaffe.proto.definition import LayerDefinition, NetDefinition

_NO_DATA = ("Parameter", "ContinuationIndicator")  # though they have no bottom


def select_layers(net: NetDefinition, state: NetState) -> list[LayerDefinition]:
    """Return copies of the layers that `state` includes, each with its phase set."""
    selected = []
    for layer in net.layers:
        if is_included(layer, state):
            param = deepcopy(layer.param)
            if inherits := not param.HasField("phase"):
                param.phase = state.phase
            selected.append(replace(layer, param=param, inherits_phase=inherits))
    return selected


def data_layers(layers: Sequence[LayerDefinition]) -> list[LayerDefinition]:
    """Return the layers that feed a net. DummyData beside real data only holds constants."""
    found = [one for one in layers if not one.param.bottom and one.param.type not in _NO_DATA]
    return [layer for layer in found if layer.param.type != "DummyData"] or found


def is_fed_by_script(layers: Sequence[LayerDefinition]) -> bool:
    """Say whether all data comes through Input layers, as a deploy net's does."""
    return {layer.param.type for layer in data_layers(layers)} == {"Input"}


def is_included(layer: LayerDefinition, state: NetState) -> bool:
    include, exclude = layer.param.include, layer.param.exclude
    if include and exclude:
        raise DefinitionError(
            f"{layer.describe()}: has both include and exclude rules; give one kind only"
        )
    if include:
        return any(_meets(state, rule) for rule in include)
    return not any(_meets(state, rule) for rule in exclude)


def _meets(state: NetState, rule: NetStateRule) -> bool:
    return (
        (not rule.HasField("phase") or state.phase == rule.phase)
        and (not rule.HasField("min_level") or state.level >= rule.min_level)
        and (not rule.HasField("max_level") or state.level <= rule.max_level)
        and all(stage in state.stage for stage in rule.stage)
        and not any(stage in state.stage for stage in rule.not_stage)
    )


def state_for(net: NetDefinition, phase: int, given: NetState) -> NetState:
    """The net's own state overrides the phase, and a given one overrides both. Stages add up."""
    state = NetState(phase="TRAIN" if phase == TRAIN else "TEST")
    state.MergeFrom(net.param.state)
    state.MergeFrom(given)
    return state
