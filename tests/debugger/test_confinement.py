"""The limits on a run. Each is tried with a harmless call inside the test's own folder."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from debugger.c.confinement import confinement
from debugger.gdb import Gdb
from debugger.limits import OUT_OF_MEMORY, Overtime, alarm
from debugger.tools import STOPPED_FOR_MEMORY, Patience, gcc, run_target
from tests.merger.test_cli import descendants, survivors

LIBRARY = r"""
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>
static void tell(const char *name, int result) {
    printf("%s %s\n", name, result >= 0 ? "ran" : errno == EPERM ? "refused" : "failed");
    fflush(stdout);
}
static void *idle(void *unused) { return unused; }
__attribute__((constructor)) static void early(void) {
    pthread_t thread;
    tell("socket", socket(AF_UNIX, SOCK_STREAM, 0));
    int child = fork();
    if (child == 0)
        _exit(0);
    tell("fork", child);
    tell("probe-parent", kill(getppid(), 0));
    tell("probe-self", kill(getpid(), 0));
    tell("thread", -pthread_create(&thread, NULL, idle, NULL));
    pthread_join(thread, NULL);
    tell("exec", execl("/bin/true", "true", NULL));
}
void used(void) {}
"""
GREEDY = """
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(void) { memset(malloc(700 << 20), 1, 700 << 20); pause(); }
"""


def built(folder, text, *flags):
    (folder / "main.c").write_text(text)
    assert gcc(["main.c", str(confinement(folder)), "-o", "main", *flags], folder, folder) is None
    return folder / "main"


@pytest.mark.skipif("Seccomp" not in Path("/proc/self/status").read_text(), reason="no seccomp")
def test_a_library_is_confined_from_its_constructor_on(tmp_path):
    (tmp_path / "own.c").write_text(LIBRARY)
    assert gcc(["-shared", "-fPIC", "own.c", "-o", "libown.so"], tmp_path, tmp_path) is None
    program = built(tmp_path, "void used(); int main() { used(); }", str(tmp_path / "libown.so"))
    told = dict(map(str.split, subprocess.check_output([program], text=True).splitlines()))
    assert told == {
        **dict.fromkeys(("socket", "fork", "probe-parent", "exec"), "refused"),
        **dict.fromkeys(("probe-self", "thread"), "ran"),
    }


def test_a_file_cannot_grow_without_end(tmp_path):
    text = """#include <unistd.h>
    #include <fcntl.h>
    int main() { pwrite(creat("sparse", 0600), "x", 1, 65 << 20); }"""
    done = subprocess.run([built(tmp_path, text)], cwd=tmp_path)
    assert (done.returncode, (tmp_path / "sparse").stat().st_size) == (-signal.SIGXFSZ, 0)


def test_leak_sanitizer_still_works(tmp_path):
    text = "void *malloc(); int main() { for (int i = 0; i < 9; i++) *(char *)malloc(5ul) = 1; }"
    program = built(tmp_path, text, "-fsanitize=address", "-no-pie")
    quick = {"ASAN_OPTIONS": "symbolize=0"}
    assert "detected memory leaks" in run_target(program, (), os.devnull, quick, Patience(60))


@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
def test_valgrind_still_works(tmp_path):
    program = built(tmp_path, "void *malloc(); int main() { if (*(int *)malloc(4ul)) return 1; }")
    done = subprocess.run(["valgrind", "-q", "--vgdb=no", program], capture_output=True, text=True)
    assert "uninitialised" in done.stderr


def test_a_replay_is_stopped_at_the_memory_limit(tmp_path):
    patience = Patience(60, memory_limit=64)
    assert run_target(built(tmp_path, GREEDY), (), os.devnull, {}, patience) == STOPPED_FOR_MEMORY


def test_a_run_under_gdb_is_stopped_at_the_memory_limit(tmp_path):
    built(tmp_path, GREEDY)
    with closing(Gdb(tmp_path, memory_limit=64)) as gdb:
        gdb.commands(["-file-exec-and-symbols main"])
        gdb.restart()
        stop = next(filter(None, (gdb.wait(0.02) for _ in range(3000))))
    assert stop["signal-name"] == OUT_OF_MEMORY


def test_the_deadline_ends_a_build_and_its_compilers(tmp_path):
    os.mkfifo(tmp_path / "never.h")
    (tmp_path / "main.c").write_text('#include "never.h"\n')
    before = set(descendants(os.getpid()))
    with pytest.raises(Overtime), alarm(time.monotonic() + 0.3):
        gcc(["-c", "main.c"], tmp_path, tmp_path)
    assert not survivors(set(descendants(os.getpid())) - before)
    assert signal.getsignal(signal.SIGRTMIN) == signal.SIG_DFL
