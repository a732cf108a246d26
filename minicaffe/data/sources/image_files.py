"""Batches from a list of image files and their labels."""

import itertools
from collections.abc import Generator, Iterator

from minicaffe.data import images, lists
from minicaffe.data.augment.sample import Sample
from minicaffe.data.augment.steps import Augment
from minicaffe.data.augment.transform import Transform
from minicaffe.data.lists import Entry
from minicaffe.data.sources.base import Place, RawBatch, Shard
from minicaffe.data.sources.pipeline import SampleSource
from minicaffe.errors import DefinitionError
from minicaffe.proto.caffe_pb2 import ImageDataParameter


class ImageSource(SampleSource):
    """The list's images, round and round. `shuffle` gives each round an order of its own."""

    def __init__(self, options: ImageDataParameter, transform: Transform, augment: Augment) -> None:
        super().__init__(transform, augment)
        if bool(options.new_height) != bool(options.new_width):
            raise DefinitionError("takes both of new_height and new_width, or neither")
        self.path = options.source
        self.size = (options.new_height, options.new_width) if options.new_height else None
        self.color, self.shuffle = options.is_color, options.shuffle
        self.most_skipped = options.rand_skip
        self.entries = lists.read_image_list(self.path)
        self.root = lists.root_prefix(options.root_folder, self.entries[0].name)
        self.measure(self.entries[0], options.batch_size)

    def raw_batches(self, shard: Shard, place: Place) -> Generator[RawBatch, None, None]:
        start = place.get("position", int(shard.chance() * self.most_skipped))
        entries = self._from(start, shard)
        for position in itertools.count(start, shard.joint_size):
            taken = list(itertools.islice(entries, shard.joint_size))
            yield RawBatch(shard.own(taken), position, {"position": position + shard.joint_size})

    def _from(self, position: int, shard: Shard) -> Iterator[Entry]:
        count = len(self.entries)
        first_round, start = divmod(position, count)
        for round_number in itertools.count(first_round):
            order = shard.order(count, round_number) if self.shuffle else range(count)
            yield from (self.entries[index] for index in order[start:])
            start = 0

    def read(self, item: Entry) -> Sample:
        with lists.at_line(self.path, item):
            image = images.read_image(self.root + item.name, self.color, self.size)
        return Sample(image, item.label)

    def name(self, item: Entry) -> str:
        return f"{self.path}:{item.line}: {item.name}"
