"""A report's coverage as an lcov tracefile. A count is 1 for what ran, however often."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from merger.checking.report import Report
from merger.findings.safe import printable
from merger.findings.survey import Place, Routine

_UNWRITABLE = re.compile(r"[\x00-\x08\n-\x1f\x7f-\x9f\ud800-\udfff]")
"""A record is one line of UTF-8, with no escapes."""


def lcov(report: Report) -> str:
    routines: dict[str, list[Routine]] = defaultdict(list)
    places: dict[str, list[Place]] = defaultdict(list)
    for routine in report.routines:
        routines[os.path.abspath(routine.file)].append(routine)
    for place in report.places:
        places[os.path.abspath(place.file)].append(place)
    # genhtml fails on a file that only `#line` names.
    files = filter(os.path.isfile, {*routines, *places})
    records = (_section(file, routines[file], places[file]) for file in sorted(files))
    return "".join(f"{record}\n" for section in records for record in section)


def _section(file: str, routines: Sequence[Routine], places: Sequence[Place]) -> Iterator[str]:
    yield from ("TN:", f"SF:{printable(file) if _UNWRITABLE.search(file) else file}")
    yield from _functions(routines)
    yield from _branches(places)
    ran = {line for routine in routines for line in routine.ran}
    ran |= {routine.line for routine in routines if routine.entered}
    ran |= {place.line for place in places if place.covered}
    lines = ran.union(*({routine.line, *routine.missed} for routine in routines))
    lines |= {place.line for place in places}
    yield from (f"DA:{line},{line in ran:d}" for line in sorted(lines))
    yield from (f"LF:{len(lines)}", f"LH:{len(ran)}", "end_of_record")


def _functions(routines: Sequence[Routine]) -> Iterator[str]:
    """lcov knows a function by its name, which a property's getter and setter share."""
    uses = Counter(routine.name for routine in routines)
    named = {printable(r.name) + f"@{r.line}" * (uses[r.name] > 1): r for r in routines}
    yield from (f"FN:{routine.line},{name}" for name, routine in named.items())
    yield from (f"FNDA:{routine.entered:d},{name}" for name, routine in named.items())
    yield from (f"FNF:{len(named)}", f"FNH:{sum(routine.entered for routine in named.values())}")


def _branches(places: Sequence[Place]) -> Iterator[str]:
    """A decision is a block. `-` says that it was never reached."""
    reached = {place.number // 2 for place in places if place.covered}
    blocks: dict[int, dict[int, int]] = defaultdict(dict)
    for place in sorted(places, key=lambda p: (p.line, p.column, p.number // 2, not p.side)):
        decision, on_line = place.number // 2, blocks[place.line]
        block = on_line.setdefault(decision, len(on_line))
        taken = int(place.covered) if decision in reached else "-"
        yield f"BRDA:{place.line},{block},{not place.side:d},{taken}"
    yield from (f"BRF:{len(places)}", f"BRH:{sum(place.covered for place in places)}")
