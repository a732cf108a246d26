"""Lets blobs that nobody will look at take turns in a few memories."""

from collections.abc import Iterable

from minicaffe.blob import Blob
from minicaffe.device import Memory
from minicaffe.errors import UsageError, did_you_mean
from minicaffe.net.passes import Passes
from minicaffe.net.wiring import Wiring


def reuse_activations(wiring: Wiring, passes: Passes, keep: Iterable[str]) -> None:
    """Drop every blob but the inputs, the outputs and those in `keep`."""
    kept = _kept_memories(wiring, list(keep))
    users: dict[Memory, list[Blob]] = {}
    for blob in wiring.blobs:
        if blob.values.memory not in kept:
            users.setdefault(blob.values.memory, []).append(blob)
    touched = [[blob.values.memory for blob in node.bottom + node.top] for node in wiring.nodes]
    for first, step in passes.steps.items():  # a step's last top is written as its bottoms are read
        touched[first + len(step.nodes) - 1] += touched[first]
    last_use = {memory: index for index, memories in enumerate(touched) for memory in memories}

    free: list[Blob] = []
    lenders: dict[Memory, Blob] = {}
    for index, memories in enumerate(touched):
        memories = [memory for memory in dict.fromkeys(memories) if memory in users]
        for memory in memories:
            if memory not in lenders:  # the latest to be freed is likeliest to be in the cache
                lenders[memory] = free.pop() if free else users[memory][0]
        free += [lenders[memory] for memory in memories if last_use[memory] == index]

    for memory, blobs in users.items():
        for blob, name in zip(blobs, wiring.names_of(blobs)):
            blob.share_data(lenders[memory])
            blob.dropped = f'blob "{name}" is not kept; add it to keep=[...] when making the Net'
    passes.reshape()  # where layers alias their blobs, they do so again


def _kept_memories(wiring: Wiring, keep: list[str]) -> set[Memory]:
    for name in keep:
        if name not in wiring.by_name:
            raise UsageError(f'keep names no blob "{name}".{did_you_mean(name, wiring.by_name)}')
    blobs = [wiring.by_name[name] for name in (*keep, *wiring.outputs)]
    for node in wiring.nodes:
        if not node.bottom or any(node.loss_weights):
            blobs += node.top
        if node.layer.always_reshapes:  # such a layer may use `data`, or leave a top unwritten
            blobs += node.bottom + node.top
    return {blob.values.memory for blob in blobs}
