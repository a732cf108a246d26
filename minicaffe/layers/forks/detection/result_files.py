"""SSD's `save_output_param`: detections as the files that VOC's, COCO's and ILSVRC's tools read."""

import json
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import numpy as np

from minicaffe.data.label_maps import read_label_map
from minicaffe.errors import DefinitionError, FileError, printable
from minicaffe.formats import files
from minicaffe.layers.forks.detection import boxes, image_sizes
from minicaffe.proto.detection_pb2 import DetectionOutputParameter

_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|%]')
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_is_paused = ContextVar("is_paused", default=False)

Detection = tuple[str, int, float, list[float]]  # image, label, score, and (x, y, width, height)


@contextmanager
def paused() -> Iterator[None]:
    """Count and save nothing meanwhile, for passes that only try a net out."""
    token = _is_paused.set(True)
    try:
        yield
    finally:
        _is_paused.reset(token)


def result_files(
    options: DetectionOutputParameter, warn: Callable[[str], None]
) -> "ResultFiles | None":
    """Deploy files often name their author's folders and lists, and must run without them."""
    if not options.save_output_param.output_directory:
        return None
    if problem := next(_obstacles(options), None):
        warn(f"save_output_param will save nothing: {printable(problem)}")
        return None
    return ResultFiles(options)


def _obstacles(options: DetectionOutputParameter) -> Iterator[str]:
    save = options.save_output_param
    for field in ("label_map_file", "name_size_file"):
        if not (path := getattr(save, field)):
            yield f"it has no {field}"
        elif problem := files.why_absent(path, field):
            yield problem
    if save.output_format not in ("VOC", "COCO", "ILSVRC"):
        yield f'output_format must be "VOC", "COCO" or "ILSVRC", but is "{save.output_format}"'
    if not options.normalized_bbox:
        yield "it does not go with normalized_bbox: false"
    folder = Path(save.output_directory).absolute()
    nearest = next(filter(os.path.lexists, (folder, *folder.parents)), folder)
    if "\0" in str(folder) or not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        yield f"the output_directory {save.output_directory} cannot be made or written to"


class ResultFiles:
    """Gathers detections, and writes them whenever it has seen all the test images."""

    def __init__(self, options: DetectionOutputParameter) -> None:
        self._save = save = options.save_output_param
        image_sizes.check_resize(save.resize_param)
        if re.search(r"[\0/\\:]", save.output_name_prefix):
            raise DefinitionError("output_name_prefix cannot name a folder; use output_directory")
        self._folder = Path(save.output_directory).absolute()
        self._images = image_sizes.read_image_sizes(save.name_size_file)
        if save.HasField("num_test_image"):
            if not 0 < save.num_test_image <= len(self._images):
                raise DefinitionError(
                    f"num_test_image is {save.num_test_image}, but {save.name_size_file} lists "
                    f"{len(self._images)} image(s)"
                )
            del self._images[save.num_test_image :]
        items = reversed(read_label_map(save.label_map_file).item)  # a label's first name counts
        names = {item.label: item.name for item in items if item.name and item.HasField("label")}
        self._names: dict[int, str] = {}
        for label in range(options.num_classes):
            if label != options.background_label_id:
                if label not in names:
                    raise DefinitionError(
                        f"num_classes is {options.num_classes}, but {save.label_map_file} has no "
                        f"label {label}"
                    )
                self._names[label] = names[label]
        self._gathered: list[np.ndarray] = []

    def add(self, images: Sequence[np.ndarray]) -> None:
        """Take the next images' rows of (label, score, x1, y1, x2, y2)."""
        for rows in () if _is_paused.get() else images:
            self._gathered.append(rows[:, :6].astype(np.float32))
            if len(self._gathered) == len(self._images):
                gathered, self._gathered = self._gathered, []
                self._write(self._detections(gathered))

    def state(self) -> list[str]:
        """Return the rows of the round that is under way, as Base64 of each image's floats."""
        return [b64encode(rows.astype("<f4").tobytes()).decode() for rows in self._gathered]

    def restore(self, state: Sequence[str]) -> None:
        gathered = [np.frombuffer(b64decode(text), "<f4").reshape(-1, 6) for text in state]
        if not all(np.isin(rows[:, 0], list(self._names)).all() for rows in gathered):
            raise ValueError("a stored detection has a label that the net lacks")
        self._gathered = gathered[: len(gathered) % len(self._images)]

    def _detections(self, gathered: Sequence[np.ndarray]) -> Iterator[Detection]:
        for image, rows in zip(self._images, gathered):
            corners = image_sizes.in_pixels(rows[:, 2:], image, self._save.resize_param)
            corners[:, 2:] -= corners[:, :2]
            rounded = boxes.round_away(np.nan_to_num(corners) * 100).astype(float) / 100
            for (label, score), box in zip(np.nan_to_num(rows[:, :2]).tolist(), rounded.tolist()):
                yield image.name, int(label), score, box

    def _write(self, detections: Iterator[Detection]) -> None:
        texts = {"VOC": self._voc, "COCO": self._coco, "ILSVRC": _ilsvrc}
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(f"cannot make the folder {self._folder}: {error.strerror}") from error
        for name, text in texts[self._save.output_format](detections).items():
            files.write_text(self._folder / (self._save.output_name_prefix + name), text)

    def _voc(self, detections: Iterator[Detection]) -> dict[str, str]:
        lines: dict[str, list[str]] = {name: [] for name in self._names.values()}
        for image, label, score, box in detections:
            lines[self._names[label]].append(f"{image} {score:g} {_whole_corners(box)}\n")
        return {f"{_escaped(name)}.txt": "".join(found) for name, found in lines.items()}

    def _coco(self, detections: Iterator[Detection]) -> dict[str, str]:
        ids = {label: _coco_id(name) for label, name in self._names.items()}
        entries = (
            {"image_id": _coco_id(image), "category_id": ids[label], "bbox": box, "score": score}
            for image, label, score, box in detections
        )
        return {".json": "[" + ",\n".join(map(json.dumps, entries)) + "]\n"}


def _ilsvrc(detections: Iterator[Detection]) -> dict[str, str]:
    lines = (
        f"{image} {label} {score:g} {_whole_corners(box)}\n"
        for image, label, score, box in detections
    )
    return {".txt": "".join(lines)}


def _whole_corners(box: Sequence[float]) -> str:
    x, y, width, height = map(int, box)  # the fork cuts the size, and not the far corner
    return f"{x} {y} {x + width} {y + height}"


def _escaped(name: str) -> str:
    """Make a class's name, such as tv/monitor, one file's."""
    return _NOT_IN_FILE_NAMES.sub(lambda match: f"%{ord(match[0]):02X}", name)


def _coco_id(name: str) -> int | str:
    return int(name) if _WHOLE_NUMBER.fullmatch(name) else name
