"""Reads the conditions that nothing enforces: PEP 316 docstrings, and annotated-types."""

from __future__ import annotations

import ast
import builtins
import inspect
import re
import sys
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from merger.debugger.python.contracts import constraints
from merger.debugger.python.contracts.clauses import Place, Text
from merger.debugger.python.prelude.contract_checks import RESULT
from merger.debugger.python.tracer.literals import Unwritable, Writer
from merger.debugger.python.tracer.reach import Source, is_dunder, signature_of

Evaluate = Callable[[Any, dict[str, Any]], Any]
"""Reads an annotation in a namespace."""
_KEYWORD = r"([ \t]*):?(pre|post|inv|raises)(?:\[[^\]]*\])? *::?(.*)"
_OF_A_CONTRACT = r"(?m)^[ \t]*(:?(pre|post)(\[.*\])?|raises) *:"
"""Without one, `:raises:` is Sphinx's, and only makes an exception doubtful. So does prose."""
_NAMES = r"[\w.]+( *, *[\w.]+)* *,? *(#.*)?"
_CONTINUED = r"(and|or|if|else|in|is)\b|[+*/%<>=!&|^.]|- "
_MARKS = ("pre:", "post:", "post[", "inv:", "raises:")
_SPREAD = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
_NOUNS = {"pre": "precondition", "post": "postcondition", "inv": "invariant"}
_HELPERS = {
    ("forall", 1): "all(A)",
    ("forall", 2): "all(map(B, A))",
    ("exists", 1): "any(A)",
    ("exists", 2): "any(map(B, A))",
    ("implies", 2): "B if A else True",
    ("implies", 3): "B if A else C",
}
"""PEP 316 gives these to every condition."""


class Statement(NamedTuple):
    """All that one docstring or signature says. A gap is about a line that cannot be read."""

    texts: list[Text]
    raises: list[type[BaseException]]
    gaps: list[str]


def may_state(docstring: object) -> bool:
    return isinstance(docstring, str) and any(each in docstring for each in _MARKS)


def of_docstring(source: Source, node: Any, name: str, parameters: Collection[str]) -> Statement:
    """`node` is a function, a class or the module, and `name` is its qualified name."""
    found, space = Statement([], [], []), vars(source.module)
    if not (docstring := ast.get_docstring(node, clean=False)):
        return found
    owners = [each for each in (node, *source.around(node)) if isinstance(each, ast.ClassDef)]
    first = node.body[0]
    for role, text, offset, column in _lines(docstring, first.col_offset, parameters):
        place = name, source.path, first.lineno + offset, column + 1
        if role == "raises":
            is_contract = re.search(_OF_A_CONTRACT, docstring) and re.fullmatch(_NAMES, text)
            found.raises.extend(_exceptions(text, space) if is_contract else ())
        elif (role == "inv") != isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            try:
                owner = owners[0].name if owners else ""
                found.texts.append(_text(role, text, place, parameters, space, owner))
            except (SyntaxError, NameError) as error:
                reason = error.args[0]
                found.gaps.append(f"the {_NOUNS[role]} `{text}` cannot be read ({reason})")
    return found


def _lines(
    docstring: str, margin: int, parameters: Collection[str]
) -> Iterator[tuple[str, str, int, int]]:
    """Each condition's role, text, line and column. Prose that is about a parameter of the same
    name as a keyword is left out."""
    lines = docstring.split("\n")
    for number, line in enumerate(lines):
        if not (found := re.fullmatch(_KEYWORD, line)) or found[2] in parameters:
            continue
        depth = len(found[1]) if number else margin
        column = found.start(2) if number else margin + 3
        text, at = found[3].strip(), number
        for later, more in enumerate(lines[number + 1 :], number + 1):
            indent = len(more) - len(more.lstrip())
            if more.strip() and indent <= depth and (not text or _is_whole(text)):
                break
            if re.fullmatch(_KEYWORD, more) or (text and not more.strip()):
                break
            if text and _is_whole(text) and not re.match(_CONTINUED, more.strip()):
                yield found[2], text, at, column
                text = ""
            if not text:
                at, column = later, indent
            text = f"{text} {more.strip()}".strip()
        if text:
            yield found[2], text, at, column


def _is_whole(text: str) -> bool:
    try:
        return bool(ast.parse(text, mode="eval"))
    except SyntaxError:
        return False


def _exceptions(text: str, space: dict[str, Any]) -> Iterator[type[BaseException]]:
    for path in re.findall(r"[A-Za-z_][\w.]*", text.partition("#")[0]):
        first, *rest = path.split(".")
        found = space.get(first, vars(builtins).get(first))
        for name in rest:
            found = getattr(found, name, None)
        if isinstance(found, type) and issubclass(found, BaseException):
            yield found


def _text(
    role: str, text: str, place: Place, known: Collection[str], space: dict[str, Any], owner: str
) -> Text:
    tree = ast.parse(text, mode="eval").body
    rewriter = _Rewriter(role, {*known, *bound_names(tree)}, space, owner)
    tree = ast.fix_missing_locations(rewriter.visit(tree))
    said = ast.unparse(ast.parse(text, mode="eval")).replace(RESULT, "_")
    message = f"the {_NOUNS[role]} of {place[0]} does not hold: {said}"
    return Text(role, tree, rewriter.olds, {*known, RESULT, *rewriter.olds}, space, message, place)


def bound_names(tree: ast.AST) -> set[str]:
    """Those of its comprehensions and lambdas."""
    stored = (n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store)
    return {*stored, *(node.arg for node in ast.walk(tree) if isinstance(node, ast.arg))}


class _Rewriter(ast.NodeTransformer):
    """Gives an expression that means the same outside its class, and in which the result and the
    old values are plain names."""

    def __init__(self, role: str, known: set[str], space: dict[str, Any], owner: str) -> None:
        self._is_post, self._known, self._space = role == "post", known, space
        self._owner = owner.lstrip("_")
        self.olds: dict[str, ast.expr] = {}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._known:
            return node
        if self._is_post and node.id in ("_", RESULT):
            return ast.Name(RESULT, ast.Load())
        if node.id not in self._space and node.id not in vars(builtins):
            raise NameError(f"name {node.id!r} is not defined")
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = getattr(node.func, "id", "")
        if isinstance(node.func, ast.Attribute) and _is_old(
            node.func.value
        ):  # a method is no value
            node.func.value = self._old(node.func.value)
        template = _HELPERS.get((name, len(node.args)))
        if template and name not in self._space and name not in self._known:
            given = [f"({ast.unparse(each)})" for each in node.args]
            text = re.sub(r"\b[A-C]\b", lambda at: given[ord(at[0]) - ord("A")], template)
            node = ast.parse(text, mode="eval").body  # type: ignore[assignment]
        self.generic_visit(node)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if self._owner and node.attr.startswith("__") and not is_dunder(node.attr):
            node.attr = f"_{self._owner}{node.attr}"
        is_field = _is_old(node.value) and getattr(node.value, "attr", "") == "self"
        if _is_old(node) or is_field:
            return self._old(node)
        self.generic_visit(node)
        return node

    def _old(self, node: ast.expr) -> ast.expr:
        text = ast.unparse(node).removeprefix("__old__.")
        if not self._is_post or text.partition(".")[0] not in self._known:
            raise NameError(f"__old__.{text} is not the old value of a parameter")
        name = f"__old_{text.replace('.', '_')}__"
        self._known.add(name)
        self.olds[name] = ast.parse(text, mode="eval").body
        return ast.Name(name, ast.Load())


def _is_old(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "__old__"


def of_annotations(source: Source, node: Any, function: Any, evaluate: Evaluate) -> Statement:
    found, space = Statement([], [], []), vars(source.module)
    if "annotated_types" not in sys.modules:
        return found

    def write(operand: Any) -> str:
        writer = Writer(space, [])
        text = writer.name(operand) if callable(operand) else writer.literal(operand)
        if writer.imports:
            raise Unwritable(text)
        return text

    signature = signature_of(function)
    listed = signature.parameters
    plain = (each for each in listed.values() if each.kind not in _SPREAD)
    subjects = [("pre", each.name, each.annotation, each.default) for each in plain]
    if not inspect.isgeneratorfunction(function):
        subjects.append(("post", RESULT, signature.return_annotation, signature.empty))
    for role, subject, annotation, default in subjects:
        at = node.returns if role == "post" and node.returns else node
        place = function.__qualname__, source.path, at.lineno, at.col_offset + 1
        try:
            stated = evaluate(annotation, space)
            for text in constraints.conditions(stated, subject, write):
                if default is None:
                    text = f"{subject} is None or {text}"
                elif default is not signature.empty and constraints.rejects(stated, default):
                    text = f"{subject} == {write(default)} or {text}"
                found.texts.append(_text(role, text, place, listed, space, ""))
        except Unwritable:
            what = "the result" if role == "post" else f"`{subject}`"
            found.gaps.append(f"a constraint on {what} of {place[0]} has no source text")
    return found
