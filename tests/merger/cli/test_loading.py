"""What a check loads, and when."""

import subprocess
import sys

from tests.merger.cli.test_cli import imported_by


def test_gcc_can_start_before_the_front_end_and_the_engine_are_loaded():
    code = "import sys, merger.cli.main, merger.checking.c.checking; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    late = "merger.frontend.c.ir", "pycparser", "merger.engine"
    assert not [module for module in done.stdout.split() if module.startswith(late)]


def test_a_check_of_c_does_not_load_the_python_side(tmp_path):
    (tmp_path / "a.c").write_text("int main(void) { for (int i = 0; i < 3; i++); }\n")
    modules = imported_by("check", str(tmp_path / "a.c"), "--format", "json")
    assert "merger.frontend.flow" in modules
    assert not [module for module in modules if module.startswith("merger.python")]
