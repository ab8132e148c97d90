import os
import subprocess

import pytest

from merger.findings.safe import c_string, one_line, printable, printable_lines, shell_word


def test_controls_are_spelled_out_and_other_text_is_kept():
    assert printable("é漢 \x1b[2J\x9b\u202e\udce9\n") == r"é漢 \x1b[2J\x9b\u202e\xe9\n"


def test_lines_keep_their_shape():
    assert printable_lines("a\r\n\tb\rc\x07\n") == "a\n    b\\rc\\x07\n"


def test_one_line():
    assert one_line("cannot link:\n  undefined `f'\n\n") == "cannot link: undefined `f'"


def test_gcc_reads_a_c_string_back(tmp_path):
    data = bytes(range(256)) + b"\x001\xffa"
    (tmp_path / "a.c").write_text(
        f"#include <stdio.h>\nchar s[] = {c_string(data)};\n"
        "int main(void) { fwrite(s, 1, sizeof s - 1, stdout); }\n"
    )
    subprocess.run(["gcc", "a.c"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "a.out"]) == data


@pytest.mark.parametrize("word", ["a.json", "a b", "it's $(x) `y` *", "é\n'\\\x1b7!", "\udce9", ""])
def test_bash_reads_a_shell_word_back(word):
    quoted = shell_word(word)
    assert quoted.isprintable()
    assert subprocess.check_output(["bash", "-c", f"printf %s {quoted}"]) == os.fsencode(word)
