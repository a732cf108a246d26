"""Settles which fork's meaning a layer has, where only the layers around it can tell.

The dialects that only shapes can tell are in net/dialects/.
"""

from collections.abc import Sequence

from minicaffe.graph.dialects.box_losses import mark_box_losses
from minicaffe.graph.dialects.crops import align_crops
from minicaffe.graph.dialects.roi_align import refuse_other_roi_aligns
from minicaffe.graph.dialects.unit_norms import mark_unit_norms
from minicaffe.graph.dialects.warps import settle_warps
from minicaffe.proto.definition import LayerDefinition


def settle_dialects(
    layers: Sequence[LayerDefinition], whole_net: Sequence[LayerDefinition]
) -> list[LayerDefinition]:
    """Return the layers of one phase, with fields that say what each means."""
    refuse_other_roi_aligns(layers)
    marked = mark_box_losses(mark_unit_norms(layers, whole_net), whole_net)
    return settle_warps(align_crops(marked))
