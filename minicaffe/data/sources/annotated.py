"""Batches from a database of AnnotatedDatum records, as SSD trains on."""

from collections.abc import Sequence

import numpy as np
from google.protobuf.message import DecodeError

from minicaffe.data.augment.sample import Sample
from minicaffe.data.augment.steps import Augment
from minicaffe.data.augment.transform import Transform
from minicaffe.data.databases import Record
from minicaffe.data.datums import StoredDatum
from minicaffe.data.sources.database import RecordSource
from minicaffe.errors import DataError
from minicaffe.proto.annotations_pb2 import AnnotatedDatum
from minicaffe.proto.caffe_pb2 import DataParameter

_FARTHEST = 1e9  # of a corner; areas beyond it would overflow


class AnnotatedSource(RecordSource):
    """The labels are boxes if `has_boxes` or the first record says so, and else one number each."""

    def __init__(
        self, options: DataParameter, transform: Transform, augment: Augment, has_boxes: bool
    ) -> None:
        self.always_has_boxes = has_boxes
        self.has_boxes: bool | None = has_boxes or None  # until the first record is read
        super().__init__(options, transform, augment, labelled=True)

    def measure(self, item: Record, batch_size: int) -> Sample:
        first = super().measure(item, batch_size)
        if first.boxes is None:
            self.shapes = self.shapes[0], (batch_size, 1, 1, 1)
        else:
            self.shapes = self.shapes[0], (1, 1, max(len(first.boxes), 1), 8)
        return first

    def sample(self, contents: bytes) -> Sample:
        record = _parsed(contents)
        if self.has_boxes is None:
            self.has_boxes = record.HasField("type")
        datum = StoredDatum(record.datum.SerializeToString())
        image = datum.image(self.transform.color)
        if not self.has_boxes:
            if record.HasField("type"):
                raise DataError("it has boxes in place of a label, but the first record has none")
            return Sample(image, datum.label())
        if not (self.always_has_boxes or record.HasField("type")):
            raise DataError(
                "it has no `type`, but the first record has. Set annotated_data_param.anno_type "
                "to BBOX to read all records as having boxes."
            )
        return Sample(image, boxes=_boxes(record))

    def labels(self, samples: Sequence[Sample]) -> np.ndarray:
        boxes = [sample.boxes for sample in samples if sample.boxes is not None]
        if not boxes:
            return super().labels(samples).reshape(-1, 1, 1, 1)
        owners = np.arange(len(boxes), dtype=np.float32).repeat([len(own) for own in boxes])
        rows = np.column_stack([owners, np.concatenate(boxes)])
        return (rows if len(rows) else np.full((1, 8), -1, np.float32))[None, None]


def _parsed(contents: bytes) -> AnnotatedDatum:
    try:
        record = AnnotatedDatum.FromString(contents)
    except DecodeError:
        raise DataError("it is not an AnnotatedDatum") from None
    if not record.HasField("datum"):
        raise DataError(
            "it is not an AnnotatedDatum, as convert_annoset writes. If convert_imageset wrote "
            "it, read it with a Data layer."
        )
    return record


def _boxes(record: AnnotatedDatum) -> np.ndarray:
    rows = []
    for group in record.annotation_group:
        for one in group.annotation:
            box = one.bbox
            corners = box.xmin, box.ymin, box.xmax, box.ymax
            if not all(abs(corner) < _FARTHEST for corner in corners):
                raise DataError(
                    f"object {one.instance_id} of class {group.group_label} has the corners "
                    f"{corners}, which are no fractions of an image"
                )
            rows.append((group.group_label, one.instance_id, *corners, box.difficult))
    return np.array(rows, np.float32).reshape(-1, 7)
