"""`merger replay`. Each language's side is loaded only for its own."""

from __future__ import annotations

import argparse
import os
from contextlib import chdir, nullcontext
from dataclasses import replace

from merger.checking.options import Options
from merger.checking.report import STATUS
from merger.checking.saved import SavedFinding, SavedTest, load
from merger.findings.finding import Finding, Witness
from merger.frontend.source import InputError
from merger.reports.terminal.diagnostics import diagnostic
from merger.reports.terminal.layout import show
from merger.reports.terminal.summary import replay_summary


def run(arguments: argparse.Namespace) -> int:
    saved = load(arguments.finding)
    options = (
        replace(saved.options, allow_effects=True) if arguments.allow_effects else saved.options
    )
    directory = arguments.directory or (saved.directory if saved.needs_directory else None)
    if directory and not (os.path.isdir(directory) and os.access(directory, os.X_OK)):
        raise InputError(
            f"cannot enter {directory}, where the program's paths start; "
            "name its new place with --directory"
        )
    with chdir(directory) if directory else nullcontext():
        reproduced = _run_again(saved, options, arguments.gdb)
    return STATUS["bugs" if reproduced else "clean"]


def _run_again(saved: SavedFinding | SavedTest, options: Options, under_gdb: bool) -> bool:
    subject = saved.finding if isinstance(saved, SavedFinding) else saved.input

    def tell(reproduced: bool, detail: str, output: str) -> bool:
        lines = diagnostic(subject) if reproduced and isinstance(subject, Finding) else []
        show(lines + replay_summary(reproduced, detail, output, isinstance(subject, Witness)))
        return reproduced

    if isinstance(saved, SavedFinding) and saved.language == "Python":
        if under_gdb:
            raise InputError("--gdb is for C, and the finding is in Python")

        from merger.checking.python.replaying import replay

        return tell(*replay(saved.sources[0], options, saved.finding))

    from merger.c.building.settings import Settings
    from merger.c.confirming.debugging import run_saved

    return run_saved(saved.sources, options.subset(Settings), subject, tell, under_gdb)
