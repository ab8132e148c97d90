"""The guard in a real process, aimed only at this test's own files, processes and sockets."""

import json
import os
import socket
import subprocess
import sys

import pytest

from merger.debugger.python.surroundings import sandbox

CHILD = """
import json, os, runpy, sys
file, scratch, outside, allow, code = sys.argv[1:]
sandbox = runpy.run_path(file)
trusted, Blocked, reports = sandbox["trusted"], sandbox["Blocked"], []
os.chdir(scratch)
sandbox["confine"](scratch, 256, allow == "True", reports.append)
try:
    exec(code)
except Blocked as blocked:
    assert reports[-1] == str(blocked)
else:
    assert not reports
print(json.dumps(reports))
"""


@pytest.fixture
def outside(tmp_path):
    """Its name starts with that of the scratch folder, which has links to it."""
    folder = tmp_path.resolve() / "scratch-not"
    (folder / "empty").mkdir(parents=True)
    (folder / "kept").write_text("kept")
    (folder / "helper.py").write_text("")
    (tmp_path / "scratch").mkdir()
    (tmp_path / "scratch" / "door").symlink_to(folder)
    (tmp_path / "scratch" / "alias").symlink_to(folder / "kept")
    (tmp_path / "scratch" / "own").write_text("own")
    return folder


def blocked(outside, code, allow=False):
    arguments = [sandbox.__file__, outside.parent / "scratch", outside, str(allow), code]
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", CHILD, *arguments], capture_output=True, timeout=60
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def state(folder):
    return {
        p: (p.stat().st_mode, p.stat().st_size, p.stat().st_mtime_ns) for p in folder.rglob("*")
    }


@pytest.mark.parametrize(
    ("code", "effect"),
    [
        ("open(outside + '/new', 'w')", "writing to @/new"),
        ("open(b'../scratch-not/kept', 'r+')", "writing to @/kept"),
        ("open('alias', 'a')", "writing to @/kept"),
        ("import pathlib; pathlib.Path('door/new').write_text('')", "writing to @/new"),
        ("os.open('new', os.O_CREAT, dir_fd=os.open(outside, 0))", "writing to @/new"),
        ("os.chdir(outside); open('new', 'x')", "writing to @/new"),
        ("try: open('alias', 'w')\nexcept Exception: pass", "writing to @/kept"),
        ("os.remove('kept', dir_fd=os.open(outside, 0))", "deleting @/kept"),
        ("os.rmdir('door/empty/')", "deleting @/empty"),
        ("os.mkdir('door/new')", "creating @/new"),
        ("os.mkfifo('door/new')", "creating @/new"),
        ("os.symlink('own', 'door/new')", "creating @/new"),
        ("os.rename('door/kept', 'taken')", "renaming @/kept"),
        ("os.replace('own', 'door/kept')", "creating @/kept"),
        ("os.link('door/kept', 'twin')", "linking to @/kept"),
        ("os.truncate('alias', 0)", "truncating @/kept"),
        ("os.chmod(os.open('alias', 0), 0)", "changing the mode of @/kept"),
        ("os.utime('alias')", "changing the times of @/kept"),
        ("import sqlite3; sqlite3.connect('door/new')", "opening the database @/new"),
        ("import subprocess; subprocess.run(['touch', 'door/new'])", "running touch"),
        ("os.system('touch door/new')", "running touch door/new"),
        ("os.execv('/bin/true', ['true'])", "running /bin/true"),
        ("os.posix_spawn('/bin/true', ['true'], {})", "running /bin/true"),
        ("os.fork()", "starting a process"),
        (
            "from multiprocessing import util; util.spawnv_passfds(b'/bin/true', ['true'], ())",
            "starting a process",
        ),
        ("os.kill(os.getppid(), 0)", "signalling another process"),
        ("import ctypes; ctypes.CDLL('libm.so.6')", "loading libm.so.6 with ctypes"),
        ("import ctypes; ctypes.CDLL(None).abs", "loading the C function abs with ctypes"),
        ("import socket; socket.socket()", "opening a socket"),
        ("import socket; socket.socket(socket.AF_UNIX).bind('door/new')", "binding a socket"),
        ("with trusted(): pass\nos.mkdir('door/new')", "creating @/new"),
    ],
)
def test_an_effect_is_refused_and_named(outside, code, effect):
    before = state(outside)
    assert blocked(outside, code) == [effect.replace("@", str(outside))]
    assert state(outside) == before


def test_no_connection_arrives(outside):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()})"
        assert blocked(outside, code) == ["looking up a host"]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
        assert blocked(outside, code, allow=True) == []
        server.accept()[0].close()


def test_harmless_work_goes_on(outside):
    code = """
import asyncio, shutil, sqlite3, tempfile
assert open('alias').read() == 'kept'
open(os.devnull, 'w').write('x')
os.makedirs('a/b'); open('a/b/c', 'w').close(); os.rename('a', 'd'); shutil.rmtree('d')
os.makedirs(outside, exist_ok=True)
os.remove('alias')
tempfile.TemporaryFile().close(); tempfile.TemporaryDirectory().cleanup()
sqlite3.connect(':memory:').close()
asyncio.run(asyncio.sleep(0))
os.kill(os.getpid(), 0)
sys.path.append(outside); import helper
inside = os.open('.', 0); os.chdir(outside); os.open('new', os.O_CREAT, dir_fd=inside)
"""
    before = state(outside)
    assert blocked(outside, code) == []
    assert state(outside) == before
    assert sorted(os.listdir(outside.parent / "scratch")) == ["door", "new", "own"]


def test_trusted_code_forks_a_guarded_child(outside):
    code = """
with trusted():
    if (child := os.fork()) == 0:
        try:
            os.mkdir('door/new')
        finally:
            os._exit(len(reports))
assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
"""
    assert blocked(outside, code) == []
    assert not (outside / "new").exists()


@pytest.mark.parametrize("allow", [False, True])
def test_memory_is_limited_either_way(outside, allow):
    code = "bytes(16 << 20)\ntry: bytes(512 << 20)\nexcept MemoryError: os.mkdir('refused')"
    assert blocked(outside, code, allow) == []
    assert (outside.parent / "scratch" / "refused").is_dir()
