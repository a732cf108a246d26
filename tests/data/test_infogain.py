from pathlib import Path

import numpy as np
import pytest

from minicaffe import MinicaffeError, infogain_matrix
from minicaffe.data.databases import write_database
from tests.support.nets import assert_close

pytestmark = pytest.mark.usefixtures("here")
COSTS = [[0, 1.5, 1], [4, 0, 2], [1, 1, 0]]


@pytest.mark.parametrize(
    ("method", "weights"),
    [("inverse", [4, 2, 0.4]), ("median", [2, 1, 0.2]), ("effective", [18 / 13, 12 / 13, 9 / 13])],
)
def test_weights_from_counts(method, weights):
    counts = [1, 2, 10] if method != "effective" else [1, 2, 99]
    assert_close(infogain_matrix(counts, method=method, beta=0.5), np.diag(weights))


def test_a_great_imbalance_is_scaled_down():
    assert_close(infogain_matrix([10_000, 100]), np.diag([0.04, 4]))


def test_labels_from_any_dataset():
    labels = np.array([0, 0, 0, 1, 2, 2])
    write_database("db", np.zeros((6, 1, 1, 1), np.uint8), labels, "lmdb")
    np.save("labels.npy", labels)
    Path("list.txt").write_text("".join(f"a.png {label}\r\n" for label in labels))
    Path("labels.csv").write_text("label\n" + "\n".join(map(str, labels)))
    for source in (labels, "db", "labels.npy", "list.txt", Path("labels.csv")):
        assert_close(infogain_matrix(labels=source), np.diag([2 / 3, 2, 1]))


@pytest.mark.parametrize(
    "text",
    [
        "label,remarks\n0,checked\n1,\n1,3 times\n",
        "Our report\n\nid;Label\n7;0\n8;1\n9;1\n",
        'file,class\n"a, b.png",0\nc d.png,1\ne.png,1\n',
        "Our report\nlabel\n0\n1\n1\n",
        "digit\n0\n1\n1\n",
    ],
)
def test_labels_in_a_column(text):
    Path("labels.csv").write_text(text)
    assert_close(infogain_matrix(labels="labels.csv"), np.diag([1.5, 0.75]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\nnan\n1", ':2: .*"nan"'),
        ("id,label\n1,0\n2,\n", ":3: .*1 cells"),
        ("id,label\n1,0\n2,1,200\n", ":3: .*3 cells"),
        ("id,label\na,1\nb,1\nTotal,2", ":4: .*total"),
        ("label\n", "no labels"),
    ],
)
def test_doubtful_labels_are_refused(text, message):
    Path("labels.csv").write_text(text)
    with pytest.raises(MinicaffeError, match=message):
        infogain_matrix(labels="labels.csv")


def test_costs_of_0_and_1_give_the_identity():
    assert_close(infogain_matrix(costs=1 - np.eye(3)), np.eye(3))


@pytest.mark.parametrize(
    "text",
    [
        "0,1.5,1\n4,0,2\n1,1,0",
        "\ufeff0;1,5;1\r\n4;0;2\r\n1;1;0\r\n;;\r\n",
        "Costs\n\n,cat,dog,fox\ncat,0,1.5,1\ndog,4,0,2\nfox,1,1,0\n",
        "a\tb\tc\n0\t1.5\t1\n4\t0\t2\n1\t1\t0\n",
        "class,cat,dog,fox,notes\ncat,0,1.5,1,checked\ndog,4,0,2,\nfox,1,1,0,new\n",
        "cat,dog,fox,class\n0,1.5,1,cat\n4,0,2,dog\n1,1,0,fox\n",
        "0  1.5e0 1\n4  0     2\n1  1     0\n",
    ],
)
def test_costs_as_spreadsheets_save_them(text):
    Path("costs.csv").write_bytes(text.encode())
    assert_close(infogain_matrix(costs="costs.csv"), infogain_matrix(costs=COSTS))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1\n0,1\n1,0", "square"),
        ("0,1\n1,n/a", 'costs.csv:2.*"n/a"'),
        ("0;1.500\n1;0", "thousands"),
        (",b,a\na,0,1\nb,1,0", "different orders"),
        ("b,a,class\n1,0,a\n0,1,b", "different orders"),
        ("1,0\n0,1", "Are these gains"),
    ],
)
def test_doubtful_costs_are_refused(text, message):
    Path("costs.csv").write_text(text)
    with pytest.raises(MinicaffeError, match=message):
        infogain_matrix(costs="costs.csv")
