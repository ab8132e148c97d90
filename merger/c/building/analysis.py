"""Takes preprocessed files through the front end."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace

from merger.c.building.analysis_cache import Analysed
from merger.c.building.project import Sources
from merger.c.building.settings import Settings
from merger.c.building.suppressions import ignoring_at
from merger.debugger.c.unmodified.original import Original
from merger.findings.kinds import VIOLATION
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.checkers import add_checks
from merger.frontend.c.ctype import embed_ctype_table
from merger.frontend.c.harness import Bounds, Harness
from merger.frontend.c.harness.attaching import attach
from merger.frontend.c.library import Library
from merger.frontend.c.load import load_program
from merger.frontend.c.semantics.unit import Unit
from merger.frontend.c.wrapping import wrap_ignored
from merger.frontend.collector import no_collections
from merger.frontend.source import InputError


@no_collections()
def analyse_program(
    sources: Sources, settings: Settings, texts: Mapping[str, Future[str]], original: Original
) -> Analysed:
    if settings.uninitialized == "fault":
        return _analyse(sources, settings, texts, original)

    from merger.frontend.c.harness.open_ends import with_draws

    units: list[Unit] = []
    first = _analyse(sources, replace(settings, spec=None, kinds=()), texts, original, units)
    edited = with_draws(units[: len(texts)], first.plan, bool(settings.libraries))
    rewritten, ready = (
        dict(zip(texts, edited, strict=True)),
        {path: Future[str]() for path in texts},
    )
    for path, text in rewritten.items():
        ready[path].set_result(text)
    return _analyse(sources, settings, ready, original)._replace(rewritten=rewritten)


def _analyse(
    sources: Sources,
    settings: Settings,
    texts: Mapping[str, Future[str]],
    original: Original,
    kept: list[Unit] | None = None,
) -> Analysed:
    """The units are added to `kept`."""
    flags = sources.all_flags(settings.common_flags())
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
        bounds = Bounds(settings.max_length, settings.max_depth)
        harness = attach(units, sources.entry, bounds, settings.entry_rules)
        chosen = settings.command_line(harness)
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
    if kept is not None:
        kept += parsed
    parsed.clear()
    gc.collect(0)  # the trees have cycles, and the plan can use their memory
    plan = Plan(program, library, settings.coverage == "context", settings.kinds)
    return Analysed(plan, harness, watch, gaps, wraps, inline)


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
