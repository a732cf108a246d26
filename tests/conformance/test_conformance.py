import shutil

import pytest

import minicaffe
from tests.conformance import store
from tests.support.player import Player, differences, under

CASES = [case for group in store.GROUPS for case in store.read_cases(group)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.group}/{case.name}")
def test_gives_caffes_values(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "fixtures/" in case.text or "python_param" in case.text:
        monkeypatch.syspath_prepend(shutil.copytree(store.FIXTURES, tmp_path / "fixtures"))
    path = tmp_path / "case.prototxt"
    path.write_text(case.text, encoding="utf-8")
    values = store.read_values(case.group)[case.name]

    observed = Player(minicaffe, path).play(case.steps, under("in/", values))

    assert differences(observed, under("out/", values)) == []


@pytest.mark.parametrize("group", store.GROUPS)
def test_every_recording_has_its_case(group):
    assert [case.name for case in store.read_cases(group)] == list(store.read_values(group))
