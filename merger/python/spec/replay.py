"""Confirms a violation on the unmodified Python module."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from merger.debugger.python.session import Session
from merger.findings.finding import Finding, Frame, Occurrence, Witness
from merger.findings.kinds import KINDS, VIOLATION
from merger.findings.violations import Handle, Judge, Seen, Violation, message
from merger.frontend.spec.automata import Automaton, Point, load
from merger.python.branches import Sources


def attempt(
    session: Session,
    spec: str | None,
    rule: str,
    place: Frame,
    code: str,
    seconds: float,
    spelled: Mapping[str, str],
) -> Finding:
    """Runs `code`. `spelled` gives a file's name as the user wrote it."""
    candidate = Finding(
        kind=VIOLATION,
        cwe=KINDS[VIOLATION].cwe,
        file=place.file,
        line=place.line,
        column=1,
        function=place.function,
        message=f'the solver predicts that the rule "{rule}" is broken',
        stack=(place,),
        input=Witness(code=code),
        confirmed=False,
        confirmation="the unmodified module was not seen to break the rule there on this input",
        rule=rule,
    )
    automata = [each for each in load(spec, in_c=False) if each.rule.name == rule] if spec else []
    outcome = session.run_alone("observe", code, seconds) if code and automata else ()
    if outcome[:1] != ("observed",):
        return candidate

    def stack_of(seen: Seen) -> list[Frame]:
        return [Frame(name, spelled.get(path, path), line) for name, path, line, _ in seen.origin]

    def is_there(seen: Seen) -> bool:
        return replace(stack_of(seen)[0], function=place.function) == place

    found = _violations(automata[0], *outcome[1:])
    violation = next((each for each in found if not each.blamed or is_there(each.blamed)), None)
    if violation is None:
        return candidate
    words, blamed = violation.words(in_c=False), violation.blamed
    frames = (stack_of(seen)[0] for seen in violation.sequence)
    finding = replace(
        candidate,
        message=message(rule, blamed.point if blamed and not violation.at_end else None),
        confirmed=True,
        confirmation="on the unmodified module, whose calls were logged by a profile hook",
        sequence=tuple(Occurrence(f.file, f.line, w) for f, w in zip(frames, words, strict=True)),
    )
    if blamed is None:
        return finding
    stack = tuple(stack_of(blamed))
    column = Sources().column(place.file, place.line, blamed.origin[0][3])
    return replace(finding, column=column, function=stack[0].function, stack=stack)


def _violations(automaton: Automaton, records: Sequence[Any], ended: bool) -> Iterator[Violation]:
    judge = Judge(automaton)
    for name, returning, values, stack in records:
        plain = tuple(Handle(*value) if type(value) is tuple else value for value in values)
        yield from judge.see(Seen(Point(name, returning), plain, stack))
    if ended:
        yield from judge.end()
