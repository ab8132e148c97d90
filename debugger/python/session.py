"""The driver's side of the child process."""

from __future__ import annotations

import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from merger.debugger.addresses import fixed_addresses
from merger.debugger.confinement.policy import obstacle
from merger.debugger.confinement.supervisor import Supervisor
from merger.debugger.limits import BLOCKED, why_ended
from merger.debugger.python.protocol import Event, extended, receive, send, take_message
from merger.debugger.python.surroundings import lending
from merger.debugger.silence import Silence
from merger.frontend import cache
from merger.frontend.compiler import children
from merger.frontend.python.sites import Graph, Site, Statement
from merger.frontend.python.taint import uniform_variables
from merger.frontend.source import InputError

_POLL_SECONDS = 0.05
"""How often the time limit is tested while a run is silent."""
_REPLY_SECONDS = 60.0
"""The child answers at once, so only one that the target has wedged takes this long."""
_FOR_IMPORTS = (
    *("PYTHONPATH", "PYTHONHOME", "PYTHONPLATLIBDIR", "PYTHONUSERBASE", "PYTHONNOUSERSITE"),
    *("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"),
)
"""The only variables of the user's that the interpreter gets. It drops them once it has started."""
_HERE = Path(__file__).parent


class Prefix(NamedTuple):
    """A run's first `events` events, and their hash."""

    events: int = 0
    trail: int = 0

    def then(self, site: int, taken: bool) -> Prefix:
        return Prefix(self.events + 1, extended(self.trail, site, taken))


class Entry(NamedTuple):
    file: str
    root: str
    module: str
    name: str


class ChildLost(Exception):
    def __init__(self) -> None:
        super().__init__("the process that holds the imported target has died")


class Session:
    """Starts the child at once, so that it imports while the driver does."""

    def __init__(self, python: str | None, scratch: Path, settings: dict[str, Any]) -> None:
        interpreter = shutil.which(python) if python else sys.executable
        if not interpreter:
            raise InputError(f"{python} is not a Python interpreter that can be run")
        variation = settings.get("vary", 0)
        self._scratch, self._settings = scratch, settings
        self._native: Session | None = None
        self._errors, self._log = scratch / "child.stderr", scratch / "copied"
        kept = ["characters"] if settings.get("native") else []
        self._prelude, prelude = _cached_prelude(interpreter, *kept), scratch / "prelude"
        try:  # by a file, since a pipe would hold the driver up until the child has started
            prelude.write_bytes(self._prelude.read() or b"")
        except OSError:
            prelude = Path(os.devnull)
        project = os.getcwd()
        self._mirror_root = os.path.join(os.path.realpath(scratch), "work")
        work = Path(self._mirror_root + project)
        work.mkdir(parents=True)
        self._supervisor = None if settings["allow_effects"] else Supervisor(work, forks=True)
        lifeline, commands, acknowledgements, replies, records = (os.pipe() for _ in range(5))
        theirs = lifeline[0], commands[0], replies[1], records[1], acknowledgements[0]
        self._ours = lifeline[1], commands[1], replies[0], records[0], acknowledgements[1]
        _, self._commands, self._replies, self._records, self._acknowledgements = self._ours
        try:
            # A set of objects, classes or None is ordered by their addresses.
            addresses = contextlib.nullcontext() if variation else fixed_addresses()
            with open(self._errors, "wb") as errors, addresses:
                self._process = subprocess.Popen(
                    [os.path.abspath(interpreter), "-B", _HERE / "child.py", *map(str, theirs)],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=errors,
                    cwd=work,
                    env=_environment(work, variation),
                    pass_fds=(*theirs, *(self._supervisor.inherited if self._supervisor else ())),
                    start_new_session=True,
                )
        except OSError as error:
            self._release()
            raise InputError(f"cannot run {interpreter}: {error.strerror}") from None
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        self._interpreter = interpreter
        self._unread = bytearray()
        """A run may die in the middle of a message, so no read waits for the rest of one."""
        self._waiting: deque[Any] = deque()
        self._running = self._resumed = self._displaced = False
        self._input: tuple[Sequence[Any], Iterable[int]] = (), ()
        self._status = 0
        self.prefix = Prefix()
        self.timeout = 1.0
        self.poll: Callable[[], None] = lambda: None
        self.stops: Counter[tuple[str, int]] = Counter()
        """By file and line: how often the trace function has stopped a run there."""
        self.adopted = 0
        """A hash of the objects that exist before a run, and of their names."""
        self.sites: dict[int, Site] = {}
        """Those outside the prelude. In a large package, each entry may add some."""
        self.files: list[str] = []
        self.own_files: set[int] = set()
        self.graphs: list[tuple[Graph, list[str]]] = []
        self.importing: str | None = None
        """The file that the child is importing, or was when it died."""
        self.unimported: dict[str, str] = {}
        """By file: why it is left out. That happens only to one of several."""
        self.gaps: list[str] = []
        """Why the search of no entry is complete."""
        self.is_property = False
        """Whether the prepared entry is a test of the user's, which any exception fails."""
        self._entries: list[Entry] | None = None
        self._failure = ""
        self._preparing = 0
        self.refusal: str | None = None
        """Why the inputs of the entry that was last prepared cannot be made, if they cannot."""
        more = {
            "prelude": str(prelude),
            "project": project,
            "log": str(self._log),
            "confinement": self._supervisor and self._supervisor.descriptors,
            "obstacle": obstacle(),
            "lent": lending.folders(),
        }
        with contextlib.suppress(BrokenPipeError):
            send(self._commands, settings | more)

    @property
    def copied(self) -> frozenset[str]:
        """The project's files and folders, by relative path, of which some run got a copy."""
        return frozenset(filter(None, os.fsdecode(self._log.read_bytes()).split("\0")))

    @property
    def own_paths(self) -> list[str]:
        return [self.files[index] for index in sorted(self.own_files)]

    def native(self, bounds: dict[str, Any]) -> Session:
        """A second child, for native runs, which is started when it is first asked for. It is
        confined whatever the user allows, since nobody could foresee its inputs."""
        if not self._native:
            settings = self._settings | bounds | {"native": True, "allow_effects": False}
            settings |= {"solver_length": self._settings["max_length"], "spec": None}
            settings["files"] = [it for it in self._settings["files"] if it not in self.unimported]
            (scratch := self._scratch / "native").mkdir()
            self._native = Session(self._interpreter, scratch, settings)
        return self._native

    def wait_until_ready(self, deadline: float) -> list[Entry]:
        if not self.is_ready(deadline - time.monotonic()):
            raise InputError("importing the target takes longer than the time limit")
        return self._entries or []

    def is_ready(self, seconds: float) -> bool:
        """Whether the child has started and has done all that it was asked to prepare. Waits so
        long for it, and raises InputError if it never will."""
        deadline = time.monotonic() + seconds
        while (self._entries is None or self._preparing) and not self._failure:
            if not _is_readable(self._replies, deadline - time.monotonic()):
                return False
            try:
                self._hear(*self._reply())
            except ChildLost as loss:
                is_started = self._entries is not None
                self._failure = str(loss) if is_started else self._why_not_ready()
        if self._failure:
            raise InputError(self._failure)
        return True

    def _hear(self, kind: str, *rest: Any) -> None:
        match kind:
            case "refused":
                self._failure = self.unmirrored(rest[0])
            case "importing":
                self.importing = rest[0]
            case "unimported":
                self.unimported[rest[0]] = self.unmirrored(rest[1])
            case "lowered":
                first, sites, self.files, own = rest
                self.sites.update(enumerate(map(Site._make, sites), first))
                self.own_files = set(own)
            case "ready":
                lowered, entries, gaps = rest
                self.gaps = list(map(self.unmirrored, gaps))
                if lowered:
                    self._prelude.write(lowered)
                if self._supervisor:
                    self._supervisor.fork_server = self._process.pid
                self._entries = [Entry(*entry) for entry in entries]
            case "analyse":
                graphs = [Graph(a, b, [Statement(*s) for s in c], d) for a, b, c, d in rest[0]]
                answers = [uniform_variables(graph) for graph in graphs]
                self.graphs += zip(graphs, answers, strict=True)
                self._send_answer(answers)
            case "cache":  # the lowered code of a library module, to keep or to be read
                kept = _cached_prelude(self._interpreter, rest[0])
                if rest[1]:
                    kept.write(rest[1])
                self._send_answer(None if rest[1] else kept.read())
            case "prepared":
                self.refusal, self.adopted, self.is_property = rest
                self._preparing -= 1

    def _send_answer(self, answer: Any) -> None:
        with contextlib.suppress(BrokenPipeError):
            send(self._commands, answer)

    def _why_not_ready(self) -> str:
        if effect := self._refused():
            return f"cannot import the target: {why_ended(effect + BLOCKED)}"
        if said := self._errors.read_text(errors="replace").strip():
            cause = said.splitlines()[-1]
            return f"{self._interpreter} cannot be used: {cause}; Python 3.11 or later is needed"
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = self._process.wait(1)
            return f"{self._interpreter} ended with status {status} before the target was imported"
        return "the target closes merger's file descriptors when it is imported"

    def _refused(self) -> str | None:
        effect = self._supervisor.refused if self._supervisor else None
        return effect and self.unmirrored(effect)

    def prepare(self, entry: Entry) -> str | None:
        """Why the entry's inputs cannot be made, if they cannot."""
        try:
            self.halt()
            self.begin_preparing(entry)
            self._finish_preparing()
        except ChildLost as loss:
            return str(loss)
        return self.refusal

    def begin_preparing(self, entry: Entry, own_paths: Sequence[str] = ()) -> None:
        """Without waiting, which suits only the child for native runs, since that asks the driver
        nothing. It takes the same `own_paths` as the search."""
        if self._running:
            self.halt()
        self._send("prepare", entry.file, entry.name, list(own_paths))
        self._preparing += 1

    def _finish_preparing(self) -> None:
        """The time limit may have struck while an earlier entry was prepared."""
        while self._preparing:
            self._hear(*self._reply())

    def start(self, values: Sequence[Any], prefix: Prefix, covered: Iterable[int]) -> None:
        self.halt()
        self.prefix, self._resumed, self._running = prefix, False, True
        self._input, self._displaced = (values, covered), False
        self._send("explore", list(values), prefix.events, list(covered))

    def next(self) -> Event | tuple[Any, ...]:
        """An event, or a record that begins with its kind."""
        if self._displaced:
            self.start(self._input[0], self.prefix, self._input[1])
        while True:
            record = self.take(self.timeout)
            if record[0] == "event":
                event = Event._make(record[1:])
                self.prefix = self.prefix.then(event.site, event.taken)
                return event
            if record[0] == "stopped":
                self.stops[record[1:]] += 1
                os.write(self._acknowledgements, b".")
            elif record[0] == "resumed" and record[1] == self.prefix.trail:
                self._resumed = True
            else:
                is_told = self._resumed or record[0] in ("hung", "broken", "blocked")
                return record if is_told else ("strayed",)

    def run_alone(self, command: str, given: Any, seconds: float) -> tuple[Any, ...]:
        """The last record of a run that is not followed. One that is followed gives way to it."""
        self.halt()
        self._running = self._displaced = True
        self._send(command, given, -1)
        return self.take(seconds)

    def halt(self) -> None:
        self._finish_preparing()
        if self._running:
            self._send("kill")
            self._reply()
            self._running = False
        if self._supervisor:
            self._supervisor.refused = None
        self._waiting.clear()
        self._unread.clear()
        while _is_readable(self._records, 0) and os.read(self._records, 1 << 20):
            pass

    def close(self) -> None:
        if self._native:
            self._native.close()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._release()

    def _release(self) -> None:
        for descriptor in self._ours:
            os.close(descriptor)
        if self._supervisor:
            self._supervisor.close()

    def _send(self, *message: Any) -> None:
        try:
            send(self._commands, message)
        except BrokenPipeError:
            raise ChildLost from None

    def _reply(self) -> Any:
        if not _is_readable(self._replies, _REPLY_SECONDS):
            os.killpg(self._process.pid, signal.SIGKILL)
            raise ChildLost
        try:
            reply = receive(self._replies)
        except EOFError:
            raise ChildLost from None
        if reply[0] == "broken":
            raise RuntimeError(f"the tracer failed: {reply[1]}")
        return reply

    def take(self, seconds: float) -> tuple[Any, ...]:
        """The next record. A run that is silent for so long has hung."""
        silence = Silence()
        while not self._waiting:
            watched = [self._records, self._replies] if self._running else [self._records]
            ready = select.select(watched, [], [], _POLL_SECONDS * self._running)[0]
            if self._records in ready:
                if not (data := os.read(self._records, 1 << 16)):
                    raise ChildLost
                self._unread += data
                while batch := take_message(self._unread):
                    self._waiting += batch
            elif ready:
                self._running, self._status = False, self._reply()[1]
            elif not self._running:
                return ("blocked", what) if (what := self._refused()) else ("died", self._status)
            else:
                silence.add(_POLL_SECONDS, max(children(self._process.pid), default=None))
                if silence.seconds > seconds:
                    return ("hung",)
                self.poll()
        record: tuple[Any, ...] = self._waiting.popleft()
        if record[0] in ("blocked", "raised"):
            return tuple(self.unmirrored(part) if type(part) is str else part for part in record)
        return record

    def unmirrored(self, text: str) -> str:
        """With the paths that the user knows, which also keeps TMPDIR's value out of reports."""
        return text.replace(self._mirror_root, "")


def _is_readable(descriptor: int, seconds: float) -> bool:
    return bool(select.select([descriptor], [], [], min(max(seconds, 0), 1e6))[0])


def _environment(work: Path, variation: int) -> dict[str, str]:
    """A fixed hash seed makes sets repeat their order, so that a run can be repeated."""
    kept = {name: os.environ[name] for name in _FOR_IMPORTS if name in os.environ}
    if path := kept.get("PYTHONPATH"):
        kept["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, path.split(os.pathsep)))
    fixed = {"PATH": os.defpath, "PYTHONUTF8": "1", "TMPDIR": str(work), "PYTHONSAFEPATH": "1"}
    fixed |= {"PYTHONIOENCODING": "utf-8:backslashreplace", "PYTHONHASHSEED": str(variation)}
    if variation:
        fixed |= {"HOME": str(work), "TZ": f"ANY{(-1) ** variation * 11}"}
    return kept | fixed


def _cached_prelude(interpreter: str, *library: str) -> cache.Entry:
    sources = [*_HERE.glob("prelude/*.py"), *_HERE.parent.parent.glob("frontend/python/*.py")]
    parts = [Path(interpreter).resolve(), _HERE / "tracer/following.py", *sorted(sources)]
    stamp = [(str(part), (info := part.stat()).st_size, info.st_mtime_ns) for part in parts]
    return cache.Entry("prelude", stamp, *library)
