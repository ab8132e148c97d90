"""The child process. It imports the target once, then forks for each run that the driver asks for,
so every run starts from freshly imported state."""

from __future__ import annotations

import builtins
import importlib.util
import os
import select
import signal
import sys
import traceback
from types import ModuleType
from typing import Any

from merger.debugger.python import outline, prelude, runs, specification
from merger.debugger.python.inputs import entries
from merger.debugger.python.inputs.input_shapes import Refused
from merger.debugger.python.operations import builtin_calls, calls, harmless, hooks, monitors
from merger.debugger.python.prelude import ambient, makers
from merger.debugger.python.protocol import receive, send
from merger.debugger.python.surroundings import importing, lending, sandbox, variation
from merger.debugger.python.surroundings.mirror import Mirror
from merger.debugger.python.tracer import following, frames, journal, library, objects
from merger.frontend.python.sites import HOOKS, Graph

_GENUINE = {"merger": "database/standins.py", "symbolic": "args.py"}
"""A file that each version has of the package for which there is a stand-in, and no namesake."""


def _import_failure(path: str, error: BaseException) -> str:
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename:
        cause = f"{error.filename}:{error.lineno}: {type(error).__name__}: {error.msg}"
    elif isinstance(error, RecursionError | MemoryError) and _is_the_compilers(error):
        cause = "it is nested past Python's own limit, of about 3,000 levels"
    elif isinstance(error, sandbox.Blocked):
        cause = f"{error} was blocked; --allow-effects permits it"
    elif isinstance(error, ModuleNotFoundError):
        cause += "; --python chooses an environment that has it"
    elif isinstance(error, SystemExit):
        cause = "it exits when it is imported; is it a --script?"
    return f"cannot import {path}: {cause}"


def _is_the_compilers(error: BaseException) -> bool:
    return not {"source_to_code", "parsed"}.isdisjoint(
        frame.f_code.co_name for frame, _ in list(traceback.walk_tb(error.__traceback__))[-2:]
    )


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
        self._modules: dict[str, ModuleType] = {}
        self._script: Any = None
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
            send(self._replies, ("refused", str(refusal)))
        except EOFError:
            pass
        except Exception:
            send(self._replies, ("broken", traceback.format_exc()))

    def _analyse(self, graphs: list[Graph]) -> list[list[str]]:
        plain = [(*graph[:2], [tuple(s) for s in graph.statements], graph[3]) for graph in graphs]
        send(self._replies, ("analyse", plain))
        answer: list[list[str]] = receive(self._commands)
        return answer

    def _cached(self, name: str, lowered: bytes | None) -> bytes | None:
        send(self._replies, ("cache", name, lowered))
        found: bytes | None = receive(self._commands)
        return found

    def _blocked(self, what: str) -> None:
        if self._running and self._native:
            self._native.blocked(what)
        elif self._running:
            journal.finish("blocked", what)

    def _unsteady(self) -> None:
        self._is_unsteady = True
        if self._running:
            journal.finish("unsteady")

    def _start(self) -> None:
        settings = self._settings
        modules, lowered = prelude.load(), b""
        if settings.get("native"):
            self._native = _native(settings)
        else:
            with open(settings["prelude"], "rb") as cached:
                lowered = following.follow_prelude(modules, cached.read())
        if spec := settings.get("spec"):
            specification.install(spec["source"], spec["rules"])
        first_site = len(frames.sites)
        entries.use_database(settings.get("database"))
        root, name = following.location(settings["files"][0])
        is_library = os.path.realpath(root) in map(os.path.realpath, sys.path)
        self._isolate(root)
        self._import()
        if self._native:
            self._native.after_import()
        with sandbox.trusted():
            self._mirror.save()
        if settings.get("vary"):  # it only replays, so nothing is lowered
            sys.setprofile(None)
            send(self._replies, ("ready", lowered, 0, [], variation.sources(root), [], []))
            return
        self._follow(None if is_library else root, name.partition(".")[0])
        ambient.reset(settings["max_length"])
        if spec:
            specification.attach(spec["patterns"])
        found, wanted = [], settings["entry"]
        for path, module in () if self._native else self._modules.items():
            names = ["__main__"] if self._script else entries.find_entries(module, wanted)
            found += [(path, *following.location(path), name) for name in names]
        sites = [tuple(site) for site in frames.sites[first_site:]]
        tables = first_site, sites, following.files, [*frames.own_files], found
        send(self._replies, ("ready", lowered, *tables))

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
        os.dup2(1, 2)  # the driver keeps only what the interpreter says if it cannot start
        limits = settings["memory"], settings["allow_effects"]
        sandbox.confine(work, *limits, self._blocked, self._mirror.detach, obstacle)
        if settings.get("vary"):
            variation.watch(root, self._unsteady)

    def _import(self) -> None:
        """Of several files, one that cannot be imported is left out."""
        failures = []
        with importing.watched():
            for path in self._settings["files"]:
                send(self._replies, ("importing", path))
                try:
                    if self._settings["script"]:
                        self._modules[path], self._script = following.script_of(path)
                    else:
                        self._modules[path] = following.import_file(path)
                except BaseException as error:
                    failures.append(_import_failure(path, error))
                    send(self._replies, ("unimported", path, failures[-1]))
        send(self._replies, ("importing", None))
        if not self._modules:
            raise Refused(failures[0])
        for name in self._settings["follow"]:
            try:
                importlib.import_module(name)
            except BaseException as error:
                raise Refused(_import_failure(f"{name} for --follow", error)) from None

    def _follow(self, root: str | None, package: str) -> None:
        """The target's own modules are those of its package, and those under `root`."""
        loaded = {id(m): m for m in (*self._modules.values(), *sys.modules.values())}
        imports: set[str] = set()
        for module in loaded.values():
            space = vars(module) if type(module) is ModuleType else {}  # a lazy one stays asleep
            name, path = space.get("__name__", ""), space.get("__file__") or ""
            is_target = module in self._modules.values()
            own = name.partition(".")[0] == package or following.location(path)[0] == root
            asked = any(f"{name}.".startswith(f"{each}.") for each in self._settings["follow"])
            if self._script and is_target:
                imports |= following.imports_of(following.parsed(path), None)
            elif not (path.endswith(".py") and (is_target or own or asked)):
                continue
            elif self._native:
                self._native.enrol(module, is_target or own)
            else:
                imports |= following.follow(module, is_target or own, self._analyse)
        while imports and root:
            imports.remove(name := min(imports))
            imports |= following.follow_later(name, root, self._analyse)

    def _obey(self, command: str, *arguments: Any) -> None:
        if command == "prepare":
            refusal = self._prepare(*arguments)
            send(self._replies, ("prepared", refusal, self._adopted, self._is_property))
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
            send(self._replies, ("gone", status))

    def _prepare(self, path: str, name: str) -> str | None:
        """Why the entry cannot be called, if it cannot."""
        settings, length = self._settings, self._settings["max_length"]
        module = self._module = self._modules[path]
        following.restore_code()
        try:
            if self._script:
                entry = entries.prepare_script(path, self._script, length, settings["arg_count"])
            else:
                entry = entries.prepare(module, name, length, settings["factories"])
        except Refused as refusal:
            return str(refusal)
        self._entry = entry
        if self._native:
            self._native.prepare(entry, self._report_raises)
            return None
        if settings.get("spec"):
            specification.begin_at(module, name)
        if not settings.get("database"):  # a row's cells have models of their own
            library.load(self._cached)
        roots = [*frames.modules, *frames.replacements.values(), self._entry.run]
        self._adopted = hash((self._adopted, objects.adopt(roots, makers.partials)))
        following.swap_code()
        return None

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
            runs.describe(self._entry, values)
        following.restore_code()
        if command == "vary":
            path, code = values
            if self._is_unsteady:
                self._unsteady()
            variation.watch(following.location(path)[0], self._unsteady)
            runs.replay(self._modules[path], code)
        kinds = {"replay": runs.replay, "visit": runs.visit, "observe": specification.observe}
        kinds[command](self._module, values)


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
