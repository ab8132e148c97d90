"""Large libFuzzer harnesses, which are also run as a sanitized build of their own source."""

import os
from functools import reduce
from pathlib import Path

import pytest

from merger.c.building.settings import Settings
from merger.c.confirming.debugging import run_saved
from merger.c.native.campaign import Campaign
from merger.checking.options import Options
from merger.debugger.limits import Overtime
from tests.merger.c.checked import assert_findings, report_on

pytestmark = pytest.mark.usefixtures("only_native", "sanitized")
HARNESS = "int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)"
_LAST = 'if (size > 3 && !memcmp(data, "STOP", 4)) abort(); // bug: crash\n'


def first(folder, text, **options):
    report = report_on(folder, text, max_findings=1, time_limit=20, **options)
    assert_findings(report, text)
    return report


def test_code_behind_a_magic_number_and_a_checksum(tmp_path):
    text = f"""
    {HARNESS} {{
        static const char keyword[] = {{'l', 'a', 'u', 'n', 'c', 'h', 'e', 'd', '!'}};
        uint32_t magic, sum = 1;
        if (size < 17 || (memcpy(&magic, data, 4), magic != 0xcafef00d)) return 0;
        for (size_t at = 8; at < size; at++) sum = (sum ^ data[at]) * 16777619;
        if (sum != ((uint32_t)data[4] << 24 | data[5] << 16 | data[6] << 8 | data[7])) return 0;
        if (data[8] == 'a' && data[9] == 'b' && data[10] == 'c'
            && data[11] == keyword[data[12] % 9])
            return data[size]; // bug: out-of-bounds-read
        return 0;
    }}"""
    report = first(tmp_path, text)
    assert report.findings[0].input.stdin[8:11] == b"abc" and len(report.native.corpus) > 5


def test_a_crash_behind_another_fault_is_found_and_replays(tmp_path):
    text = f"""
    {HARNESS} {{
        int large = INT_MAX - (size > 9000);
        large++; // bug: signed-overflow
        char *block = malloc(4);
        if (size > 2 && data[0] == 'K')
            block[4] = large; // bug: out-of-bounds-write
        return free(block), 0;
    }}"""
    report = report_on(tmp_path, text, max_findings=2, time_limit=20)
    assert_findings(report, text)
    crash, settings = report.findings[1], Options().subset(Settings)
    assert (crash.function, len(crash.input.stdin)) == ("LLVMFuzzerTestOneInput", 3)
    assert run_saved([crash.file], settings, crash, lambda *_: None, under_gdb=False)


def test_a_crash_is_reported_although_the_analysis_never_ends(tmp_path, monkeypatch):
    def start_only(campaign, *arguments):
        start(campaign, *arguments)
        raise Overtime

    start = Campaign.start_early
    monkeypatch.setattr(Campaign, "start_early", start_only)
    text = f"""
    static int fetch(int *block) {{ return *block; }} // bug: use-after-free
    {HARNESS} {{
        int *block = calloc(1, sizeof *block);
        if (size > 1 && data[0] == 'f' && data[1] == 'r') free(block);
        if (!fetch(block)) free(block);
        return 0;
    }}"""
    report = report_on(tmp_path, text)
    assert_findings(report, text)
    assert [frame.function for frame in report.findings[0].stack] == [
        "fetch",
        "LLVMFuzzerTestOneInput",
    ]
    assert report.timed_out and report.native.corpus


def _descendants():
    return [p for f in Path("/proc/self/task").glob("*/children") for p in f.read_text().split()]


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("if (size && *data == 'h') for (;;) pause();", "was still going after a second"),
        ("if (size && *data == 'f' && !fork()) for (;;);", "has an effect"),
        (
            'if (size && *data == \'w\') for (FILE *f = fopen("TARGET", "w"); f;) fputc(0, f);',
            "opens a file",
        ),
        ("static int calls; assert(++calls < 50);", "keeps state between calls"),
        ("static char *volatile last; last = malloc(1000);", "did not free"),
    ],
    ids=["hangs", "forks", "fills the disk", "keeps state", "leaks"],
)
def test_an_unruly_harness_gets_a_note_and_leaves_nothing(tmp_path, body, note):
    before, target = _descendants(), tmp_path / "written"
    body = body.replace("TARGET", os.fspath(target))
    padding = "if (size == 5001) return 1;" * 12  # they lengthen the first turn
    report = first(tmp_path, f"{HARNESS} {{\n{padding}{body}\n{_LAST}return 0; }}")
    assert any(note in said for said in report.native.notes), report.native.notes
    assert not report.unconfirmed and not target.exists()
    assert set(_descendants()) <= set(before)


def test_a_stack_that_only_the_sanitizer_uses_up_is_no_finding(tmp_path):
    arrays = "".join(f"volatile char a{n}[1]; a{n}[depth < 0] = 1;" for n in range(12))
    text = f"""
    static int descend(int depth) {{ {arrays} return depth ? descend(depth - 1) + a0[0] : 0; }}
    {HARNESS} {{
        if (size && *data == 'd') return descend(45000);
        {_LAST}return 0;
    }}"""
    assert any("used up its stack" in note for note in first(tmp_path, text).native.notes)


def test_a_harness_may_have_its_own_functions_of_libc(tmp_path):
    text = f"""
    ssize_t write(int file, const void *bytes, size_t size) {{ return size; }}
    {HARNESS} {{
        write(1, data, size);
        {_LAST}return 0;
    }}"""
    assert not first(tmp_path, text).native.notes


def test_a_finding_is_confirmed_on_the_source_as_it_was(tmp_path, monkeypatch):
    def edit_and_start(campaign, built):
        (tmp_path / "main.c").write_text("half of an edit")
        return start(campaign, built)

    start = Campaign.start_checking
    monkeypatch.setattr(Campaign, "start_checking", edit_and_start)
    first(tmp_path, f"{HARNESS} {{\n{_LAST}return 0; }}")


def test_every_seed_meets_the_checks_that_the_sanitizer_lacks(tmp_path):
    text = f"""
    {HARNESS} {{
        uint32_t hash = 0;
        for (size_t at = 0; at < size; at++) hash = hash * hash * 31 + data[at];
        return (hash == HASH) + INT_MAX; // bug: signed-overflow
    }}"""
    (seeds := tmp_path / "seeds").mkdir()
    (seeds / "harmless").write_text("harmless")
    (seeds / "failing").write_text(failing := "overflows")
    hashed = reduce(lambda sum, byte: (sum * sum * 31 + byte) % 2**32, failing.encode(), 0)
    first(tmp_path, text, seeds=(str(seeds),), defines=(f"HASH={hashed}u",))
