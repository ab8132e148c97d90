"""How each tool is run, and what it answered. Every time includes start-up and compilation."""

from __future__ import annotations

import ast
import json
import math
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from benchmarks.processes import Finished, Trial, new_trial
from benchmarks.programs import HERE, Answer, Fault, Program, judge
from merger.checking.options import INTERPOLATIONS, Options
from merger.frontend.source import InputError

SUPPORT = HERE / "support"
MERGER = (sys.executable, "-m", "merger")
THIS_CHECKOUT = {
    "PYTHONPATH": os.pathsep.join(filter(None, [str(HERE.parent), os.environ.get("PYTHONPATH")]))
}
_GRACE_SECONDS = 10
"""For a tool that stops by itself at the limit, to write its results."""
_DEFAULTS = Options()


def _nothing(trial: Trial) -> Answer:
    return Answer(seconds=trial.seconds, peak_bytes=trial.peak_bytes)


def _no_result(trial: Trial, done: Finished) -> Answer:
    return replace(_nothing(trial), failure="" if done.status is None else done.last_words)


def merger(
    program: Program,
    limit: float,
    flags: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
) -> Answer:
    entry = ":target" if program.language == "Python" else ""
    command = [*MERGER, "check", *(f"{path}{entry}" for path in program.sources)]
    command += [*program.compiler_flags, *program.arguments, *flags]
    command += ["--stats", "--format", "json", "--time-limit", str(limit)]
    with new_trial() as trial:
        done = trial.run(command, limit + _GRACE_SECONDS, {**THIS_CHECKOUT, **(variables or {})})
    if done.status not in (0, 1, 3) or not done.stdout:
        return _no_result(trial, done)
    report = json.loads(done.stdout)
    return replace(
        _nothing(trial),
        faults=frozenset(Fault(each["line"], each["function"]) for each in report["findings"]),
        complete=report["complete"],
        paths=report["paths"]["total"],
        merged=report["paths"]["merged"],
        runs=report["stats"]["runs"],
        solver_calls=report["stats"]["solver_calls"],
        search_seconds=report["seconds"]["explore"],
    )


def cbmc(program: Program, limit: float) -> Answer:
    """Without an unwinding it unrolls each loop to its end, which suits constant bounds."""
    command = ["cbmc", "--slice-formula", "--drop-unused-functions", "--verbosity", "8"]
    command += ["--unwind", str(program.unwind)] if program.unwind else []
    sources = [*program.sources, SUPPORT / "cbmc.c"]
    with new_trial() as trial:
        done = trial.run([*command, *program.compiler_flags, *sources], limit)
    if done.status not in (0, 10):
        return _no_result(trial, done)
    answer = read_cbmc(done.stdout, _nothing(trial))
    # Its paths go on past a fault, so further ones may follow from a marked one.
    marked = frozenset(fault for fault in answer.faults if fault.line in program.bugs)
    return replace(answer, faults=marked or answer.faults)


def read_cbmc(output: str, cost: Answer) -> Answer:
    failures = re.findall(r"^\[([^.]+)\.([^.\]]+).*?\] line (\d+) .*: FAILURE$", output, re.M)
    limits = {"unwind", "recursion", "no-body"}
    return replace(
        cost,
        faults=frozenset(Fault(int(n), name) for name, kind, n in failures if kind not in limits),
        complete=limits.isdisjoint(kind for _, kind, _ in failures),
        solver_calls=output.count("Running propositional reduction"),
    )


def klee(program: Program, limit: float) -> Answer:
    """The optimiser may delete a faulty access. KLEE then gets a second try, on a new clock."""
    answer = klee_with(program, limit, ["--optimize"])
    return klee_with(program, limit, []) if judge(program, answer) == "wrong" else answer


def klee_with(program: Program, limit: float, flags: Sequence[str]) -> Answer:
    clang, link = llvm_tools()
    sources = [*program.sources, SUPPORT / "klee.c"]
    compile_ = [clang, "-c", "-emit-llvm", "-g", "-w", "-O0", "-Xclang", "-disable-O0-optnone"]
    compile_ += ["-fno-builtin", *program.compiler_flags, *map(str, sources)]
    compile_ += [f"-DSTDIN_BYTES={program.bound('--stdin-bytes', _DEFAULTS.stdin_bytes)}"]
    with new_trial() as trial:
        for command in compile_, [link, *(f"{path.stem}.bc" for path in sources), "-o", "all.bc"]:
            if (done := trial.run(command, limit)).status != 0:
                return _no_result(trial, done)
        command = ["klee", "--output-dir=out", f"--max-time={math.ceil(limit)}s", *flags]
        command += ["--only-output-states-covering-new", "--dump-states-on-halt=false", "all.bc"]
        done = trial.run(command, limit + _GRACE_SECONDS)
        if done.status not in (0, None):
            return _no_result(trial, done)
        files = [*trial.folder.glob("out/*.err"), *trial.folder.glob("out/info")]
        texts = {path.name: path.read_text(errors="replace") for path in files}
    return read_klee(done.stderr, texts, _nothing(trial))


def read_klee(log: str, files: Mapping[str, str], cost: Answer) -> Answer:
    def count(what: str) -> int | None:
        found = re.search(rf"done: {what} = (\d+)", files.get("info", ""))
        return int(found[1]) if found else None

    faults, gave_up = set(), bool(re.search("HaltTimer|over memory cap|calling external", log))
    for name, text in files.items():
        if name.endswith((".exec.err", ".external.err", ".model.err", ".solver.err")):
            gave_up = True
        elif name.endswith(".err"):
            line, function = re.search(r"^Line: (\d+)", text, re.M), re.search(r" in (\w+)\(", text)
            faults.add(Fault(int(line[1]) if line else 0, function[1] if function else ""))
    return replace(
        cost,
        faults=frozenset(faults),
        complete="KLEE: done" in log and not gave_up,
        paths=count("explored paths"),
        solver_calls=count("total queries"),
    )


@cache
def llvm_tools() -> tuple[str, str]:
    """KLEE reads only the bitcode of the LLVM that it was built with."""
    about = subprocess.run(["klee", "--version"], capture_output=True, text=True).stdout
    version = re.search(r"LLVM version (\d+)", about)
    suffix = f"-{version[1]}" if version else ""
    clang, link = (shutil.which(n + suffix) or shutil.which(n) for n in ("clang", "llvm-link"))
    if not (clang and link):
        raise InputError(f"klee needs clang{suffix} and llvm-link{suffix} on the PATH")
    return clang, link


def crosshair(program: Program, limit: float) -> Answer:
    """It stops at its first counterexample, which is matched by the exception's class."""
    command = ["crosshair", "check", "--report_all", "--analysis_kind", "PEP316"]
    command += ["--per_condition_timeout", str(limit), "--max_uninteresting_iterations", "1000000"]
    with new_trial() as trial:
        (trial.folder / "subject.py").write_text(with_contract(program))
        done = trial.run([*command, "subject.py"], limit)
    if done.status not in (0, 1):
        return _no_result(trial, done)
    lines = {kind: line for line, kind in program.bugs.items()}
    raised = re.findall(r": error: (\w+)", done.stdout)
    return replace(
        _nothing(trial),
        faults=frozenset(Fault(lines.get(kind, 0)) for kind in raised),
        complete="Confirmed over all paths" in done.stdout,
    )


def with_contract(program: Program) -> str:
    """The module, and a caller of `target` whose contract has merger's bound on lengths."""
    text, most = program.sources[0].read_text(), program.bound("--max-length", _DEFAULTS.max_length)
    try:
        functions = [node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)]
    except SyntaxError as error:
        raise InputError(f"{program.name}:{error.lineno}: {error.msg}") from None
    target = next((function for function in functions if function.name == "target"), None)
    if target is None:
        raise InputError(f"{program.name} has no function `target`")
    bounds = [
        f"pre: len({each.arg}) <= {most}"
        for each in target.args.args
        if each.annotation and re.match("str|bytes|list|dict|set", ast.unparse(each.annotation))
    ]
    names = ", ".join(each.arg for each in target.args.args)
    body = "\n    ".join(['"""', *bounds, "post: True", '"""', f"target({names})"])
    return f"{text}\n\ndef bounded_target({ast.unparse(target.args)}) -> None:\n    {body}\n"


@dataclass(frozen=True)
class Tool:
    run: Callable[[Program, float], Answer]
    languages: tuple[str, ...] = ("C", "Python")
    is_peer: bool = False
    """A peer is a program of the tool's name on the PATH."""


TOOLS: dict[str, Tool] = {
    "merger": Tool(merger),
    **{
        str(name): Tool(partial(merger, flags=["--interpolation", name]))
        for name in INTERPOLATIONS
        if name != _DEFAULTS.interpolation
    },
    "step": Tool(partial(merger, flags=["--step"])),
    "no-merge": Tool(partial(merger, flags=["--no-merge"])),
    "klee": Tool(klee, ("C",), is_peer=True),
    "cbmc": Tool(cbmc, ("C",), is_peer=True),
    "crosshair": Tool(crosshair, ("Python",), is_peer=True),
}


def chosen_tools(names: Sequence[str] | None) -> list[str]:
    """By default all that are installed."""
    present = [name for name, tool in TOOLS.items() if not tool.is_peer or shutil.which(name)]
    for name in names or ():
        if name not in TOOLS:
            raise InputError(f"unknown tool {name!r}; choose from {', '.join(TOOLS)}")
        if name not in present:
            raise InputError(f"{name} is not on the PATH")
    return [name for name in present if names is None or name in names]
