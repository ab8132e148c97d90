"""The declaration of a flag. The parser, the help, the settings file and the checks follow it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from merger.checking.languages import Language
from merger.frontend.source import InputError


@dataclass(frozen=True)
class Flag:
    """A `default` of False makes it a switch, and one of () lets it be repeated."""

    usage: str
    """As in `--jobs N`. One without dashes is an argument, as in `files FILE`."""
    help: str
    default: Any = None
    _: KW_ONLY
    dest: str = ""
    """Its `name`, if that is not the flag's own word."""
    group: str = ""
    """Its heading in the help."""
    convert: Callable[[str], Any] = str
    choices: Sequence[str] = ()
    within: tuple[int, int | None] | None = None
    """The least and the greatest value, which makes it a whole number."""
    takes: tuple[str, Callable[[Any], object]] | None = None
    """What a value must be, in words and as a test."""
    required: bool = False
    languages: tuple[Language, ...] = ()
    """If there are any, it describes a program in one of them, and not the search."""
    instead: str = ""
    """What to do in the other language."""
    only_read: bool = False
    """Any other path may be written to."""
    needs_trust: bool = False
    """Whether it starts a program, lifts the sandbox, names a server or fills a folder."""

    @property
    def word(self) -> str:
        return self.usage.partition(" ")[0]

    @property
    def metavar(self) -> str:
        return self.usage.partition(" ")[2]

    @property
    def name(self) -> str:
        return self.dest or self.word.lstrip("-").replace("-", "_")

    @property
    def type(self) -> Callable[[str], Any]:
        return int if self.within and self.convert is str else self.convert

    def check(self, value: Any) -> None:
        """Raises InputError for a value that the flag does not take."""
        if value is None:
            return
        if self.choices and value not in self.choices:
            choices = ", ".join(self.choices)
            raise InputError(f"unknown {self.name} {value!r}; choose from {choices}")
        least, most = self.within or (value, None)
        if self.within and (value < least or (most is not None and value > most)):
            allowed = f"at least {least}" if most is None else f"from {least} to {most}"
            raise InputError(f"{self.word} must be {allowed}, not {value}")
        for item in value if self.default == () else [value]:
            if self.takes and not self.takes[1](item):
                raise InputError(f"{self.word} takes {self.takes[0]}, not {item!r}")

    def suits(self, language: Language) -> bool:
        return not self.languages or language in self.languages


def refuse_foreign(flags: Iterable[Flag], language: Language) -> None:
    for flag in flags:
        if not flag.suits(language):
            problem = f"{flag.word} is for {flag.languages[0]}, and the target is {language}"
            raise InputError(f"{problem}; {flag.instead}" if flag.instead else problem)
