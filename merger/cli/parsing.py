"""From a command's words to the values of its flags, and from those to options."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from merger.checking.flag import Flag, refuse_foreign
from merger.checking.languages import language_of
from merger.checking.options import FLAGS, Options, refuse_contradictions
from merger.frontend.source import InputError
from merger.reports.terminal.streams import complain, emit

_MOST_CORES = 4
"""Without `--jobs`. Each takes about 200 MB."""
_OF_ONE_PROCESS = "jobs", "scheduler", "paper", "html", "stats", "emit_smt"
"""With any of these, a check does not spread over the cores unasked."""


class Parser(argparse.ArgumentParser):
    """It fills in no default, so that a settings file can."""

    def __init__(self, prog: str, flags: Sequence[Flag], **more: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, formatter_class=formatter, allow_abbrev=False, **more)
        self._flags, headed, shown = flags, cache(self.add_argument_group), [prog, "[FLAG ...]"]
        for flag in flags:
            add = (headed(flag.group) if flag.group else self).add_argument
            form: dict[str, Any] = {"metavar": flag.metavar or None, "type": flag.type}
            if not flag.word.startswith("-"):
                add(flag.word, nargs="*" if flag.default == () else "?", help=flag.help, **form)
                shown.append(flag.metavar + " ..." * (flag.default == () and not flag.required))
                continue
            form |= {"choices": flag.choices or None}
            if flag.default is False:
                form = {"action": "store_true", "default": None}
            elif flag.default == ():
                form |= {"action": "append"}
            add(flag.word, dest=flag.name, help=_help(flag), **form)
            shown += [flag.usage] * flag.required
        self.usage = self.usage or " ".join(shown)

    def given(self, words: Sequence[str]) -> dict[str, Any]:
        """The values of the flags among `words`, by name."""
        # Intermixed parsing lets files follow flags, as with gcc, but it loses a leading `--`.
        parse = self.parse_known_args if "--" in words else self.parse_known_intermixed_args
        parsed, unknown = parse(words)
        if unknown:
            self.reject(unknown[0], [flag.word for flag in self._flags if flag.word[0] == "-"])
        return {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in vars(parsed).items()
            if value not in (None, [])
        }

    def error(self, message: str) -> NoReturn:
        # A mistyped flag is echoed with its value, which may be a database's URL.
        message = re.sub(r"(://[^\s:/]*:).*(?=@)|(password=)\S*", r"\1\2***", message)
        raise InputError(message + f" (see `{self.prog} --help`)")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        emit("")  # flushes the help now, while a closed pipe can still be handled
        super().exit(status, message)

    def reject(self, word: str, known: Sequence[str], what: str = "argument") -> NoReturn:
        from difflib import get_close_matches

        close = get_close_matches(word.partition("=")[0], known, n=1, cutoff=0.75)
        what = "flag" if word.startswith("-") else what
        self.error(f"unknown {what} {word}" + (f"; did you mean {close[0]}?" if close else ""))


def _help(flag: Flag) -> str:
    text = flag.help
    if len(flag.languages) == 1 and flag.languages[0] not in flag.group:
        text = f"for {flag.languages[0]}: {text}"
    if type(flag.default) in (int, float, str):
        text += f" (default: {str(flag.default).removesuffix('.0')})"
    return text


def targets_of(arguments: argparse.Namespace) -> list[str]:
    project: Path | None = arguments.project
    if project is None and not arguments.files:
        raise InputError("give a FILE to check, or a project's build folder with -p")
    if project and project.suffix != ".json":
        project /= "compile_commands.json"
    return [*([str(project)] if project else []), *arguments.files]


def paths_of(targets: Sequence[str], options: Options) -> list[str]:
    """With the path of a Python module in place of its name."""
    if language_of(targets) == "C":
        return list(targets)

    from merger.checking.python.locating import located

    return [located(targets[0], options.python)]


def coverage_of(given: Mapping[str, Any], default: str) -> str:
    coverage: str = given.get("coverage", "path" if "no_merge" in given else default)
    if "no_merge" in given and coverage != "path":
        raise InputError(f"--no-merge means --coverage path, not --coverage {coverage}")
    return coverage


def options_of(arguments: argparse.Namespace, targets: Sequence[str]) -> Options:
    given = arguments.given
    refuse_foreign((flag for flag in arguments.flags if flag.name in given), language_of(targets))
    refuse_contradictions(given)
    chosen = {name: given[name] for name in FLAGS if name in given}
    chosen["coverage"] = coverage_of(given, Options.coverage)
    if language_of(targets) == "Python":
        from merger.checking.python.environment import usual_interpreter

        if "python" not in given:
            chosen["python"] = usual_interpreter(targets[0], lambda it: complain(f"warning: {it}"))
        if given.keys().isdisjoint(_OF_ONE_PROCESS):
            chosen["cores"] = min(len(os.sched_getaffinity(0)), _MOST_CORES)
    return Options(
        **chosen,
        keep_calls="emit_tests" in given,
        keep_lines="lcov" in given,
        fixes_stdin="stdin_bytes" in chosen,
    )
