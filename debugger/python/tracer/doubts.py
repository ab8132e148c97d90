"""Knows when a run's failure may be the fault of its inputs, so that it is a gap and no finding.

A *supposed* input covers more than callers can pass, such as an object whose changeable fields
hold anything. If no run fails on those, none fails on the real ones. A *guessed* input is one that
a caller can pass, but perhaps of a type that the code was never meant for.
"""

from __future__ import annotations

import ast
import enum
import re
from types import NoneType
from typing import NamedTuple

from merger.debugger.python.tracer import frames, journal
from merger.debugger.python.tracer.failures import Failure

_BAD_CALL = r"(positional|keyword|keyword-only) argument|takes? .* arguments?|expected .* argument"
_TYPE_TESTS = frozenset(("isinstance", "issubclass", "type", "callable", "hasattr"))


class Basis(enum.Enum):
    """What a guess rests on, and so which failures it may have caused."""

    EXAMPLES = "the tests pass this type and no other, so only its layout is in doubt"
    USE = "it fits what the code does with it, so only a complaint about a type is in doubt"
    NONE = "nothing is known, so any failure that it has a part in is in doubt"
    INVENTED = "it is no object that the code was written for, so every failure is in doubt"


class _Guessed(NamedTuple):
    subject: str
    value: object
    basis: Basis


supposed: list[str] = []
"""Each reads on after "if"."""
_guessed: list[_Guessed] = []
_unusual: list[tuple[str, str]] = []


def restart() -> None:
    supposed.clear()
    _guessed.clear()
    _unusual.clear()


def suppose(condition: str) -> None:
    """No input that a caller could write is known to take this run's branches."""
    if not supposed:
        journal.stop_covering(2 * len(frames.sites))
    supposed.append(condition)


def guess(subject: str, value: object, basis: Basis = Basis.USE) -> None:
    _guessed.append(_Guessed(subject, value, basis))


def unusual(condition: str, complaint: str) -> None:
    """An input that fits its type is one that the code may rightly not expect. That shows in an
    error whose class and message match the pattern `complaint`."""
    _unusual.append((condition, complaint))


def guess_keyword(subject: str) -> None:
    unusual(f"{subject} has a name that is a guess", f"TypeError: .*({_BAD_CALL})")


def doubt_about(error: BaseException | None) -> str:
    """Why the error that ended this run is no finding. Empty if it is one."""
    kind = type(error).__name__ if error else "an exception"
    if supposed:
        return f"{kind} is raised if {supposed[-1]}"
    if error is None or not (_guessed or _unusual or isinstance(error, TypeError | AttributeError)):
        return ""
    message = next((each for each in error.args if type(each) is str), "")
    for condition, complaint in _unusual:
        if re.match(complaint, f"{kind}: {message}"):
            return f"{kind} is raised if {condition}"
    if isinstance(error, AttributeError) and _is_left_to_subclasses(error):
        return f"{kind} is raised if {type(error.obj).__name__} is used without a subclass"
    is_bad_call = isinstance(error, TypeError) and re.search(_BAD_CALL, message)
    if is_bad_call and (name := Failure(error).forwarded()):
        return f"{kind} is raised with a guess at what `{name}` holds"
    blamed = _blamed(error, message) if _guessed and not is_bad_call else None
    if blamed and blamed.basis is Basis.INVENTED:
        return f"{kind} is raised with a stand-in for {blamed.subject}"
    if blamed:
        return f"{kind} is raised with a guess at the type of {blamed.subject}; annotate it"
    return ""


def _is_left_to_subclasses(error: AttributeError) -> bool:
    """As the attributes are that a mixin expects of the class that uses it."""
    cls, name = type(error.obj), error.name or ""
    if cls.__module__ == "builtins" or not name:
        return False
    return cls.__name__.endswith("Mixin") or any(
        name in vars(each) and name not in vars(cls) for each in type.__subclasses__(cls)
    )


def _blamed(error: BaseException, message: str) -> _Guessed | None:
    if type(error) is NameError:
        return None
    if invented := [each for each in _guessed if each.basis is Basis.INVENTED]:
        return invented[0]
    failure = Failure(error)

    def among(values: list[object]) -> list[_Guessed]:
        return [each for each in _guessed if any(each.value is value for value in values)]

    involved = [each for each in _guessed if failure.involves(each.value, each.subject)]
    is_struct = type(error).__module__ == "struct" and "argument" in message
    if isinstance(error, TypeError | AttributeError) or is_struct:
        return _of_wrong_type(error, message, failure, involved)
    match failure.node, error:
        case (ast.Subscript(whole), KeyError()) | (
            ast.Subscript(ast.Subscript() as whole, ast.Constant()),
            IndexError(),
        ):
            is_text = any(type(each) in (str, bytes) for each in failure.values_of(whole))
            suspects = among(failure.values_of(whole)) * (not is_text)
        case _, ValueError() if "values to unpack" in message:
            suspects = among(failure.unpacked())
        case ast.Assert(test), AssertionError():
            is_of_type = any(getattr(node, "id", "") in _TYPE_TESTS for node in ast.walk(test))
            suspects = involved * is_of_type
        case _:
            suspects = []
    involved += among(failure.variables()) if isinstance(error, NameError) else ()
    blind = (each for each in involved if each.basis is Basis.NONE)
    return next(iter((*suspects, *blind)), None)


def _of_wrong_type(
    error: BaseException, message: str, failure: Failure, involved: list[_Guessed]
) -> _Guessed | None:
    """The values of a guess may have been passed on or changed, so any of them may be at fault,
    unless the code has made all the operands itself."""
    suspects = [*involved, *_guessed]
    suspects.sort(key=lambda each: f"'{type(each.value).__name__}'" not in message)
    is_none = "NoneType" in message
    owner = type(getattr(error, "obj", 0))
    if is_none or owner.__module__ != "builtins":
        suspects = [
            each for each in suspects if type(each.value) is (NoneType if is_none else owner)
        ]
    if not is_none:
        suspects = [each for each in suspects if each.basis is not Basis.EXAMPLES]
    return suspects[0] if suspects and not failure.has_own_operands(is_none) else None
