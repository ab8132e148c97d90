"""Takes preprocessed files through the front end, and links both programs that a check runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from merger.c.building.project import Sources
from merger.c.building.settings import Settings
from merger.c.building.suppressions import ignoring_at
from merger.debugger.c.build import Executable, build
from merger.debugger.c.unmodified.original import Original
from merger.debugger.tools import cached, gcc
from merger.findings.kinds import VIOLATION
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.checkers import add_checks
from merger.frontend.c.ctype import embed_ctype_table
from merger.frontend.c.harness import Bounds, CommandLine, Harness, attach
from merger.frontend.c.library import Library
from merger.frontend.c.load import load_program
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.wrapping import wrap_ignored
from merger.frontend.source import InputError

if TYPE_CHECKING:
    from merger.c.spec.watch import Watch


@dataclass(frozen=True)
class Built:
    sources: Sources
    settings: Settings
    """Another process can build the same program from these two."""
    plan: Plan
    lowered: Executable
    original: Original
    harness: Harness
    watch: Watch | None
    gaps: Sequence[str]

    @property
    def command_line(self) -> CommandLine:
        return command_line_for(self.harness, self.settings)


def lower_and_link(
    sources: Sources,
    settings: Settings,
    texts: Mapping[str, Future[str]],
    original: Original,
    scratch: Path,
    pool: Executor,
    meanwhile: Callable[[], None],
) -> Built:
    flags, libraries = sources.all_flags(settings.common_flags()), settings.link_flags()
    macros = {
        "MERGER_STDIN_BYTES": settings.stdin_bytes,
        "MERGER_ARG_COUNT": settings.arg_count,
        "MERGER_ARG_BYTES": settings.arg_bytes,
        "MERGER_MAX_LENGTH": settings.max_length,
        "MERGER_FAIL_ALLOCATIONS": settings.fail_allocations,
    }
    library = Library(settings.input_functions, settings.no_input_functions, macros)
    if VIOLATION in settings.kinds and not settings.spec:
        raise InputError(f"--checks {VIOLATION} needs --spec FILE")
    harness, watch, parsed = Harness(sources.entry), None, list[Unit]()

    def adapt(units: list[Unit]) -> str:
        nonlocal harness
        bounds = Bounds(settings.stdin_bytes, settings.max_length, settings.max_depth)
        harness = attach(units, sources.entry, bounds)
        chosen = command_line_for(harness, settings)
        macros.update(MERGER_ARG_COUNT=chosen.count, MERGER_ARG_BYTES=chosen.size)
        parsed.extend(units)
        return harness.entry

    program = load_program(
        list(flags),
        input_functions=settings.input_functions,
        file_flags=flags,
        adapt=adapt,
        settings=macros,
        texts=texts,
    )
    gaps = [gap for unit in parsed for gap in unit.gaps]
    gaps += _weak_references(parsed) if settings.libraries else []
    inline = dict(zip(flags, _only_inline(parsed), strict=False))
    wraps = wrap_ignored(program, ignoring_at(), settings.kinds)
    embed_ctype_table(program)
    add_checks(program, library, settings.kinds)
    if settings.spec:
        from merger.c.spec.watch import Watch

        watch = Watch(settings.spec, program, list(parsed), original, library)
    parsed.clear()

    def link() -> None:
        for path in flags:
            if wraps or inline[path]:
                original.amend(path, wraps, inline[path])
        inputs = [*_harness_inputs(harness, scratch), *libraries]
        original.link(program, library, harness.entry, inputs)

    linked = pool.submit(link)
    plan = Plan(program, library, settings.coverage == "context", settings.kinds)
    prepared = pool.submit(meanwhile)
    try:
        lowered = build(plan, scratch, labels=settings.stepping, libraries=libraries)
    except RuntimeError:
        linked.result()  # it has the better message if a library is missing or damaged
        raise
    linked.result()
    prepared.result()
    gaps = [*sources.gaps, *dict.fromkeys(gaps)]
    return Built(sources, settings, plan, lowered, original, harness, watch, gaps)


def command_line_for(harness: Harness, settings: Settings) -> CommandLine:
    """The bounds that the user has set win over those that the program suggests."""
    own = harness.command_line
    count = settings.arg_count or own.count
    if not settings.may_lengthen_arguments:
        return CommandLine(count, own.gaps, settings.arg_bytes)
    return CommandLine(count, own.gaps + own.size_gaps, max(settings.arg_bytes, own.size))


def _only_inline(units: Sequence[Unit]) -> Iterator[list[str]]:
    """For each unit, its inline definitions if one of them has no external definition. Such a
    program links only once it is optimised."""
    symbols = (symbol for unit in units for symbol in unit.linked.values())
    exported = {s.name for s in symbols if s.definition is not None and s.exported}
    for unit in units:
        names = [
            symbol.name
            for symbol in unit.linked.values()
            if symbol.definition is not None and not (symbol.internal or symbol.exported)
            if symbol.attributes.isdisjoint(("gnu_inline", "always_inline"))
        ]
        yield names * (not exported.issuperset(names))


def _weak_references(units: Sequence[Unit]) -> list[str]:
    symbols = [symbol for unit in units for symbol in unit.linked.values()]
    defined = {symbol.name for symbol in symbols if symbol.definition is not None}
    return [
        f"{symbol.name} is weak, and is taken to be absent although a library may define it"
        for symbol in symbols
        if symbol.may_be_absent and symbol.address_taken and symbol.name not in defined
    ]


def _harness_inputs(harness: Harness, scratch: Path) -> list[str]:
    """Without debug information, its frames have no place that a sanitizer could blame."""
    if harness == Harness("main"):
        return []
    # The lowered program's link reports what is both missing and within reach of the entry.
    inputs = ["-Wl,--unresolved-symbols=ignore-all"]

    def compile_to(target: Path) -> None:
        (scratch / "harness.c").write_text(harness.text)
        flags = ["-fno-pie", "-fno-builtin", "-c", "harness.c", "-o", str(target)]
        if errors := gcc(flags, scratch, scratch):
            raise RuntimeError(f"the harness does not compile:\n{errors[:2000]}")

    if harness.signature:  # it is made for this function, so it is not worth keeping
        compile_to(scratch / "harness.o")
        inputs.append(str(scratch / "harness.o"))
    elif harness.text:
        inputs.append(str(cached("harness.o", harness.text, compile_to, scratch)))
    return inputs
