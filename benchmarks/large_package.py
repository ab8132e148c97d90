"""Generates a Python package of many functions, and measures a check of it.

python -m benchmarks.large_package [--functions 300] [--time-limit 60] [--keep DIR]
"""

from __future__ import annotations

import argparse
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from merger.frontend.compiler import children

_IN_A_MODULE = 25
_SAMPLE_SECONDS = 0.2
_HEAD = "from collections import Counter\nfrom datetime import date, timedelta\n"
_FORMS = (
    """def fee_{n}(count: int, code: str) -> int:
    if code.startswith("{letter}"):
        return count * {a}
    return {b} // (<<count - {a}|abs(count) + 1>>)
""",
    """def field_{n}(line: str) -> str:
    parts = line.split("{mark}")
    if len(parts) < <<1|2>> or not parts[0].strip():
        return ""
    return parts[1].strip().lower()
""",
    """def spread_{n}(values: list[int], floor: int) -> int:
    kept = [value for value in values if value > floor + {a}]
    if not <<values|kept>>:
        return 0
    return max(kept) - min(kept)
""",
    """def due_{n}(issued: date, weeks: int) -> date:
    if issued.year > 9000 or not 0 <= weeks <= {a}:
        raise ValueError("out of range")
    due = issued + timedelta(weeks=weeks)
    return due.replace(day=<<31|28>>)
""",
    """def commonest_{n}(text, least={a}):
    counts = Counter(word.lower() for word in text.split())
    if not <<text|counts>>:
        return None
    word, times = counts.most_common(1)[0]
    return word if times >= least else None
""",
    """def rate_{n}(rates: dict[str, int], name: str) -> int:
    if name.lower() not in rates:
        return {b}
    return rates[<<name|name.lower()>>] + {a}
""",
)
"""`<<a|b>>` stands for `a` in a function with a fault, and for `b` in the others."""
_SHARE_WITH_A_FAULT = 0.1


def generate(folder: Path, functions: int, seed: int = 0) -> Path:
    """A package of text, container and date code, of which a tenth has a fault."""
    chance, package = random.Random(seed), folder / "large"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    for first in range(0, functions, _IN_A_MODULE):
        numbers = range(first, min(first + _IN_A_MODULE, functions))
        texts = [_function(number, chance) for number in numbers]
        (package / f"part_{first // _IN_A_MODULE:02}.py").write_text("\n\n".join([_HEAD, *texts]))
    return package


def _function(number: int, chance: random.Random) -> str:
    text = chance.choice(_FORMS).format(
        n=number,
        a=chance.randrange(2, 50),
        b=chance.randrange(100, 1000),
        letter=chance.choice("abcdef"),
        mark=chance.choice(",;:=|"),
    )
    kept = r"\1" if chance.random() < _SHARE_WITH_A_FAULT else r"\2"
    return re.sub(r"<<(.*?)\|(.*?)>>", kept, text)


def _memory(process: int) -> int:
    """Of a process and all below it, in bytes. A page that several of them share counts once."""
    own = 0
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return (own << 10) + sum(map(_memory, children(process)))


def measure(package: Path, time_limit: float) -> None:
    command = [sys.executable, "-m", "merger", "check", package.name]
    started, peak, printed = time.monotonic(), 0, list[tuple[float, str]]()
    with subprocess.Popen(
        [*command, "--time-limit", str(time_limit)],
        cwd=package.parent,
        stdout=subprocess.PIPE,
        text=True,
    ) as check:
        lines = ((time.monotonic() - started, text) for text in check.stdout or ())
        reader = threading.Thread(target=printed.extend, args=(lines,))
        reader.start()
        while check.poll() is None:
            peak = max(peak, _memory(check.pid))
            time.sleep(_SAMPLE_SECONDS)
        reader.join()
    found = [seconds for seconds, text in printed if text.startswith("error[")]
    print("".join(text for _, text in printed).rpartition("\n\n")[2])
    print(f"first finding printed after {found[0]:.1f} s" if found else "no finding")
    print(f"{len(found)} findings in {time.monotonic() - started:.1f} s")
    print(f"peak memory of all processes {peak / 1e6:,.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large_package")
    parser.add_argument("--functions", type=int, default=300)
    parser.add_argument("--time-limit", type=float, default=60)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="only write the package, to DIR")
    arguments = parser.parse_args()
    if arguments.keep:
        return print(generate(arguments.keep, arguments.functions))
    with tempfile.TemporaryDirectory() as folder:
        measure(generate(Path(folder), arguments.functions), arguments.time_limit)


if __name__ == "__main__":
    main()
