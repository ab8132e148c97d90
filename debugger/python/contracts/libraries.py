"""Reads the contracts of icontract and deal, and tests them as their own wrappers would."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable
from typing import Any

from merger.debugger.python.contracts import clauses
from merger.debugger.python.contracts.clauses import Place
from merger.debugger.python.prelude import contract_checks as checks
from merger.debugger.python.prelude.contract_checks import Clause, Contract, Reader
from merger.debugger.python.tracer import frames
from merger.debugger.python.tracer.reach import signature_of, source_at

_OF_DEAL = "__deal_contract"
Invariants = dict[type, list[Clause]]


def are_loaded() -> bool:
    return "icontract" in sys.modules or "deal" in sys.modules


def _home(function: Any) -> str:
    """A wrapper takes on the name and the attributes of what it wraps, but not its globals."""
    return str(getattr(function, "__globals__", {}).get("__name__")).partition(".")[0]


def _place(test: Any, subject: Any) -> Place | None:
    """That of a lambda, or else that of the function or the class that has the condition."""
    code, name = getattr(test, "__code__", None), subject.__qualname__
    if code and source_at(code.co_filename) and (code.co_name == "<lambda>" or _is_class(subject)):
        return name, code.co_filename, code.co_firstlineno, 1
    code = getattr(inspect.unwrap(subject), "__code__", None)
    return (name, code.co_filename, code.co_firstlineno, 1) if code else None


def _is_class(subject: Any) -> bool:
    return isinstance(subject, type)


def _by_name(test: Any, wanted: Iterable[str], subject: Any, is_post: bool = False) -> Reader:
    """icontract passes each name that it knows."""
    listed = {"self": None} if _is_class(subject) else signature_of(subject).parameters
    keys = {name: name for name in (*listed, checks.GIVEN, checks.NAMED, *["OLD"] * is_post)}
    keys |= {"result": checks.RESULT} if is_post else {}
    return clauses.by_name(test, {name: keys[name] for name in wanted if name in keys})


def _of_icontract(condition: Any, subject: Any, is_pre: bool = False) -> Clause:
    error = condition.error or sys.modules["icontract"].ViolationError
    if condition.error_args is not None:
        fail = _by_name(error, condition.error_args, subject, not is_pre)
    else:
        fail = checks.new_error(error if _is_class(error) else type(error), "a broken contract")
    holds = _by_name(condition.condition, condition.condition_args, subject, not is_pre)
    place = None if is_pre else _place(condition.condition, subject)
    return clauses.clause(condition, place, holds, fail)


def _of_deal(validator: Any, subject: Any, takes: str, place: Place | None) -> Clause:
    sys.modules["deal._state"].state.color = False  # or a finding's message would hold escapes
    fail = checks.new_error(validator.exception_type, "a broken contract")
    if (test := validator.raw_validator) is None:
        return clauses.clause(validator, None, checks.raised_among(validator.exceptions), fail)
    reader: Reader | str = checks.value_of(takes) if takes in ("self", checks.RESULT) else takes
    if [*signature_of(test).parameters] == ["_"] and isinstance(reader, str):
        names = {name: name for name in signature_of(subject).parameters}
        names |= {"result": checks.RESULT} if "result" in takes else {}
        reader = checks.as_attributes([(name, checks.value_of(at)) for name, at in names.items()])
    holds = checks.of_deal(test, reader)
    event = getattr(validator, "event", None)
    return clauses.clause(
        validator, place, checks.if_raised(event, holds) if event else holds, fail
    )


class Libraries:
    def __init__(self) -> None:
        self.contracts: dict[Any, Contract] = {}
        """By wrapper."""
        self.raises: dict[Any, list[type[BaseException]]] = {}
        self.invariants: Invariants = {}
        self._on: dict[str, Invariants] = {"call": {}, "setattr": {}}
        self._of_deal: Invariants = {}

    def take_class(self, cls: Any) -> None:
        """Before its methods."""
        if stated := getattr(cls, "__invariants__", None):
            made = {each: _of_icontract(each, cls) for each in stated}
            self.invariants[cls] = [*made.values()]
            for event, table in self._on.items():
                wanted = getattr(cls, f"__invariants_on_{event}__", stated)
                table[cls] = [made[each] for each in wanted]
        if stated := getattr(cls, "_deal_invariants", None):
            made_all = [_of_deal(v, cls, "self", _place(v.raw_validator, cls)) for v in stated]
            self.invariants[cls] = self._of_deal[cls] = made_all
            base = sys.modules["deal._runtime._invariant"].InvariantedClass
            get, put = checks.deal_accessors(clauses.for_invariants(self._of_deal))
            frames.replacements.update({base.__getattribute__: get, base.__setattr__: put})

    def take(self, wrapper: Any) -> None:
        inner, home = getattr(wrapper, "__wrapped__", None), _home(wrapper)
        if inner is None or wrapper in frames.replacements:
            return
        if home == "icontract" and hasattr(wrapper, "__is_invariant_check__"):
            contract = self._for_invariants(wrapper.__name__)
        elif home == "icontract" and hasattr(wrapper, "__preconditions__"):
            contract = self.contracts[wrapper] = _for_icontract(wrapper, inner)
        elif home == "deal" and hasattr(wrapper, _OF_DEAL):
            stated = getattr(wrapper, _OF_DEAL)
            contract = self.contracts[wrapper] = _for_deal(stated, inner)
            self.raises[wrapper] = [kind for each in stated.raises for kind in each.exceptions]
            if inspect.isgeneratorfunction(wrapper):  # deal tests each item, and runs for real
                return
            if stated.patcher and {"print", "stdout", "stderr", "socket"} & _names_in(inner):
                inner = checks.with_gap(
                    "the side effects that deal forbids were not watched", inner
                )
        else:
            return
        is_async = inspect.iscoroutinefunction(wrapper)
        frames.replacements[wrapper] = checks.checked(inner, contract, is_async)

    def _for_invariants(self, name: str) -> Contract:
        if name not in ("__init__", "__new__", "__setstate__"):
            event = "setattr" if name == "__setattr__" else "call"
            return clauses.for_invariants(self._on[event], checks_before=True)
        contract = clauses.for_invariants(self.invariants)
        contract.constructs = name == "__new__"
        return contract


def _names_in(function: Any) -> set[str]:
    return {*getattr(getattr(inspect.unwrap(function), "__code__", None), "co_names", ())}


def _for_icontract(wrapper: Any, inner: Any) -> Contract:
    contract = clauses.contract_for(inner)
    contract.is_exclusive = True
    for group in wrapper.__preconditions__:
        contract.groups.append([_of_icontract(each, inner, is_pre=True) for each in group])
    contract.posts = [_of_icontract(each, inner) for each in wrapper.__postconditions__]
    if contract.posts and (snapshots := wrapper.__postcondition_snapshots__):
        readers = [(each.name, _by_name(each.capture, each.args, inner)) for each in snapshots]
        contract.olds = [("OLD", checks.as_attributes(readers))]
    return contract


def _for_deal(stated: Any, inner: Any) -> Contract:
    def made(validators: list[Any], takes: str, has_place: bool = True) -> list[Clause]:
        places = [_place(each.raw_validator, inner) if has_place else None for each in validators]
        return [_of_deal(v, inner, takes, at) for v, at in zip(validators, places, strict=True)]

    contract = clauses.contract_for(inner)
    contract.groups = [made(stated.pres, "arguments", has_place=False)] if stated.pres else []
    contract.posts = made(stated.posts, checks.RESULT) + made(
        stated.ensures, "arguments and result"
    )
    contract.on_error = made(stated.raises, "", False) + made(stated.reasons, "arguments")
    return contract
