"""Runs a fuzzer: makes cases, tries each, and keeps the smallest case of each fault.

A case may be accepted or cleanly refused. Any other exception is a fault, and so is a hang.
Each case depends only on the seed and its number.
"""

import argparse
import contextlib
import itertools
import resource
import signal
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from merger.frontend.source import InputError

_CPU_SECONDS, _WAITING_SECONDS = 10, 120
_SHRINKING_SECONDS = 3
_MEMORY = 4 << 30
_AWKWARD = (
    *(b"\0", b"\n", b"\r", b"\\", b'"', b"'", b"\xff", b"\xef\xbb\xbf", b"\xe2\x80\xae", b"\x1b["),
    *(b"0", b"-1", b"4294967296", b"18446744073709551616", b"9" * 5000, b"1e999", b"nan"),
    *(b"{", b"}", b"[", b"]", b"(", b")", b",", b"=", b":", b"*", b"..", b"/"),
)


@dataclass(frozen=True)
class Fuzzer:
    name: str
    samples: Callable[[], Sequence[bytes]]
    """Good inputs. Files that the command line names are added to them."""
    make: Callable[[Random, Sequence[bytes]], bytes]
    """A case, from the samples or from nothing."""
    attempt: Callable[[bytes, Path], object]
    """Hands a case to the code under test. The folder is for its files, and is shared by all."""
    refusals: tuple[type[Exception], ...] = (InputError,)


@dataclass(frozen=True)
class Fault:
    number: int
    case: bytes
    trace: str = field(repr=False)


@dataclass
class Result:
    outcomes: Counter = field(default_factory=Counter)
    """How many cases were `accepted`, `refused` and `faulty`."""
    faults: dict[str, Fault] = field(default_factory=dict)
    """By exception and place."""


class Hang(BaseException):
    """Not an Exception, so that the code under test cannot turn it into a refusal."""


def run(fuzzer, seed, *, count=None, seconds=float("inf"), more_samples=()):
    samples, result = [*fuzzer.samples(), *more_samples], Result()
    deadline = time.monotonic() + seconds
    with tempfile.TemporaryDirectory(prefix="merger-fuzz-") as name:
        folder = Path(name)
        for number in itertools.islice(itertools.count(), count):
            if time.monotonic() > deadline:
                break
            case = fuzzer.make(Random(f"{seed}/{number}"), samples)
            outcome, trace = _try(fuzzer, case, folder)
            result.outcomes["faulty" if trace else outcome] += 1
            if trace and outcome not in result.faults:
                case = _shrunk(fuzzer, case, folder, outcome)
                result.faults[outcome] = Fault(number, case, trace)
    return result


def main(fuzzer, argv=None):
    """The command line of every fuzzer. Returns its exit status: 1 if there was a fault."""
    parser = argparse.ArgumentParser(f"python -m tests.fuzz.{fuzzer.name}")
    parser.add_argument("files", nargs="*", type=Path, help="more samples to mutate")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args(argv)
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))
    more = [file.read_bytes() for file in arguments.files]
    result = run(fuzzer, arguments.seed, seconds=arguments.seconds, more_samples=more)
    kept = Path(tempfile.mkdtemp(prefix=f"{fuzzer.name}-")) if result.faults else None
    for name, fault in result.faults.items():
        (file := kept / f"case-{fault.number}").write_bytes(fault.case)
        print(f"{name}\n  {file}: {fault.case[:400]!r}\n{fault.trace}")
    counts = ", ".join(
        f"{result.outcomes[key]:,} {key}" for key in ("accepted", "refused", "faulty")
    )
    print(f"{fuzzer.name}, seed {arguments.seed}: {result.outcomes.total():,} cases: {counts}")
    return int(bool(result.faults))


def mutate(random, case, samples, words=()):
    """`case` with a few edits of its bytes. `words` belong to its format."""
    data = bytearray(case)
    for _ in range(random.choice((1, 1, 1, 2, 3, 6))):
        start = random.randint(0, len(data))
        end = start + random.choice((0, 0, 1, 1, 2, 4, 16, 200))
        match random.randrange(12):
            case 0 | 1:
                del data[start : end + 1]
            case 2 | 3:
                data[start:end] = random.randbytes(1)
            case 4:
                data[start:start] = data[start:end] * random.choice((1, 2, 50, 2000))
            case 5 | 6:
                other = random.choice(samples)
                at = random.randint(0, len(other))
                data[start:end] = other[at : at + random.choice((4, 20, 200))]
            case 7:
                del data[start:]
            case 8 | 9:
                data[start:end] = random.choice(_AWKWARD)
            case _:
                data[start:end] = random.choice(words or _AWKWARD)
    return bytes(data)


def _try(fuzzer, case, folder):
    """The outcome, and for a fault the end of its traceback."""
    try:
        with _watchdog():
            fuzzer.attempt(case, folder)
    except fuzzer.refusals:
        return "refused", ""
    except (Exception, Hang) as error:
        frames = traceback.extract_tb(error.__traceback__, limit=-6)
        place = "" if isinstance(error, Hang) else f" at {frames[-1].filename}:{frames[-1].lineno}"
        trace = "".join(frames.format()) + f"{type(error).__name__}: {str(error)[:600]}\n"
        return type(error).__name__ + place, trace
    return "accepted", ""


@contextlib.contextmanager
def _watchdog():
    """Work is measured in processor time, so a busy machine makes no hang."""

    def strike(number, frame):
        raise Hang

    timers = (
        (signal.ITIMER_PROF, signal.SIGPROF, _CPU_SECONDS),
        (signal.ITIMER_REAL, signal.SIGALRM, _WAITING_SECONDS),
    )
    with contextlib.ExitStack() as stack:
        for timer, number, seconds in timers:
            stack.callback(signal.signal, number, signal.signal(number, strike))
            stack.callback(signal.setitimer, timer, *signal.setitimer(timer, seconds))
        yield


def _shrunk(fuzzer, case, folder, outcome):
    deadline, size = time.monotonic() + _SHRINKING_SECONDS, len(case) // 2
    while size and outcome != Hang.__name__:
        start = 0
        while start < len(case) and time.monotonic() < deadline:
            shorter = case[:start] + case[start + size :]
            if _try(fuzzer, shorter, folder)[0] == outcome:
                case = shorter
            else:
                start += size
        size //= 2
    return case
