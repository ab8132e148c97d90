"""The mini suite's labels, checked by gcc's sanitizers rather than by merger."""

import re
import subprocess
from pathlib import Path

import pytest

from merger.juliet.layout import MINI_SUITE, find_cases

CASES = find_cases(MINI_SUITE)
SUPPORT = MINI_SUITE / "testcasesupport"
GCC = ["gcc", "-g", "-Wall", "-Wextra", "-Werror", f"-I{SUPPORT}"]
# AddressSanitizer tells reads from writes, so the other sanitizer leaves bounds to it.
SANITIZE = [
    "-fsanitize=address,undefined",
    "-fno-sanitize=bounds,object-size",
    "-fno-sanitize-recover=all",
]


@pytest.fixture(scope="module")
def shared_objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    sources = [SUPPORT / "io.c", Path(__file__).with_name("sweep.c")]
    subprocess.run([*GCC, *SANITIZE, "-c", *sources], cwd=folder, check=True)
    return sorted(folder.glob("*.o"))


def test_there_is_one_case_for_each_flow_variant():
    variants = [*range(1, 19), 21, 22, 31, 32, 34, 41, 42, 44, 45, *range(51, 55), 61]
    assert sorted(int(case.variant) for case in CASES) == [*variants, *range(63, 69)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
@pytest.mark.slow
def test_only_the_bad_half_fails_and_at_the_marked_line(case, shared_objects, tmp_path):
    own_sources = case.sources[:-1]
    [(source, line, kind)] = [
        (source, number, match[1])
        for source in own_sources
        for number, text in enumerate(source.read_text().splitlines(), 1)
        if (match := re.search(r"bug: (\S+)", text))
    ]
    assert case.truth.kinds == (kind,)
    program = tmp_path / "sweep"
    link = ["-Wl,--wrap=rand", "-o", program]
    subprocess.run([*GCC, *SANITIZE, *own_sources, *shared_objects, *link], check=True)

    def sweep(half):
        return subprocess.run(
            [program, half, case.family.rpartition("_")[2]],
            env={"ASAN_OPTIONS": "detect_leaks=0:symbolize=0"},
            capture_output=True,
            text=True,
            errors="replace",
        )

    good, bad = sweep("good"), sweep("bad")
    assert (good.returncode, good.stderr) == (0, "")
    if kind == "assertion":
        assert f"{source.name}:{line}: " in bad.stderr
        return
    assert f"{kind.rpartition('-')[2].upper()} of size" in bad.stderr
    # The sanitizer's own symbolizer is slow, since it reads the C library's debug files too.
    address = re.search(r"/sweep\+(0x\w+)", bad.stderr)[1]
    place = subprocess.check_output(["addr2line", "-e", program, address], text=True)
    assert re.search(rf"{source.name}:{line}\b", place)


@pytest.mark.parametrize("omitted", ["OMITBAD", "OMITGOOD"])
def test_either_half_builds_alone(omitted, tmp_path):
    case = next(case for case in CASES if case.variant == "41")
    program = tmp_path / "half"
    subprocess.run(
        [*GCC, "-DINCLUDEMAIN", f"-D{omitted}", *case.sources, "-o", program], check=True
    )
    functions = subprocess.check_output(["nm", program], text=True).split()
    assert ("bad" in functions, "good" in functions) == (
        omitted != "OMITBAD",
        omitted != "OMITGOOD",
    )
