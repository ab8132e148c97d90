from tests.fuzz.manifests import FUZZER
from tests.fuzz.runner import run


def test_damaged_suites_are_read_or_cleanly_refused():
    result = run(FUZZER, 0, count=300)
    assert not result.faults
    assert result.outcomes["accepted"] > 30
    assert result.outcomes["refused"] > 30
