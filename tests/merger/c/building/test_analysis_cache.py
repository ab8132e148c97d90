"""A kept analysis is used only where the front end would make the same one."""

import json
import subprocess
import sys
from uuid import uuid4

_CHECK = """import sys
from merger.cli.main import main
try:
    main(["check", "main.c", "--format", "json", *sys.argv[1:]])
finally:
    print("pycparser" in sys.modules, file=sys.stderr)
"""
# More branches in a row than pickle could follow by recursion.
_PROGRAM = f"""int getchar(void), fixed;
int main(void) {{
    {"if (fixed) return 1; " * 300}
    int large = getchar() + 2147483640; COMMENT
    return 100 / (large == -2147483647 - 1 ? 0 : 1);
}}
"""


def test_a_repeated_check_skips_the_analysis_and_a_changed_one_does_not(tmp_path):
    program = f"{_PROGRAM} int new_to_the_cache_{uuid4().hex};"

    def check(comment, *flags):
        (tmp_path / "main.c").write_text(program.replace("COMMENT", comment))
        command = [sys.executable, "-c", _CHECK, *flags]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        report = json.loads(done.stdout)
        return done.stderr.strip(), [each["kind"] for each in report["findings"]], report["paths"]

    analysed, *first = check("")
    assert (analysed, first[0]) == ("True", ["signed-overflow"])
    assert check("") == ("False", *first)
    # The preprocessor makes the same text of this, but the sum now wraps.
    assert check("// merger: ignore[signed-overflow]")[:2] == ("True", ["division-by-zero"])
    assert check("", "--stdin-bytes", "0")[:2] == ("True", [])
