"""One translation unit: its file scope, filled from system headers on demand."""

from __future__ import annotations

import re
from collections.abc import Iterable, Set
from functools import cache
from pathlib import Path

from merger.frontend.c.semantics import (
    declarations,
    expressions,
    operators,
    statements,
    tree,
    types,
)
from merger.frontend.c.semantics.scope import PRELUDE, FileScope, Symbol
from merger.frontend.c.semantics.types import Type
from merger.frontend.c.syntax import headers, meanings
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


class Unit(FileScope):
    def __init__(self, path: str, text: str, target: Target, marks: Set[str] = frozenset()) -> None:
        super().__init__(text, target, marks)
        self.check_expression = expressions.check
        self._source = Source(path, _prelude(target.x86_64) + text, target)
        meanings.review_pragmas(self._source)
        # Only the header text before this offset is visible.
        self._horizon = 0
        self._parsed: set[headers.Chunk] = set()
        tokens, self._index = headers.split(self._source)
        parser = Parser(tokens, self._is_typedef)
        while token := parser.upcoming():
            self._horizon = token.start
            self._declare_next(parser)
        self._horizon = len(self._source.text)
        self.find(headers.ACTIVE)
        self._complete_tentative_definitions()
        self._resolve_aliases()

    @property
    def gaps(self) -> list[str]:
        """More may come until the program is linked, since headers are read on demand."""
        return list(self._source.gaps)

    def edited(self, insertions: Iterable[tuple[int, str]]) -> str:
        """The text that it was given, with more at these offsets of its tokens, in order."""
        text, start, pieces = self._source.text, len(_prelude(self.target.x86_64)), list[str]()
        for offset, more in insertions:
            if offset >= start:
                pieces += text[start:offset], more
                start = offset
        return "".join([*pieces, text[start:]])

    def find(self, name: str) -> Symbol | None:
        chunks = self._index.names[name]
        while chunks and chunks[0][0] < self._horizon:
            if isinstance(self.names.get(name), (Type, tree.Number)):
                break  # the other chunks only use it
            self._read(chunks.pop(0))
        return self.names.get(name)

    def find_tag(self, name: str) -> Type | None:
        chunks = self._index.tags[name]
        while chunks and chunks[0][0] < self._horizon:
            self._read(chunks.pop(0))
        return self.tags.get(name)

    def _is_typedef(self, name: str) -> bool:
        return isinstance(self.find(name), Type)

    def _declare_next(self, parser: Parser) -> None:
        for node in parser.declaration():
            if isinstance(node, ast.FuncDef):
                statements.define_function(self, node)
            else:
                declarations.declare(self, node)

    def _read(self, chunk: headers.Chunk) -> None:
        if chunk in self._parsed:
            return
        self._parsed.add(chunk)
        outer, self._horizon = self._horizon, chunk[0]
        try:
            parser = Parser(self._source.tokens(*chunk, system=True), self._is_typedef)
            while parser.upcoming():
                self._declare_next(parser)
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
            symbol.definition, symbol.alias_of = original.definition, original
            symbol.exported = True
            original.address_taken |= symbol.address_taken


@cache
def _prelude(x86_64: bool) -> str:
    text = Path(__file__).with_name("builtins").joinpath("prelude.h").read_text()
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    va_list = _X86_64_VA_LIST if x86_64 else _OTHER_VA_LIST
    return f'\n# 1 "{PRELUDE}" 1 3\n{va_list}{text}\n# 1 "{PRELUDE}" 2\n'
