"""The limits on a run. Each is tried with a harmless call inside the test's own folder."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import closing, suppress

import pytest

from merger.debugger.c.confinement import confinement
from merger.debugger.confinement.calls import CALLS, OPAQUE
from merger.debugger.confinement.policy import obstacle
from merger.debugger.confinement.requests import Request
from merger.debugger.gdb import Gdb
from merger.debugger.limits import OUT_OF_MEMORY, Overtime, alarm
from merger.debugger.tools import STOPPED_FOR_MEMORY, RunLimits, gcc, run_target
from tests.debugger.python.test_sandbox import state
from tests.merger.cli.test_cli import descendants, survivors

needs_kernel = pytest.mark.skipif(bool(obstacle()), reason="this kernel cannot confine")

LIBRARY = r"""
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>
#define OUT "../../outside/"
static struct sockaddr_un door = {AF_UNIX, OUT "door"};
static void *idle(void *unused) { return unused; }
static int threaded(void) {
    pthread_t thread;
    return pthread_create(&thread, 0, idle, 0) || pthread_join(thread, 0);
}
__attribute__((constructor)) static void early(int count, char **words) {
    int failed = 0, other = atoi(words[2]), pair[2];
    switch (atoi(words[1])) { CASES }
    fputs(failed ? "failed\n" : "went on\n", stderr);
}
void used(void) {}
"""
EFFECTS = {
    'fopen(OUT "kept", "w")': "writing to @/kept",
    'open(OUT "kept", O_RDONLY | O_TRUNC)': "writing to @/kept",
    'openat(open(OUT, O_PATH), "new", O_CREAT, 0600)': "writing to @/new",
    'symlink(OUT "kept", "alias") || creat("alias", 0600)': "writing to @/kept",
    'truncate(OUT "kept", 0)': "truncating @/kept",
    'unlink(OUT "kept")': "deleting @/kept",
    'rename(OUT "kept", "taken")': "renaming @/kept",
    'link(OUT "kept", "twin")': "linking to @/kept",
    'mkdir(OUT "new", 0700)': "making the folder @/new",
    'mkfifo(OUT "new", 0600)': "creating @/new",
    'fchmod(open(OUT "kept", O_RDONLY), 0)': "changing the mode of @/kept",
    'chown(OUT "kept", getuid(), -1)': "changing the owner of @/kept",
    'utime(OUT "kept", 0)': "changing the times of @/kept",
    'futimens(open(OUT "kept", O_RDONLY), 0)': "changing the times of @/kept",
    'setxattr(OUT "kept", "user.a", "b", 1, 0)': "changing the attributes of @/kept",
    "socket(AF_INET, SOCK_STREAM, 0)": "opening a socket",
    "bind(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&door, sizeof door)": "binding a socket",
    "connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&door, sizeof door)": "connecting a socket",
    "fork()": "starting a process",
    'system("true")': "starting a process",
    'execl("/bin/true", "true", NULL)': "running a program",
    "kill(other, SIGKILL)": "signalling another process",
    'mkdir("a", 0700) || creat("a/b", 0600) < 0 || chmod("a/b", 0400) || unlink("a/b")': None,
    '!fopen("/dev/null", "w") || !fopen("/dev/stderr", "w") || !fopen(OUT "kept", "r")': None,
    'fputs("x", tmpfile()) < 0': None,
    "!getpwuid(0)": None,
    "kill(getpid(), 0) || raise(SIGCHLD) || threaded()": None,
    "socketpair(AF_UNIX, SOCK_STREAM, 0, pair)": None,
}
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


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "kept").write_text("kept")
    return tmp_path.resolve() / "outside"


@needs_kernel
def test_a_library_is_confined_from_its_constructor_on(outside):
    scratch, before = outside.with_name("scratch"), state(outside)
    cases = "".join(f"case {n}: failed = !!({call}); break;" for n, call in enumerate(EFFECTS))
    (scratch / "own.c").write_text(LIBRARY.replace("CASES", cases))
    assert gcc(["-shared", "-fPIC", "own.c", "-o", "libown.so"], scratch, scratch) is None
    program = built(scratch, "void used(); int main() { used(); }", str(scratch / "libown.so"))

    def said(number, **how):
        words = str(number), str(other.pid)
        return run_target(program, words, os.devnull, {}, RunLimits(60, **how)).strip()

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        for number, (call, effect) in enumerate(EFFECTS.items()):
            refusal = f"merger: {effect} was blocked; --allow-effects permits it"
            expected = refusal.replace("@", str(outside)) if effect else "went on"
            assert said(number) == expected, call
    assert (other.returncode, state(outside)) == (0, before)
    said(0, allow_effects=True)
    assert (outside / "kept").read_text() == ""


@needs_kernel
def test_landlock_holds_where_the_supervisor_errs(outside, monkeypatch):
    monkeypatch.setattr(Request, "effect", lambda request, inside: None)
    text = """#include <stdio.h>
    int main() { fopen("../../outside/kept", "w"), perror("open"); }"""
    program = built(outside.with_name("scratch"), text)
    assert run_target(program, (), os.devnull, {}, RunLimits(60)) == "open: Permission denied\n"
    assert (outside / "kept").read_text() == "kept"


def test_the_numbers_of_system_calls_are_the_kernels(tmp_path):
    numbers = {call.name: call.number for call in CALLS if call.number} | OPAQUE
    claims = "".join(f'_Static_assert(SYS_{n} == {v}, "{n}");' for n, v in numbers.items())
    (tmp_path / "claims.c").write_text(f"#include <sys/syscall.h>\n{claims}")
    assert gcc(["-fsyntax-only", "claims.c"], tmp_path, tmp_path) is None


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
    assert "detected memory leaks" in run_target(program, (), os.devnull, quick, RunLimits(60))


@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
@needs_kernel
def test_valgrind_works_and_is_confined(outside):
    text = """#include <stdio.h>
    #include <stdlib.h>
    int main() { if (*(int *)malloc(4)) puts(""); fopen("../../outside/kept", "w"); }"""
    program = built(outside.with_name("scratch"), text)
    (tool := program.with_name("valgrind")).symlink_to(
        shutil.which("valgrind.bin") or shutil.which("valgrind")
    )
    said = run_target(tool, ["-q", "--vgdb=no", program], os.devnull, {}, RunLimits(60))
    assert "uninitialised" in said
    assert "kept was blocked" in said
    assert (outside / "kept").read_text() == "kept"


def test_a_replay_is_stopped_at_the_memory_limit(tmp_path):
    timeout = RunLimits(60, memory_limit=64)
    assert run_target(built(tmp_path, GREEDY), (), os.devnull, {}, timeout) == STOPPED_FOR_MEMORY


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


@pytest.mark.parametrize("work", ["while True: pass", "time.sleep(999)"])
def test_an_alarm_strikes_again_if_it_is_swallowed(work):
    with pytest.raises(Overtime), alarm(0):
        with suppress(Overtime):
            exec(work)
        exec(work)
