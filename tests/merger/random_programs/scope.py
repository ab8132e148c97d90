"""The names that a statement may use, and expressions over them that are pure and never fail."""

from dataclasses import dataclass, replace
from random import Random

_ADDRESSABLE = ("scalar", "array", "pointer", "pointers", "record", "record pointer")
WRITABLE = (*_ADDRESSABLE, "byte")
READABLE = (*WRITABLE, "constant", "letter", "text")


@dataclass(frozen=True)
class Function:
    """Has the type `unsigned (unsigned, unsigned *)`."""

    name: str
    bits: float
    """An estimate of the input that one call takes."""


@dataclass(frozen=True)
class Name:
    kind: str
    text: str
    depth: int
    """It lives at least as long as every name of the same or a greater depth."""
    is_global: bool = False
    length: int = 0
    callees: tuple[Function, ...] = ()


@dataclass(frozen=True)
class Scope:
    random: Random
    names: tuple[Name, ...]
    depth: int = 0
    nesting: int = 0
    """Counts the enclosing constructs, through calls too."""
    repeats: int = 1
    """How often a statement here may run."""
    exits: tuple[str, ...] = ()

    def plus(self, *names: Name) -> "Scope":
        return replace(self, names=(*self.names, *names))

    def without(self, name: Name) -> "Scope":
        return replace(self, names=tuple(other for other in self.names if other != name))

    def inside(self, *exits: str, times: int = 1) -> "Scope":
        return replace(
            self,
            depth=self.depth + 1,
            nesting=self.nesting + 1,
            repeats=self.repeats * times,
            exits=(*self.exits, *exits),
        )

    def name(self, *kinds: str, outliving: Name | None = None) -> Name:
        """Prefers recent names, so that statements near each other have to do with each other."""
        limit = outliving.depth if outliving else self.depth
        names = [name for name in self.names if name.kind in kinds and name.depth <= limit]
        return self.random.choices(names, [1.5**rank for rank in range(len(names))])[0]

    def constant(self) -> str:
        return f"{self.random.randrange(5)}u"

    def index(self, length: int) -> str:
        if self.random.random() < 0.5:
            return f"{self.random.randrange(length)}u"
        return f"{self.name('scalar', 'byte', 'constant').text} % {length}u"

    def place(self, name: Name | None = None) -> str:
        name = name or self.name(*WRITABLE)
        match name.kind:
            case "array":
                return f"{name.text}[{self.index(name.length)}]"
            case "pointer":
                return f"*{name.text}"
            case "pointers":
                return f"*{name.text}[{self.index(name.length)}]"
            case "record" | "record pointer":
                member = self.random.choice(["level", "level", f"items[{self.index(2)}]"])
                return f"{name.text}{'.' if name.kind == 'record' else '->'}{member}"
        return name.text

    def address(self, holder: Name | None = None) -> str:
        """The address of an unsigned that stays valid for as long as `holder` lives."""
        place = self.place(self.name(*_ADDRESSABLE, outliving=holder))
        return place[1:] if place.startswith("*") else f"&{place}"

    def read(self, name: Name | None = None) -> str:
        name = name or self.name(*READABLE)
        byte = self.random.choice(["'a'", "'a'", r"'\n'"])
        match name.kind:
            case "letter":
                return f"({name.text} == {self.random.choice([byte, 'EOF'])})"
            case "text":
                return f"({name.text}[{self.index(name.length - 1)}] == {byte})"
        return self.place(name)

    def read_other(self, first: str) -> str:
        return next((other for _ in range(5) if (other := self.read()) != first), "1u")

    def value(self) -> str:
        form = self.random.choice(
            ["{k}"] * 5
            + ["{a}", "{a}", "{a} + {k}", "{a} + {b}", "{a} ^ {b}", "{a} * 2u + 1u", "{k} - {a}"]
            + ["{a} >> 1", "{a} < {b}", "{a} & 1u ? {b} : {k}"]
        )
        return self._fill(form)

    def comparison(self) -> str:
        form = self.random.choice(
            [
                *("{a}", "!{a}", "{a} & 1u", "{a} == {k}", "{a} != {k}", "{a} > 1u", "{a} < 2u"),
                *("{a} == {b}", "{a} < {b}", "({a} + {b}) % 3u == 1u"),
            ]
        )
        return self._fill(form)

    def _fill(self, form: str) -> str:
        first = self.read()
        return form.format(a=first, b=self.read_other(first), k=self.constant())
