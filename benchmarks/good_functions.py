"""How many of Juliet's good functions come out clean under the default settings."""

from __future__ import annotations

import argparse
import json
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from merger.juliet.case import Case
from merger.juliet.layout import find_cases
from merger.juliet.sampling import from_each_family


def verdict_of(case: Case, command: str, limit: float) -> tuple[str, str]:
    """With the first finding or reason."""
    flags = [
        *(f"-I{folder}" for folder in case.include_dirs),
        *(f"-D{name}" for name in (*case.defines, case.halves[1])),
        *("--format", "json", "--time-limit", str(limit)),
    ]
    done = subprocess.run([command, "check", *case.sources, *flags], capture_output=True, text=True)
    if not done.stdout:
        return "error", done.stderr.strip()
    report = json.loads(done.stdout)
    found = [f"{item['kind']} at line {item['line']}" for item in report["findings"]]
    return report["verdict"], [*found, *report["incomplete_because"], ""][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("juliet", type=Path, help="the suite's folder")
    parser.add_argument("--count", type=int, default=400, help="families, of one case each")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--time-limit", type=float, default=30)
    parser.add_argument("--merger", default="merger", help="the command to measure")
    arguments = parser.parse_args()
    drawn = from_each_family(find_cases(arguments.juliet), 1, arguments.seed)
    cases = [case for case in drawn if isinstance(case, Case)]
    cases = Random(arguments.seed).sample(cases, min(arguments.count, len(cases)))
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(lambda c: verdict_of(c, arguments.merger, arguments.time_limit), cases)
        for case, (verdict, why) in zip(cases, results, strict=True):
            counts[verdict] += 1
            print(case.name, verdict, why, sep="\t", flush=True)
    print(
        *(f"{n} {verdict} ({n / len(cases):.1%})" for verdict, n in counts.most_common()), sep=", "
    )


if __name__ == "__main__":
    main()
