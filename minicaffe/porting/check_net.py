"""Finds all that is wrong with a net in one state, by wiring it and going on past each fault."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from minicaffe.blob import Blob
from minicaffe.data import lists
from minicaffe.errors import MinicaffeError, ShapeError, did_you_mean, shape_text
from minicaffe.formats import files
from minicaffe.formats.weights import StoredLayers
from minicaffe.formats.windows import WINDOW_FIELDS, listed, window_options
from minicaffe.graph.dialects import settle_dialects
from minicaffe.graph.rules import data_layers, is_fed_by_script, is_included, select_layers
from minicaffe.graph.splits import insert_splits, wiring_problems
from minicaffe.layers import python, python_2
from minicaffe.layers.data import stand_ins
from minicaffe.layers.data.input import shapeless_tops
from minicaffe.layers.host import NO_BACKWARD
from minicaffe.layers.losses.base import LossOnSoftmax
from minicaffe.layers.registry import class_of
from minicaffe.net import unfilled
from minicaffe.net import weights as net_weights
from minicaffe.net.wiring import Wiring
from minicaffe.porting.findings import Findings
from minicaffe.proto.caffe_pb2 import TEST, LayerParameter, NetState, Phase
from minicaffe.proto.definition import LayerDefinition, NetDefinition
from minicaffe.solvers.average_precision import require_table

Shapes = Mapping[str, Sequence[int]]
Trained = dict[str, list[tuple[int, ...]]]  # each layer's parameters, if their shapes are known

_ANY_SHAPE = (1, 3, 224, 224)
_ANY_DEPTH, _MOST_AXES_GUESSED = 16, 6  # of a guess that must have other than four axes


@dataclass
class Options:
    weights: Mapping[str, StoredLayers] = field(default_factory=dict)  # by file
    shapes: Shapes = field(default_factory=dict)  # of tops, by name; "" is the first input
    run_python: bool = False
    for_solver: bool = False  # whose nets may learn what their weights lack
    trained: Trained | None = None  # for a solver's test net
    needs_tables: bool = False  # as outputs, under eval_type "detection"


def check_net(net: NetDefinition, state: NetState, options: Options, findings: Findings) -> Trained:
    """Add the findings on a net in `state`, and return its layers."""
    sound = []
    for layer in net.layers:
        with findings.caught():
            is_included(layer, state)
            sound.append(layer)
    layers = select_layers(NetDefinition(net.param, sound), state)
    if not layers:
        findings.error(f"no layer is in the {Phase.Name(state.phase)} phase")
    problems = list(wiring_problems(layers, sound))
    for layer, problem in problems:
        findings.error(f"{layer.describe()}: {problem}")
    _check_softmaxes(layers, findings)
    with findings.caught():
        layers = settle_dialects(layers, net.layers)
    walk = _Walk(replace(options, shapes=_named(options.shapes, layers, net, findings)), findings)
    for layer in layers if problems else insert_splits(layers):
        walk.add(layer)
    if not problems and walk.is_whole:
        walk.wiring.finish(net.param.force_backward)
        if state.phase != TEST and any(any(node.loss_weights) for node in walk.wiring.nodes):
            _check_backward(walk.wiring, findings.error if options.for_solver else findings.warn)
        if options.needs_tables and state.phase == TEST:
            _check_tables(walk, findings)
    is_deploy = state.phase == TEST and is_fed_by_script(layers) and not options.for_solver
    _check_weights(walk, net, is_deploy, findings)
    shapes = _check_sharing(walk, findings)
    return {layer.param.name: shapes.get(layer.param.name, []) for layer in layers}


def _named(
    shapes: Shapes, layers: Sequence[LayerDefinition], net: NetDefinition, findings: Findings
) -> Shapes:
    first = next((name for layer in data_layers(layers) for name in layer.param.top), "")
    tops = [name for layer in net.layers for name in layer.param.top]
    for name in (name for name in shapes if name and name not in tops):
        hint = did_you_mean(name, tops)
        findings.warn(f'--shape names "{name}", which is no blob of {net.path}.{hint}')
    return {name or first: shape for name, shape in shapes.items()}


class _Walk:
    """A layer that cannot be wired gets tops of guessed shapes. Those are not held against any."""

    def __init__(self, options: Options, findings: Findings) -> None:
        self.options, self.findings = options, findings
        self.wiring = Wiring()
        self.guessed: set[Blob] = set()
        self.is_whole = True  # every layer was wired

    def add(self, layer: LayerDefinition) -> None:
        param, by_name = layer.param, self.wiring.by_name
        for name in param.bottom:
            if name not in by_name:
                self._guess(name, _ANY_SHAPE)
        bottom = [by_name[name] for name in param.bottom]
        for blob in self.guessed.intersection(bottom):
            if (axes := _axes_implied(param)) and axes != len(blob.shape):
                blob.reshape(*_ANY_SHAPE[:2], *[_ANY_DEPTH] * (axes - 2))
        shapes = [blob.shape for blob in bottom]
        unsure = not self.guessed.isdisjoint(bottom)
        if self._wires(layer, unsure):
            self.guessed.update(by_name[name] for name in param.top if unsure)
        else:
            self.is_whole = False
            for blob, shape in zip(bottom, shapes):
                blob.reshape(shape)
            for name in param.top:
                if name not in param.bottom:
                    self._guess(name, shapes[0] if shapes else _ANY_SHAPE)
        for name in set(param.top) & set(self.options.shapes):
            by_name[name].reshape(self.options.shapes[name])
            self.guessed.discard(by_name[name])

    def _guess(self, name: str, shape: Sequence[int]) -> None:
        blob = self.wiring.new(name)
        blob.reshape(shape)
        self.guessed.add(blob)

    def _runnable(self, layer: LayerDefinition) -> LayerDefinition | None:
        """Return the layer, or what can stand in for it here."""
        param = layer.param
        if (shapeless := shapeless_tops(param)) and not param.bottom:
            for name in (name for name in shapeless if name not in self.options.shapes):
                self.findings.warn(
                    f'{layer.describe()}: "{name}" has no shape, so the shapes after it are not '
                    f'checked. Give it with --shape. "minicaffe run" takes it from its files, but '
                    "a script needs one in the definition."
                )
            return None
        missing = list(_missing_files(param))
        for problem in missing:
            self.findings.error(f"{layer.describe()}: {problem}")
        if param.type == "ImageData" and not missing:
            self._check_images(layer)
        if missing and stand_ins.reads_files(param):
            return stand_ins.as_input(layer, self.options.shapes)
        return layer

    def _check_images(self, layer: LayerDefinition) -> None:
        """The layer reports on its list and its first image itself, but on the rest only later."""
        options = layer.param.image_data_param
        with suppress(MinicaffeError):
            first, *rest = lists.read_image_list(options.source)
            root = lists.root_prefix(options.root_folder, first.name)
            if absent := [entry for entry in rest if not os.path.isfile(root + entry.name)]:
                self.findings.error(
                    f"{layer.describe()}: {len(absent)} listed image(s) do not exist, such as "
                    f"{root}{absent[0].name} on line {absent[0].line} of {options.source}"
                )

    def _wires(self, layer: LayerDefinition, unsure: bool) -> bool:
        if layer.param.type == "Python" and not self.options.run_python:
            return self._stands_in(layer)
        if not (runnable := self._runnable(layer)):
            return False
        try:
            self.wiring.add(runnable)
        except MinicaffeError as error:
            if not (unsure and isinstance(error, ShapeError)):
                self.findings.error(error)
        except Exception as error:
            if layer.param.type != "Python":
                raise
            self.findings.error(f"{layer.describe()}: {python_2.described(error)}")
        else:
            return True
        return False

    def _stands_in(self, layer: LayerDefinition) -> bool:
        """A class may have a well-known name and yet be another, which our layer does not fit."""
        if built_in := python.stand_in(layer):
            with suppress(MinicaffeError):
                self.wiring.add(built_in)
                return True
        self.findings.warn(
            f"{layer.describe()}: its code was not run, so the shapes after it are not "
            "checked. Add --run_python, or give its tops with --shape."
        )
        return False


def _axes_implied(param: LayerParameter) -> int | None:
    """Return how many axes a layer's bottom must have, if its options tell."""
    window, crop = window_options(param), param.crop_param
    count = max(len(listed(window, name)) for name in (*WINDOW_FIELDS, "dilation"))
    if count > 1 and window.axis >= 0:
        axes = window.axis + 1 + count
    elif len(crop.offset) > 1 and crop.axis >= 0:
        axes = crop.axis + len(crop.offset)
    else:
        return None
    return axes if axes <= _MOST_AXES_GUESSED else None


def _missing_files(param: LayerParameter) -> Iterator[str]:
    """Find those that the layer itself would name only one at a time, or only as it runs."""
    if problem := stand_ins.why_no_source(param):
        yield problem
    mean_file = stand_ins.reads_files(param) and param.transform_param.mean_file
    if mean_file and (problem := files.why_absent(mean_file, "mean file")):
        yield problem
    if param.type == "HDF5Output":
        folder = str(Path(param.hdf5_output_param.file_name).parent)
        if problem := files.why_absent(folder, "folder for file_name"):
            yield problem


def _check_backward(wiring: Wiring, report: Callable[[str], None]) -> None:
    for node in wiring.nodes:
        if node.layer.refuses_backward and any(node.propagate_down):
            report(f"{node.layer.definition.describe()}: {NO_BACKWARD}")


def _check_tables(walk: _Walk, findings: Findings) -> None:
    for name in walk.wiring.outputs:
        if (blob := walk.wiring.by_name[name]) not in walk.guessed:
            with findings.caught():
                require_table(name, blob.shape)


def _check_sharing(walk: _Walk, findings: Findings) -> Trained:
    """A test net uses the train net's parameters. Return the shapes that are not guessed."""
    nodes = [node for node in walk.wiring.nodes if walk.guessed.isdisjoint(node.bottom)]
    sure, trained = {node.layer.name: node.layer for node in nodes}, walk.options.trained or {}
    for name, layer in sure.items():
        for index, (blob, theirs) in enumerate(zip(layer.blobs, trained.get(name, ()))):
            if blob.shape != theirs:
                findings.error(
                    f"{layer.definition.describe()}: parameter {index} is "
                    f"{shape_text(blob.shape)}, but in the train net it is {shape_text(theirs)}"
                )
                break
    return {name: [blob.shape for blob in layer.blobs] for name, layer in sure.items()}


def _check_softmaxes(layers: Sequence[LayerDefinition], findings: Findings) -> None:
    writers: dict[str, LayerParameter] = {}
    for layer in layers:
        param = layer.param
        writer = writers.get(param.bottom[0]) if param.bottom else None
        if writer and writer.type == "Softmax" and issubclass(class_of(param), LossOnSoftmax):
            findings.warn(
                f'{layer.describe()}: its scores come from the Softmax layer "{writer.name}", and '
                f"it applies a Softmax itself, so they pass through one twice. Give it the raw "
                "scores, from before that layer."
            )
        writers.update(dict.fromkeys(param.top, param))


def _check_weights(walk: _Walk, net: NetDefinition, is_deploy: bool, findings: Findings) -> None:
    wiring, filled = walk.wiring, set()
    unsure = {node.layer for node in wiring.nodes if not walk.guessed.isdisjoint(node.bottom)}
    names = {layer.param.name for layer in net.layers}
    for path, stored in walk.options.weights.items():
        errors: list[net_weights.Misfit] = []
        filled |= net_weights.memories(net_weights.fit(wiring, stored, path, errors))
        for layer, error in errors:
            filled.update(blob.values.memory for blob in layer.blobs)
            if layer not in unsure:
                findings.error(error)
        for name in dict.fromkeys(name for name, blobs in stored if blobs and name not in names):
            findings.warn(f'{path} has weights for a layer "{name}", which the net does not use')
    filled.update(one.blob.values.memory for one in wiring.params if net_weights.is_constant(one))
    layers, trained = [node.layer for node in wiring.nodes], walk.options.trained
    lent = net_weights.memories((layer, ()) for layer in layers if layer.name in (trained or ()))
    for layer in layers:
        left = {i for i, blob in enumerate(layer.blobs) if blob.values.memory not in filled}
        own = {index for index in left if layer.blobs[index].values.memory not in lent}
        if trained is not None and unfilled.needs_values(layer, own):
            findings.error(
                f"{layer.definition.describe()}: is in a test net but not in the train net, and "
                "has no weights, so the solver will not start until a script writes them"
            )
        elif not walk.options.weights:
            continue
        elif is_deploy and unfilled.needs_values(layer, left):
            findings.error(
                f"{layer.definition.describe()}: has no weights in the file, so the net will not "
                "run until a script writes them"
            )
        elif left and not layer.param.blobs:
            layer.warn("has no weights in the file, so it keeps those of its fillers")
