"""Batches from a list of image files and their labels."""

import itertools
from collections.abc import Generator, Iterator

import numpy as np

from minicaffe.data import images, lists
from minicaffe.data.lists import Entry
from minicaffe.data.source import Batch, Deal, Place, Source
from minicaffe.data.transform import CHANCES, Transform
from minicaffe.errors import DefinitionError
from minicaffe.proto.caffe_pb2 import ImageDataParameter


class ImageSource(Source):
    """The list's images, round and round. `shuffle` gives each round an order of its own."""

    def __init__(self, options: ImageDataParameter, transform: Transform) -> None:
        if bool(options.new_height) != bool(options.new_width):
            raise DefinitionError("takes both of new_height and new_width, or neither")
        self.path, self.transform = options.source, transform
        self.size = (options.new_height, options.new_width) if options.new_height else None
        self.color, self.shuffle = options.is_color, options.shuffle
        self.most_skipped = options.rand_skip
        self.entries = lists.read_image_list(self.path)
        self.root = lists.root_prefix(options.root_folder, self.entries[0].name)
        first, _ = self._batch(self.entries[:1], np.zeros((1, CHANCES)))
        self.shapes = first.shape[1:], ()

    def batches(self, deal: Deal, place: Place) -> Generator[Batch, None, None]:
        position = place.get("position", int(deal.chance() * self.most_skipped))
        entries = self._from(position, deal)
        while True:
            taken = deal.mine(list(itertools.islice(entries, deal.size)))
            arrays = self._batch(taken, deal.chances(position, CHANCES))
            position += deal.size
            yield arrays, {"position": position}

    def _from(self, position: int, deal: Deal) -> Iterator[Entry]:
        count = len(self.entries)
        first_round, start = divmod(position, count)
        for round_number in itertools.count(first_round):
            order = deal.order(count, round_number) if self.shuffle else range(count)
            yield from (self.entries[index] for index in order[start:])
            start = 0

    def _batch(self, entries: list[Entry], chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def name(index: int) -> str:
            return f"{self.path}:{entries[index].line}: {entries[index].name}"

        values = self.transform([self._read(entry) for entry in entries], chances, name)
        return values, np.array([entry.label for entry in entries], np.float32)

    def _read(self, entry: Entry) -> np.ndarray:
        with lists.at_line(self.path, entry):
            return images.read_image(self.root + entry.name, self.color, self.size)
