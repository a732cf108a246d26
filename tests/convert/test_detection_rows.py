import numpy as np
import pytest

from minicaffe.convert.compare import difference_of_rows

ROW = np.float32([0, 1, 0.9, 100, 200, 1000, 2000])


@pytest.mark.parametrize(("column", "expected"), [(0, 0.5), (1, 0.5), (2, 0.5), (3, 0.5 / 2000)])
def test_a_large_box_excuses_no_wrong_image_label_or_score(column, expected):
    other = ROW.copy()
    other[column] += 0.5
    assert difference_of_rows(ROW, other) == pytest.approx(expected)
