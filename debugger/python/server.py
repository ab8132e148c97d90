"""The child process. It imports the target once, then forks for each run that the driver asks for,
so every run starts from freshly imported state."""

from __future__ import annotations

import builtins
import gc
import importlib.util
import os
import select
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any

from merger.debugger.python import loading, outline, prelude, runs, specification
from merger.debugger.python.inputs import entries
from merger.debugger.python.inputs.input_shapes import Refused
from merger.debugger.python.operations import builtin_calls, calls, harmless, hooks, monitors
from merger.debugger.python.prelude import ambient, makers
from merger.debugger.python.properties import harnesses, stated
from merger.debugger.python.properties.comparing import Comparison
from merger.debugger.python.protocol import receive, send
from merger.debugger.python.surroundings import lending, probing, sandbox, variation
from merger.debugger.python.surroundings.mirror import Mirror
from merger.debugger.python.tracer import following, frames, journal, library, objects
from merger.frontend.python.sites import HOOKS, Graph

_GENUINE = {"merger": "database/standins.py", "symbolic": "args.py"}
"""A file that each version has of the package for which there is a stand-in, and no namesake."""


def _is_taken(name: str, root: str) -> bool:
    """Whether the target has a package or module of its own where a stand-in would go."""
    spec = importlib.util.find_spec(top := name.partition(".")[0])
    if spec and spec.origin and os.path.dirname(os.path.dirname(spec.origin)) != root:
        return not os.path.exists(os.path.join(os.path.dirname(spec.origin), _GENUINE[top]))
    return os.path.exists(os.path.join(root, top))


class Server:
    def __init__(self, commands: int, replies: int, records: int, acknowledgements: int) -> None:
        self._commands, self._replies = commands, replies
        self._records, self._acknowledgements = records, acknowledgements
        self._settings: dict[str, Any] = receive(commands)
        self._loader = loading.Loader(self._settings, self._tell, self._analyse)
        self._told_sites = 0
        self._comparison: Comparison | None = None
        self._running, self._adopted, self._is_unsteady = False, 0, False
        self._native: Any = None
        """The `Native`, in the child for native runs."""
        self._is_property = False

    def serve(self) -> None:
        try:
            self._start()
            while True:
                self._obey(*receive(self._commands))
        except Refused as refusal:
            self._tell("refused", str(refusal))
        except EOFError:
            pass
        except Exception:
            self._tell("broken", traceback.format_exc())

    def _tell(self, *message: Any) -> None:
        send(self._replies, message)

    def _tell_sites(self) -> None:
        """Those that are new."""
        sites = [tuple(site) for site in frames.sites[self._told_sites :]]
        self._tell("lowered", self._told_sites, sites, following.files, [*frames.own_files])
        self._told_sites = len(frames.sites)

    def _analyse(self, graphs: list[Graph]) -> list[list[str]]:
        plain = [(*graph[:2], [tuple(s) for s in graph.statements], graph[3]) for graph in graphs]
        self._tell("analyse", plain)
        answer: list[list[str]] = receive(self._commands)
        return answer

    def _cached(self, name: str, lowered: bytes | None) -> bytes | None:
        self._tell("cache", name, lowered)
        found: bytes | None = receive(self._commands)
        return found

    def _blocked(self, what: str) -> None:
        if not self._running:
            probing.deny(what)
        if not self._native:
            journal.finish("blocked", what)
        self._native.blocked(what)

    def _unsteady(self) -> None:
        self._is_unsteady = True
        if self._running:
            journal.finish("unsteady")

    def _start(self) -> None:
        settings = self._settings
        modules = prelude.load()
        with open(settings["prelude"], "rb") as cached:
            if settings.get("native"):
                self._native = _native(settings)
                lowered = self._native.classify_characters(cached.read())
            else:
                lowered = following.follow_prelude(modules, cached.read())
        if spec := settings.get("spec"):
            specification.install(spec["source"], spec["rules"])
        self._told_sites, loader = len(frames.sites), self._loader
        entries.use_database(settings.get("database"))
        self._isolate(loader.root)
        loader.load()
        ambient.reset(settings["max_length"])
        if self._native:
            self._native.after_import()
            loader.follow(is_native=True)
        with sandbox.trusted():
            self._mirror.save()
        if settings.get("vary"):  # it only replays, so nothing is lowered
            sys.setprofile(None)
            self._tell("lowered", 0, [], variation.sources(loader.root), [])
        if settings.get("vary") or self._native:
            return self._tell("ready", lowered, [], [])
        _without_collections(lambda: loader.follow(is_native=False))
        if spec:
            specification.attach(spec["patterns"])
        found, wanted = [], settings["entry"]
        for path, module in loader.modules.items():
            names = ["__main__"] if loader.script else stated.find_entries(module, wanted)
            found += [(path, *following.location(path), name) for name in names]
        self._tell_sites()
        self._tell("ready", lowered, found, probing.gaps(following.files))

    def _isolate(self, root: str) -> None:
        """From here on, the process can neither change the machine nor import our modules."""
        settings, work = self._settings, os.getcwd()
        sources = [settings["project"], root, os.path.dirname(settings["files"][0])]
        depth = 0 if settings.get("vary") else settings["project"].rstrip("/").count("/")
        self._mirror: Mirror = Mirror(work, [*dict.fromkeys(sources)], depth, settings["log"])
        obstacle = _enter_confinement(settings["confinement"]) or settings["obstacle"]
        for name in [name for name in sys.modules if name.partition(".")[0] == "merger"]:
            del sys.modules[name]
        setattr(builtins, HOOKS, hooks)
        calls.handlers.update(builtin_calls.HANDLERS | harmless.ROWS | monitors.HANDLERS)
        following.record_generated_methods()
        lending.lend(settings["lent"], root)
        sys.path.insert(0, root)
        sys.argv = [settings["files"][0]]
        stand_ins = entries.stand_in_modules().items()
        sys.modules.update({name: each for name, each in stand_ins if not _is_taken(name, root)})
        if not any(os.path.exists(os.path.join(root, f"atheris{end}")) for end in ("", ".py")):
            sys.modules["atheris"] = harnesses.stand_in()
        os.dup2(1, 2)  # the driver keeps only what the interpreter says if it cannot start
        limits = settings["memory"], settings["allow_effects"]
        sandbox.confine(work, *limits, self._blocked, self._mirror.detach, obstacle)
        if settings.get("vary"):
            variation.watch(root, self._unsteady)

    def _obey(self, command: str, *arguments: Any) -> None:
        if command == "prepare":
            refusal = _without_collections(self._prepare, *arguments)
            self._tell("prepared", refusal, self._adopted, self._is_property)
        elif command != "kill":
            alive, keep_open = os.pipe()
            with sandbox.trusted():
                child = os.fork()
            if not child:
                try:
                    self._run(command, *arguments)
                finally:
                    journal.finish("broken", traceback.format_exc())
            os.close(keep_open)
            select.select([alive, self._commands], [], [])
            with sandbox.trusted():
                os.kill(child, signal.SIGKILL)  # it may have closed the pipe and live on
            os.close(alive)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            with sandbox.trusted():
                self._mirror.restore()
            self._tell("gone", status)

    def _prepare(self, path: str, name: str, own_paths: list[str]) -> str | None:
        """Why the entry cannot be called, if it cannot."""
        settings, loader = self._settings, self._loader
        if path not in loader.modules:  # in the child for native runs, which is more confined
            return f"{path} cannot be imported for native runs"
        module = self._module = loader.modules[path]
        loading.own(own_paths)
        following.restore_code()
        try:
            first = vars(module).get(name.partition(".")[0])
            self._entry, needed = loader.prepared(first, lambda: self._entry_of(path, name))
        except Refused as refusal:
            return str(refusal)
        runs.exit_fails = self._report_raises and not loader.script
        if self._native:
            self._native.prepare(self._entry, module, needed, self._is_property)
            return None
        loader.lower(needed)
        self._tell_sites()
        if settings.get("spec"):
            specification.begin_at(module, name)
        if not settings.get("database"):  # a row's cells have models of their own
            library.load(self._cached)
        roots = [*frames.modules, *frames.replacements.values(), self._entry.run]
        self._adopted = hash((self._adopted, objects.adopt(roots, makers.partials)))
        following.swap_code()
        return None

    def _entry_of(self, path: str, name: str) -> entries.Entry:
        settings, loader, module = self._settings, self._loader, self._module
        length, self._is_property = settings["max_length"], not loader.script
        if loader.script:
            return entries.prepare_script(path, loader.script, length, settings["arg_count"])
        if loader.old:
            self._comparison = Comparison(loader.old, module, name)
            return self._comparison.entry(length, settings["factories"])
        if entry := stated.prepare(module, name, settings, self._native and self._native.drawing):
            return entry
        self._is_property = False
        return entries.prepare(module, name, length, settings["factories"])

    @property
    def _report_raises(self) -> bool:
        return bool(self._settings["report_raises"] or self._is_property)

    def _run(self, command: str, values: Any, skip: int = 0, covered: Any = ()) -> None:
        self._running = True
        if self._native:
            others = self._commands, self._replies, self._acknowledgements
            self._native.run(command, values, self._records, others)
        journal.covered.update(covered)
        stepping = self._settings["step"] and command == "explore"
        journal.start(self._records, skip, self._acknowledgements if stepping else None)
        # A call that waits for the supervisor must not fail because the journal's timer strikes.
        signal.siginterrupt(signal.SIGVTALRM, False)
        if command == "explore":
            runs.explore(self._entry, values, self._report_raises)
        journal.stop_recording()
        if command == "outline":
            journal.finish("outlined", *outline.outline(self._entry.run))
        if command == "course":
            journal.keep_course(*values[1:])
            runs.explore(self._entry, values[0], self._report_raises)
        if command == "describe":
            runs.describe(self._entry, *values)
        following.restore_code()
        if command == "vary":
            path, code = values
            if self._is_unsteady:
                self._unsteady()
            variation.watch(following.location(path)[0], self._unsteady)
            runs.replay(self._loader.modules[path], code)
        if command == "replay":
            runs.replay(self._module, values, self._comparison)
        {"visit": runs.visit, "observe": specification.observe}[command](self._module, values)


def _without_collections(work: Callable[..., Any], *given: Any) -> Any:
    """They would go through the syntax trees again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return work(*given)
    finally:
        if was_enabled:
            gc.enable()


def _native(settings: dict[str, Any]) -> Any:
    try:
        lending.import_hypothesis(settings["lent"])
        from merger.debugger.python.native.commands import Native
    except ImportError as error:
        raise Refused(f"this interpreter cannot import Hypothesis: {error}") from None
    return Native(settings)


def _enter_confinement(descriptors: tuple[int, int] | None) -> str | None:
    """Why this interpreter cannot, if it cannot."""
    if descriptors:
        try:
            from merger.debugger.confinement.entering import enter
        except ImportError as error:
            return f"this interpreter has no {error.name}"
        enter(*descriptors)
    return None
