"""One translation unit: its file scope, filled from system headers on demand."""

from __future__ import annotations

import re
from collections.abc import Set
from functools import cache
from pathlib import Path

from merger.frontend.c.semantics import declarations, operators, tree, types
from merger.frontend.c.semantics.scope import Scope, Symbol
from merger.frontend.c.semantics.types import Type
from merger.frontend.c.syntax import directives, headers, meanings
from merger.frontend.c.syntax.nodes import ast
from merger.frontend.c.syntax.parser import Parser
from merger.frontend.c.syntax.preprocess import Target
from merger.frontend.c.syntax.tokens import Source
from merger.frontend.source import InputError

_X86_64_VA_LIST = """
typedef struct __va_list_tag {
    unsigned gp_offset, fp_offset;
    void *overflow_arg_area, *reg_save_area;
} __builtin_va_list[1];
"""
_OTHER_VA_LIST = "typedef struct { void *__words[4]; } __builtin_va_list;"


class Unit:
    """`linked` has the functions and objects with linkage, by their names in the source.

    An error in a function's body is kept as its definition. It is `doubtful` if that error is
    one that gcc might share, in which case the file is bad even if nothing calls the function.
    """

    PRELUDE = "<built-in>"

    def __init__(self, path: str, text: str, target: Target, marks: Set[str] = frozenset()) -> None:
        """Each function and object that the unit declares gets `marks` as attributes."""
        self.target, self.marks = target, marks
        self.scope = Scope(self)
        self.linked: dict[str, tree.Static] = {}
        self.defined_types: dict[ast.Node, Type] = {}
        self.doubtful = False
        self._source = Source(path, _prelude(target.x86_64) + text, target)
        self.weak_names = directives.weak_names(text)
        self.linker_names = directives.linker_names(text)
        self.aliases = {name: other for name, other in self.weak_names.items() if other}
        meanings.review_pragmas(self._source)
        # Only the header text before this offset is visible.
        self._horizon = 0
        self._parsed: set[headers.Chunk] = set()
        tokens, self._index = headers.split(self._source)
        parser = Parser(tokens, self._is_typedef)
        while token := parser.upcoming():
            self._horizon = token.start
            for node in parser.declaration():
                declarations.declare(self.scope, node)
        self._horizon = len(self._source.text)
        self.find(headers.ACTIVE)
        self._complete_tentative_definitions()
        self._resolve_aliases()

    @property
    def gaps(self) -> list[str]:
        """More may come until the program is linked, since headers are read on demand."""
        return list(self._source.gaps)

    def find(self, name: str) -> Symbol | None:
        chunks = self._index.names[name]
        while chunks and chunks[0][0] < self._horizon:
            if isinstance(self.scope.names.get(name), (Type, tree.Number)):
                break  # the other chunks only use it
            self._read(chunks.pop(0))
        return self.scope.names.get(name)

    def find_tag(self, name: str) -> Type | None:
        chunks = self._index.tags[name]
        while chunks and chunks[0][0] < self._horizon:
            self._read(chunks.pop(0))
        return self.scope.tags.get(name)

    def _is_typedef(self, name: str) -> bool:
        return isinstance(self.find(name), Type)

    def _read(self, chunk: headers.Chunk) -> None:
        if chunk in self._parsed:
            return
        self._parsed.add(chunk)
        outer, self._horizon = self._horizon, chunk[0]
        try:
            tokens = self._source.tokens(*chunk, system=True)
            parser = Parser(tokens, self._is_typedef)
            while parser.upcoming():
                for node in parser.declaration():
                    declarations.declare(self.scope, node)
        finally:
            self._horizon = outer

    def _complete_tentative_definitions(self) -> None:
        for symbol in list(self.linked.values()):
            if symbol.tentative:
                if isinstance(symbol.type, types.Array) and symbol.type.count is None:
                    symbol.type = types.array_of(symbol.type.element, 1)
                operators.require_complete(symbol.type, symbol.span)
            is_common = self.target.common or "common" in symbol.attributes
            symbol.attributes.discard("common")
            if symbol.tentative and is_common and not symbol.attributes & {"nocommon", "weak"}:
                symbol.attributes.add("common")

    def _resolve_aliases(self) -> None:
        by_linker_name = {symbol.name: name for name, symbol in self.linked.items()}
        for name, other in self.aliases.items():
            for _ in self.aliases:
                other = self.aliases.get(other, other)
            original = self.linked.get(by_linker_name.get(other, other))
            if original is None or original.definition is None:
                raise InputError(f"{self._source.path}: '{name}' is an alias of nothing")
            symbol = self.linked.setdefault(
                name, tree.Static(name, original.type, original.span, False, attributes={"weak"})
            )
            symbol.definition, symbol.alias_of, symbol.exported = (
                original.definition,
                original,
                True,
            )
            original.address_taken |= symbol.address_taken


@cache
def _prelude(x86_64: bool) -> str:
    text = Path(__file__).with_name("prelude.h").read_text()
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    va_list = _X86_64_VA_LIST if x86_64 else _OTHER_VA_LIST
    return f'\n# 1 "{Unit.PRELUDE}" 1 3\n{va_list}{text}\n# 1 "{Unit.PRELUDE}" 2\n'
