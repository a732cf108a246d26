"""What holds for all of the forks' layers: their values and their gradients."""

import pytest

import minicaffe
from tests.support.compare import assert_matches_reference
from tests.support.forks import FORKS
from tests.support.layer_cases import case_id
from tests.support.reference import REFERENCES


@pytest.mark.parametrize("case", [case for case in FORKS if case.kind in REFERENCES], ids=case_id)
def test_matches_its_reference(case):
    assert_matches_reference(case.net())


@pytest.mark.parametrize("case", [case for case in FORKS if case.true_gradient], ids=case_id)
def test_gradient(case):
    assert minicaffe.check_gradients(case.net(), samples=8) < 1e-2
