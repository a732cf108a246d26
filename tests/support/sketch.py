"""Layers and values for the planner's passes, written down with no net and no device."""

from minicaffe.plan.steps import Fate, Step, Use, Value
from minicaffe.plan.traits import Layout, Part, Role

SHAPE = (2, 8, 3, 5)


class Sketch:
    """It starts from the input `x`. Layers and homes are numbered as they come."""

    def __init__(self, shape=SHAPE):
        self.layers, self.values, self.homes = [], [], 0
        self.x = self.value(shape, Fate.WANTED)

    def value(self, shape, fate=Fate.HIDDEN, home=None):
        self.values.append(Value(shape, self.homes if home is None else home, fate))
        self.homes += home is None
        return Use(len(self.values) - 1, shape)

    def add(self, role, layout, bottoms, fate=Fate.HIDDEN, shape=None, home=None, **fields):
        top = self.value(shape or bottoms[0].shape, fate, home)
        self.layers.append(Step((len(self.layers),), role, layout, (*bottoms,), (top,), **fields))
        return top

    def producer(self, x, fate=Fate.HIDDEN, layout=Layout.PIXELS, **fields):
        return self.add(Role.PRODUCER, layout, [x], fate, **fields)

    def stage(self, role, *bottoms, fate=Fate.HIDDEN, home=None):
        return self.add(role, Layout.EITHER, bottoms, fate, home=home, is_prologue=True)

    def plain(self, x, fate=Fate.HIDDEN, layout=Layout.DENSE):
        return self.add(Role.PLAIN, layout, [x], fate)

    def pick(self, x, part, shape, fate=Fate.HIDDEN):
        return self.add(Role.PICKS, Layout.ANY, [x], fate, shape, parts=(part,))

    def concat(self, a, b, fate=Fate.HIDDEN):
        images, channels, *rest = a.shape
        parts, shape = (Part((0, 0)), Part((0, channels))), (images, channels + b.shape[1], *rest)
        return self.add(Role.GATHERS, Layout.ANY, [a, b], fate, shape, parts=parts)
