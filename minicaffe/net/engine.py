"""Owns a net's wiring and its plans, and runs ranges of its layers forward or backward."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator

from minicaffe.blob import Blob
from minicaffe.device import Memory, shortage
from minicaffe.errors import UsageError, did_you_mean
from minicaffe.net.describe import Fates
from minicaffe.net.fused import Composers, blamed, run_backward
from minicaffe.net.laid_out import LaidOut
from minicaffe.net.node import Node
from minicaffe.net.recent import Recent
from minicaffe.net.section import Backward, Forward, Work, backward_chains, run_in_order
from minicaffe.net.wiring import Wiring
from minicaffe.plan.traits import Layout

Hook = Callable[[int], None]
_MOST_FORWARD_PLANS = 4  # each may have memory of its own
_MOST_BACKWARD_PLANS = 64


class Engine:
    """Queues the work and does not wait for it. Callers hold a `public_call`.

    With `keep`, the names of some blobs, nobody may look at the others but the inputs and outputs.
    """

    def __init__(self, wiring: Wiring, keep: Iterable[str] | None = None) -> None:
        self.wiring = wiring
        self.nodes = wiring.nodes
        self.runs_backward = any(node.runs_backward for node in self.nodes)
        self.drops_blobs = keep is not None
        # Each gets the layer's number. With a hook in place the layers run singly, unplanned.
        self.before_forward: list[Hook] = []
        self.after_forward: list[Hook] = []
        self.before_backward: list[Hook] = []
        self.after_backward: list[Hook] = []
        self.wanted = _always_seen(wiring) + _named(wiring, keep or ())
        self._unplanned = _unplanned(self.nodes)
        self._composers: Composers = {}
        self._forward_plans: Recent[list[Work]] = Recent(_MOST_FORWARD_PLANS)
        self._backward_plans: Recent[Work] = Recent(_MOST_BACKWARD_PLANS)
        if self.drops_blobs:
            for blob in self.hidden_blobs():
                (name,) = wiring.names_of([blob])
                blob.dropped = (
                    f'blob "{name}" is not kept; add it to keep=[...] when making the Net'
                )

    def hidden_blobs(self) -> list[Blob]:
        """Return the blobs that a lean pass leaves without values."""
        wanted = {blob.values.memory for blob in self.wanted}
        return [blob for blob in self.wiring.blobs if blob.values.memory not in wanted]

    def reshape(self) -> None:
        for node in self.nodes:
            blamed(node, node.follow_shapes)

    @property
    def has_hooks(self) -> bool:
        return bool(self.before_forward or self.after_forward)

    def forward(self, start: int = 0, end: int | None = None, lean: bool = False) -> None:
        """A `lean` pass leaves values only in the blobs that are wanted."""
        end = len(self.nodes) - 1 if end is None else end
        if self.has_hooks:
            self._expect_shortage(forward=True)
            numbers = range(start, end + 1)
            run_in_order(
                self._singly(numbers, self.before_forward, Node.forward, self.after_forward)
            )
        else:
            self.forward_planned(start, end, lean)

    def forward_planned(self, start: int, end: int, lean: bool) -> None:
        """Run forward, and call no hook."""
        self._expect_shortage(forward=True)
        run_in_order(self._forward_plan(start, end, lean or self.drops_blobs))

    def backward(self, start: int | None = None, end: int = 0) -> None:
        start = len(self.nodes) - 1 if start is None else start
        self._expect_shortage(forward=False)
        if self.before_backward or self.after_backward:
            numbers = range(start, end - 1, -1)
            run_in_order(
                self._singly(numbers, self.before_backward, _backward, self.after_backward)
            )
            return
        numbers, plans = range(end, start + 1), self._backward_plans
        run_in_order([plans.get(numbers) or plans.put(numbers, Backward(self.nodes, numbers))])

    def forward_steps(self) -> Iterator[tuple[list[Node], Work]]:
        """Yield the pieces of a whole pass, each with the layers that it runs.

        A piece fits the shapes that hold when it is yielded, so run each before taking the next.
        """
        for piece in self._forward_plan(0, len(self.nodes) - 1, self.drops_blobs):
            if isinstance(piece, Forward):
                piece.refresh()
                yield from ((task.nodes, task) for task in piece.tasks)
            elif isinstance(piece, _Single):
                yield [piece.node], piece

    def backward_steps(self) -> list[tuple[list[Node], Work]]:
        chains = backward_chains(self.nodes, range(len(self.nodes)))
        return [(chain, functools.partial(run_backward, chain)) for chain in chains]

    def _forward_plan(self, start: int, end: int, lean: bool) -> list[Work]:
        key, plans = (start, end, lean), self._forward_plans
        return plans.get(key) or plans.put(key, list(self._sections(range(start, end + 1), lean)))

    def _sections(self, numbers: range, lean: bool) -> Iterator[Work]:
        """Cut the layers at those whose shapes only a pass can tell."""
        for varies, group in itertools.groupby(numbers, lambda n: self.nodes[n] in self._unplanned):
            run = list(group)
            if varies or len(numbers) == 1:
                yield from (_Single(self.nodes[number], Node.forward) for number in run)
                continue
            section = (self.nodes, range(run[0], run[-1] + 1), self._composers)
            later = self.nodes[run[-1] + 1 : numbers.stop]
            needed = [*self.wanted, *(blob for node in later for blob in node.bottom)]
            yield (
                Forward(*section) if self.runs_backward else LaidOut(*section, Fates(needed, lean))
            )

    def _singly(
        self, numbers: range, before: list[Hook], run: Callable[[Node], None], after: list[Hook]
    ) -> Iterator[Work]:
        for number in numbers:
            yield from (functools.partial(hook, number) for hook in before)
            yield _Single(self.nodes[number], run)
            yield from (functools.partial(hook, number) for hook in after)

    def _expect_shortage(self, forward: bool) -> None:
        shortage.suspect(functools.partial(self._give_up, Memory.arrivals, forward))

    def _give_up(self, arrivals: int, forward: bool) -> int:
        """Free what a pass that ran out of memory has taken, and count the net's bytes."""
        self._forward_plans = Recent(_MOST_FORWARD_PLANS)
        self._backward_plans = Recent(_MOST_BACKWARD_PLANS)
        for node in self.nodes:
            # A callback may have updated the weights since the pass, which never writes them.
            params = enumerate(node.layer.blobs)
            written = [blob for i, blob in params if not forward or i in node.layer.statistics]
            for blob in (*node.top, *written):
                (blob.values if forward else blob.grads).memory.roll_back(since=arrivals)
            if forward:
                node.forget_shapes()
        return self.wiring.memory_needed()


class _Single:
    def __init__(self, node: Node, run: Callable[[Node], None]) -> None:
        self.node, self._run = node, run

    def __call__(self) -> None:
        blamed(self.node, lambda: self._run(self.node))


def _backward(node: Node) -> None:
    if node.runs_backward:
        node.backward()


def _unplanned(nodes: list[Node]) -> set[Node]:
    """Return the layers whose shapes vary, and the inputs and their Splits that serve only those.

    A detector's labels have a new shape in each batch, which must not cost the rest a new plan.
    """
    found = {node for node in nodes if node.layer.traits.varies}
    given = {blob for node in nodes if not node.bottom for blob in node.top}
    served = {blob for node in found for blob in node.bottom}
    for node in reversed(nodes):
        is_split = node.layer.type == "Split" and node.bottom[0] in given
        is_input = node.layer.type == "Input"
        if (is_split and served.issuperset(node.top)) or (is_input and served & set(node.top)):
            found.add(node)
            served.update(node.bottom)
    return found


def _always_seen(wiring: Wiring) -> list[Blob]:
    """Return the outputs, the inputs, the losses, and the blobs of layers that may use `data`."""
    blobs = _named(wiring, wiring.outputs)
    for node in wiring.nodes:
        traits = node.layer.traits
        if traits.layout is Layout.OWN or traits.on_host or traits.varies:
            blobs += node.bottom[: traits.reads] + node.top
        elif any(node.loss_weights):
            blobs += node.top
    return blobs


def _named(wiring: Wiring, names: Iterable[str]) -> list[Blob]:
    blobs = []
    for name in names:
        if name not in wiring.by_name:
            raise UsageError(
                f'the net has no blob "{name}" to keep.{did_you_mean(name, wiring.by_name)}'
            )
        blobs.append(wiring.by_name[name])
    return blobs
