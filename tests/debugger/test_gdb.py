"""A real gdb, spoken to over its machine interface."""

import subprocess
from contextlib import closing

import pytest

from merger.debugger.gdb import DebuggerError, Gdb


@pytest.fixture
def gdb(tmp_path):
    with closing(Gdb(tmp_path)) as gdb:
        yield gdb


def test_gdb_answers_in_order_and_goes_on_after_a_refusal(gdb):
    with pytest.raises(DebuggerError, match="Undefined MI command"):
        gdb.commands(["-no-such-command", "-list-features"])
    replies = gdb.commands([f"-data-evaluate-expression {n}+1" for n in range(200)])
    assert [int(reply["value"]) for reply in replies] == list(range(1, 201))


def test_a_gdb_that_has_quit(gdb):
    gdb.commands(["-gdb-exit"])
    with pytest.raises(DebuggerError, match="has died"):
        gdb.commands(["-list-features"])


def test_a_target_that_has_just_come_to_a_breakpoint_is_halted(gdb, tmp_path):
    (tmp_path / "spin.c").write_text("void f(void) {} int main(void) { for (;;) f(); }")
    subprocess.run(["gcc", "spin.c", "-o", "spin"], cwd=tmp_path, check=True)
    gdb.commands(["-file-exec-and-symbols spin", "-break-insert f"])
    gdb.restart()
    assert gdb._read_until(lambda: gdb._reader.stops, 60)
    gdb.halt()
    assert gdb.target is None
