"""Each probe really does one thing that a check does. It says what it saw, or raises."""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from merger.checking.api import check
from merger.checking.options import Options
from merger.checking.saved import prepare_folder
from merger.debugger.c.unmodified.original import OPTIONS
from merger.debugger.confinement.policy import obstacle
from merger.debugger.gdb import Gdb
from merger.debugger.tools import TARGET_ENVIRONMENT, gcc, scratch_folder
from merger.frontend.cache import cache_folder
from merger.frontend.toolchain import compiler
from merger.solver.backend import Backend, NoModel
from merger.terms import operators as op
from merger.terms.term import constant, symbol

_SECONDS = 60
_LEAST_FREE = 64 << 20
_SAMPLES = Path(__file__).with_name("samples.c")
_LIBRARIES = ("jinja2", "matplotlib", "networkx", "pycparser", "pygments", "rich", "yaml")
_IN_A_CONTAINER = "in Docker or Podman, run with --cap-add=SYS_PTRACE"


class Problem(Exception):
    """Without a `remedy`, the probe's own applies."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        self.problem, self.remedy = problem, remedy


class Scratch:
    """A scratch folder, in which the samples are built."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack

    @cached_property
    def folder(self) -> Path:
        return self._stack.enter_context(scratch_folder())

    def build(self, sample: str, *flags: str) -> Path:
        made = self.folder / sample.lower()
        plain = "-g", "-fno-pie", "-no-pie", f"-D{sample}", str(_SAMPLES), "-o", str(made)
        if errors := gcc([*plain, *flags], self.folder):
            raise Problem(_gist(errors))
        return made

    def run(self, /, *command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=TARGET_ENVIRONMENT | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
        )

    def version(self, program: str, *words: str) -> str:
        done = self.run(_found(program), *words, "--version", **os.environ)
        if done.returncode:
            raise Problem(f"{program} --version fails: {_told(done)}")
        return done.stdout.partition("\n")[0]


def _found(program: str) -> str:
    if path := shutil.which(program):
        return os.path.abspath(path)
    raise Problem(f"{program} is not on the PATH")


def _gist(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if re.search(r"\w", line)]
    telling = (line for line in lines if re.search(r"(?i)error|cannot|fatal", line))
    return next(telling, lines[0] if lines else "")[:300]


def _told(done: subprocess.CompletedProcess[str]) -> str:
    return _gist(done.stderr) or f"it ends with status {done.returncode} and says nothing"


def _system(scratch: Scratch) -> str:
    libc = " ".join(platform.libc_ver()).strip() or "a C library other than glibc"
    system = f"{platform.system()} on {platform.machine()} with {libc}"
    if not re.match(r"Linux on (x86_64|aarch64) with glibc", system):
        raise Problem(f"this is {system}")
    return system


def _temporary_folder(scratch: Scratch) -> str:
    (scratch.folder / "probe").write_bytes(b"#!/bin/sh\n")
    place, free = tempfile.gettempdir(), shutil.disk_usage(scratch.folder).free
    if free < _LEAST_FREE:
        raise Problem(f"{place} has only {free >> 20} MiB free")
    return f"{place}, with {free >> 20:,} MiB free"


def _execution(scratch: Scratch) -> str:
    (script := scratch.folder / "probe").chmod(0o700)
    try:
        scratch.run(script)
    except PermissionError:
        raise Problem(f"programs in {tempfile.gettempdir()} may not run (noexec)") from None
    return "programs in the temporary folder can run"


def _cache(scratch: Scratch) -> str:
    prepare_folder(cache_folder())
    return str(cache_folder())


def _imports(modules: Sequence[str], scratch: Scratch) -> str:
    """In a process of their own, since some print or start threads when they are loaded."""
    variables = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    done = scratch.run(sys.executable, "-c", f"import {', '.join(modules)}", **variables)
    if done.returncode:
        raise Problem(done.stderr.strip().rpartition("\n")[2] or _told(done))
    return ", ".join(map(_with_version, modules))


def _with_version(package: str) -> str:
    with suppress(PackageNotFoundError):
        return f"{package} {version(package)}"
    return package


def _z3(scratch: Scratch) -> str:
    _imports(["z3"], scratch)
    x, one = symbol("x", 8), constant(1, 8)
    questions = (op.equal(op.mul(x, factor), one) for factor in (constant(3, 8), op.add(x, one)))
    answers = [Backend().check([each], 1_000_000, _SECONDS) for each in questions]
    if answers != [{x: 171}, NoModel.UNSATISFIABLE]:
        raise Problem("z3 gives wrong answers")
    return _with_version("z3-solver")


def _gcc(scratch: Scratch) -> str:
    told = scratch.version(*compiler().command)
    scratch.build("PLAIN", "-c")
    return told


def _cc_variable(scratch: Scratch) -> str:
    if gap := compiler().gap:
        raise Problem(gap)
    return os.environ.get("CC", "").strip() or "not set, so gcc is taken from the PATH"


def _links(scratch: Scratch, static: bool = False) -> str:
    if (done := scratch.run(scratch.build("PLAIN", "-lm", *["-static"] * static))).returncode:
        raise Problem(f"a linked program does not run: {_told(done)}")
    return f"a {'static ' * static}program links and runs"


def _gdb(scratch: Scratch) -> str:
    told = scratch.version("gdb")
    with closing(Gdb(scratch.folder)) as gdb:
        gdb.commands(["-list-features"])
    return told


def _ptrace(scratch: Scratch) -> str:
    if not (done := scratch.run(scratch.build("TRACED"))).returncode:
        return "a process may trace its child"
    problem, status = f"ptrace is refused ({_told(done)})", _read("/proc/self/status")
    scope = _read("/proc/sys/kernel/yama/ptrace_scope").strip()
    if re.search(r"TracerPid:\s*[1-9]", status):
        raise Problem(problem, "do not run merger under strace -f or a debugger")
    if scope in ("2", "3"):
        how = "sudo sysctl kernel.yama.ptrace_scope=1"
        if scope == "3":
            how = "set kernel.yama.ptrace_scope=1 in /etc/sysctl.d, and reboot"
        raise Problem(f"{problem}; Yama's ptrace_scope is {scope}", how)
    if re.search(r"Seccomp:\s*2", status):
        raise Problem(
            f"{problem}; a seccomp filter is in force",
            f"allow ptrace in the filter; {_IN_A_CONTAINER}",
        )
    raise Problem(problem)


def _confinement(scratch: Scratch) -> str:
    if reason := obstacle():
        raise Problem(reason)
    return "the kernel can keep a target from changing files"


def _read(path: str) -> str:
    with suppress(OSError):
        return Path(path).read_text(errors="replace")
    return ""


def _debugging(scratch: Scratch) -> str:
    program = scratch.build("PLAIN")
    with closing(Gdb(scratch.folder)) as gdb:
        gdb.commands([f"-file-exec-and-symbols {program.name}", "-break-insert *main"])
        gdb.restart()
        if (reason := (gdb.wait(_SECONDS) or {}).get("reason")) != "breakpoint-hit":
            raise Problem(f"a program does not stop at its breakpoint ({reason or 'no answer'})")
    return "gdb stops a program at a breakpoint"


def _sanitizer(name: str, symptom: str, scratch: Scratch) -> str:
    program = scratch.build(name.upper(), f"-fsanitize={'address' if name == 'leak' else name}")
    leaks = {"ASAN_OPTIONS": "symbolize=0:detect_leaks=1"} if name == "leak" else {}
    done = scratch.run(program, **OPTIONS | leaks)
    if re.search(f"(Sanitizer|runtime error): (detected memory )?{symptom}", done.stderr):
        return f"it reports a planted {symptom}"
    hint = "lift `ulimit -v`: the sanitizers reserve terabytes" if "ulimit" in done.stderr else ""
    raise Problem(f"it does not report a planted {symptom}: {_told(done)}", hint)


def _valgrind(scratch: Scratch) -> str:
    told = scratch.version("valgrind")
    program = shutil.which("valgrind.bin") or _found("valgrind")
    done = scratch.run(program, "-q", "--vgdb=no", scratch.build("UNSET"))
    if "uninitialised" not in done.stderr:
        raise Problem(f"it does not report a planted read: {_told(done)}")
    return told


def _finds(file: str, text: str, kind: str, scratch: Scratch) -> str:
    (path := scratch.folder / file).write_text(text)
    report = check(path, Options(time_limit=_SECONDS))
    if report.interrupted:
        raise KeyboardInterrupt
    if [finding.kind for finding in report.findings] != [kind]:
        raise Problem("; ".join([f"a planted {kind} is not found", *report.incomplete_because]))
    return f"a planted {kind} is found and confirmed"


@dataclass(frozen=True)
class Probe:
    name: str
    attempt: Callable[[Scratch], str]
    remedy: str
    needs: tuple[str, ...] = ()
    language: str | None = "c"
    without: str = ""
    """What is lost if it fails, for something that checks can do without."""


def _install(package: str) -> str:
    return f"install or reinstall it; on Debian or Ubuntu: sudo apt-get install {package}"


_TEMPORARY = "temporary folder"
_SANITIZERS = (
    "install gcc's {0}: it comes with gcc on Debian or Ubuntu; on Fedora: sudo dnf install {0}"
)
_AGAIN = "install merger again, into a fresh virtual environment"
_C = "#include <stdio.h>\nint main(void) { return 100 / (getchar() - 42); }\n"
_PYTHON = "def share(n: int) -> int:\n    return 100 // (n - 42)\n"

PROBES = (
    Probe("system", _system, "use Linux with glibc on x86-64 or AArch64, as in a Debian container"),
    Probe(_TEMPORARY, _temporary_folder, "make room, or set TMPDIR to another folder", (), None),
    Probe("execution", _execution, "set TMPDIR to a folder not mounted noexec", (_TEMPORARY,)),
    Probe(
        "cache",
        _cache,
        "set XDG_CACHE_HOME to a folder that you can write to",
        language=None,
        without="each check takes a few seconds longer",
    ),
    Probe(
        "confinement",
        _confinement,
        "use a kernel with Landlock, and allow it and seccomp in a container's filter",
        language=None,
        without="libraries, extension modules and SQLite run only with --allow-effects",
    ),
    Probe("libraries", partial(_imports, _LIBRARIES), _AGAIN, (_TEMPORARY,), None),
    Probe("z3", _z3, "pip install --force-reinstall z3-solver", (_TEMPORARY,), None),
    Probe("gcc", _gcc, f"correct CC if it is set, or {_install('gcc libc6-dev')}", (_TEMPORARY,)),
    Probe(
        "CC",
        _cc_variable,
        "unset CC, or set it to a gcc for this machine",
        ("gcc",),
        without="no C check is complete",
    ),
    Probe("linker", _links, _install("binutils libc6-dev"), ("gcc", "execution")),
    Probe(
        "static libc",
        partial(_links, static=True),
        "install libc.a: libc6-dev on Debian or Ubuntu, glibc-static on Fedora",
        ("linker",),
        without="each run of a program starts more slowly",
    ),
    Probe("addr2line", lambda s: s.version("addr2line"), _install("binutils"), (_TEMPORARY,)),
    Probe("gdb", _gdb, _install("gdb"), (_TEMPORARY,)),
    Probe(
        "ptrace",
        _ptrace,
        f"{_IN_A_CONTAINER}; with SELinux: sudo setsebool deny_ptrace off; emulators lack it",
        ("linker",),
    ),
    Probe("breakpoints", _debugging, f"{_install('gdb')}; {_IN_A_CONTAINER}", ("gdb", "ptrace")),
    Probe(
        "ASan",
        partial(_sanitizer, "address", "heap-buffer-overflow"),
        _SANITIZERS.format("libasan"),
        ("linker",),
    ),
    Probe(
        "UBSan",
        partial(_sanitizer, "undefined", "signed integer overflow"),
        _SANITIZERS.format("libubsan"),
        ("linker",),
    ),
    Probe(
        "LSan",
        partial(_sanitizer, "leak", "leak"),
        _IN_A_CONTAINER,
        ("ASan", "ptrace"),
        without="leaks are not confirmed on the unmodified program",
    ),
    Probe(
        "valgrind",
        _valgrind,
        _install("valgrind"),
        ("linker",),
        without="uninitialised reads are not confirmed on the unmodified program",
    ),
    Probe(
        "C check",
        partial(_finds, "sample.c", _C, "division-by-zero"),
        f"lift `ulimit -v` if it is set, or {_AGAIN}",
        ("system", "libraries", "z3", "addr2line", "breakpoints", "ASan", "UBSan"),
    ),
    Probe(
        "Python check",
        partial(_finds, "sample.py", _PYTHON, "ZeroDivisionError"),
        _AGAIN,
        ("libraries", "z3"),
        "python",
    ),
    Probe(
        "cluster extra",
        partial(_imports, ["distributed"]),
        "install merger with its extra: pip install '.[cluster]' in its source folder",
        (_TEMPORARY,),
        None,
        without="--scheduler cannot be used",
    ),
    Probe(
        "db extra",
        partial(_imports, ["sqlalchemy", "psycopg"]),
        "install merger with its extra: pip install '.[db]' in its source folder",
        (_TEMPORARY,),
        "python",
        without="`merger queries` cannot be used",
    ),
)
