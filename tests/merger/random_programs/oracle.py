"""Runs a program natively on every input. Knows gcc and its sanitizers, and nothing of merger."""

import functools
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

MAX_RUNS = 256
_TOO_MANY_RUNS = 71

# ASan tells a read from a write, so the checks of UBSan that would come before it are off.
_SANITIZERS = ("-g", "-fsanitize=address,undefined", "-fno-sanitize=bounds,object-size")
_KINDS = {
    "assertion": "assertion",
    "integer-divide-by-zero": "division-by-zero",
    "null-pointer-use": "null-dereference",
    "heap-use-after-free read": "use-after-free",
    "heap-use-after-free write": "use-after-free",
} | {
    f"{region}-buffer-overflow {access}": f"out-of-bounds-{access}"
    for region in ("stack", "global", "heap")
    for access in ("read", "write")
}
_DECLARATIONS = """
unsigned choose(unsigned), probe(unsigned, unsigned, unsigned);
#define pick(count) choose(count)
void visit(const long *, unsigned long);
#define STATE(...) (long[]){__LINE__, __VA_ARGS__}
#define seen(...) visit(STATE(__VA_ARGS__), sizeof STATE(__VA_ARGS__) / sizeof(long))
"""

Failure = tuple[int, str]
"""A line and a kind of finding."""


class TooManyRuns(Exception):
    pass


@dataclass(frozen=True)
class Run:
    failure: Failure | None
    path: str
    """Equal for runs that took the same way through the program."""
    probes: tuple[tuple[int, ...], ...]
    """The arguments of each call of `probe`."""


def run_every_input(source: str, stdin_bytes: int, *, sanitize: bool = True) -> list[Run]:
    """Raises if the program has undefined behaviour of a kind that is not in `_KINDS`."""
    with tempfile.TemporaryDirectory(prefix="merger-oracle-") as name:
        folder = Path(name)
        (folder / "program.c").write_text(source)
        (folder / "oracle.h").write_text(_DECLARATIONS)
        (folder / "harness.o").write_bytes(_harness())
        flags = ["-w", "-no-pie", "-fsanitize-coverage=trace-pc", "-include", "oracle.h"]
        flags += _SANITIZERS if sanitize else ()
        _tool(folder, "gcc", *flags, "program.c", "harness.o", "-Wl,--wrap=main", "-o", "program")
        done = subprocess.run(
            [folder / "program"],
            env={"MAX_RUNS": str(MAX_RUNS), "STDIN_BYTES": str(stdin_bytes), "LD_BIND_NOW": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode == _TOO_MANY_RUNS:
            raise TooManyRuns
        if done.returncode:
            raise RuntimeError(f"a native run ended with status {done.returncode}: {done.stderr}")
        rows = [row.split("\t") for row in done.stdout.splitlines()]
        lines = _calling_lines(folder, {address for *_, stack in rows for address in stack.split()})

    runs = []
    for ending, path, probes, stack in rows:
        failure = None
        if ending != "exit":
            line = next(lines[address] for address in stack.split() if address in lines)
            if ending not in _KINDS:
                raise RuntimeError(f"the program has an unintended fault at line {line}: {ending}")
            failure = (line, _KINDS[ending])
        calls = tuple(tuple(map(int, call.split(","))) for call in probes.split())
        runs.append(Run(failure, path, calls))
    return runs


def _calling_lines(folder: Path, return_addresses: set[str]) -> dict[str, int]:
    """Leaves out the addresses that are not in the program's own code."""
    addresses = sorted(return_addresses)
    if not addresses:
        return {}
    calls = [hex(int(address, 16) - 1) for address in addresses]
    places = _tool(folder, "addr2line", "--basenames", "-e", "program", *calls).splitlines()
    return {
        address: int(place.removeprefix("program.c:").split()[0])
        for address, place in zip(addresses, places, strict=True)
        if place.startswith("program.c:") and not place.endswith("?")
    }


@functools.cache
def _harness() -> bytes:
    with tempfile.TemporaryDirectory(prefix="merger-oracle-") as name:
        _tool(Path(name), "gcc", "-w", "-c", str(Path(__file__).resolve().with_name("harness.c")))
        return Path(name, "harness.o").read_bytes()


def _tool(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr}")
    return done.stdout
