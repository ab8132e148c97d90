from pathlib import Path

import pytest

from merger.frontend.source import InputError
from merger.juliet.layout import abbreviate, find_cases

FOLDER = "testcases/CWE121_Stack/s01"


def lay_out(root, *names):
    for name in ("testcasesupport/io.c", *names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.mark.parametrize("start", [".", "testcases", "testcases/CWE121_Stack", FOLDER])
def test_a_case_is_found_from_every_level(start, tmp_path, monkeypatch):
    parts = [f"{FOLDER}/CWE121_Stack__CWE129_fgets_52{part}.c" for part in "abc"]
    lay_out(tmp_path, *reversed(parts))
    monkeypatch.chdir(tmp_path / start)
    [case] = find_cases(Path())
    assert case.name == "CWE121_Stack__CWE129_fgets_52"
    assert (case.cwe, case.family, case.variant) == (121, "CWE121_Stack__CWE129_fgets", "52")
    assert case.sources == tuple(tmp_path / name for name in [*parts, "testcasesupport/io.c"])
    assert case.include_dirs == (tmp_path / "testcasesupport",)
    assert case.defines == ("INCLUDEMAIN",)


def test_only_c_cases_for_linux_count_and_come_in_order_of_cwe(tmp_path):
    lay_out(
        tmp_path,
        "CWE121_A__wchar_t_01.c",
        "CWE78_B__system_01.c",
        "CWE121_A__x_33.cpp",
        "CWE121_A__x_81.h",
        "CWE121_A__w32_x_01.c",
        "CWE121_A__char_w32CreateMutex_01.c",
        "main.c",
    )
    assert [(case.name, case.truth.kinds) for case in find_cases(tmp_path)] == [
        ("CWE78_B__system_01", ()),
        ("CWE121_A__wchar_t_01", ("out-of-bounds-write",)),
    ]


def test_links_are_followed_but_not_in_circles(tmp_path):
    lay_out(tmp_path / "suite", f"{FOLDER}/CWE121_A__x_01.c")
    subset = tmp_path / "subset"
    subset.mkdir()
    (subset / "link").symlink_to(tmp_path / "suite" / FOLDER)
    (subset / "circle").symlink_to(subset)
    [case] = find_cases(subset)
    assert case.include_dirs == (tmp_path / "suite/testcasesupport",)


def test_a_suite_without_support_files_is_refused(tmp_path):
    (tmp_path / "CWE121_A__x_01.c").touch()
    with pytest.raises(InputError, match=r"no testcasesupport/io\.c"):
        find_cases(tmp_path)


def test_two_cases_of_one_name_are_refused(tmp_path):
    lay_out(tmp_path, "a/CWE121_A__x_01.c", "b/CWE121_A__x_01.c")
    with pytest.raises(InputError, match="CWE121_A__x_01 is in both"):
        find_cases(tmp_path)


def test_an_abbreviation_drops_the_title():
    assert abbreviate("CWE121_Stack_Write__CWE129_fgets_01") == "CWE121 CWE129_fgets_01"
    assert abbreviate("other") == "other"
