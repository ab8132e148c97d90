"""Everything that the front end asks gcc."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace

from merger.frontend import limits
from merger.frontend.c.flags import MACRO, as_argument
from merger.frontend.cache import Entry, toolchain
from merger.frontend.compiler import run_compiler
from merger.frontend.source import InputError, Position
from merger.frontend.toolchain import compiler, macros_in

_DIAGNOSTIC = re.compile(
    r"^(.*?):(?:(\d+):)?(?:(\d+):)? (?:fatal |internal compiler )?error: (.*)$", re.MULTILINE
)
_ENTERED = re.compile(r'\n# 1 "([^<\n].*)" 1')
_WIDE_TEXT = re.compile(rb"\xff\xfe|(\0\0)?\xfe\xff|\0{0,3}([\t-~]\0{1,3}){4}")
_DATA_MODEL = {
    "__CHAR_BIT__": "8",
    "__SIZEOF_SHORT__": "2",
    "__SIZEOF_INT__": "4",
    "__SIZEOF_LONG__": "8",
    "__SIZEOF_LONG_LONG__": "8",
    "__SIZEOF_POINTER__": "8",
    "__SIZEOF_LONG_DOUBLE__": "16",
    "__SIZEOF_WCHAR_T__": "4",
    "__BYTE_ORDER__": "__ORDER_LITTLE_ENDIAN__",
}


@dataclass(frozen=True, slots=True)
class Target:
    """What differs between the LP64 little-endian machines, or with a file's flags."""

    x86_64: bool
    char_signed: bool
    wchar_signed: bool
    long_double_digits: int
    signed_wraps: bool = False
    short_enums: bool = False
    common: bool = False
    """Tentative definitions in several files are one object."""
    gnu_inline: bool = False
    gnu_keywords: bool = True
    standard: int = 201710
    """The value of `__STDC_VERSION__`, or 0 for C89."""
    gcc: int = 12

    @property
    def c23(self) -> bool:
        """gcc 13 is the first whose C23 has the new keywords and the new meaning of `f()`."""
        return self.standard > 201710 and self.gcc >= 13


def predefined(flags: Sequence[str] = ()) -> dict[str, str]:
    """gcc's own macros under `flags`, which name no file. Raises InputError if it refuses them."""

    def ask() -> bytes:
        return _succeed(_gcc(["-E", "-dM", "-w", *flags], os.devnull), os.devnull).encode("latin-1")

    return macros_in(Entry("macros", toolchain(), *flags).get(ask))


def language_flags(flags: Sequence[str]) -> list[str]:
    """No value of a flag begins with a dash: see `as_argument`."""
    return [flag for flag in flags if flag.startswith(("-std=", "-ansi", "-f"))]


def read_target(flags: Sequence[str] = ()) -> Target:
    def chosen(name: str, default: bool) -> bool:
        given = [flag for flag in flags if flag in (f"-f{name}", f"-fno-{name}")]
        return given[-1] == f"-f{name}" if given else default

    target = target_of(predefined(language_flags(flags)))
    return replace(
        target,
        signed_wraps=chosen("wrapv", False),
        short_enums=chosen("short-enums", False),
        common=chosen("common", target.gcc < 10),
        gnu_keywords=chosen("asm", target.gnu_keywords),
    )


def target_of(macros: dict[str, str]) -> Target:
    for name, value in _DATA_MODEL.items():
        if macros.get(name) != value:
            raise InputError(
                "only 64-bit little-endian targets (LP64) are supported, "
                f"but gcc defines {name} as {macros.get(name, 'nothing')}"
            )
    digits = int(macros["__LDBL_MANT_DIG__"])
    if digits not in (64, 113):
        raise InputError(f"gcc's long double, with {digits} binary digits, is not supported")
    return Target(
        x86_64="__x86_64__" in macros,
        char_signed="__CHAR_UNSIGNED__" not in macros,
        wchar_signed="unsigned" not in macros["__WCHAR_TYPE__"],
        long_double_digits=digits,
        gnu_inline="__GNUC_GNU_INLINE__" in macros,
        gnu_keywords="__STRICT_ANSI__" not in macros,
        standard=int(macros.get("__STDC_VERSION__", "0").rstrip("L")),
        gcc=int(macros.get("__GNUC__", "0")),
    )


def options(include_dirs: Sequence[str], defines: Sequence[str]) -> list[str]:
    for define in defines:
        if not MACRO.fullmatch(define):
            raise InputError(f"cannot define {define!r}: expected NAME or NAME=VALUE")
    return [f"-I{as_argument(folder or '.')}" for folder in include_dirs] + [
        f"-D{define}" for define in defines
    ]


def preprocess(path: str, flags: Sequence[str]) -> str:
    """The output of `gcc -E`, with one character for each byte."""
    limits.check_file(path, limits.SOURCE)
    return _succeed(_compile("-E", path, flags), path)


def entered(text: str) -> list[str]:
    """The headers in the output of `gcc -E`."""
    return [os.fsdecode(name.encode("latin-1")) for name in dict.fromkeys(_ENTERED.findall(text))]


def standard_folders() -> tuple[str, ...]:
    """Where gcc looks for headers by itself. Each is a real path with a final slash."""
    told = Entry("folders", toolchain()).get(lambda: _gcc(["-E", "-Wp,-v"], os.devnull).stderr)
    folders = re.findall(r"(?m)^ (/.*)", os.fsdecode(told))
    return tuple(os.path.realpath(folder) + os.sep for folder in folders)


def first_error(path: str, flags: Sequence[str]) -> InputError | None:
    """Why gcc rejects the file, if it does."""
    run = _compile("-fsyntax-only", path, flags)
    return _diagnosis(run, path) if run.returncode else None


def _compile(mode: str, path: str, flags: Sequence[str]) -> subprocess.CompletedProcess[bytes]:
    # Without -dumpbase, gcc hands the file's bare name on to cc1, which would expand an `@name`.
    plain = ["-w", "-fdiagnostics-color=never", "-fno-diagnostics-show-caret", "-dumpbase", "c"]
    return _gcc([mode, *plain, "-fmax-errors=1", *flags], path)


def _gcc(flags: list[str], path: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return run_compiler([*compiler().command, *flags, "-x", "c", as_argument(path)], path)
    except OSError as error:
        raise InputError(f"cannot run gcc: {error.strerror}") from None


def _succeed(run: subprocess.CompletedProcess[bytes], path: str) -> str:
    if run.returncode:
        raise _diagnosis(run, path)
    return run.stdout.decode("latin-1")


def _diagnosis(run: subprocess.CompletedProcess[bytes], path: str) -> InputError:
    output = os.fsdecode(run.stderr)
    # The path may hold newlines and colons, and no other text holds a null character.
    found = _DIAGNOSTIC.search(re.sub(f"(?m)^{re.escape(as_argument(path))}:", "\0:", output))
    if not found:
        reason = output.strip().partition("\n")[0] or f"exit status {run.returncode}"
        return InputError(f"gcc failed on {path}: {reason}")
    file, line, column, message = found.groups()
    if not line:
        return InputError(f"{path}: {message}")
    file = path if file == "\0" else file
    if _WIDE_TEXT.match(limits.read_source(file)):
        return InputError(f"{file}: gcc cannot read UTF-16 or UTF-32; save the file as UTF-8")
    return InputError(message, Position(file, int(line), int(column or 1)))
