"""Takes preprocessed files through the front end, and links both programs that a check runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import TYPE_CHECKING

from merger.c.building.suppressions import ignoring_at
from merger.checking.options import Options
from merger.debugger.c.build import Executable, build
from merger.debugger.c.unmodified.original import Original
from merger.debugger.tools import cached, gcc
from merger.findings import kinds
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.ctype import embed_ctype_table
from merger.frontend.c.harness import Bounds, CommandLine, Harness, attach
from merger.frontend.c.library import Library
from merger.frontend.c.load import load_program
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.wrapping import wrap_ignored
from merger.frontend.source import InputError

if TYPE_CHECKING:
    from merger.c.spec.watch import Watch


def lower_and_link(
    flags: Mapping[str, Sequence[str]],
    texts: Mapping[str, Future[str]],
    original: Original,
    options: Options,
    libraries: Sequence[str],
    scratch: Path,
    pool: Executor,
    meanwhile: Callable[[], None],
) -> tuple[Plan, Executable, Harness, Watch | None, list[str]]:
    """`libraries` are flags for the linker. The last result is the front end's gaps."""
    settings = {
        "MERGER_STDIN_BYTES": options.stdin_bytes,
        "MERGER_ARG_COUNT": options.arg_count,
        "MERGER_ARG_BYTES": options.arg_bytes,
        "MERGER_MAX_LENGTH": options.max_length,
        "MERGER_FAIL_ALLOCATIONS": options.fail_allocations,
    }
    library = Library(options.input_functions, options.no_input_functions, settings)
    checks = kinds.selected(options.checks, options.spec)
    if kinds.VIOLATION in checks and not options.spec:
        raise InputError(f"--checks {kinds.VIOLATION} needs --spec FILE")
    harness, watch, parsed = Harness(options.entry), None, list[Unit]()

    def adapt(units: list[Unit]) -> str:
        nonlocal harness
        bounds = Bounds(options.stdin_bytes, options.max_length, options.max_depth)
        harness = attach(units, options.entry, bounds)
        chosen = command_line_for(harness, options)
        settings.update(MERGER_ARG_COUNT=chosen.count, MERGER_ARG_BYTES=chosen.size)
        parsed.extend(units)
        return harness.entry

    program = load_program(
        list(flags),
        input_functions=options.input_functions,
        file_flags=flags,
        adapt=adapt,
        settings=settings,
        texts=texts,
    )
    gaps = [gap for unit in parsed for gap in unit.gaps]
    gaps += _weak_references(parsed) if options.libraries else []
    inline = dict(zip(flags, _only_inline(parsed), strict=False))
    wraps = wrap_ignored(program, ignoring_at(), checks)
    embed_ctype_table(program)
    if "infinite-loop" in checks:
        from merger.frontend.c.endless import watch_loops

        watch_loops(program, library)
    if options.spec:
        from merger.c.spec.watch import Watch

        watch = Watch(options.spec, program, list(parsed), original, library)
    parsed.clear()

    def link() -> None:
        for path in flags:
            if wraps or inline[path]:
                original.amend(path, wraps, inline[path])
        inputs = [*_harness_inputs(harness, scratch), *libraries]
        original.link(program, library, harness.entry, inputs)

    linked = pool.submit(link)
    plan = Plan(program, library, options.coverage == "context", checks)
    prepared = pool.submit(meanwhile)
    try:
        lowered = build(plan, scratch, labels=options.step, libraries=libraries)
    except RuntimeError:
        linked.result()  # it has the better message if a library is missing or damaged
        raise
    linked.result()
    prepared.result()
    return plan, lowered, harness, watch, list(dict.fromkeys(gaps))


def command_line_for(harness: Harness, options: Options) -> CommandLine:
    """The bounds that the user has set win over those that the program suggests."""
    own = harness.command_line
    count = options.arg_count or own.count
    if options.arg_bytes != Options.arg_bytes:
        return CommandLine(count, own.gaps, options.arg_bytes)
    return CommandLine(count, own.gaps + own.size_gaps, max(options.arg_bytes, own.size))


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
