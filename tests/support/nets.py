"""Small nets from text, and the comparison that all numerical tests use."""

import tempfile
from pathlib import Path

import numpy as np

import minicaffe


def make_net(text, phase=minicaffe.TEST, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "net.prototxt")
        path.write_text(text, encoding="utf-8")
        return minicaffe.Net(path, phase, **options)


def unplanned(net):
    """With a hook in place, a net runs its layers singly."""
    net.before_forward(lambda index: None)
    net.before_backward(lambda index: None)
    return net


def input_layer(name, shape):
    dims = " ".join(f"dim: {size}" for size in shape)
    return (
        f'layer {{ name: "{name}" type: "Input" top: "{name}" '
        f"input_param {{ shape {{ {dims} }} }} }}\n"
    )


def layer(kind, bottoms, top, options="", name=None):
    """`bottoms` are names with spaces between. The layer is named as its top, unless in place."""
    blobs = " ".join(f'bottom: "{blob}"' for blob in bottoms.split())
    name = name or (f"{top}_{kind}" if top in bottoms.split() else top)
    return f'layer {{ name: "{name}" type: "{kind}" {blobs} top: "{top}" {options} }}\n'


def convolution(bottom, top, options):
    return layer("Convolution", bottom, top, f"convolution_param {{ {options} }}")


def net_on(layers, phase=minicaffe.TRAIN, **inputs):
    """A net of `layers` with force_backward, whose inputs hold the given arrays."""
    text = "".join(input_layer(name, np.shape(values)) for name, values in inputs.items())
    net = make_net(f"force_backward: true\n{text}{layers}", phase)
    for name, values in inputs.items():
        net.blobs[name].data[...] = values
    return net


def one_layer(kind, options, *arrays, tops=1, in_place=False, phase=minicaffe.TRAIN):
    """A net of one layer, "it", from bottoms x0, x1 ... to tops y0, y1 ... (x0 if in place)."""
    inputs = {f"x{index}": array for index, array in enumerate(arrays)}
    top_names = ["x0" if in_place and not index else f"y{index}" for index in range(tops)]
    blobs = [*(f'bottom: "{name}"' for name in inputs), *(f'top: "{name}"' for name in top_names)]
    layer = f'layer {{ name: "it" type: "{kind}" {" ".join(blobs)} {options} }}'
    return net_on(layer, phase, **inputs)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def assert_close(found, expected, tolerance=1e-4):
    """Shapes are equal, and values differ by at most `tolerance` of the largest expected one."""
    expected = np.asarray(expected)
    assert np.shape(found) == expected.shape
    limit = max(tolerance * np.abs(expected).max(initial=0), 1e-7)
    np.testing.assert_allclose(found, expected, rtol=0, atol=limit, equal_nan=False)


def assert_near(found, expected, name=""):
    """A wrong plan is wrong by far, and deep chains of products lose a few digits."""
    limit = 1e-3 * max(np.abs(expected).max(initial=0), 0.1)
    assert found.shape == expected.shape, name
    np.testing.assert_allclose(found, expected, rtol=0, atol=limit, err_msg=name)
