"""Work for the pool's tests. Workers import it, so it cannot live in a test module."""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

calls = []


def perform(job):
    match job:
        case ("count",):
            calls.append(job)
            return len(calls)
        case ("raise",):
            raise ValueError("no good")
        case ("grow",):
            calls.append(b"x" * (300 << 20))
            time.sleep(600)
        case ("die",):
            os.kill(os.getpid(), signal.SIGKILL)
        case ("kill the supervisor",):
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(600)
        case ("hang", record):
            hang_under_gdb(Path(record))
        case ("await", record):
            await_record(Path(record))
            return "seen"


def hang_under_gdb(record):
    """Leaves a temporary file, gdb and a target, which writes its and gdb's process ids."""
    tempfile.mkstemp()
    target = ["sh", "-c", 'echo $$ $PPID > "$RECORD"; exec sleep 600']
    gdb = ["gdb", "-nx", "-batch", "-readnever", "-ex", "run", "--args", *target]
    subprocess.run(
        gdb,
        env={"PATH": os.environ["PATH"], "RECORD": str(record)},
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def await_record(record):
    while not (record.exists() and record.read_text()):
        time.sleep(0.02)


def survivors(record):
    target, gdb = record.read_text().split()
    return [process for process in (target, gdb) if Path("/proc", process).exists()]
