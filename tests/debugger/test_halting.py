import subprocess
import time
from contextlib import closing

from merger.debugger.gdb import Gdb


def test_a_target_that_has_just_come_to_a_breakpoint_is_halted(tmp_path):
    (tmp_path / "spin.c").write_text("void f(void) {} int main(void) { for (;;) f(); }")
    subprocess.run(["gcc", "spin.c", "-o", "spin"], cwd=tmp_path, check=True)
    with closing(Gdb(tmp_path)) as gdb:
        gdb.commands(["-file-exec-and-symbols spin", "-break-insert f"])
        gdb.restart()
        while not gdb._heard.stops:
            gdb._read(time.monotonic() + 1)
        gdb.halt()
        assert gdb.target is None
