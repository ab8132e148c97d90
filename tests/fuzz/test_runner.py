from merger.frontend.source import InputError
from tests.fuzz import runner


def fuzzer(attempt):
    def make(random, samples):
        return runner.mutate(random, samples[0], samples, [b"boom"])

    return runner.Fuzzer("toy", lambda: [b"some good input"], make, attempt)


def test_a_fault_is_kept_once_and_shrunk_and_a_refusal_is_none():
    def attempt(case, folder):
        if b"boom" in case:
            raise KeyError(case)
        if b"good" not in case:
            raise InputError("it is not good")

    result = runner.run(fuzzer(attempt), 1, count=200)
    assert [fault.case for fault in result.faults.values()] == [b"boom"]
    assert min(result.outcomes[key] for key in ("accepted", "refused", "faulty")) > 1
    assert runner.run(fuzzer(attempt), 1, count=200) == result


def test_a_hang_is_a_fault(monkeypatch):
    def attempt(case, folder):
        while True:
            pass

    monkeypatch.setattr(runner, "_CPU_SECONDS", 0.01)
    assert list(runner.run(fuzzer(attempt), 1, count=1).faults) == ["Hang"]
