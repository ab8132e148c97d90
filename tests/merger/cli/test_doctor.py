"""`merger doctor` on this machine, and on set-ups that are really broken."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from merger.cli import main as cli
from merger.cli.doctor import command
from merger.cli.doctor.probes import PROBES
from tests.merger.reports.pseudo_terminal import environment

WITHOUT_PTRACE = """\
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **words) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {4, rules};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || execv(words[1], words + 1);
}
"""
SLOW = ("libraries", "valgrind", "Python check", "cluster extra", "db extra")


@pytest.fixture
def troubles(monkeypatch, capsys):
    """The status, and each probe that is not ok."""

    def troubles():
        monkeypatch.setattr(command, "PROBES", [p for p in PROBES if p.name not in SLOW])
        status = cli.main(["doctor", "--format", "json", "--no-config"])
        return status, unwell(capsys.readouterr().out)

    return troubles


def unwell(output):
    return {p["name"]: p for p in json.loads(output)["probes"] if p["status"] != "ok"}


def named(probes, status):
    return [name for name, probe in probes.items() if probe["status"] == status]


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """A PATH with the compiler's programs alone."""
    for name in "gcc", "as", "ld", "addr2line":
        (tmp_path / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def test_this_machine_is_ready(capsys):
    assert cli.main(["doctor"]) == 0
    *lines, _, verdict = capsys.readouterr().out.splitlines()
    assert ([line.split()[0] for line in lines], verdict) == (["ok"] * len(PROBES), "ready")


def test_a_path_without_gdb_and_a_cache_that_cannot_be_made(tools, troubles, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    status, probes = troubles()
    assert (status, named(probes, "failed"), named(probes, "warning")) == (1, ["gdb"], ["cache"])
    assert "apt-get install gdb" in probes["gdb"]["remedy"]
    assert probes["C check"]["detail"] == "it needs gdb"


def test_a_gdb_without_mi_and_a_gcc_without_its_libraries(tools, troubles):
    real = (tools / "gcc").readlink()
    (tools / "gcc").unlink()
    missing = 'case "$*" in *=address*|*-static*) set -- "$@" -labsent;; esac'
    for name, text in ("gcc", f'{missing}; exec {real} "$@"'), ("gdb", "echo GNU gdb"):
        (tools / name).write_text(f"#!/bin/sh\n{text}\n")
        (tools / name).chmod(0o755)
    _, probes = troubles()
    assert (named(probes, "failed"), named(probes, "warning")) == (["gdb", "ASan"], ["static libc"])
    assert "cannot find -labsent" in probes["ASan"]["detail"]


def test_a_seccomp_filter_that_refuses_ptrace(tools):
    (tools / "filter.c").write_text(WITHOUT_PTRACE)
    subprocess.run(["gcc", "filter.c", "-o", "filter"], cwd=tools, check=True)
    words = [tools / "filter", sys.executable, "-m", "merger", "doctor", "--format=json"]
    done = subprocess.run([*words, "--language=c"], env=environment(), capture_output=True)
    ptrace = unwell(done.stdout)["ptrace"]
    assert (done.returncode, ptrace["status"]) == (1, "failed")
    assert "seccomp" in ptrace["detail"]
    assert "SYS_PTRACE" in ptrace["remedy"]


def test_python_needs_no_compiler(troubles, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    assert troubles()[0] == 1
    assert cli.main(["doctor", "--language", "python"]) == 0
