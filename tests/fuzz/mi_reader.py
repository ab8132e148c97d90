"""Fuzzes the reader of gdb's output, and the driver and the session that consume its records.

    python -m tests.fuzz.mi_reader --seconds 600 --seed 1 [TRANSCRIPT ...]

A case is all that a gdb says before it dies. No process is started, and none gets a signal.
"""

import io
import os
import signal
import sys
import zlib
from contextlib import ExitStack, closing
from functools import partial
from types import SimpleNamespace
from unittest import mock

from merger.debugger import gdb
from merger.debugger.c.build import Executable
from merger.debugger.c.given import Given
from merger.debugger.c.records import Prefix
from merger.debugger.c.session import Session
from merger.debugger.limits import why_ended
from merger.frontend.source import InputError
from tests.fuzz.runner import Fuzzer, main, mutate

_DONE = b"^done\n(gdb) \n"
_BREAKPOINT = (
    b'^done,bkpt={number="1",type="breakpoint",addr="0x0000000000401a10",at="<m_pause>",'
    b'thread-groups=["i1"],times="0",original-location="*m_pause"}\n'
)
_RUNNING = b'^running\n*running,thread-id="all"\n(gdb) \n'
_STARTED = b'=thread-group-started,id="i1",pid="4321"\n=thread-created,id="1",group-id="i1"\n'
_STOPPED = (
    b'~"\\nBreakpoint 1, 0x0000000000401a10 in m_pause ()\\n"\n'
    b'*stopped,reason="breakpoint-hit",disp="keep",bkptno="1",frame={addr="0x0000000000401a10",'
    b'func="m_pause",args=[],arch="i386:x86-64"},thread-id="1",stopped-threads="all",core="0"\n'
)
_EXITED = b'=thread-exited,id="1",group-id="i1"\n=thread-group-exited,id="i1"\n'
_KILLED = b'*stopped,reason="exited-signalled",signal-name="SIGKILL",signal-meaning="Killed"\n'
_OPENING = b'=thread-group-added,id="i1"\n' + _DONE * (len(gdb._SETTINGS) + 2) + _BREAKPOINT * 2
_RUN = _STARTED + _RUNNING + _STOPPED + _RUNNING + _EXITED
_ENDED = b'*stopped,reason="exited-normally"\n'
_TO_MERGE = _STARTED + _RUNNING + _STOPPED + _RUNNING + _STOPPED.replace(b"m_pause", b"m_side_0")
_NAMES = "reason", "frame", "func", "signal-name", "msg", "pid", "args", "id", ""
_TEXTS = (
    *("exited", "exited-signalled", "breakpoint-hit", "m_side_0", "SIGXFSZ", "ptrace", "startup"),
    *("", "0", "-1", "77", "9" * 30, "\u0663", r"\"", r"\\", r"\303", r"\777", r"\q", r"\e]{,="),
)
_HEADS = "^done", "^error", "^running", "^exit", "*stopped", "=thread-group-started", "^", "~"
_WORDS = [word.encode() for word in (*_NAMES, *_TEXTS, *_HEADS)]


def samples():
    return [
        _OPENING + _RUN + _ENDED + _BREAKPOINT + _TO_MERGE + _RUNNING + _EXITED + _ENDED,
        _OPENING + _RUN + _KILLED + _BREAKPOINT + _TO_MERGE + _RUNNING + _EXITED + _KILLED,
        _OPENING + _STARTED + b'^error,msg="During startup program exited with code 127."\n',
    ]


def make(random, samples):
    if random.random() < 0.5:
        return mutate(random, random.choice(samples), samples, _WORDS)
    lines = random.choice(samples).split(b"\n")
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(lines))
        head = lines[at].partition(b",")[0] if random.random() < 0.7 else b""
        record = (head or random.choice(_HEADS).encode()) + f",{_results(random, 0)}".encode()
        lines[at : at + random.randint(0, 1)] = [record]
    return b"\n".join(lines)


def _results(random, depth):
    count = random.randint(depth == 0, 3)
    return ",".join(f"{random.choice(_NAMES)}={_value(random, depth)}" for _ in range(count))


def _value(random, depth):
    match random.randrange(7) if depth < 4 else None:
        case 0:
            return f"{{{_results(random, depth + 1)}}}"
        case 1:
            return f"[{_results(random, depth + 1)}]"
        case 2:
            return f"[{','.join(_value(random, depth + 1) for _ in range(random.randrange(3)))}]"
    return f'"{random.choice(_TEXTS)}"'


def attempt(case, folder):
    """Two runs. The output comes by lines, in shreds or in lumps, as the case's checksum says."""
    said = io.BytesIO(case)
    ways = [said.readline] * 5 + [partial(said.read, size) for size in (7, 60, 1 << 16)]
    read = ways[zlib.crc32(case) % len(ways)]
    with ExitStack() as stack:
        nowhere = [stack.enter_context(open(os.devnull, "r+b", 0)) for _ in range(2)]
        process = SimpleNamespace(stdin=nowhere[0], stdout=nowhere[1], wait=lambda seconds: 0)
        stand_ins = {
            "subprocess": SimpleNamespace(Popen=lambda *_, **__: process, PIPE=0, STDOUT=0),
            "os": SimpleNamespace(read=lambda *_: read(), kill=_kill),
            "exceeds": lambda process, mebibytes: False,
        }
        stack.enter_context(mock.patch.multiple(gdb, **stand_ins))
        debugger = stack.enter_context(closing(gdb.Gdb(folder)))
        session = Session(debugger, Executable(folder / "lowered", ("m_stop_0",)), ())
        stack.callback(session.journal.close)
        for _ in range(2):
            session.start(Given(), Prefix())
            session.reaches_merge_location(0)
            session.next()
            assert why_ended(session._end.signal or "")
            session.add_merge_location(0)


def _kill(process, number):
    assert 0 < process < 2**31 and number == signal.SIGKILL


FUZZER = Fuzzer("mi_reader", samples, make, attempt, (gdb.DebuggerError, InputError))

if __name__ == "__main__":
    sys.exit(main(FUZZER))
