"""Decides where each value lies, and adds the copies that follow from that.

Layers that only move values vanish wherever a view can do their work.
"""

from collections.abc import Sequence

from minicaffe.plan.steps import Fate, Place, Step, Use, Value
from minicaffe.plan.traits import Layout, Part, Role

_FOLLOWING = (Layout.EITHER, Layout.ANY)


def at_home(steps: Sequence[Step], values: Sequence[Value]) -> list[Step]:
    """Leave every value in its own blob, as a backward pass needs."""

    def home(use: Use) -> Place:
        return Place.dense(values[use.value].home, use.shape)

    def saved(use: Use | None) -> Place | None:
        memory = use and values[use.value].saved
        return use and (home(use) if memory is None else Place.dense(memory, use.shape))

    return [
        step.mapped(home, home)._replace(scaled=saved(step.scaled), raw=saved(step.raw))
        if len(step.layers) > 1
        else step.mapped(home, home)._replace(layout=Layout.OWN)
        for step in steps
    ]


def lay_out(
    steps: Sequence[Step], values: Sequence[Value], homes: int
) -> tuple[list[Step], dict[int, Place]]:
    """Return the steps on places, and for some homes the place that has their visible values.

    Each memory from number `homes` on is private to the plan.
    """
    layout = _Layout(steps, values, homes)
    for step in reversed(steps):
        layout.wish(step)
    for step in steps:
        layout.add(step)
    return layout.steps, layout.owed()


class _Layout:
    def __init__(self, steps: Sequence[Step], values: Sequence[Value], homes: int) -> None:
        self.steps: list[Step] = []
        self._values, self._homes, self._memories = values, homes, homes
        self._places: dict[int, list[Place]] = {}  # of each value so far, the first as it was made
        self._wishes = {  # where a value would save a copy
            number: self._home(number)
            for number, value in enumerate(values)
            if value.fate is Fate.WANTED
        }
        self._channels_last: set[int] = set()  # the values that will come out so
        for step in steps:
            if self._makes_pixels(step):
                self._channels_last.update(use.value for use in step.writes())

    def wish(self, step: Step) -> None:
        """Ask for a mover's bottoms to be made where its top will lie."""
        if step.role is Role.GATHERS:
            (top,) = step.tops
            whole = self._wishes.get(top.value) or self._fresh(
                top, top.value in self._channels_last
            )
            self._wishes[top.value] = whole
            for use, part in zip(step.bottoms, step.parts):
                self._ask(use, whole.part(part, use.shape))
        elif step.role is Role.PICKS and step.tops[0].value in self._wishes:
            whole, (use,) = self._wishes[step.tops[0].value], step.bottoms
            if order := step.parts[0].order:
                inverse = tuple([order.index(axis) for axis in range(len(order))])
                self._ask(use, whole.part(Part((), inverse), use.shape))

    def add(self, step: Step) -> None:
        self._layer = step.layers[:1]
        if step.role is Role.GATHERS:
            whole = self._wishes[step.tops[0].value]
            for use, part in zip(step.bottoms, step.parts):
                self._copy(whole.part(part, use.shape), self._fetch(use, Layout.ANY))
            self._places[step.tops[0].value] = [whole]
        elif step.role is Role.PICKS:
            whole = self._fetch(step.bottoms[0], Layout.ANY)
            for use, part in zip(step.tops, step.parts):
                self._places[use.value] = [whole.part(part, use.shape)]
        else:
            reads, writes = self._layouts(step)
            placed = step.mapped(
                lambda use: self._fetch(use, writes if use is step.residual else reads),
                lambda use: self._make(use, writes),
            )
            self.steps.append(placed)
        for use in step.writes():
            fate, memory = self._values[use.value].fate, self._places[use.value][0].memory
            # A script may write to another blob's home before it looks at this one.
            if fate is Fate.WANTED or (fate is Fate.VISIBLE and memory < self._homes):
                self._fetch(use, Layout.OWN)

    def owed(self) -> dict[int, Place]:
        return {
            self._values[number].home: places[0]
            for number, places in self._places.items()
            if self._values[number].fate is Fate.VISIBLE and self._home(number) not in places
        }

    def _makes_pixels(self, step: Step) -> bool:
        if step.layout in (Layout.PIXELS, Layout.INTO_PIXELS):
            return True
        keeps_axes = not (step.parts and step.parts[0].order)
        return (
            step.layout in _FOLLOWING
            and keeps_axes
            and all(len(use.shape) == 4 for use in step.writes())
            and any(
                use.value in self._channels_last and use.shape == self._values[use.value].shape
                for use in step.reads()
            )
        )

    def _layouts(self, step: Step) -> tuple[Layout, Layout]:
        """Return what the step's reads and its writes must be."""
        layout = step.layout
        if layout is Layout.EITHER:
            layout = Layout.PIXELS if step.tops[0].value in self._channels_last else Layout.DENSE
        if layout is Layout.ANY and (step.residual or step.scaled or step.raw):
            layout = Layout.DENSE
        return layout, Layout.PIXELS if layout is Layout.INTO_PIXELS else layout

    def _ask(self, use: Use, place: Place) -> None:
        if found := place.reshaped(self._values[use.value].shape):
            self._wishes.setdefault(use.value, found)

    def _make(self, use: Use, layout: Layout) -> Place:
        place = self._wishes.get(use.value)
        if layout is Layout.OWN:
            place = self._home(use.value)
        elif not (place and place.suits(layout)):
            is_pixels = layout is not Layout.DENSE and use.value in self._channels_last
            place = self._fresh(use, True) if is_pixels else self._dense_room(use.value)
        self._places[use.value] = [place]
        return place

    def _fetch(self, use: Use, layout: Layout) -> Place:
        """Return a place of a value that suits a reader, after a copy if there is none."""
        home = self._home(use.value)
        places = self._places.setdefault(use.value, [home])  # what no step made is at home
        for place in places:
            found = place.reshaped(use.shape)
            if found and (place.coincides(home) if layout is Layout.OWN else found.suits(layout)):
                if layout is Layout.OWN and home not in places:
                    places.append(home)
                return found
        if layout is not Layout.PIXELS:
            target = home if layout is Layout.OWN else self._dense_room(use.value)
            self._copy(target, places[0])
            places.append(target)
            return Place.dense(target.memory, use.shape)
        target = self._fresh(use, True)
        self._copy(target, self._fetch(use, Layout.ANY))
        if use.shape == home.shape:
            places.append(target)
        return target

    def _copy(self, target: Place, source: Place) -> None:
        if not target.coincides(source):
            self.steps.append(
                Step(self._layer, Role.PLAIN, Layout.ANY, (source,), (target,), is_copy=True)
            )

    def _home(self, number: int) -> Place:
        return Place.dense(self._values[number].home, self._values[number].shape)

    def _dense_room(self, number: int) -> Place:
        value = self._values[number]
        if value.fate is Fate.HIDDEN:
            return self._fresh(Use(number, value.shape), False)
        return self._home(number)

    def _fresh(self, use: Use, channels_last: bool) -> Place:
        self._memories += 1
        return (Place.pixels if channels_last else Place.dense)(self._memories - 1, use.shape)
