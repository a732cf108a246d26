"""A net's definition that grows by recipes, and knows what its inputs may hold."""

import math
import random

import numpy as np

from tests.fuzz.recipes import RECIPES
from tests.support.nets import input_layer, make_net


class GrowingNet:
    most_values = 30_000  # a larger blob is left as an output

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.layers, self.shapes = [], {}
        self.inputs = {}  # whether each follows the first one's size
        self.draws = {}  # for the inputs that cannot hold just any values, such as labels
        self.closed = set()  # blobs that only their own recipe may read
        self.needs_images = self.keeps_its_size = self.refuses_backward = False

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def flag(self):
        return self.pick("true", "false")

    def has(self, *kinds):
        return any(f'"{kind}"' in layer for kind in kinds for layer in self.layers)

    def readable(self):
        fits = (n for n, shape in self.shapes.items() if 0 < math.prod(shape) <= self.most_values)
        return [name for name in fits if self.shapes[name] and name not in self.closed]

    def like(self, shape, but=None):
        """Return a blob of this shape: an existing one, which makes a branch, or a new input."""
        found = [name for name in self.readable() if self.shapes[name] == shape and name != but]
        return self.pick(*found) if found and self.chance(0.8) else self.new_input(shape)

    def new_input(self, shape, classes=None, draw=None, follows=True):
        """`draw` gets a generator, the input's shape and the net's blobs, and returns values."""
        name = f"in{len(self.layers)}"
        self.layers.append(input_layer(name, shape))
        self.shapes[name] = tuple(shape)
        self.inputs[name] = follows
        if classes or draw:
            self.draws[name] = draw or (lambda r, size, _: r.integers(classes, size=size))
            self.closed.add(name)
        return name

    def values_for(self, name, blobs, generator):
        draw = self.draws.get(name, lambda r, size, _: r.normal(size=size))
        return np.array(draw(generator, tuple(blobs[name].shape), blobs), np.float32)

    def inputs_at(self, shape):
        """Give the first input this shape, and let each size of another that was its follow."""
        first = self.shapes["in0"]
        changes = {(axis, old): new for axis, (old, new) in enumerate(zip(first, shape))}
        return {
            name: [changes.get(place, place[1]) for place in enumerate(self.shapes[name])]
            for name, follows in self.inputs.items()
            if follows
        }

    def follow_recipe(self, kind, name):
        if RECIPES[kind].fits(self.shapes[name]):
            RECIPES[kind].add(self, kind, name, self.shapes[name])

    def add(self, kind, bottoms, options="", tops=1):
        """Add a layer, and return its tops."""
        if "Loss" in kind:
            options += f" loss_weight: {[self.pick(1, 0.5, 2)] + [0] * (tops - 1)}"
        shapes = self.top_shapes(kind, bottoms, options, tops)
        may_overwrite = bottoms and shapes == [self.shapes[bottoms[0]]]
        in_place = may_overwrite and self.wants_in_place(kind, bottoms)
        tops = self.append(kind, bottoms, options, shapes, in_place)
        if "Loss" in kind or kind in ("Threshold", "ArgMax", "Accuracy"):
            self.closed.update(tops)
        return tops

    def wants_in_place(self, kind, bottoms):
        raise NotImplementedError

    def top_shapes(self, kind, bottoms, options, count):
        tops = [f"top{index}" for index in range(count)]
        before = [input_layer(blob, self.shapes[blob]) for blob in dict.fromkeys(bottoms)]
        before = self.layers if kind == "AutoCrop" else before  # it asks what made its bottoms
        net = make_net("".join(before) + _layer("it", kind, bottoms, tops, options))
        self.refuses_backward |= net.engine.nodes[-1].layer.refuses_backward
        return [tuple(net.blobs[top].shape) for top in tops]

    def append(self, kind, bottoms, options, shapes, in_place):
        name = f"{kind}{len(self.layers)}"
        tops = bottoms[:1] if in_place else [f"{name}_{index}" for index in range(len(shapes))]
        self.layers.append(_layer(name, kind, bottoms, tops, options))
        self.shapes.update(zip(tops, shapes))
        return tops


def _layer(name, kind, bottoms, tops, options):
    blobs = [*(f'bottom: "{blob}"' for blob in bottoms), *(f'top: "{blob}"' for blob in tops)]
    return f'layer {{ name: "{name}" type: "{kind}" {" ".join(blobs)} {options} }}\n'
