"""Run by the target's interpreter, in which merger need not be installed."""

import contextlib
import fcntl
import importlib.util
import os
import select
import signal
import sys


def forget_variables() -> None:
    """The interpreter has read those that it needs to start. The target must not see them, not
    even in /proc/self/environ, which shows the memory that the process was started with."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    os.environ.clear()
    with open("/proc/self/stat", "rb") as status:
        start, end = map(int, status.read().rpartition(b")")[2].split()[47:49])
    with contextlib.suppress(OSError), open("/proc/self/mem", "r+b", buffering=0) as memory:
        memory.seek(start)
        memory.write(bytes(end - start))
    os.environ.update(kept)


def main() -> None:
    if sys.hexversion < 0x30B0000:
        sys.exit("it is Python " + sys.version.split()[0])
    # -B kept the start-up from writing among the user's files. Our own modules may be cached.
    sys.dont_write_bytecode = bool(os.environ.get("PYTHONDONTWRITEBYTECODE"))
    forget_variables()
    lifeline, *descriptors = map(int, sys.argv[1:])
    # When the driver dies, however it dies, this pipe closes, and a signal ends the process group.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([lifeline], [], [], 0)[0]:
        return
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    spec = importlib.util.spec_from_file_location("merger", os.path.join(root, "__init__.py"))
    assert spec
    sys.modules["merger"] = importlib.util.module_from_spec(spec)
    importlib.import_module("merger.debugger.python.server").Server(*descriptors).serve()


if __name__ == "__main__":
    main()
