import numpy as np
import pytest

from minicaffe.errors import DefinitionError
from tests.support.nets import assert_close, one_layer


def prior_net(fields):
    blobs = np.zeros((2, 1, 1, 2)), np.zeros((2, 3, 50, 100))
    return one_layer("PriorBox", f"prior_box_param {{ {fields} }}", *blobs)


def corners(centres, sizes, image=(100, 50)):
    rows = [(x - w / 2, y - h / 2, x + w / 2, y + h / 2) for x, y in centres for w, h in sizes]
    return (np.array(rows) / (image * 2)).ravel()


def test_order_of_boxes_and_dropped_fractions():
    net = prior_net("min_size: 10.9 max_size: 40.5 aspect_ratio: [1, 4, 0.25] variance: [1,2,3,4]")
    boxes, variances = net.forward()["y0"][0]
    assert_close(boxes, corners([(25, 25), (75, 25)], [(10, 10), (20, 20), (20, 5), (5, 20)]))
    assert variances.tolist() == [1, 2, 3, 4] * 8


def test_steps_image_size_and_clip():
    fields = "min_size: 8 aspect_ratio: 4 flip: false step: 9 offset: 0 img_h: 20 img_w: 10 clip: 1"
    boxes, variances = prior_net(fields).forward()["y0"][0]
    assert_close(boxes, corners([(0, 0), (9, 0)], [(8, 8), (16, 4)], (10, 20)).clip(0, 1))
    assert_close(variances, np.full(16, 0.1))


def test_follows_the_image_and_mends_an_overwritten_top():
    net = prior_net("min_size: 10")
    net.forward()["y0"][...] = 0
    assert_close(net.forward()["y0"][0, 0], corners([(25, 25), (75, 25)], [(10, 10)]))
    net.blobs["x1"].reshape(1, 3, 20, 40)
    assert_close(net.forward()["y0"][0, 0], corners([(10, 10), (30, 10)], [(10, 10)], (40, 20)))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("", "needs a min_size"),
        ("min_size: 9 max_size: 8", "above min_size"),
        ("min_size: 9 variance: [1, 2]", "1 or 4 variances"),
        ("min_size: 9 step_h: 2", "both step_h and step_w"),
    ],
)
def test_refusals(fields, message):
    with pytest.raises(DefinitionError, match=message):
        prior_net(fields)
