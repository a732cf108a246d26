"""Metrics files that have been through an editor or a table library."""

import re

import pytest

from minicaffe.errors import FileError
from minicaffe.formats.metrics import read_metrics

LINE = '{"phase": "train", "iteration": 20, "loss": 0.5, "outputs": {"top": 1}}'


def read(folder, text):
    (folder / "m").write_text(text, encoding="utf-8")
    return read_metrics(folder / "m")


def test_a_table_librarys_numbers_and_nulls(here):
    (record,) = read(here, LINE.replace("20", '20.0, "net": null'))
    assert (repr(record["iteration"]), record["net"], record["loss"]) == ("20", None, 0.5)


def test_a_record_cut_anywhere_is_passed_over(here):
    for end in range(1, len(LINE)):
        assert len(read(here, f"{LINE[:end]}\n{LINE}")) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (LINE.replace("train", "Train"), '"phase" must be "train" or "test", but is "Train"'),
        (LINE.replace("iteration", "iter"), '"iteration" must be a whole number, but is missing'),
        (LINE.replace("0.5", '"n/a"'), '"loss" must be a number or null, but is "n/a"'),
        (LINE.replace("1}", '"1"}'), '"outputs" must be names with numbers'),
        (LINE.replace("0.5", "9" * 400), '"loss" must be a number or null, but is 999'),
        (LINE.replace("}}", "},}"), "is not JSON"),
        (f"[{LINE}]", "one JSON object a line"),
        ("I0102 10:00:00.0 1 solver.cpp:218] Iteration 0", "train --metrics"),
    ],
)
def test_a_wrong_line_is_named_with_its_cause(here, line, message):
    with pytest.raises(FileError, match=f"m:2: .*{re.escape(message)}"):
        read(here, f"{LINE}\n{line}\n")


def test_a_run_that_went_back_replaces_only_the_later_records(here):
    test = LINE.replace("train", "test")
    lines = [test, LINE, LINE.replace("20", "40"), LINE.replace("0.5", "0.25")]
    found = [(record["phase"], record["loss"]) for record in read(here, "\n".join(lines))]
    assert found == [("test", 0.5), ("train", 0.25)]
