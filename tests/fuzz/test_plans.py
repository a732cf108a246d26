"""Whatever a script does between passes, it cannot tell that a net is planned or taped.

`python -m tests.fuzz.test_plans FIRST STOP` runs more seeds than the suite does.
"""

import math
import random
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import minicaffe
from minicaffe.errors import ShapeError
from minicaffe.formats.prototxt import read_net
from minicaffe.layers import registry
from tests.fuzz.planned_nets import OWN_REFERENCES, Grower, Lifted
from tests.fuzz.reference_pass import ReferencePass, has_references
from tests.fuzz.seeds import on_family, play_seeds
from tests.support.nets import assert_near, unplanned
from tests.support.reference import REFERENCES


class Script:
    """Does the same random things to three nets: taped, planned but eager, and unplanned."""

    def __init__(self, seed, folder):
        self.random, self.values = random.Random(-seed), np.random.default_rng(seed)
        self.grower, self.file = Grower(seed), Path(folder, "weights.caffemodel")
        mode = self.random.choice(["whole"] * 3 + ["keep"] * 2 + ["backward"] * 2)
        self.runs_backward = mode == "backward" and not self.grower.refuses_backward
        self.text = "force_backward: true\n" * self.runs_backward + "".join(self.grower.layers)
        (path := Path(folder, "net.prototxt")).write_text(self.text)
        self.definition = read_net(path)
        self.phase = minicaffe.TRAIN if self.random.random() < 0.3 else minicaffe.TEST
        self.keep = self.some(self.grower.shapes, 0.15) if mode == "keep" else None
        self.nets = [self.make(self.keep), self.make(self.keep), unplanned(self.make())]
        self.plain = self.nets[-1]
        self.filled(self.nets)
        self.lenders, self.probe = {}, self.make()
        self.names = [name for name, blob in self.nets[0].blobs.items() if not blob.dropped]
        self.writable = [name for name in self.names if self.is_free(name)]
        self.shapes, self.held = [self.grower.shapes["in0"]], []
        self.log = [f"{mode}, phase {self.phase}, keep {self.keep}"]

    def is_free(self, name):
        """Whether any values will do, as they will not for labels, or for a Split of labels."""
        memory, blobs = self.plain.blobs[name].values.memory, self.plain.blobs
        return all(blobs[other].values.memory is not memory for other in self.grower.closed)

    def make(self, keep=None):
        minicaffe.set_random_seed(1)
        return minicaffe.Net(self.definition, self.phase, keep=keep)

    def some(self, names, share):
        return [name for name in names if self.random.random() < share]

    def each(self, action):
        taped, eager, plain = self.nets
        with mock.patch("minicaffe.net.section.Tape", lambda work: work):
            from_eager = action(eager)
        return action(taped), from_eager, action(plain)

    def compare(self, name, arrays):
        taped, eager, plain = arrays
        np.testing.assert_array_equal(taped, eager, err_msg=name)
        assert_near(taped, plain, name)

    def write(self, blobs, side="data"):
        values = self.values.normal(size=blobs[0].shape)
        for blob in blobs:
            getattr(blob, side)[...] = values

    def set_params(self, nets, name):
        for index, blob in enumerate(self.plain.params[name]):
            values = self.values.normal(size=blob.shape) / math.sqrt(math.prod(blob.shape[1:]))
            if index in self.plain.layer_dict[name].statistics:
                values = abs(values) + 0.5
            for net in nets:
                net.params[name][index].data[...] = values

    def filled(self, nets):
        for name in self.plain.params:
            self.set_params(nets, name)
        return nets

    def play(self, turns):
        self.passes()
        for _ in range(turns):
            for action in self.random.choices(ACTIONS, k=self.random.choice([1, 1, 2, 3])):
                self.log.append(action.__name__)
                action(self)
            self.look()  # late: at blobs that nobody has read since the pass
            self.passes()
        self.look(1)

    def passes(self):
        count = self.random.choice([1, 1, 2, 5])
        self.log.append(f"{count} passes")
        for _ in range(count):
            self.feed()
            self.forward()

    def forward(self):
        self.plain.reshape()
        is_known = self.grower.fits_references and has_references(self.plain)
        is_random = self.phase == minicaffe.TRAIN and self.grower.has("Dropout")
        is_judged = is_known and not is_random and self.plain.blobs["in0"].count
        expected = ReferencePass(self.plain).forward() if is_judged else {}
        outputs = self.each(lambda net: net.forward())
        for name in outputs[0]:
            self.compare(name, [each[name] for each in outputs])
        for name, blob in self.plain.blobs.items() if expected else ():
            assert_near(blob.data, expected[f"data/{name}"], f"{name}, against the reference")
        if self.runs_backward:
            self.backward()

    def backward(self):
        for name in self.plain.outputs:
            self.write([net.blobs[name] for net in self.nets], "diff")
        self.each(lambda net: net.clear_param_diffs())
        gradients = self.each(lambda net: net.backward())
        for name in gradients[0]:
            self.compare(f"diff of {name}", [each[name] for each in gradients])
        for name, blobs in self.plain.params.items():
            for index in range(len(blobs)):
                arrays = [net.params[name][index].diff for net in self.nets]
                self.compare(f"diff of parameter {index} of {name}", arrays)

    def look(self, share=0.2):
        for name in self.some(self.names, share):
            self.compare(name, [net.blobs[name].data for net in self.nets])
        for name, arrays in self.held:
            self.compare(f"held {name}", arrays)

    def feed(self):
        for name in self.grower.inputs:
            values = self.grower.values_for(name, self.plain.blobs, self.values)
            for net in self.nets:
                net.blobs[name].data[...] = values

    def surgery(self):
        for name in self.some(self.plain.params, 0.4):
            self.set_params(self.nets, name)

    def hold_blob(self):
        name = self.random.choice(self.writable)
        self.held.append((name, [net.blobs[name].data for net in self.nets]))

    def hold_param(self):
        for name in self.some(self.plain.params, 0.3):
            self.held.append((name, [net.params[name][0].data for net in self.nets]))

    def write_held(self):
        for _, arrays in self.held:
            for array in arrays:
                array *= 0.75

    def let_go(self):
        self.held.clear()

    def write_blob(self):
        name = self.random.choice(self.writable)
        self.write([net.blobs[name] for net in self.nets])

    def partial_pass(self):
        """With `keep`, what a partial pass does not reach is undefined."""
        if self.keep is None:
            first, last = sorted(self.random.choices(range(len(self.plain.layers)), k=2))
            self.log.append(f"from {first} to {last}")
            self.each(lambda net: net.reshape())
            for _ in range(self.random.choice([1, 3])):
                self.each(lambda net: net._forward(first, last))

    def share(self):
        if (which := self.random.choice("ab")) not in self.lenders:
            self.lenders[which] = self.filled([self.make() for _ in self.nets])
        for net, lender in zip(self.nets, self.lenders[which]):
            net.share_with(lender)

    def load(self):
        self.filled([self.probe])[0].save(self.file)
        self.each(lambda net: net.copy_from(self.file))

    def resize(self):
        """Try a new size, or go back to an earlier one."""
        images, channels, *sizes = self.shapes[-1]
        sizes = self.random.choice([sizes, self.grower.sizes(), [n + 2 for n in sizes]])
        new = (self.random.choice([images, images, 0, 1, 2, 3]), channels, *sizes)
        shape = self.random.choice([new, self.random.choice(self.shapes)])
        if self.grower.keeps_its_size or (self.grower.needs_images and not shape[0]):
            return

        def reshape_inputs(net):
            for name, sizes in self.grower.inputs_at(shape).items():
                net.blobs[name].reshape(sizes)

        try:
            reshape_inputs(self.probe)
            self.probe.reshape()
        except ShapeError:
            return
        self.shapes.append(shape)
        self.log.append(shape)
        grows = any(self.probe.blobs[n].count > blob.count for n, blob in self.plain.blobs.items())
        self.each(reshape_inputs)
        self.look()
        self.each(lambda net: net.reshape())
        if grows or self.grower.closed:  # new ends of blobs, and old labels, mean nothing now
            self.passes()


ACTIONS = [
    *(Script.feed, Script.surgery, Script.surgery, Script.write_blob, Script.load),
    *(Script.hold_blob, Script.hold_param, Script.write_held, Script.let_go),
    *[Script.partial_pass, Script.share, Script.resize, Script.resize] * 2,
]


def run_seed(seed, folder):
    with (
        mock.patch.dict(registry._classes, Lifted=Lifted),
        mock.patch.dict(REFERENCES, OWN_REFERENCES),
        on_family(seed),
    ):
        script = Script(seed, folder)
        try:
            script.play(turns=4)
        except Exception as error:
            raise AssertionError(script.log) from error


@pytest.mark.parametrize("seed", range(25))
def test_a_script_cannot_tell(seed, tmp_path):
    run_seed(seed, tmp_path)


if __name__ == "__main__":
    play_seeds(run_seed)
