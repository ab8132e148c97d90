"""Runs code that cannot be followed, and tells the engine what that code could touch."""

from __future__ import annotations

import sys
from _thread import get_ident
from collections.abc import Callable, Sequence
from types import GeneratorType, ModuleType
from typing import Any, NamedTuple

from debugger.python import frames, journal, objects, primitives
from debugger.python.frames import Frame
from debugger.python.objects import PRIMITIVE, describe
from debugger.python.protocol import Ref

_REPEATABLE = frozenset(
    [
        "abc",
        "array",
        "base64",
        "binascii",
        "bisect",
        "builtins",
        "calendar",
        "cmath",
        "codecs",
        "collections",
        "colorsys",
        "contextlib",
        "copy",
        "csv",
        "dataclasses",
        "decimal",
        "difflib",
        "enum",
        "fnmatch",
        "fractions",
        "functools",
        "hashlib",
        "heapq",
        "hmac",
        "html",
        "ipaddress",
        "itertools",
        "json",
        "keyword",
        "math",
        "numbers",
        "operator",
        "re",
        "reprlib",
        "shlex",
        "sre",
        "statistics",
        "string",
        "struct",
        "textwrap",
        "types",
        "typing",
        "unicodedata",
        "warnings",
        "zlib",
        "blake2",
        "md5",
        "sha1",
        "sha2",
        "sha256",
        "sha3",
        "sha512",
        "collections_abc",
    ]
)
"""Modules whose results follow from their arguments and from earlier calls."""
_MAIN_THREAD = get_ident()
_AMBIENT = frozenset(("open", "input", "id", "hash", "breakpoint", "eval", "exec", "__import__"))
_REPEATABLE_TYPES = frozenset(("StringIO", "BytesIO", "date", "timedelta", "Logger", "RootLogger"))


class Running(NamedTuple):
    """A native call in progress. A `lenient` one only makes text of its arguments."""

    frame: Frame
    site: int
    lenient: bool


running: list[Running] = []


def _label(subject: Any) -> str:
    name = getattr(subject, "__qualname__", None) if callable(subject) else None
    return name if isinstance(name, str) else type(subject).__name__


def _is_repeatable(subject: Any) -> bool:
    """`subject` is the function that is called, or the object that is operated on."""
    if type(subject) in objects.BOUND and not isinstance(subject.__self__, ModuleType | None):
        if isinstance(subject.__self__, type) and subject.__name__ in ("today", "now"):
            return False
        subject = subject.__self__
    if type(subject) is GeneratorType and subject.gi_frame:
        # One that was started during import still has the old code, which reads globals unseen.
        home = str(subject.gi_frame.f_globals.get("__name__")).partition(".")[0]
        return frames.entry_of_code(subject.gi_code) is not None or home in _REPEATABLE
    owner = getattr(subject, "__objclass__", subject)
    named = isinstance(owner, type) or type(owner).__name__.endswith(("function", "_or_method"))
    owner = owner if named else type(owner)
    module = str(getattr(owner, "__module__", None) or "builtins")
    if module == "builtins":
        return owner.__name__ not in _AMBIENT
    if isinstance(owner, type) and any(module == each.__name__ for each in frames.modules):
        return True  # its methods are followed, or inherited from a builtin
    return (
        module.partition(".")[0].lstrip("_") in _REPEATABLE or owner.__name__ in _REPEATABLE_TYPES
    )


def is_output(stream: object) -> bool:
    return stream is None or stream is sys.stdout or stream is sys.stderr


def hand_over(
    frame: Frame, site: int, label: str, refs: Sequence[Ref], values: Sequence[Any]
) -> None:
    seen = [describe(value, frame, site) for value in values]
    exposed, whole = objects.expose(values)
    if not whole:
        journal.note(frame, site, f"{label} ran for real on an object that was only partly made")
    journal.emit(frame, site, "expose", (label, exposed), refs, seen)


def run(
    frame: Frame,
    site: int,
    subject: Any,
    refs: Sequence[Ref],
    values: Sequence[Any],
    operation: Callable[..., Any],
    into: Any = journal.RESULT,
) -> Any:
    label = _label(subject)
    if not _is_repeatable(subject):
        journal.note(frame, site, f"{label} has no model and ran for real, so it may deliver input")
    hand_over(frame, site, label, refs, values)
    journal.flush()  # in case it never returns
    calls = frame.calls, frame.last_call
    running.append(Running(frame, site, False))
    failure, result = None, None
    try:
        result = operation(*values)
    except Exception as error:
        journal.vouch(error)
        failure, result = type(error).__name__, error
        raise
    finally:
        running.pop()
        if calls != (frame.calls, frame.last_call):  # callbacks may have changed what it holds
            hand_over(frame, site, label, (), ())
        journal.weigh(frame, site, result)
        outcome = failure, describe(result, frame, site)
        journal.emit(frame, site, "native", None, (), (), outcome, None if failure else into)
    return result


def text(
    frame: Frame,
    site: int,
    refs: Sequence[Ref],
    values: Sequence[Any],
    operation: Callable[..., Any],
) -> Any:
    """Runs `print`, `repr` or the like, which keeps and changes nothing. The text is not known to
    the engine, which matters only if the program goes on to look at it."""
    for ref, value in zip(refs, values, strict=True):
        journal.pin(frame, site, ref, value)
    if any(type(value) not in PRIMITIVE for value in values):
        journal.emit(frame, site, "unsure")
    running.append(Running(frame, site, True))
    try:
        result = operation(*values)
    except Exception as error:
        journal.vouch(error)
        if isinstance(error, AttributeError) and primitives.lazy:
            journal.note(frame, site, "an object that was only partly made was turned into text")
        journal.emit(frame, site, "unsure")
        raise
    finally:
        running.pop()
    journal.weigh(frame, site, result)
    outcome = None, describe(result, frame, site)
    journal.emit(frame, site, "text", outcome=outcome, into=journal.RESULT)
    return result


def called_back(frame: Frame, fresh: bool) -> None:
    """Native code has entered or resumed followed code."""
    if get_ident() != _MAIN_THREAD:
        journal.give_up(frame, frame.entry, "a second thread ran, and threads are not followed")
        return
    if not running:
        journal.note(frame, frame.entry, "followed code was entered from nowhere")
        return
    caller, site, lenient = running[-1]
    key = caller.next_call(site)
    if fresh:
        frame.key = key
    frame.attach(caller, site, hash((key, frame.key)), from_native=True)
    journal.emit(frame, frame.entry, "unsure" if lenient else "native")


def give_back(frame: Frame, site: int, ref: Ref, value: Any) -> None:
    """Followed code returns or yields to native code."""
    if running and not running[-1].lenient:
        hand_over(frame, site, "the code that called this function", (ref,), (value,))
