"""Plays a script of steps through pycaffe's API, on minicaffe or on Caffe itself.

Caffe's Python imports this file too, so it keeps to Python 3.6 and NumPy.

Arrays have keys such as "2/data/x": the step's number from 1, then data/BLOB, diff/BLOB,
param/LAYER/N or param_diff/LAYER/N.
"""

import gc

import numpy as np


class Player:
    """Each `do_NAME` is a step. It gets its arrays and options, and returns what it observed."""

    def __init__(self, caffe, prototxt):
        self.caffe, self.prototxt = caffe, str(prototxt)
        self.net = self.solver = None
        self.held = {}

    def play(self, steps, inputs):
        """Return all that the steps observed: arrays, and lists of strings."""
        observed = {}
        for number, (name, options) in enumerate(steps, 1):
            seen = self.take_step(name, options, under(f"{number}/", inputs))
            observed.update((f"{number}/{key}", value) for key, value in seen.items())
        return observed

    def take_step(self, name, options, arrays):
        copies = {key: array.copy() for key, array in arrays.items()}
        return getattr(self, f"do_{name}")(copies, **options) or {}

    def do_net(self, arrays, phase, path=None, **options):
        if self.net:
            self.net = None
            gc.collect()  # the earlier net must close the files that it wrote
        self.net = self.caffe.Net(path or self.prototxt, getattr(self.caffe, phase), **options)
        return self.layout()

    def do_solver(self, arrays):
        self.solver = self.caffe.get_solver(self.prototxt)
        self.net = self.solver.net
        return self.layout()

    def do_test_net(self, arrays, index):
        self.net = self.solver.test_nets[index]
        return self.layout()

    def do_set(self, arrays):
        for key, values in arrays.items():
            self.array(key)[...] = values

    def do_hold(self, arrays, keys):
        """Fetch these arrays now. Later steps use them without asking the blob again."""
        self.held = {}
        self.held = {key: self.array(key) for key in keys}

    def do_set_input_arrays(self, arrays):
        self.net.set_input_arrays(arrays["data"], arrays["labels"])

    def do_reshape(self, arrays, shapes, whole_net=True):
        self.held = {}  # in Caffe they may now point at freed memory
        for name, shape in shapes.items():
            self.net.blobs[name].reshape(*shape)
        if not whole_net:
            return None
        self.net.reshape()
        return self.layout()

    def do_forward(self, arrays, **options):
        return self.returned("data", self.net.forward(**arrays, **options))

    def do_backward(self, arrays, **options):
        return self.returned("diff", self.net.backward(**arrays, **options))

    def do_clear_param_diffs(self, arrays):
        self.net.clear_param_diffs()

    def do_copy_from(self, arrays, path):
        self.net.copy_from(path)

    def do_step(self, arrays, count):
        self.solver.step(count)
        return {"iter": [str(self.solver.iter)]}

    def do_restore(self, arrays, path):
        self.solver.restore(path)
        return {"iter": [str(self.solver.iter)]}

    def do_check(self, arrays, kinds, skip=()):
        keys = [key for kind in kinds for key in self.keys(kind) if key not in skip]
        return {key: self.array(key).copy() for key in keys}

    def do_check_graph(self, arrays):
        return {
            "layers": [f"{name} {layer.type}" for name, layer in self.net.layer_dict.items()],
            "loss_weights": np.array(list(self.net.blob_loss_weights.values()), np.float32),
        }

    def keys(self, kind):
        if kind in ("data", "diff"):
            return [f"{kind}/{name}" for name in self.net.blobs]
        params = self.net.params.items()
        return [f"{kind}/{name}/{index}" for name, blobs in params for index in range(len(blobs))]

    def array(self, key):
        """Return the net's own, live array for a key."""
        if key in self.held:
            return self.held[key]
        kind, _, name = key.partition("/")
        if kind in ("data", "diff"):
            blob = self.net.blobs[name]
        else:
            layer, _, index = name.rpartition("/")
            blob = self.net.params[layer][int(index)]
        return blob.diff if kind.endswith("diff") else blob.data

    def layout(self):
        keys = self.keys("data") + self.keys("param")
        return {
            "shapes": [f"{key} {self.array(key).shape}" for key in keys],
            "inputs": list(self.net.inputs),
            "outputs": list(self.net.outputs),
        }

    def returned(self, kind, arrays):
        for name, array in arrays.items():
            assert array.tobytes() == self.array(f"{kind}/{name}").tobytes(), name
        return {"returned": sorted(arrays)}


def under(prefix, arrays):
    return {key[len(prefix) :]: array for key, array in arrays.items() if key.startswith(prefix)}


def differences(found, expected, tolerance=1e-4, floor=1e-7):
    """List what differs. A value may be off by `tolerance` of the largest in its array."""
    lines = [f"{key}: not expected" for key in found if key not in expected]
    for key, wanted in expected.items():
        got = found.get(key)
        if got is None or isinstance(wanted, list):
            lines += [] if got == wanted else [f"{key}: got {got}, not {wanted}"]
        elif (got.shape, got.dtype) != (wanted.shape, wanted.dtype):
            lines.append(f"{key}: got {got.dtype} {got.shape}, not {wanted.dtype} {wanted.shape}")
        elif wanted.size:
            errors = np.abs(got.astype(float) - wanted).ravel()
            worst = errors.argmax()  # or the first NaN
            if not errors[worst] <= max(tolerance * np.abs(wanted).max(), floor):
                pair = f"{got.flat[worst]:.7g}, not {wanted.flat[worst]:.7g}"
                lines.append(f"{key}: value {worst} is {pair}")
    return lines
