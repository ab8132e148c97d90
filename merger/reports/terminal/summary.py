"""The closing lines of a check and of a replay."""

from __future__ import annotations

import re
from collections.abc import Sequence

from merger.checking.report import Report
from merger.findings.joined import Joined
from merger.findings.native import Native
from merger.findings.safe import printable_lines
from merger.reports.terminal.layout import BAD, DOUBTFUL, GOOD, Line, abridged, counted, field, line

_MOST_REASONS = 11
_MOST_ASSUMPTIONS = 21
_MOST_UNREACHED, _MOST_OBSTACLES = 12, 5

# A phrase in a reason for incompleteness, and the flag that removes that reason.
_REMEDIES = {
    "time limit": "raise --time-limit",
    "branch coverage": "use --coverage error",
    "is unproved": "to settle an unproved candidate, set up the state in a harness",
    "may deliver input": "if its result is the input, name it with --input-function",
}

# What a package gives for entry after entry, and what to say in place of so many.
_REPEATED = {
    r"\S+: (its share of )?the time limit of \S+ s was reached": "entries ran out of time",
    r".*: a candidate \(\w+\) is doubtful": "candidates are doubtful",
}
_MOST_REPEATS = 3


def summary(report: Report) -> list[Line]:
    paths, branches, seconds = report.paths, report.branches, report.seconds
    ends = f"{paths.completed:,} completed, {paths.merged:,} merged, {paths.cut:,} cut"
    phases = (
        f"build {seconds.build:.2f}, search {seconds.explore:.2f} of which solver "
        f"{seconds.solver:.2f}, confirm {seconds.confirm:.2f}"
    )
    return [
        _verdict(report),
        *field("because", abridged(_condensed(report.incomplete_because), _MOST_REASONS, "reason")),
        *field("help", remedies(report)),
        *field("suppressed", [f"{f.file}:{f.line}: {f.kind}" for f in report.suppressed]),
        *field("checked", [", ".join(report.checks)]),
        *field("bounds", bounds(report.bounds)),
        *field("assuming", abridged(report.assumptions, _MOST_ASSUMPTIONS, "assumption")),
        *field("algorithm", ["the published algorithm (--paper)"] if report.paper else []),
        *field("paths", [f"{paths.total:,} ({ends}) at {report.coverage} coverage"]),
        *field("joined", joined(report.joined)),
        *field("branches", [f"{branches.covered:,} of {branches.total:,} covered"]),
        *_native(report.native),
        *field("time", [f"{seconds.total:.2f} s ({phases})"]),
    ]


def _condensed(reasons: Sequence[str]) -> list[str]:
    counts, kept = [], list(reasons)
    for pattern, words in _REPEATED.items():
        others = [reason for reason in kept if not re.fullmatch(pattern, reason)]
        if len(kept) - len(others) > _MOST_REPEATS:
            counts.append(f"{len(kept) - len(others):,} {words}")
            kept = others
    return counts + kept


def joined(done: Joined) -> list[str]:
    if not done.regions:
        return []
    formulas = "one formula" if done.regions == 1 else f"{done.regions:,} formulas"
    settled = (
        ", which left no goal open"
        if done.regions == 1
        else f"; {done.settled:,} left no goal open"
    )
    checked = (
        f"{len(done.branches):,} branches in {formulas}, checked by {counted(done.runs, 'run')}"
    )
    exits = abridged(done.side_exits, _MOST_OBSTACLES, "side exit")
    return [
        checked + settled * bool(done.settled),
        *(f"side exit at {it}" if it in done.side_exits else it for it in exits),
    ]


def _native(native: Native) -> list[Line]:
    if not native.runs:
        return field("note", native.notes)
    rate = native.runs / max(native.seconds, 1e-3)
    sizes = f", with up to {counted(native.longest, 'byte')} of stdin" * bool(native.longest)
    runs = f"{counted(native.runs, 'run')} ({rate:,.0f} a second){sizes}; they prove nothing"
    names = [frame.function for frame in native.unreached]
    more = f" and {len(names) - _MOST_UNREACHED:,} more" * (len(names) > _MOST_UNREACHED)
    obstacles = [
        f"{it.file}:{it.line}: {it.words} in every run, which hides {it.behind:,} branches"
        for it in native.obstacles[:_MOST_OBSTACLES]
    ]
    return [
        *field("native", [runs]),
        *field("note", abridged(native.notes, _MOST_REASONS, "note")),
        *field("not reached", [", ".join(names[:_MOST_UNREACHED]) + more] * bool(names)),
        *field("blocked by", obstacles),
    ]


def replay_summary(reproduced: bool, detail: str, output: str, is_test: bool = False) -> list[Line]:
    printed = printable_lines(output).rstrip()
    lines = [line(text) for text in printed.split("\n")] + [line()] if printed else []
    bad, good = ("failed", "passed") if is_test else ("reproduced", "not reproduced")
    outcome = (bad, BAD) if reproduced else (good, GOOD)
    return [*lines, line(outcome, f": {detail}")]


def _verdict(report: Report) -> Line:
    style = {"bugs": BAD, "clean": GOOD, "incomplete": DOUBTFUL}[report.verdict]
    found = counted(len(report.findings), "finding") if report.findings else "no findings"
    if report.unproved:
        found += f", {counted(len(report.unproved), 'unproved candidate')}"
    if report.doubtful:
        found += f", {counted(len(report.doubtful), 'doubtful candidate')}"
    if report.unconfirmed:
        found += f", {counted(len(report.unconfirmed), 'unconfirmed candidate')}"
    if report.suppressed:
        found += f", {len(report.suppressed):,} suppressed"
    search = "exhaustive within the bounds below" if report.complete else "not exhaustive"
    return line((report.verdict, style), (f": {found}", "bold"), f"; the search was {search}")


def remedies(report: Report) -> list[str]:
    reasons = "\n".join(reason for reason in report.incomplete_because if " --" not in reason)
    if report.timed_out:
        reasons += "\ntime limit"
    found = [remedy for phrase, remedy in _REMEDIES.items() if phrase in reasons]
    if "stdin_bytes" not in report.bounds and "may deliver input" in reasons:
        found[-1] = "to follow a module's Python code, name it with --follow"
    if report.timed_out and report.coverage in ("context", "path"):
        found.append("--coverage error looks for the same findings and merges more paths")
    return found


def bounds(limits: dict[str, int]) -> list[str]:
    """Only those that bear on the target's language."""
    if "stdin_bytes" in limits:
        return _c_bounds(limits)
    shown = {
        "max_length": "texts and containers of up to {:,} items, as many objects (--max-length)",
        "max_char": "characters up to U+{:04X} (--max-char)",
        "max_int_bits": "integers of up to {:,} bits and a sign (--max-int-bits)",
        "arg_count": "up to {:,} command-line arguments (--arg-count)",
    }
    return [text.format(limits[name]) for name, text in shown.items() if limits.get(name)]


def _c_bounds(bounds: dict[str, int]) -> list[str]:
    stdin = f"up to {counted(bounds['stdin_bytes'], 'byte')} of stdin (--stdin-bytes)"
    lines = [f"{stdin}, and no command-line arguments"]
    if count := bounds.get("arg_count"):
        arguments, size = counted(count, "argument"), counted(bounds["arg_bytes"], "byte")
        lines = [stdin, f"up to {arguments} (--arg-count) of up to {size} each (--arg-bytes)"]
    if "max_length" in bounds:
        lines.append(
            f"other inputs of up to {counted(bounds['max_length'], 'item')} (--max-length)"
        )
    return lines
