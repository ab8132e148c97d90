"""Writes a broken condition that nothing enforces as an `assert`, so that a finding's code fails.

After the entry's own call it is a last statement. For a call that the target makes, the code
patches the function with one that asserts.
"""

from __future__ import annotations

import ast
import builtins
import copy
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from merger.debugger.python.contracts import clauses, registry, texts
from merger.debugger.python.contracts.clauses import Text
from merger.debugger.python.contracts.registry import Member
from merger.debugger.python.prelude.contract_checks import RESULT
from merger.debugger.python.tracer.literals import Call, Source, Unwritable, Writer
from merger.debugger.python.tracer.reach import signature_of
from merger.debugger.python.tracer.recording import Violation


class Broken:
    """`space` is where the code runs."""

    def __init__(self, text: Text, member: Member, writer: Writer, space: Mapping[str, Any]):
        self._text, self._member, self._writer, self._space = text, member, writer, space
        self._signature = signature_of(member.function)
        self._used = {
            node.id
            for tree in (text.tree, *text.olds.values())
            for node in ast.walk(tree)
            if isinstance(node, ast.Name)
        }

    def around(self, call: Call, written: Callable[[Call], str]) -> list[str]:
        """The statements for the entry's call, which is `written` once its arguments have names."""
        writer, listed = self._writer, [*self._signature.parameters]
        has_self = bool(call.attribute)
        given = [call.owner] * has_self + call.given
        holder, name = self._member.holder, self._member.name
        is_new = name in ("__init__", "__new__") and not has_self
        is_of_class = isinstance(inspect.getattr_static(holder, name), classmethod)
        first = [Source(writer.name(holder)) if is_of_class else None] * (is_new or is_of_class)
        bound = self._signature.bind(*first, *given, **call.named).arguments
        names = {}
        for parameter, value in bound.items():
            if self._signature.parameters[parameter].kind is inspect.Parameter.VAR_POSITIONAL:
                names[parameter] = (
                    f"({''.join(f'{self._named(each, parameter)}, ' for each in value)})"
                )
            elif self._signature.parameters[parameter].kind is inspect.Parameter.VAR_KEYWORD:
                pairs = (f"{key!r}: {self._named(each, key)}" for key, each in value.items())
                names[parameter] = f"{{{', '.join(pairs)}}}"
            elif parameter in self._used or (parameter == listed[0] and "self" in self._used):
                names[parameter] = self._named(value, parameter)
        for parameter in self._used.intersection(listed).difference(bound):
            names[parameter] = self._default(parameter, self._real())
        source, result = written(call), writer.fresh("result")
        names |= {"self": result} if is_new else {"self": names.get("".join(listed[:1]), "")}
        names |= {listed[0]: result, RESULT: "None"} if is_new else {RESULT: result}
        olds = self._olds(names, writer.fresh)
        is_used = is_new or RESULT in self._used
        return [*olds, f"{result} = {source}" if is_used else source, self._assertion(names)]

    def _named(self, value: Any, parameter: str) -> str:
        """From here on, the value is written as this variable."""
        source = self._writer.expression(value)
        if source.isidentifier() or value is None or type(value) in (bool, int, float, str, bytes):
            return source
        stem = getattr(getattr(value, "cls", None), "__name__", "") if parameter == "self" else ""
        name = self._writer.fresh(stem or parameter)
        self._writer.statements.append(f"{name} = {source}")
        return self._writer.known_as(value, name)

    def patches(self) -> list[str]:
        """Defines the function that asserts, and gives the patches that put it in place."""
        writer, (holder, name, function, accessor) = self._writer, self._member
        real, checked = (writer.fresh(f"{it}_{name.strip('_')}") for it in ("real", "checked"))
        listed = self._signature.parameters
        plain = [
            each.replace(
                annotation=each.empty,
                default=each.default
                if each.default is each.empty
                else _Verbatim(self._default(each.name, real)),
            )
            for each in listed.values()
        ]
        forms = "{0}", "{0}", "*{0}", "{0}={0}", "**{0}"
        source = f"{real}({', '.join(forms[each.kind].format(each.name) for each in plain)})"
        is_async = inspect.iscoroutinefunction(function)
        source = "await " * is_async + source
        result = writer.local("result" if "result" not in listed else "result_")
        names = {each: each for each in listed} | {RESULT: result, "self": "".join([*listed][:1])}
        names |= {} if isinstance(holder, type) or name in listed else {name: real}
        if self._text.role == "pre":
            body = [self._assertion(names), f"return {source}"]
        else:
            body = [*self._olds(names, writer.fresh), f"{result} = {source}"]
            body += self._assertion(names), f"return {result}"
        heading = f"{'async ' * is_async}def {checked}{inspect.Signature(plain)}:"
        writer.definitions += f"{real} = {self._real()}", heading, *(f"    {each}" for each in body)
        patch, static = f"{writer.module('unittest.mock')}.patch", vars(holder)[name]
        if not isinstance(holder, type):
            return [f"{patch}({alias!r}, {checked})" for alias in _aliases(static)]
        owner = writer.name(holder)
        if accessor:
            checked = f"{owner}.{name}.{registry.SETTERS[accessor]}({checked})"
        elif isinstance(static, staticmethod | classmethod):
            checked = f"{writer.name(type(static))}({checked})"
        return [f"{patch}.object({owner}, {name!r}, {checked})"]

    def _real(self) -> str:
        holder, name, _, accessor = self._member
        if not isinstance(holder, type):
            return self._global(name, vars(holder))
        is_bound = isinstance(vars(holder)[name], classmethod)
        inner = accessor or "__func__" * is_bound
        return f"{self._writer.name(holder)}.{name}{f'.{inner}' * bool(inner)}"

    def _default(self, parameter: str, function: str) -> str:
        stated = self._signature.parameters[parameter]
        if stated.default is stated.empty:
            return "()" if stated.kind is stated.VAR_POSITIONAL else "{}"
        try:
            return self._writer.literal(stated.default)
        except Unwritable:
            listed = f"{self._writer.name(inspect.signature)}({function}).parameters"
            return f"{listed}[{parameter!r}].default"

    def _global(self, name: str, space: Mapping[str, Any]) -> str:
        value = space.get(name, vars(builtins).get(name))
        if self._space.get(name, vars(builtins).get(name, self)) is value:
            return name
        return f"{self._writer.module(space['__name__'] if name in space else 'builtins')}.{name}"

    def _olds(self, names: dict[str, str], fresh: Callable[[str], str]) -> list[str]:
        lines = []
        for old, tree in self._text.olds.items():
            names[old], source = fresh(old), self._source(tree, names)
            lines.append(f"{names[old]} = {self._writer.name(copy.deepcopy)}({source})")
        return lines

    def _assertion(self, names: Mapping[str, str]) -> str:
        return f"assert {self._source(self._text.tree, names)}, {self._text.message!r}"

    def _source(self, tree: ast.expr, names: Mapping[str, str]) -> str:
        bound, outer = texts.bound_names(tree), self

        class Renamer(ast.NodeTransformer):
            def visit_Name(self, node: ast.Name) -> ast.expr:
                if node.id in bound:
                    return node
                source = names.get(node.id) or outer._global(node.id, outer._text.space)
                return ast.parse(source, mode="eval").body

        return ast.unparse(Renamer().visit(copy.deepcopy(tree)))


class _Verbatim(str):
    def __repr__(self) -> str:
        return str(self)


def _aliases(function: Any) -> list[str]:
    return [
        f"{path}.{alias}"
        for path, module in list(sys.modules.items())
        if path.partition(".")[0] not in sys.stdlib_module_names
        for alias, value in getattr(module, "__dict__", {}).items()
        if value is function
    ]


def broken(violation: Violation | None, writer: Writer, space: Mapping[str, Any]) -> Broken | None:
    """None unless the run has broken a condition that nothing enforces."""
    text = violation and clauses.origins[violation.clause].source
    if violation and isinstance(text, Text) and violation.function in registry.members:
        return Broken(text, registry.members[violation.function], writer, space)
    return None


def is_of_entry(violation: Violation, functions: Sequence[Any]) -> bool:
    """`functions` are those that the entry's own call goes through."""
    is_own = any(clauses.key_of(each) == violation.function for each in functions)
    return (
        is_own
        and not violation.is_recursive
        and clauses.origins[violation.clause].place is not None
    )
