"""Turns a net for training into one for use: inputs for data, predictions for losses."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

from minicaffe.errors import DefinitionError, MinicaffeError, ShapeError, UsageError
from minicaffe.formats.diagnose import Problem
from minicaffe.glog import logger, warnings_sent_to
from minicaffe.graph.dialects.unit_norms import mark_unit_norms
from minicaffe.graph.rules import data_layers, is_included
from minicaffe.layers.base import BaseLayer
from minicaffe.layers.data import stand_ins
from minicaffe.layers.data.input import shapeless_tops
from minicaffe.layers.linear import Linear
from minicaffe.layers.recurrent import Recurrent
from minicaffe.layers.registry import class_of
from minicaffe.layers.scale import Scale
from minicaffe.layers.shapes.gather import Embed
from minicaffe.net.wiring import Wiring, wire
from minicaffe.porting.heads import head_type, heads_for, predictions_of
from minicaffe.porting.margins import without_margins
from minicaffe.proto.caffe_pb2 import TRAIN, LayerParameter, NetParameter, NetState, ParamSpec
from minicaffe.proto.definition import LayerDefinition, NetDefinition

Shapes = Mapping[str, Sequence[int]]

_SINKS = ("Silence", "HDF5Output")
_FOR_TRAINING = ("include", "exclude", "loss_weight", "propagate_down")


def deploy_net(
    net: NetDefinition, state: NetState, shapes: Shapes, batch: int, problems: Sequence[Problem]
) -> NetDefinition:
    """`shapes` are whole shapes of inputs. The others come from the data, with this batch size.

    Of the `problems` in the text, a fork's fields do no harm in a layer that is dropped.
    """
    layers = without_margins(mark_unit_norms(_for_use(net, state), net.layers))
    layers = [_prediction_first(one, layers) if _judges(one) else one for one in layers]
    sources = data_layers(layers)
    losses = [layer.param for layer in layers if _is_loss(layer)]
    heads = heads_for(losses, [layer.param for layer in layers if not _scores(layer)])
    body = [layer for layer in layers if layer not in sources and not _scores(layer)]
    outputs = _outputs(layers, _labels(layers, body))
    needed = _predictions(layers) | outputs & {name for one in body for name in one.param.top}
    kept = _makers(needed, body)
    needed.update(name for layer in kept for name in layer.param.bottom)
    places = {"", *(layer.place for layer in kept)}
    for problem in problems:
        if problem.layer_place in places or not problem.is_from_fork:
            raise DefinitionError(str(problem))
    for layer in kept:
        if any(layer.param.loss_weight):
            logger.warning(
                "%s: has a loss_weight, but is of no loss type, and stays", layer.describe()
            )
    inputs = [
        _input(name, shapes.get(name) or (batch, *_shape_of(name, source)[1:]))
        for source in sources
        for name in source.param.top
        if name in needed
    ]
    for one in inputs[:1]:  # a shape that was given has a batch size of its own
        batch = (*one.param.input_param.shape[0].dim, batch)[0]
    if not kept and not heads:
        raise DefinitionError(f"{net.path}: no layer is left once data and losses are taken out")
    made = [*inputs, *(_stripped(layer, batch) for layer in kept), *map(LayerDefinition, heads)]
    deployed = NetDefinition(NetParameter(name=net.param.name), made)
    _warn_unless_shapes_fit(deployed)
    return deployed


def input_names(net: NetDefinition) -> list[str]:
    return list(
        dict.fromkeys(name for layer in data_layers(net.layers) for name in layer.param.top)
    )


def _for_use(net: NetDefinition, state: NetState) -> list[LayerDefinition]:
    """Take the TEST net. If it has no data, TRAIN fills its gaps. Losses may come from either."""
    training = NetState(phase=TRAIN, level=state.level, stage=state.stage)
    test, train = ([one for one in net.layers if is_included(one, s)] for s in (state, training))
    if not data_layers(test):
        wanted = {id(one) for one in (*test, *_gap_fillers(test, train, training))}
        test = [one for one in net.layers if id(one) in wanted]
    made = {name for layer in test for name in layer.param.top}
    losses = [one for one in train if _is_loss(one) and made.intersection(one.param.bottom[:1])]
    return test + [loss for loss in losses if loss not in test]


def _gap_fillers(
    test: Sequence[LayerDefinition], train: Sequence[LayerDefinition], training: NetState
) -> Iterator[LayerDefinition]:
    """Yield the TRAIN layers whose work no TEST layer does, be it in place or into a new blob."""
    made = {name for one in test for name in one.param.top if name not in one.param.bottom}
    by_test_alone = {
        name for one in test if not is_included(one, training) for name in one.param.top
    }
    for one in train:
        in_place = set(one.param.top) & set(one.param.bottom)
        if made.isdisjoint(one.param.top) and by_test_alone.isdisjoint(in_place):
            yield one


def _is_loss(layer: LayerDefinition) -> bool:
    param = layer.param
    if class_of(param) is BaseLayer:  # a fork's, of which only the name is known
        return param.type.endswith("Loss")
    is_pythons = param.type == "Python" and any(param.loss_weight)
    return is_pythons or class_of(param).traits.is_loss


def _judges(layer: LayerDefinition) -> bool:
    return _is_loss(layer) or class_of(layer.param).traits.is_metric


def _scores(layer: LayerDefinition) -> bool:
    return _judges(layer) or layer.param.type in _SINKS


def _prediction_first(judge: LayerDefinition, layers: Sequence[LayerDefinition]) -> LayerDefinition:
    """A distance, such as EuclideanLoss, takes its label as the first bottom just as well."""
    first, second = judge.param.bottom[:1], judge.param.bottom[1:2]
    if head_type(judge.param) or _is_learned(first, layers) or not _is_learned(second, layers):
        return judge
    param = deepcopy(judge.param)
    param.bottom[:2] = [*second, *first]
    return replace(judge, param=param)


def _is_learned(blobs: Sequence[str], layers: Sequence[LayerDefinition]) -> bool:
    return any(_learns(layer.param) for layer in _makers(set(blobs), layers))


def _learns(param: LayerParameter) -> bool:
    if param.param:
        return any(spec.lr_mult for spec in param.param)
    return issubclass(class_of(param), Linear | Recurrent | Embed | Scale)


def _predictions(layers: Sequence[LayerDefinition]) -> set[str]:
    """Return the blobs that losses and metrics judge."""
    return {name for layer in filter(_judges, layers) for name in predictions_of(layer.param)}


def _makers(blobs: set[str], layers: Sequence[LayerDefinition]) -> list[LayerDefinition]:
    """Return, in order, the layers that the blobs depend on."""
    needed, found = set(blobs), []
    for layer in reversed(layers):
        if needed.intersection(layer.param.top):
            needed.update(layer.param.bottom)
            found.append(layer)
    return found[::-1]


def _labels(layers: Sequence[LayerDefinition], body: Sequence[LayerDefinition]) -> set[str]:
    """Return the blobs that predictions are judged against, and do not themselves depend on."""
    predictions = _predictions(layers)
    judged = {name for layer in layers if _scores(layer) for name in layer.param.bottom[1:]}
    used = {name for layer in _makers(predictions, body) for name in layer.param.bottom}
    return judged - used - predictions


def _outputs(layers: Sequence[LayerDefinition], labels: set[str]) -> set[str]:
    """Return the blobs that nothing reads, less those made from labels, losses or metrics."""
    unread: set[str] = set()
    from_scores = set(labels)
    for layer in layers:
        unread.difference_update(layer.param.bottom)
        if _scores(layer) or from_scores.intersection(layer.param.bottom):
            from_scores.update(layer.param.top)
        else:
            unread.update(layer.param.top)
    return unread


def _stripped(layer: LayerDefinition, batch: int) -> LayerDefinition:
    param = deepcopy(layer.param)
    for name in _FOR_TRAINING:
        param.ClearField(name)
    names = [ParamSpec(name=spec.name or None) for spec in param.param]
    for named, spec in zip(names, param.param):
        if spec.HasField("share_mode"):
            named.share_mode = spec.share_mode
    del param.param[:]
    param.param.extend(names if any(spec.name for spec in names) else [])
    if param.HasField("batch_norm_param") and not param.batch_norm_param.use_global_stats:
        param.batch_norm_param.ClearField("use_global_stats")  # it then goes by the phase
    if param.HasField("detection_output_param"):  # its list of images is the test set's
        param.detection_output_param.ClearField("save_output_param")
    if param.HasField("continuation_indicator_param"):
        param.continuation_indicator_param.batch_size = batch
    return LayerDefinition(param, layer.place, layer.blocks)


def _warn_unless_shapes_fit(net: NetDefinition) -> None:
    """A layer may count on the batch size of training, as a Slice into triplets does."""
    if any(layer.param.type == "Python" for layer in net.layers):  # whose code is not ours to run
        return
    try:
        with warnings_sent_to(lambda warning: None):
            wire(deepcopy(net), NetState())
    except ShapeError as error:
        logger.warning(
            "The deploy net will not load; try another --batch_size or --shape. %s", error
        )
    except MinicaffeError:
        pass  # `check` reports the other faults


def _shape_of(name: str, source: LayerDefinition) -> Sequence[int]:
    param = source.param
    if param.type != "Python" and not shapeless_tops(param):  # Python's code is not ours to run
        with suppress(MinicaffeError):
            wiring = Wiring()
            wiring.add(deepcopy(source))
            return wiring.by_name[name].shape
    shape = stand_ins.top_shapes(param, {}).get(name) if stand_ins.reads_files(param) else None
    if shape is None:
        raise UsageError(
            f'{source.describe()}: only its data can tell the shape of "{name}". '
            f"Give it, as in: --shape {name}=1,3,224,224"
        )
    logger.warning('The data is absent, so the shape of "%s" comes from its layer\'s options', name)
    return shape


def _input(name: str, shape: Sequence[int]) -> LayerDefinition:
    param = LayerParameter(name=name, type="Input", top=[name])
    param.input_param.shape.add(dim=shape)
    return LayerDefinition(param)
