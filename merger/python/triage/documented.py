"""Whether a function's documentation says that it raises an exception."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from merger.python.triage.kinds import names_for
from merger.python.triage.stack import Level

_RAISING = re.compile(r"(?i)\b(rais|throw|thrown|traceback|exceptions?\b|fails? with|propagat)")
_DENIAL = re.compile(
    r"(?i)(\b(never|not|no|without|instead of|rather than|avoids?|catch\w*|ignor\w+|suppress\w*"
    r"|swallow\w*|handles?|used to|no longer)|n't)\W+(\w+\W+){0,3}$"
)
_DENIAL_AFTER = re.compile(r"(?i)\W*(is|are|will be) (never|not|caught|ignored|suppressed|handled)")
_CONDITION = re.compile(r"(?is)\b(if|when|unless)\b.*?(,|(?=\b(rais|throw)))")
_SECTION = re.compile(r"(?im)^[ \t]*(raises?|throws|exceptions?):?[ \t]*(\n[ \t]*-+[ \t]*)?$")


def documented(kind: str, stack: Sequence[Level]) -> str:
    """`stack` runs from the entry inwards. An inner function's documentation counts as long as the
    callers only hand their arguments on; one that works out a bad argument is at fault."""
    names = names_for(kind)
    for depth, level in enumerate(stack):
        homes = [level.function, level.owner if level.is_constructor else None]
        if any(mentions(ast.get_docstring(home) or "", names) for home in homes if home):
            return f"the documentation of {level.name} says that it raises this"
        if stack[depth + 1 :] and not level.hands_on(stack[depth + 1]):
            break
    return ""


def mentions(text: str, names: set[str]) -> bool:
    """In a section on exceptions, in a doctest's traceback, or in a sentence that affirms it."""
    wanted = "|".join(map(re.escape, names))
    for found in re.finditer(rf"(?<![\w])({wanted})s?\b", text):
        before, after = text[: found.start()], text[found.end() :]
        if _begins_item(before):
            return True
        start = re.split(r"[.;]\s|\n\s*\n|\n\s*(?=[:@]\w)", before)[-1]
        end = re.split(r"[.;]\s|\n\s*\n", after)[0]
        is_denied = _DENIAL.search(_CONDITION.sub(" ", start)) or _DENIAL_AFTER.match(end)
        if _RAISING.search(f"{start} {end}") and not is_denied:
            return True
    return False


def _begins_item(before: str) -> bool:
    earlier, _, line = before.rpartition("\n")
    is_first = re.fullmatch(r"[\s*`~-]*(:\w+:`~?)?(\w+\.)*", line)
    return bool(is_first and (_SECTION.search(earlier) or "Traceback (most recent" in earlier))
