"""Compares a net's backward pass with finite differences of its forward pass."""

from collections.abc import Callable, Iterator

import numpy as np

from minicaffe.blob import Blob
from minicaffe.errors import GradientError, UsageError
from minicaffe.net.net import Net


def check_gradients(
    net: Net, *, step: float = 1e-2, tolerance: float = 1e-2, samples: int = 20
) -> float:
    """Raise GradientError unless `backward` is right at the inputs that the net now holds.

    It tries `samples` values of each parameter and each input that gets a gradient, which inputs
    do under `force_backward: true`. `tolerance` is relative to the blob's largest gradient, and
    the largest error found is returned.
    """
    random = np.random.default_rng(0)
    run = _repeatable_forward(net)
    weights = {name: random.uniform(0.5, 1.5, top.shape) for name, top in run(None).items()}
    for weight in weights.values():
        weight *= random.choice([-1, 1], weight.shape)
    net.clear_param_diffs()
    net.backward(**weights)  # type: ignore[arg-type]
    gradients = {title: (blob, blob.diff.ravel().copy()) for title, blob in _targets(net)}
    if not gradients:
        raise UsageError('nothing in this net gets a gradient; add "force_backward: true" to it')

    def slope(blob: Blob, index: int, step: float) -> float:
        sides = [run((blob, index, change)) for change in (step, -step)]
        rise = sum(np.vdot(weights[name], sides[0][name] - sides[1][name]) for name in weights)
        return float(rise) / (2 * step)

    worst = 0.0
    for title, (blob, gradient) in gradients.items():
        size = max(float(np.abs(gradient).max(initial=0)), 1e-2)
        for index in random.permutation(blob.count)[:samples]:
            for length in (step, step / 8):  # the first may straddle a kink, as in ReLU
                estimate = slope(blob, index, length)
                error = abs(estimate - gradient[index]) / size
                if error <= tolerance:
                    break
            else:
                place = tuple(map(int, np.unravel_index(index, blob.shape)))
                run(None)
                raise GradientError(
                    f"backward gives {gradient[index]:.6g} for {title} at {place}, but finite "
                    f"differences give {estimate:.6g}"
                )
            worst = max(worst, error)
    run(None)
    return worst


def _targets(net: Net) -> Iterator[tuple[str, Blob]]:
    wiring = net.engine.wiring
    with_gradient = {
        blob
        for node in wiring.nodes
        if node.runs_backward
        for blob, wanted in zip(node.bottom, node.propagate_down)
        if wanted
    }
    for name in net.inputs:
        if net.blobs[name] in with_gradient:
            yield f'input "{name}"', net.blobs[name]
    for param in wiring.params:
        if param.layer.runs_backward and param.index not in param.layer.frozen:
            yield f'parameter {param.index} of layer "{param.layer.name}"', param.blob


Nudge = tuple[Blob, int, float]  # a blob, a flat index, and what to add there


def _repeatable_forward(net: Net) -> Callable[[Nudge | None], dict[str, np.ndarray]]:
    """Return a function that runs forward from today's inputs, parameters and random state."""
    layers = [node.layer for node in net.engine.nodes]
    states = [layer.state() for layer in layers]
    blobs = [*(net.blobs[name] for name in net.inputs), *(p.blob for p in net.engine.wiring.params)]
    saved = [blob.data.copy() for blob in blobs]

    def run(nudge: Nudge | None) -> dict[str, np.ndarray]:
        for layer, state in zip(layers, states):
            layer.restore(state)
        for blob, values in zip(blobs, saved):
            blob.data[...] = values
        if nudge:
            nudge[0].data.flat[nudge[1]] += nudge[2]
        return {name: top.astype(np.float64) for name, top in net.forward().items()}

    return run
