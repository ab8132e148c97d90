"""pycparser's parser, taught GNU C and fed with our tokens.

Every node's `coord` is a `Span`. Attributes among a declaration's specifiers join its `quals`;
those of a declarator go to the `attributes` of its innermost `TypeDecl`.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, NoReturn

from pycparser.c_parser import _BINARY_PRECEDENCE, CParser  # type: ignore[import-untyped]

from merger.frontend import limits
from merger.frontend.c.syntax import nesting, nodes
from merger.frontend.c.syntax.attributes import Attribute, lift
from merger.frontend.c.syntax.meanings import review_attributes
from merger.frontend.c.syntax.nodes import Range, Refused, ast, innermost, unquoted
from merger.frontend.c.syntax.tokens import Span, Token, span_of

_PREFIXES = {"PLUSPLUS", "MINUSMINUS", "AND", "TIMES", "PLUS", "MINUS", "NOT", "LNOT"}
_NAMES = frozenset(("ID", "TYPEID"))
_ATOMS = frozenset(("ID", "INT_CONST_DEC"))
_ENDS = frozenset(("COMMA", "RPAREN", "RBRACKET", "RBRACE", "SEMI"))
_WITH_EXPRESSION = ("aligned", "vector_size", "cleanup", "constructor", "destructor")


class Parser(CParser):  # type: ignore[misc]
    """`is_typedef` answers for the names that the tokens do not declare themselves."""

    def __init__(self, tokens: list[Token], is_typedef: Callable[[str], bool]) -> None:
        super().__init__(dialect="c23")  # the tokens decide which words are keywords
        nesting.check_brackets(tokens)
        self._stream, self._attributes = lift(tokens)
        review_attributes(chain.from_iterable(self._attributes.values()))
        self._index = 0
        self._typedef_checked_token: Token | None = None
        self._is_typedef = is_typedef

    def upcoming(self) -> Token | None:
        return self._stream[self._index] if self._index < len(self._stream) else None

    def declaration(self) -> list[ast.Node]:
        """Parses the next declaration or function definition at file scope."""
        self._typedef_checked_token = None
        if self._peek_type() == "ASM":
            node = self._parse_assembly()
            return [] if node.is_idle else [Refused("inline assembly", node.coord)]
        return list(self._limited(self._parse_external_declaration))

    def _limited(self, parse: Callable[[], ast.Node]) -> ast.Node:
        """`parse` may also give a list of nodes."""
        start = self._index
        with suppress(RecursionError):
            parsed = parse()
            if self._index - start < limits.SYNTAX.most or not nesting.is_too_deep(parsed):
                return parsed
        raise span_of(self._stream[start]).past(limits.SYNTAX)

    # Tokens

    def _peek(self, k: int = 1) -> Token | None:
        try:
            token = self._stream[self._index + k - 1]
        except IndexError:
            return None
        if token is not self._typedef_checked_token:
            self._typedef_checked_token = token
            if token.type in _NAMES:
                token.type = "TYPEID" if self._is_type_in_scope(token.value) else "ID"
        return token

    def _peek_type(self, k: int = 1) -> str | None:
        """The parser's most frequent question, so only a name takes the long way."""
        try:
            token = self._stream[self._index + k - 1]
        except IndexError:
            return None
        if token.type not in _NAMES:
            self._typedef_checked_token = token
        elif token is not self._typedef_checked_token:
            self._peek(k)
        return token.type

    def _advance(self) -> Token:
        token = self._peek() or self._parse_error("unexpected end of file", None)
        self._index += 1
        return token

    def _accept(self, token_type: str) -> Token | None:
        if self._peek_type() != token_type:
            return None
        self._index += 1
        return self._stream[self._index - 1]

    def _insert(self, position: int, token: Token) -> None:
        self._stream.insert(position, token)
        self._attributes = {
            index + (index > position): found for index, found in self._attributes.items()
        }

    def _mark(self) -> int:
        return self._index

    def _reset(self, mark: int) -> None:
        self._index = mark

    def _is_type_in_scope(self, name: str) -> bool:
        for scope in reversed(self._scope_stack):
            if name in scope:
                return bool(scope[name])
        return self._is_typedef(name)

    _tok_coord = staticmethod(span_of)

    def _span(self, start: int, at: Token | None = None) -> Span:
        first = self._stream[start]
        return tuple.__new__(Span, (at or first, first, self._stream[self._index - 1]))

    def _spanning(self, parse: Callable[[], ast.Node]) -> ast.Node:
        start, node = self._index, parse()
        node.coord = self._span(start)
        return node

    def _parse_error(self, msg: str, coord: object) -> NoReturn:
        span = coord if isinstance(coord, Span) else span_of(self.upcoming() or self._stream[-1])
        raise span.error(f"syntax error: {msg}")

    # Declarations

    def _claim(self, construct: str, start: int, end: int) -> list[Attribute]:
        """The attributes before the tokens `start` to `end` that no inner construct has."""
        claimed = []
        for index in range(start, end + 1):
            for attribute in self._attributes.get(index, ()):
                if attribute.owner is None:
                    attribute.owner = (construct, start)
                    if attribute.name in _WITH_EXPRESSION and attribute.arguments:
                        inner = Parser(attribute.arguments, self._is_type_in_scope)
                        attribute.expression = inner._limited(inner._parse_conditional_expression)
                if attribute.owner == (construct, start):
                    claimed.append(attribute)
        return claimed

    def _parse_external_declaration(self) -> Any:
        token = self._peek()
        if token and token.type == "ID":
            self._insert(self._index, replace(token, type="INT", value="int"))
        return super()._parse_external_declaration()

    def _parse_declaration(self) -> Any:
        start = self._index
        declared = super()._parse_declaration()
        for node in declared:
            node.coord = self._span(start, node.coord and node.coord.at)
        return declared

    def _parse_declaration_end(self, decls: list[ast.Node]) -> Any:
        if self._peek_type() == "LBRACE" and decls and isinstance(decls[-1].type, ast.FuncDecl):
            self._parse_compound_statement()
            return [Refused("a nested function", decls[-1].coord)]
        return super()._parse_declaration_end(decls)

    def _parse_struct_declaration_list(self) -> Any:
        """gcc does not insist on the semicolon after the last member."""
        end, depth = self._index, 0
        while end < len(self._stream) and (depth or self._stream[end].type != "RBRACE"):
            depth += {"LBRACE": 1, "RBRACE": -1}.get(self._stream[end].type, 0)
            end += 1
        if self._stream[end - 1].type != "SEMI":
            self._insert(end, replace(self._stream[end - 1], type="SEMI", value=";"))
        return super()._parse_struct_declaration_list()

    def _build_declarations(self, spec: Any, decls: Any, typedef_namespace: bool = False) -> Any:
        if len(set(spec["storage"]) - {"_Thread_local", "constexpr"}) > 1:
            self._parse_error("more than one storage class", None)
        if decls[0]["decl"] is None:
            return []  # `int;` declares nothing
        return super()._build_declarations(spec, decls, typedef_namespace)

    def _parse_specifiers(self, *, allow_storage_and_function: bool) -> Any:
        start = self._index
        spec, saw_type, coord = super()._parse_specifiers(
            allow_storage_and_function=allow_storage_and_function
        )
        if spec is not None:
            spec["qual"] += self._claim("specifiers", start, self._index)
            infers = "auto" in spec["storage"] and self._stream[start].line.source.c23
            if infers:
                spec["storage"].remove("auto")
            if not saw_type:
                name = "__auto_type" if infers else "int"
                spec["type"].append(ast.IdentifierType([name], coord))
        return spec, True, coord

    def _parse_struct_or_union_specifier(self) -> ast.Node:
        return self._parse_tagged(super()._parse_struct_or_union_specifier, "decls")

    def _parse_enum_specifier(self) -> ast.Node:
        return self._parse_tagged(super()._parse_enum_specifier, "values")

    def _parse_tagged(self, parse: Callable[[], ast.Node], body: str) -> ast.Node:
        after, node = self._index + 1, self._spanning(parse)
        end = after if getattr(node, body) is None else self._index
        node.attributes = self._claim("tag", after, end)
        return node

    def _is_inferred_auto(self, spec: Any) -> bool:
        return False  # it has become __auto_type

    def _parse_enumerator(self) -> ast.Node:
        start = self._index
        name = self._parse_identifier_or_typeid()
        value = self._parse_conditional_expression() if self._accept("EQUALS") else None
        self._claim("enumerator", start, self._index)
        self._add_identifier(name.name, name.coord)
        return ast.Enumerator(name.name, value, name.coord)

    def _parse_declarator_kind(self, kind: str, allow_paren: bool) -> ast.Node:
        start = self._index
        node = super()._parse_declarator_kind(kind, allow_paren)
        found = []
        if keyword := self._accept("ASM"):
            self._expect("LPAREN")
            label = self._parse_unified_string_literal()
            found.append(Attribute("asm", [], span_of(keyword), label))
            self._expect("RPAREN")
        core = innermost(node)
        core.attributes = [*core.attributes, *found, *self._claim("name", start, self._index)]
        return node

    def _type_modify_decl(self, decl: Any, modifier: Any) -> Any:
        nesting.check_declarator(decl, self._stream[self._index - 1])
        return super()._type_modify_decl(decl, modifier)

    def _parse_struct_declarator(self) -> Any:
        start = self._index
        info = super()._parse_struct_declarator()
        core = innermost(info["decl"])
        core.attributes = [*(core.attributes or ()), *self._claim("member", start, self._index)]
        core.coord = core.coord or self._span(start)
        return info

    def _parse_initializer(self) -> ast.Node:
        parse = super()._parse_initializer
        return self._spanning(parse) if self._peek_type() == "LBRACE" else parse()

    def _parse_initializer_item(self) -> ast.Node:
        if self._at_label():
            designators = [self._parse_identifier_or_typeid()]
            self._advance()
        elif designators := self._parse_designator_list():
            self._accept("EQUALS")
        value = self._parse_initializer()
        return ast.NamedInitializer(designators, value, value.coord) if designators else value

    def _parse_designator(self) -> ast.Node:
        if not self._accept("LBRACKET"):
            return super()._parse_designator()
        indices = self._parse_range()
        self._expect("RBRACKET")
        return indices

    def _parse_range(self) -> Range:
        start = self._index
        low = self._parse_conditional_expression()
        high = self._parse_conditional_expression() if self._accept("ELLIPSIS") else None
        return Range(low, high, self._span(start))

    # Statements

    def _at_label(self) -> bool:
        return self._peek_type() in ("ID", "TYPEID") and self._peek_type(2) == "COLON"

    def _parse_block_item(self) -> Any:
        return self._parse_statement() if self._at_label() else super()._parse_block_item()

    def _parse_statement(self) -> ast.Node:
        start = self._index
        match self._peek_type():
            case "ASM":
                return self._parse_assembly()
            case "GOTO" if self._peek_type(2) == "TIMES":
                self._index += 2
                target = self._parse_expression()
                self._expect("SEMI")
                return nodes.ComputedGoto(target, self._span(start))
            case "GOTO":
                self._advance()
                name = self._parse_identifier_or_typeid().name
                self._expect("SEMI")
                return ast.Goto(name, self._span(start))
            case "__LABEL__":
                self._advance()
                names = [name.name for name in self._parse_identifier_list().params]
                self._expect("SEMI")
                return nodes.LocalLabels(names, self._span(start))
            case "CASE":
                self._advance()
                values = self._parse_range()
                span = self._span(start)
                return ast.Case(values, [self._parse_labelled(span)], span)
            case "RETURN":
                return self._spanning(super()._parse_statement)
        if self._at_label():
            label = self._parse_identifier_or_typeid()
            return ast.Label(label.name, self._parse_labelled(label.coord), label.coord)
        return super()._parse_statement()

    def _parse_labelled(self, span: Span) -> ast.Node:
        self._expect("COLON")
        return self._parse_statement() if self._starts_statement() else ast.EmptyStatement(span)

    def _parse_compound_statement(self, *, new_scope: bool = True) -> ast.Node:
        parse = super()._parse_compound_statement
        return self._spanning(lambda: parse(new_scope=new_scope))

    def _parse_assembly(self) -> nodes.Assembly:
        """The labels of an `asm goto` are dropped. No template that is accepted can jump."""
        start = self._index
        while self._advance().type != "LPAREN":
            pass
        template, name = self._parse_unified_string_literal(), ""
        sections: list[list[Any]] = []
        while not self._accept("RPAREN"):
            if self._accept("COLON"):
                sections.append([])
            elif self._accept("LBRACKET"):
                name = self._advance().value
            elif sections and self._peek_type() == "STRING_LITERAL":
                text = unquoted(self._parse_unified_string_literal())
                if len(sections) > 2:
                    sections[-1].append(text)
                    continue
                self._expect("LPAREN")
                sections[-1].append(nodes.AssemblyOperand(name, text, self._parse_expression()))
                self._expect("RPAREN")
                name = ""
            else:
                self._advance()
        self._expect("SEMI")
        outputs, inputs, clobbers, *_ = sections + [[]] * 3
        return nodes.Assembly(template, outputs, inputs, clobbers, self._span(start))

    # Expressions. pycparser places a node at its first operand; gcc blames the operator.

    def _parse_expression(self) -> ast.Node:
        start = self._index
        operands = [self._parse_assignment_expression()]
        while self._accept("COMMA"):
            operands.append(self._parse_assignment_expression())
        return ast.ExprList(operands, self._span(start)) if operands[1:] else operands[0]

    def _parse_assignment_expression(self) -> ast.Node:
        start = self._index
        is_alone = start + 1 < len(self._stream) and self._stream[start + 1].type in _ENDS
        if is_alone and self._peek_type() in _ATOMS:  # as most arguments and initialisers are
            return self._parse_atom()
        target = self._parse_conditional_expression()
        if not self._is_assignment_op():
            return target
        operator = self._advance()
        value = self._parse_assignment_expression()
        return ast.Assignment(operator.value, target, value, self._span(start, operator))

    def _parse_conditional_expression(self) -> ast.Node:
        start = self._index
        condition = self._parse_operators(0)
        if not (operator := self._accept("CONDOP")):
            return condition
        then = None if self._peek_type() == "COLON" else self._parse_expression()
        self._expect("COLON")
        otherwise = self._parse_conditional_expression()
        return ast.TernaryOp(condition, then, otherwise, self._span(start, operator))

    def _parse_operators(self, weakest: int) -> ast.Node:
        start = self._index
        left = self._parse_cast_expression()
        while (precedence := _BINARY_PRECEDENCE.get(self._peek_type(), -1)) >= weakest:
            operator = self._advance()
            right = self._parse_operators(precedence + 1)
            left = ast.BinaryOp(operator.value, left, right, self._span(start, operator))
        return left

    def _parse_cast_expression(self) -> ast.Node:
        start = self._index
        kind = self._peek_type()
        if kind in _ATOMS:
            return self._parse_suffixes(self._parse_atom(), start)
        if kind in _PREFIXES:
            operator = self._advance().value
            return ast.UnaryOp(operator, self._parse_cast_expression(), self._span(start))
        if kind == "LAND":
            self._advance()
            return ast.UnaryOp("&&", self._parse_identifier_or_typeid(), self._span(start))
        if kind in ("SIZEOF", "_ALIGNOF"):
            operator = self._advance().value
            operand = self._parse_type_or_literal() or self._parse_cast_expression()
            return ast.UnaryOp(operator, operand, self._span(start))
        node = self._parse_type_or_literal()
        if isinstance(node, ast.Typename):
            return ast.Cast(node, self._parse_cast_expression(), self._span(start))
        if node is not None:
            return node
        if kind in ("OFFSETOF", "_GENERIC"):
            node = self._spanning(self._parse_primary_expression)
        elif kind == "LPAREN" and self._peek_type(2) == "LBRACE":
            node = nodes.StatementExpression(self._parse_primary_expression(), self._span(start))
        else:
            node = self._parse_primary_expression()
        return self._parse_suffixes(node, start)

    def _parse_atom(self) -> ast.Node:
        token = self._stream[self._index]
        self._index += 1
        if token.type == "ID":
            return ast.ID(token.value, span_of(token))
        return ast.Constant("number", token.value, span_of(token))

    def _parse_type_or_literal(self) -> ast.Node | None:
        """`(type)`, or a postfix expression that begins with a compound literal."""
        start = self._index
        if self._peek_type() != "LPAREN" or not self._starts_declaration(self._peek(2)):
            return None
        self._advance()
        storage = []
        while self._peek_type() in ("STATIC", "CONSTEXPR", "REGISTER", "_THREAD_LOCAL"):
            storage.append(self._advance().value)
        name = self._parse_type_name()
        self._expect("RPAREN")
        if self._peek_type() != "LBRACE":
            return name
        literal = ast.CompoundLiteral(name, self._parse_initializer(), storage, self._span(start))
        return self._parse_suffixes(literal, start)

    def _parse_suffixes(self, node: ast.Node, start: int) -> ast.Node:
        while True:
            match self._peek_type():
                case "LBRACKET":
                    bracket = self._advance()
                    index = self._parse_expression()
                    self._expect("RBRACKET")
                    node = ast.ArrayRef(node, index, self._span(start, bracket))
                case "LPAREN":
                    arguments = ast.ExprList(self._parse_arguments())
                    node = ast.FuncCall(node, arguments, self._span(start, node.coord.at))
                case "PERIOD" | "ARROW":
                    operator = self._advance()
                    member = self._parse_identifier_or_typeid()
                    node = ast.StructRef(node, operator.value, member, self._span(start, operator))
                case "PLUSPLUS" | "MINUSMINUS":
                    operator = self._advance()
                    node = ast.UnaryOp("p" + operator.value, node, self._span(start, operator))
                case _:
                    return node

    def _parse_arguments(self) -> list[ast.Node]:
        """Some built-in functions take types."""
        self._expect("LPAREN")
        arguments: list[ast.Node] = []
        while not self._accept("RPAREN"):
            if arguments:
                self._expect("COMMA")
            parse = self._parse_assignment_expression
            arguments.append(self._parse_type_name() if self._starts_declaration() else parse())
        return arguments

    def _parse_constant(self) -> ast.Node:
        token = self._advance()
        kind = "char" if token.type == "CHAR_CONST" else "number"
        return ast.Constant(kind, token.value, span_of(token))

    def _parse_unified_string_literal(self) -> ast.Node:
        """The node's value is the list of adjacent literals."""
        start = self._index
        parts = [self._expect("STRING_LITERAL").value]
        while token := self._accept("STRING_LITERAL"):
            parts.append(token.value)
        return ast.Constant("string", parts, self._span(start))
