"""Sorts the words of a compiler's command by what they do to the program.

A flag is passed on, known to be harmless, or a difference between the build and the check. Only
listed flags are passed on, so none can run a program or write a file.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from merger.frontend import limits
from merger.frontend.source import InputError
from merger.frontend.toolchain import LAUNCHERS, compiler

_FOLDERS = ("-I", "-iquote", "-isystem", "-idirafter")
_FILES = ("-include", "-imacros")
_JOINED_OR_NOT = re.compile(
    rf"({'|'.join((*_FOLDERS, *_FILES))}|-isysroot|-M[FTQJ]|-[DUxoBLl])(.*)", re.DOTALL
)
_SEPARATE = re.compile(r"-(X\w+|wrapper|specs|include-pch|mllvm|target|arch|z|-param|-sysroot)")
MACRO = re.compile(r"[^\W\d][\w$]*([=(].*)?")
_MOST_RESPONSE_FILES = 100
"""Far more than a build has, so it only stops a file that names itself."""


def _any_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns.split()), re.DOTALL)


_PASSED = _any_of(r"""
    -std=(c|gnu|iso9899:)\d\w+  -ansi  -trigraphs  -nostdinc  -ffreestanding  -fhosted
    -f(un)?signed-char  -f(no-)?(wrapv|short-enums|common|gnu89-inline|asm|permissive)
    -fno-builtin(-\w+)?  -finput-charset=[\w-]+  -fdollars-in-identifiers
    -ftrivial-auto-var-init=\w+
""")
_SYNONYMS = {
    "-pthread": "-D_REENTRANT",
    "-fno-unsigned-char": "-fsigned-char",
    "-fno-signed-char": "-funsigned-char",
    "-fno-strict-overflow": "-fwrapv",
    "-fstrict-overflow": "-fno-wrapv",
    "-ftrapv": "-fno-wrapv",
    # The spellings that older gccs know too.
    "-std=c23": "-std=c2x",
    "-std=gnu23": "-std=gnu2x",
    "-std=iso9899:2024": "-std=c2x",
}
# Since gcc 14 these are errors unless the build says otherwise.
_TOLERATED = re.compile(
    r"-Wno-(?:error=)?(implicit(?:-int|-function-declaration)?|int-conversion|return-mismatch"
    r"|incompatible-pointer-types|declaration-missing-parameter-type)"
)
_DEFINING = _any_of(r"""
    -O[0-9sgz]?  -f(no-)?(pic|PIC|pie|PIE|inline|exceptions|trapping-math)
    -f(no-)?stack-protector(-all|-strong|-explicit)?  -fcf-protection(=\w+)?
    -f(no-)?rounding-math  -fsignaling-nans  -ffp-contract=(fast|off|on)  -mcmodel=\w+
""")
_PROCESSOR = _any_of(r"""
    -m(arch|cpu)=[\w.+-]+  -mno-(avx\w*|fma|sse[34][\w.]*)
    -m(s?sse[\d.a]*|avx\w*|mmx|bmi2?|fma|f16c|aes|vaes|sha|pclmul|popcnt|lzcnt|crc32|cx16|adx)
    -m(movbe|rdrnd|rdseed|xsave|gfni|vpclmulqdq|prfchw|shstk)
""")
_HARMLESS = _any_of(r"""
    -[cSvwsgpHQ]  -pg  -pipe  -save-temps(=\w+)?  -M(M?D|[PFTQJ].*)  -include-pch.*  --param.*
    -W(?![lp],).*  -Xassembler.*  --?pedantic(-errors)?  -Qunused-arguments  --coverage
    -g(\d|gdb\d?|dwarf.*|z.*|split-dwarf|full|line-tables-only|(no-)?(record|column|strict)-.*)
    -[lL].*  -(no-)?pie  -shared  -rdynamic  -static(-\w+)?  -fuse-ld=.*
    -specs=.*/redhat-(hardened|annobin)-\w+  -fplugin=annobin  (--sysroot[=\s]|-isysroot\s)/
    -f(no-)?(diagnostics|message|show|color|caret|ansi-escape|macro-backtrace|dump|opt-info).*
    -f(max-errors|error-limit|tabstop|track-macro-expansion|random-seed|visibility)=.*
    -f(debug|file|macro|profile)-prefix-map=.*  -fexec-charset=(?i:utf-?8)
    -f(no-)?(lto|fat-lto|use-linker-plugin|whole-program|profile|test-coverage|coverage|pch).*
    -f(no-)?(tree|ipa|inline|align|unroll|loop|sched|reorder|gcse|graphite|var-tracking)-?.*
    -f(no-)?(omit-frame-pointer|optimize-sibling-calls|strict-aliasing|plt|ident|builtin)
    -f(no-)?((function|data)-sections|(asynchronous-)?unwind-tables|dwarf2-cfi-asm|jump-tables)
    -f(no-)?(stack-(clash-protection|check|usage)|semantic-interposition|toplevel-reorder)
    -f(no-)?(delete-null-pointer-checks|wrapv-pointer|zero-initialized-in-bss|merge-constants)
    -f(no-)?(aggressive-loop-optimizations|strength-reduce|expensive-optimizations|peel-loops)
    -f(no-)?((slp-)?vectorize|analyzer|record-gcc-switches|working-directory|addrsig|hardened)
    -f(no-)?(eliminate-unused-debug-\w+|keep-inline-functions|visibility-inlines-hidden|rtti)
    -f(no-)?sanitize-.*  -fno-sanitize=.*  -fsigned-bitfields  -fno-unsigned-bitfields
    -fno-(fast-math|finite-math-only|unsafe-math-optimizations|short-wchar|ms-extensions|openmp)
    -fsigned-zeros  -fopenmp-simd
    -f(fp-contract|excess-precision|tls-model|zero-call-used-regs)=.*
    -fmath-errno  -no-canonical-prefixes  -fno-canonical-system-headers
    -fstrict-flex-arrays(=\d)?  -fzero-init-padding-bits=.*
    -m(64|fpmath=sse|little-endian|abi=(sysv|lp64)|stackrealign|(no-)?outline-atomics)
    -m(no-)?(omit-leaf-frame-pointer|red-zone|vzeroupper)
    -m(tune|tls-dialect|branch-protection|prefer-vector-width|indirect-branch)=.*
    -m(function-return|harden-sls)=.*
""")
_LINKER = re.compile(r"-Wl,.*|-(Xlinker|z) .*")
_HARMLESS_TO_LINK = re.compile(
    r"-z .*|-Wl(,(-z,?\w+|-O\d|-rpath[,=][^,]*|--(no-)?(as-needed|gc-sections|undefined)"
    r"|--(build-id|hash-style|sort-common|export-dynamic)[^,]*))+"
)
_FLOATS = r"\b(float|double)(_t)?\b|\d\.\d|math\.h|__FAST_MATH__|__FINITE_MATH_ONLY__"
_SIGNS = {
    r"-Ofast|-f(fast-math|finite-math-only|(unsafe|associative|reciprocal)-math.*)": _FLOATS,
    r"-f(no-signed-zeros|single-precision-constant)|-mfpmath=.*|-mlong-double-\d+": _FLOATS,
    r"-fno-math-errno": r"\bE(DOM|RANGE)\b|math_errhandling|__NO_MATH_ERRNO__",
    r"-fopenmp(=\w+)?": r"\b(_OPENMP|omp)",
    r"-fsanitize=.*": r"__SANITIZE_|__has_feature",
}
_VERSION_SIGNS = (
    r"__GNUC_(MINOR|PATCHLEVEL|PREREQ)|__GNUC__\s*[-+*<>=!]|[<>=]\s*__GNUC__|__VERSION__"
)
_CLANG_SIGNS = rf"__clang|__llvm__|__has_(feature|extension)|{_VERSION_SIGNS}"
_COMPILER = re.compile(r"(?:(.+)-)?(gcc|cc|clang|c89|c99)(?:-[\d.]+)?")


class Difference(NamedTuple):
    """Between the build and the check."""

    what: str
    sign: str = ""
    """If there is one, a program can tell the difference only if its text matches this pattern."""


@dataclass
class Flags:
    passed: list[str] = field(default_factory=list)
    defining: list[str] = field(default_factory=list)
    """To a correct program, these only change the predefined macros."""
    processor: list[str] = field(default_factory=list)
    """These allow more instructions, and define macros that say so."""
    differences: list[Difference] = field(default_factory=list)
    language: str = ""
    output: str = ""
    links: bool = True


def read_command(words: Sequence[str], folder: str) -> tuple[str, Flags]:
    """The compiler's name, and its flags. Raises ValueError if one of them is malformed."""
    while words[1:] and os.path.basename(words[0]) in LAUNCHERS:
        words = words[1:]
    flags = read_flags(words[1:], folder)
    program = os.path.join(folder, words[0]) if os.sep in words[0] else words[0]
    dated = not any(flag.startswith(("-std=", "-ansi")) for flag in flags.passed)
    flags.differences[:0] = _other_compiler(program, compiler().command[0], dated)
    return os.path.basename(program), flags


def read_flags(words: Sequence[str], folder: str) -> Flags:
    """Those in `CC` come first, as they would in a build."""
    flags = Flags()
    given = _expanded(words, folder)
    options = [*_options(_expanded(compiler().flags, "")), *_options(given)]
    flags.links = ("-c", "") not in options
    for flag, value in options:
        whole = f"{flag} {value}".strip()
        if flag == "-x":
            flags.language = "" if value == "none" else value
        elif flag == "-o":
            flags.output = value
        elif passed := _passed(flag, value, folder):
            flags.passed += passed
        elif _DEFINING.fullmatch(whole):
            flags.defining.append(whole)
        elif _PROCESSOR.fullmatch(whole):
            flags.processor.append(whole)
        elif not _is_harmless(whole, flags.links):
            flags.differences.append(left_out(whole, _sign_of(whole)))
            flags.defining += ["-O3"] * (whole == "-Ofast")
    return flags


def sign_of_optimization(option: str) -> str | None:
    """For an option of gcc's `optimize` pragma or attribute. None if it is harmless."""
    prefix = "-O" if option.isdigit() else "-" if option.startswith("O") else "-f"
    flag = option if option.startswith("-") else prefix + option
    return None if _DEFINING.fullmatch(flag) or _HARMLESS.fullmatch(flag) else _sign_of(flag)


def _sign_of(flag: str) -> str:
    return next((sign for pattern, sign in _SIGNS.items() if re.fullmatch(pattern, flag)), "")


def left_out(flag: str, sign: str = "") -> Difference:
    return Difference(f"it is built with {flag}, but checked without", sign)


def short_path(path: str) -> str:
    """One name for each file, short if the file is under the working directory."""
    real = os.path.realpath(path)
    short = os.path.relpath(real)
    return real if short.split(os.sep)[0] == os.pardir else short


def as_argument(path: str) -> str:
    """`path`, spelled so that gcc takes it for neither an option nor a file of options."""
    return f"./{path}" if path.startswith(("-", "@")) else path


def _expanded(words: Sequence[str], folder: str) -> Iterator[str]:
    """As in gcc, a response file may name others, and one that cannot be read stays a word."""
    pending, files = list(reversed(words)), 0
    while pending:
        if not (word := pending.pop()).startswith("@"):
            yield word
            continue
        if (files := files + 1) > _MOST_RESPONSE_FILES:
            raise ValueError(f"it has more than {_MOST_RESPONSE_FILES} response files")
        try:
            data = limits.read_file(os.path.join(folder, word[1:]), limits.MANIFEST)
        except InputError:
            yield word
            continue
        if b"\0" in data:
            raise ValueError(f"{word[1:]} holds a null character")
        pending += reversed(shlex.split(os.fsdecode(data)))


def _options(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    """Each flag with its value. Those that are handed on to the preprocessor come last."""
    handed: list[str] = []
    for flag, value in _pairs(words):
        if flag in ("-Xpreprocessor", "-Xclang"):
            handed.append(value)
        elif flag.startswith("-Wp,"):
            handed += flag.split(",")[1:]
        elif flag.startswith(("-", "@")):
            yield flag, value
    if handed:
        yield from _options(iter(handed))


def _pairs(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    for word in words:
        flag, joined = word, ""
        if not _SEPARATE.fullmatch(word):
            if not (found := _JOINED_OR_NOT.fullmatch(word)):
                yield word, ""
                continue
            flag, joined = found.groups()
        if (value := joined or next(words, None)) is None:
            raise ValueError(f"{word} has no value")
        yield flag, value


def _passed(flag: str, value: str, folder: str) -> list[str]:
    if flag in (*_FOLDERS, *_FILES) and value != "-":
        path = os.path.join(folder, value)
        # A file that is not in the command's folder is looked for like any other header.
        known = flag in _FOLDERS or os.path.exists(path)
        return [flag, as_argument(short_path(path) if known else value)]
    if flag in ("-D", "-U"):
        if not MACRO.fullmatch(value):
            raise ValueError(f"{flag} takes a macro, not {value!r}")
        return [flag + value]
    if found := _TOLERATED.fullmatch(flag):
        return [f"-Wno-{found[1]}"]
    flag = re.sub("^--std=", "-std=", flag)
    return [_SYNONYMS[flag]] if flag in _SYNONYMS else [flag] * bool(_PASSED.fullmatch(flag))


def _is_harmless(flag: str, links: bool) -> bool:
    if _LINKER.fullmatch(flag):
        return not links or bool(_HARMLESS_TO_LINK.fullmatch(flag))
    if found := re.fullmatch(r"--?target[= ](.*)", flag):
        return _is_this_machine(found[1])
    return bool(_HARMLESS.fullmatch(flag))


def _is_this_machine(triple: str) -> bool:
    return bool(re.fullmatch(rf"{os.uname().machine}(-\w+)?-linux(-gnu)?", triple))


@cache
def _other_compiler(program: str, ours: str, dated: bool) -> list[Difference]:
    """It is judged by its name, and never run. If `dated`, its age decides the C standard."""
    real = os.path.realpath(shutil.which(program) or program)
    if real == os.path.realpath(ours):
        return []
    name = os.path.basename(program)
    what = f"it is built with {program}, but checked with {ours}"
    found = _COMPILER.fullmatch(name)
    if not found or (found[1] and not _is_this_machine(found[1])):
        return [Difference(what)]
    standard = "|__STDC_VERSION__" * dated
    if "clang" in name or "clang" in os.path.basename(real):
        return [Difference(what, _CLANG_SIGNS + standard)]
    if program in ("cc", "gcc") or os.path.basename(real) in LAUNCHERS:
        return []
    return [Difference(f"{what}, since CC does not name it", _VERSION_SIGNS + standard)]
