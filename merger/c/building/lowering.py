"""Analyses preprocessed files, and links both programs that a check runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from merger.c.building.analysis_cache import Analysed, cached_analysis
from merger.c.building.project import Sources
from merger.c.building.settings import Settings
from merger.debugger.c.build import Executable, build
from merger.debugger.c.unmodified.original import Original
from merger.debugger.tools import cached, gcc
from merger.frontend.c.analysis.plan import Plan
from merger.frontend.c.harness import CommandLine, Harness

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
        return self.settings.command_line(self.harness)


def lower_and_link(
    sources: Sources,
    settings: Settings,
    texts: Mapping[str, Future[str]],
    original: Original,
    scratch: Path,
    pool: Executor,
    meanwhile: Callable[[], None],
    is_vouched_for: bool,
) -> Built:
    """If gcc has accepted the source in another build, it `is_vouched_for`, and the unmodified
    program is left until a finding needs it."""
    flags, libraries = sources.all_flags(settings.common_flags()), settings.link_flags()

    def analyse() -> Analysed:
        from merger.c.building.analysis import analyse_program  # it loads the whole front end

        return analyse_program(sources, settings, texts, original)

    recipe = flags, sources.entry, settings, *(text.result() for text in texts.values())
    plan, harness, watch, gaps, wraps, inline, rewritten = cached_analysis(analyse, *recipe)

    def link() -> Path | None:
        for path, text in (rewritten or {}).items():
            original.rewrite(path, text)
        for path in flags:
            if wraps or inline[path] or harness.exposed:
                original.amend(path, wraps, inline[path], harness.exposed)
        inputs = [*_harness_inputs(harness, scratch), *libraries]
        original.link_with(plan.program, plan.library, harness.entry, inputs)
        return None if is_vouched_for else original.binary

    linked = pool.submit(link)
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
