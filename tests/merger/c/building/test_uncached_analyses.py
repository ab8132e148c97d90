"""Analyses that must not, or cannot, be kept."""

import json
import subprocess
import sys

_CHECK = """import sys
from merger.cli.main import main
sys.exit(main(["check", "main.c", "--format", "json"]))
"""
_SAVE_AFTER_THE_ANALYSIS = """import pathlib
from merger.c.building import lowering
def cached_analysis(analyse, *recipe, real=lowering.cached_analysis):
    def then_save():
        made, file = analyse(), pathlib.Path("main.c")
        file.write_text(file.read_text().replace("// later", "// merger: ignore[signed-overflow]"))
        return made
    return real(then_save, *recipe)
lowering.cached_analysis = cached_analysis
"""


def kinds_found(folder, before=""):
    done = subprocess.run([sys.executable, "-c", before + _CHECK], cwd=folder, capture_output=True)
    assert done.returncode in (0, 1)
    return [each["kind"] for each in json.loads(done.stdout)["findings"]]


def test_an_analysis_is_not_kept_for_a_file_that_was_saved_meanwhile(tmp_path):
    # The path makes the text, and so the cache's entry, this test's own.
    (tmp_path / "main.c").write_text(f"""char *path = "{tmp_path}";
        int getchar(void);
        int main(void) {{
            int large = getchar() + 2147483640; // later
            return 100 / (large == -2147483647 - 1 ? 0 : 1);
        }}""")
    kinds_found(tmp_path, _SAVE_AFTER_THE_ANALYSIS)
    assert kinds_found(tmp_path) == ["division-by-zero"]


def test_static_data_that_links_too_deeply_to_be_kept_is_still_checked(tmp_path):
    links = "".join(f"void *a{n + 1} = &a{n};\n" for n in range(2000))
    main = "int getchar(void); int main(void) { return !a2000 / getchar(); }"
    (tmp_path / "main.c").write_text(f"void *a0;\n{links}{main}\n")
    # A small stack stands in for a list that would take seconds to build.
    small_stack = "import resource as r; r.setrlimit(r.RLIMIT_STACK, (1 << 19, 1 << 23))\n"
    assert kinds_found(tmp_path, small_stack) == ["division-by-zero"]
