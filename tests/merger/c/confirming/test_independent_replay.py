"""The unmodified program confirms nothing on the strength of a model."""

import resource
import shutil
import subprocess
import sys

import pytest

from merger import Options
from merger.c.building.program import build_program
from merger.c.building.settings import Settings
from merger.c.confirming.replay import attempt
from merger.debugger.tools import RunLimits
from merger.findings.finding import Value, Witness
from merger.frontend.c.library import written
from merger.frontend.source import Position
from tests.merger.c.checked import PRELUDE, marked, report_on

HEADERS = "".join(f"#include <{name}.h>\n" for name in ("errno", "poll", "signal", "netinet/in"))

ANSWERS = f"""{HEADERS}
static void hear(int number) {{}}
int main(void) {{
    struct timespec before, after;
    char byte, which = getchar();
    int peer = socket(AF_INET, SOCK_STREAM, 0), first;
    connect(peer, (void *)&(struct sockaddr_in){{AF_INET}}, 16);
    clock_gettime(CLOCK_MONOTONIC, &before), clock_gettime(CLOCK_MONOTONIC, &after);
    assert(which != 'c' || after.tv_sec >= before.tv_sec); // bug: c
    assert(which != 'p' || poll(&(struct pollfd){{peer, POLLIN}}, 1, -1)); // bug: p
    assert(which != 'e' || recv(peer, &byte, 1, 0) >= 0 || errno != EAGAIN); // bug: e
    assert(which != 'r' || recv(peer, &byte, 1, 0) || !recv(peer, &byte, 1, 0)); // bug: r
    assert(which != 's' || (srand(1), first = rand(), srand(1), rand() == first)); // bug: s
    assert(which != 'i' || !sleep(1)); // bug: i
    assert(which != 'o' || recv(peer, &byte, 1, 0) != 1 || rand() != 5); // bug: o
    signal(SIGABRT, hear);
    assert(which != 'a'); // bug: a
}}
"""


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    folder = tmp_path_factory.mktemp("answers")
    (path := folder / "main.c").write_text(PRELUDE + ANSWERS)
    built = build_program([str(path)], Options().subset(Settings), folder)
    lines = {mark: line for line, mark in marked(ANSWERS).items()}

    def replay(case, *values):
        witness = Witness(case.encode(), tuple(Value(*value) for value in values))
        return attempt(built, "assertion", Position(str(path), lines[case]), witness, RunLimits(60))

    return replay


def test_a_steady_clock_does_not_go_back(replay):
    times = [("clock_gettime seconds", 9), ("clock_gettime nanoseconds", 0)]
    assert not replay("c", *times, ("clock_gettime seconds", 1)).reproduced


SEED = ("seed is fixed", 0)
IMPOSSIBLE = {
    "p": [("poll events", 0)],
    "e": [("recv", -1), ("recv errno", 11)],
    "r": [("recv", 0), ("recv", 1, b"x")],
    "s": [SEED, ("rand", 1), SEED, ("rand", 2)],
    "i": [("signal arrives", 2)],
}


@pytest.mark.parametrize("case", IMPOSSIBLE)
def test_an_impossible_answer_is_refused(replay, case):
    run = replay(case, *IMPOSSIBLE[case])
    assert not run.reproduced
    assert run.detail.startswith("the real library could not give this answer")


def test_an_answer_that_the_witness_leaves_out_is_the_usual_one(replay):
    assert replay("o", ("recv", 1, b"x"), ("rand", 5)).reproduced


def test_a_handler_does_not_hide_a_failed_assertion(replay):
    assert replay("a").reproduced


def test_a_wrong_model_causes_no_finding(tmp_path, monkeypatch):
    """No sanitizer sees the overflow, since gcc folds it away."""
    preprocessed = written._preprocessed
    monkeypatch.setattr(
        written,
        "_preprocessed",
        lambda *how: preprocessed(*how).replace("answer = socket->type;", "answer = 77;"),
    )
    text = f"""{HEADERS}
    int main(void) {{
        int type = 0, most = INT_MAX, peer = socket(AF_INET, SOCK_STREAM, 0);
        getsockopt(peer, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){{sizeof type}});
        if (type == 77 && rand())
            type = 0 * (most + 1);
        assert(type != 77);
        type = 0 * (most + 2);
    }}"""
    report = report_on(tmp_path, text)
    [seen], [unseen, assertion] = report.findings, report.unconfirmed
    assert "comes to the same statement" in seen.confirmation
    assert "does not come to that statement" in unseen.confirmation
    assert assertion.kind == "assertion"


@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
def test_without_room_for_address_sanitizer(tmp_path):
    text = """int main(void) {
        char *block = malloc(4);
        assert(rand());
        free(block), free(block);
    }"""
    (tmp_path / "main.c").write_text(PRELUDE + text)
    done = subprocess.run(
        [sys.executable, "-m", "merger", "check", "main.c", "--format", "json"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30)),
    )
    assert "the C library reports: assertion failed" in done.stdout
    assert "valgrind reports: Invalid free" in done.stdout
