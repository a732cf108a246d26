"""Settles which fork's meaning a layer has, where only the layers around it can tell."""

from collections.abc import Sequence

from minicaffe.graph.box_losses import mark_box_losses
from minicaffe.graph.crops import align_crops
from minicaffe.graph.roi_align import refuse_other_roi_aligns
from minicaffe.graph.unit_norms import mark_unit_norms
from minicaffe.graph.warps import settle_warps
from minicaffe.proto.definition import LayerDefinition


def settle_dialects(
    layers: Sequence[LayerDefinition], whole_net: Sequence[LayerDefinition]
) -> list[LayerDefinition]:
    """Return the layers of one phase, with fields that say what each means."""
    refuse_other_roi_aligns(layers)
    marked = mark_box_losses(mark_unit_norms(layers, whole_net), whole_net)
    return settle_warps(align_crops(marked))
