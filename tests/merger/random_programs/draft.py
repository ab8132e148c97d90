"""Writes a random C program whose checks are still open sites.

A program is a few episodes. An episode declares some subjects, changes them under control that the
input steers, takes a detour, and then checks them. Subjects are new in each episode: were every
variable tainted in many ways, no single gap in the analysis would show.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from random import Random

from tests.merger.random_programs.scope import READABLE, Function, Name, Scope
from tests.merger.random_programs.sites import Check, Hazard, Site

Lines = list[str | Site]
Body = Callable[[Scope], Lines]

_PRELUDE = """\
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
extern _Bool __VERIFIER_nondet_bool(void);
extern unsigned char __VERIFIER_nondet_uchar(void);
extern void __VERIFIER_assume(int);
#define coin() __VERIFIER_nondet_bool()
#ifndef pick
#define pick(count) (__VERIFIER_nondet_uchar() % count##u)
#endif
struct record { unsigned char tag; unsigned level, items[2]; };
static unsigned sink, shared, spare[3];"""

_SUBJECTS = [
    *("scalar", "scalar", "scalar", "byte", "relation", "array", "array", "pointer", "pointer"),
    *("pointers", "record", "record pointer", "callee", "nullable", "nullable", "span", "span"),
    *("blocks", "blocks", "callee", "record"),
]
_MAX_NESTING = 3


def draft(random: Random, stdin_bytes: int) -> Lines:
    return _Writer(random, stdin_bytes).program()


class _Writer:
    def __init__(self, random: Random, stdin_bytes: int) -> None:
        self.random = random
        self.numbers = itertools.count(1)
        self.stdin_bytes = stdin_bytes
        self.bits = {0: 8.5, 2: 6.0, 3: 5.0}[stdin_bytes]
        """How much more input the program may take."""
        self.globals: Lines = []
        self.definitions: Lines = []
        self.functions: list[Function] = []

    def program(self) -> Lines:
        scope = Scope(self.random, (Name("scalar", "shared", 0, True),), exits=("return 0;",))
        body: Lines = []
        while self.bits >= 2:
            lines, scope = self.episode(scope, self.random.randint(2, 4 if self.bits > 4 else 2))
            body += lines
        prototypes = [f"static unsigned {f.name}(unsigned, unsigned *);" for f in self.functions]
        main = ["int main(void) {", *body, "return 0;", "}"]
        return [*_PRELUDE.splitlines(), *prototypes, *self.globals, *self.definitions, *main]

    def episode(self, scope: Scope, count: int) -> tuple[Lines, Scope]:
        kinds = self.random.choices(_SUBJECTS, k=count)
        if self.stdin_bytes and not scope.nesting:
            kinds[0] = self.random.choice(["letter", "text", "text"])
        detour = self.detour(scope)  # Written first, while there is input left for it.
        lines: Lines = []
        if self.chance(0.3) and (symbol := self.pick(scope)):
            name = Name("constant", self.fresh("n"), scope.depth)
            lines, scope = [f"const unsigned {name.text} = {symbol};"], scope.plus(name)
        groups = []
        for kind in kinds:
            declarations, group = self.declare(scope, kind)
            scope = scope.plus(*group)
            groups.append(group)
            lines += declarations + self.steered_change(scope, group[-1])
        lines += detour
        self.random.shuffle(groups)
        for group in groups:
            if self.chance(0.3):
                lines += self.steered_change(scope, group[-1])
            if self.chance(0.4):
                lines += self.detour(scope) if self.chance(0.25) else self.filler(scope)
            for _ in range(self.random.randint(1, 2)):
                lines += self.observe(scope.plus(*group), group)
        return lines, scope

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def fresh(self, prefix: str) -> str:
        return f"{prefix}{next(self.numbers)}"

    # Input

    def spend(self, scope: Scope, bits: float) -> bool:
        affordable = not bits or bits * scope.repeats <= self.bits
        if affordable:
            self.bits -= bits * scope.repeats
        return affordable

    def pick(self, scope: Scope) -> str | None:
        count = self.random.choice([2, 3, 3, 4])
        return f"pick({count})" if self.spend(scope, math.log2(count)) else None

    def test(self, scope: Scope) -> str:
        if self.stdin_bytes and self.chance(0.15):
            return f"getchar() == {self.random.choice([repr('a'), 'EOF'])}"
        if self.chance(0.9) and self.spend(scope, 1):
            return self.random.choice(["coin()", "!coin()"])
        return scope.comparison()

    def condition(self, scope: Scope) -> str:
        first, operator = self.test(scope), self.random.choice(["&&", "||"])
        if self.chance(0.75):
            return first
        effect = f"++{scope.name('scalar').text} > {scope.constant()}"
        return f"({first}) {operator} ({effect if self.chance(0.5) else scope.comparison()})"

    def detour(self, scope: Scope) -> Lines:
        """A decision on which nothing depends."""
        test = "coin()" if self.spend(scope, 1) else scope.comparison()
        side = self.fresh("side")
        forms = [
            f"if ({test}) sink = 1u; else sink = 2u;",
            f"{{ unsigned {side} = 0u; if ({test}) {side}++; (void){side}; }}",
        ]
        return [self.random.choice(forms)]

    # Subjects

    def declare(self, scope: Scope, kind: str) -> tuple[Lines, list[Name]]:
        """The last name is the subject, and the others are what it points to or is copied from."""
        storage = self.random.choice(["local"] * 5 + ["global"] * 3 + ["static"])
        # These two need code to run before their first use, which no other function may bypass.
        if kind == "relation" or (kind == "blocks" and scope.nesting):
            storage = "local"
        lines: Lines = []
        group: list[Name] = []

        def add(kind: str, declaration: str, **details) -> str:
            text = self.fresh(kind[0])
            depth = scope.depth if storage == "local" else 0
            group.append(Name(kind, text, depth, storage == "global", **details))
            line = ("" if storage == "local" else "static ") + declaration.replace("@", text)
            (self.globals if storage == "global" else lines).append(line)
            return text

        def scalar() -> str:
            return add("scalar", f"unsigned @ = {scope.constant()};")

        def array(length: int) -> str:
            values = ", ".join(scope.constant() for _ in range(self.random.randint(1, length)))
            return add("array", f"unsigned @[{length}] = {{{values}}};", length=length)

        def record() -> str:
            level, item = scope.constant(), scope.constant()
            return add("record", f"struct record @ = {{1, {level}, {{{item}}}}};")

        match kind:
            case "scalar":
                scalar()
            case "byte":
                add(kind, f"unsigned char @ = {self.random.choice([0, 1, 254, 255])};")
            case "relation":
                origin = add("constant", f"unsigned @ = {self.pick(scope) or scope.value()};")
                add("scalar", f"unsigned @ = {origin};")
            case "array":
                for _ in range(2):
                    array(self.random.randint(2, 4))
            case "pointer" | "nullable":
                first, _ = scalar(), scalar()
                start = "0" if kind == "nullable" and self.chance(0.3) else f"&{first}"
                add(kind, f"unsigned *@ = {start};")
            case "pointers":
                a, b = scalar(), scalar()
                add(kind, f"unsigned *@[3] = {{&{a}, &{b}, &{a}}};", length=3)
            case "record":
                record(), record()
            case "record pointer":
                first, _ = record(), record()
                add(kind, f"struct record *@ = &{first};")
            case "callee":
                scalar()
                callees = (self.function(scope, self.filler), self.function(scope, self.store_out))
                add(
                    kind,
                    f"unsigned (*@)(unsigned, unsigned *) = {callees[0].name};",
                    callees=callees,
                )
            case "span":
                long, _ = array(4), array(self.random.randint(2, 3))
                add(kind, f"unsigned *@ = {long}, @_length = 4u;")
            case "blocks":
                name = add(kind, "unsigned *@[2] = {0}, @_live[2] = {1u, 1u};")
                for slot in (f"{name}[0]", f"{name}[1]"):
                    lines += self.allocate(slot, "2u")
            case "letter":
                add(kind, "int @ = 0;")
            case "text":
                add(kind, f'char @[4] = "{self.random.choice(["", "aaa"])}";', length=4)
        return lines, group

    def slot(self, scope: Scope) -> str:
        """Mostly the same one, so that a use meets a free."""
        return "1u" if self.chance(0.5) else scope.index(2)

    def allocate(self, pointer: str, length: str) -> Lines:
        size = f"{length} * sizeof(unsigned)"
        check = f"if (!{pointer}) exit(0);"
        if self.chance(0.5):
            return [f"{pointer} = calloc({length}, sizeof(unsigned));", check]
        return [f"{pointer} = malloc({size});", check, f"memset({pointer}, 0, {size});"]

    def change(self, scope: Scope, name: Name) -> Lines:
        text = name.text
        match name.kind:
            case "pointer":
                return [f"{text} = {scope.without(name).address(name)};"]
            case "nullable":
                return [f"{text} = {'0' if self.chance(0.65) else scope.address(name)};"]
            case "pointers" if self.chance(0.6):
                return [
                    f"{text}[{scope.index(name.length)}] = {scope.without(name).address(name)};"
                ]
            case "record pointer":
                return [f"{text} = &{scope.name('record', outliving=name).text};"]
            case "record" if self.chance(0.6):
                return [f"{text} = {scope.without(name).name('record').text};"]
            case "callee":
                return [f"{text} = {self.random.choice([*name.callees, name.callees[1]]).name};"]
            case "array" if self.chance(0.5):
                return self.fill(scope, name)
            case "span" if self.chance(0.3):
                array = scope.name("array", outliving=name)
                return [f"{text} = {array.text};", f"{text}_length = {array.length}u;"]
            case "span":
                length = f"{text}_length"
                return [f"{length} = 2u + {scope.index(3)};", *self.allocate(text, length)]
            case "blocks":
                slot = self.slot(scope)
                live = f"{text}_live[{slot}]"
                return [Hazard(None, live, f"{{ free({text}[{slot}]); {live} = 0u; }}")]
            case "letter":
                return [f"{text} = getchar();"]
            case "text":
                count, result = self.random.randint(1, 3), scope.name("scalar").text
                if self.chance(0.6):
                    return [f"{result} = fgets({text}, {count + 1}, stdin) != NULL;"]
                return [f"{result} = fread({text}, 1, {count}, stdin);"]
        return self.assign(scope, name)

    def assign(self, scope: Scope, name: Name | None = None) -> Lines:
        operator = self.random.choice(["=", "=", "=", "+=", "^="])
        value = (self.chance(0.12) and self.pick(scope)) or scope.value()
        if self.chance(0.3):
            operator, value = "+=", "1u"
        return [f"{scope.place(name)} {operator} {value};"]

    def fill(self, scope: Scope, array: Name) -> Lines:
        source = scope.without(array).name("array") if self.chance(0.6) else array
        if source == array:
            count, call = array.length, f"memset({array.text}, {self.random.randrange(2)}"
        else:
            count, call = min(array.length, source.length), f"memcpy({array.text}, {source.text}"
        if source != array or self.chance(0.6):
            return [f"{call}, ({scope.index(count)} + 1u) * sizeof(unsigned));"]
        size = f"{scope.name('scalar', 'constant').text} % {count + 2}u"
        statement = f"{call}, {size} * sizeof(unsigned));"
        return [Hazard("out-of-bounds-write", f"{size} <= {count}u", statement)]

    # Sites

    def observe(self, scope: Scope, group: list[Name]) -> Lines:
        subject = group[-1]
        text, lines = subject.text, []
        readable = [name for name in group if name.kind in READABLE]
        match subject.kind:
            case "nullable":
                lines = [self.access(scope, "null-dereference", text, f"*{text}")]
            case "span":
                index = self.random.choice(["2u", "3u", scope.index(5)])
                lines = [self.access(scope, None, f"{index} < {text}_length", f"{text}[{index}]")]
            case "blocks":
                slot = self.slot(scope)
                place = f"{text}[{slot}][{scope.index(2)}]"
                return [self.access(scope, "use-after-free", f"{text}_live[{slot}]", place)]
            case "callee":
                bits = max(callee.bits for callee in subject.callees)
                self.bits -= bits * scope.repeats
                lines = [f"{group[0].text} = {text}({scope.value()}, {scope.address()});"]
            case "pointer" | "pointers" | "record pointer" if self.chance(0.7):
                lines, readable = self.assign(scope, subject), readable[:-1]
            case _:
                readable += [subject] * 3
        if subject.kind in ("nullable", "span") and self.chance(0.6):
            return lines
        first = scope.read(self.random.choice(readable))
        return lines + self.check(scope, first)

    def access(self, scope: Scope, kind: str | None, safe: str, place: str) -> Hazard:
        read, write = (kind or f"out-of-bounds-{access}" for access in ("read", "write"))
        if self.chance(0.4):
            return Hazard(read, safe, f"sink = {place};", gate=scope.read())
        if self.chance(0.3):
            return Hazard(read, safe, f"{scope.name('scalar').text} = {place};")
        return Hazard(write, safe, f"{place} = {scope.value()};")

    def check(self, scope: Scope, first: str) -> Lines:
        second = scope.read_other(first)
        arrays = [name for name in scope.names if name.kind == "array"]
        match self.random.choice(["assert"] * 7 + ["assume", "divide", "overrun", "index"] * 2):
            case "assume":
                return [Check(None, first, second), Check("assertion", first, second)]
            case "divide" if self.chance(0.7):
                return [Check("division-by-zero", first, second)]
            case "divide":
                statement = f"{scope.name('scalar').text} = 12u / {first};"
                return [Hazard("division-by-zero", first, statement)]
            case "index" if arrays:
                array = self.random.choice(arrays)
                index = f"{first} % {array.length + 1}u"
                safe, place = f"{index} < {array.length}u", f"{array.text}[{index}]"
                return [self.access(scope, None, safe, place)]
            case "overrun" | "index":
                kind = self.random.choice(["out-of-bounds-read", "out-of-bounds-write"])
                if self.chance(0.4):
                    return [Check(kind, first, second, "spare", 3)]
                table, length = self.fresh("table"), self.random.randint(2, 6)
                site = Check(kind, first, second, table, length)
                return ["{", f"unsigned {table}[{length}] = {{0}};", site, "}"]
        return [Check("assertion", first, second)]

    # Control

    def steered_change(self, scope: Scope, name: Name) -> Lines:
        """Changes a subject on some paths only."""

        def body(inner: Scope) -> Lines:
            return self.change(inner, name)

        if name.kind in ("letter", "text") and self.chance(0.5):
            return body(scope)
        if name.is_global and self.chance(0.5):
            return self.in_callee(scope, body, scope.address())
        if name.kind in ("scalar", "byte", "array", "record"):
            place = scope.place(name)
            match self.random.randrange(8):
                case 0:
                    return self.loop(scope, self.leave, counter_to=place)
                case 1 if name.kind != "byte":
                    return self.in_callee(scope, self.store_out, f"&{place}")
                case 2 if name.kind == "scalar":
                    return self.call(scope, self.function(scope, self.leave), result=place)
                case 3:
                    return [f"{place} = ({self.condition(scope)}) ? 1u : {scope.constant()};"]
        if name.kind == "pointer" and self.chance(0.3):
            choice = f"{scope.without(name).address(name)} : {scope.address(name)}"
            return [f"{name.text} = ({self.condition(scope)}) ? {choice};"]
        return self.control(scope, body)

    def control(self, scope: Scope, body: Body) -> Lines:
        match self.random.randrange(9) if scope.nesting < _MAX_NESTING else None:
            case 0 | 1:
                return self.loop(scope, lambda inner: self.sometimes(inner, body))
            case 2:
                return self.switch(scope, body)
            case 3:
                label = self.fresh("skip")
                inner = scope.inside(f"goto {label};")
                jump = f"if ({self.condition(scope)}) goto {label};"
                return [jump, *self.padded(inner, body), f"{label}:;"]
        return self.branch(scope, body)

    def branch(self, scope: Scope, body: Body) -> Lines:
        lines = [f"if ({self.condition(scope)}) {{", *self.padded(scope.inside(), body)]
        if self.chance(0.3):
            lines += ["} else {", *self.random.choice([body, self.filler])(scope.inside())]
        return [*lines, "}"]

    def switch(self, scope: Scope, body: Body) -> Lines:
        selector = (self.chance(0.6) and self.pick(scope)) or f"{scope.read()} % 4u"
        labels = self.random.sample(["case 0:", "case 1:", "case 2:", "default:"], 3)
        lines: Lines = [f"switch ({selector}) {{"]
        for label, arm in zip(
            labels, self.random.sample([body, body, self.filler], 3), strict=True
        ):
            lines += [label, *arm(scope.inside("break;"))]
            lines += ["break;"] if self.chance(0.55) else []
        return [*lines, "}"]

    def loop(self, scope: Scope, body: Body, counter_to: str = "") -> Lines:
        times = self.random.randint(2, 3) if scope.repeats == 1 else 2
        count, label = self.fresh("i"), self.fresh("again")
        outer = scope.inside().plus(Name("constant", count, scope.depth + 1))
        inner = outer.inside("break;", "continue;", times=times)
        head = f"for (; {count} < {times}u; {count}++) {{"
        match self.random.randrange(7):
            case 0:
                test = f"{count} < {times}u && ({self.test(inner)})"
                lines = [f"while ({test}) {{", f"{count}++;", *self.padded(inner, body), "}"]
            case 1:
                lines = ["do {", *self.padded(inner, body), f"}} while (++{count} < {times}u);"]
            case 2:
                inner = outer.inside(times=times)
                jump = f"if (++{count} < {times}u && ({self.test(inner)})) goto {label};"
                lines = [f"{label}:;", *self.padded(inner, body), jump]
            case 3:
                jump = f"if ({self.test(outer)}) goto {label};"
                first, second = self.random.sample([body, self.filler], 2)
                lines = [jump, head, *first(inner), f"{label}:;", *second(inner), "}"]
            case 4:
                test = f"{count} < {scope.index(times)} + 1u && {count} < {times}u"
                lines = [f"for (; {test}; {count}++) {{", *self.padded(inner, body), "}"]
            case _:
                lines = [head, *self.padded(inner, body), "}"]
        if counter_to:
            lines.append(f"{counter_to} = {count};")
        return ["{", f"unsigned {count} = 0u;", *lines, "}"]

    def leave(self, scope: Scope) -> Lines:
        exits = scope.exits
        way_out = self.random.choices(exits, [3**rank for rank in range(len(exits))])[0]
        if way_out == "continue;" and self.chance(0.5):
            way_out = "break;"
        return [f"if ({self.condition(scope)}) {way_out}"]

    def sometimes(self, scope: Scope, body: Body) -> Lines:
        return self.leave(scope) + body(scope) if self.chance(0.5) else self.control(scope, body)

    def padded(self, scope: Scope, body: Body) -> Lines:
        parts = self.random.sample([body, self.filler], 2) if self.chance(0.25) else [body]
        return [line for part in parts for line in part(scope)]

    def filler(self, scope: Scope) -> Lines:
        """Declares nothing outside a block of its own, so that a jump may pass over it."""
        match self.random.randrange(12) if scope.nesting <= _MAX_NESTING else None:
            case 0 | 1:
                return self.check(scope, scope.read())
            case 2 if scope.nesting < _MAX_NESTING:
                return ["{", *self.episode(scope.inside(), 1)[0], "}"]
            case 3 | 4 | 5 if self.functions:
                return self.call(scope, self.random.choice(self.functions))
            case 6:
                return self.control(scope, self.assign)
            case 7 if scope.nesting:
                return self.leave(scope)
        return self.assign(scope)

    # Functions

    def function(self, caller: Scope, body: Body) -> Function:
        name, before = self.fresh("f"), self.bits
        recursive = caller.repeats == 1 and self.chance(0.3)
        names = [name for name in caller.names if name.is_global]
        names += [Name("constant", "arg", 1), Name("pointer", "out", 1), Name("scalar", "own", 1)]
        scope = replace(
            caller.inside(times=3 if recursive else 1),
            names=tuple(names),
            depth=1,
            exits=(f"return {self.random.randrange(1, 4)}u;",),
        )
        parts = [self.padded(scope, body)]
        if recursive:
            target = self.random.choice(["out", "&own"])
            parts.append([f"if (arg % 3u) own = {name}(arg % 3u - 1u, {target});"])
            self.random.shuffle(parts)
        start = f"{self.random.choice(['', '', 'static '])}unsigned own = {scope.constant()};"
        self.definitions += [f"static unsigned {name}(unsigned arg, unsigned *out) {{", start]
        self.definitions += [*itertools.chain(*parts), f"return {scope.value()};", "}"]
        self.functions.append(Function(name, (before - self.bits) / caller.repeats))
        self.bits = before
        return self.functions[-1]

    def store_out(self, scope: Scope) -> Lines:
        return [f"*out = {scope.value()};"]

    def call(self, scope: Scope, function: Function, result: str = "", address: str = "") -> Lines:
        if not self.spend(scope, function.bits):
            return self.assign(scope)
        if not result and self.chance(0.4):
            result = scope.name("scalar").text
        call = f"{function.name}({scope.value()}, {address or scope.address()});"
        return [f"{result} = {call}" if result else call]

    def in_callee(self, scope: Scope, body: Body, address: str) -> Lines:
        """Either the callee decides, or it always acts and its caller decides."""
        if self.chance(0.5):
            function = self.function(scope, lambda inner: self.sometimes(inner, body))
            lines = self.call(scope, function, address=address)
        else:
            function = self.function(scope, body)
            lines = self.control(scope, lambda inner: self.call(inner, function, address=address))
        return lines + (self.call(scope, function) if self.chance(0.35) else [])
