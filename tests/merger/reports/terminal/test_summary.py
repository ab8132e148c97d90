from merger.reports.terminal.summary import replay_summary, summary
from tests.merger.reports.samples import finding, plain, report


def test_the_published_algorithm_is_named_only_if_it_ran():
    assert ["--paper" in plain(summary(report(paper=each))) for each in (0, 1)] == [False, True]


CLEAN = """\
clean: no findings; the search was exhaustive within the bounds below
     checked  out-of-bounds-write, assertion
      bounds  up to 64 bytes of stdin (--stdin-bytes), and no command-line arguments
       paths  1,205 (5 completed, 1,200 merged, 0 cut) at error coverage
    branches  11 of 12 covered
        time  0.90 s (build 0.50, search 0.10 of which solver 0.02, confirm 0.30)"""


def test_clean_states_its_bounds():
    assert plain(summary(report())) == CLEAN


def test_a_time_limit_names_its_flags():
    stopped = report(incomplete_because=("out of time",), timed_out=True, coverage="path")
    text = plain(summary(stopped))
    assert text.startswith("incomplete: no findings; the search was not exhaustive")
    for part in ("because  out of time", "help  raise --time-limit", "--coverage error"):
        assert part in text


def test_help_is_given_only_where_it_adds_something():
    def helped(reason):
        return "help" in plain(summary(report(incomplete_because=(reason,))))

    assert helped("paths were merged at branch coverage")
    assert not helped("paths were merged at branch coverage; use --coverage error")
    assert not helped("interrupted")


def test_bugs_do_not_hide_an_incomplete_search():
    reasons = tuple(f"a.c:{n}: loop bound" for n in range(40))
    mixed = report(findings=(finding(),) * 2, unconfirmed=(finding(),), incomplete_because=reasons)
    text = plain(summary(mixed))
    assert text.startswith("bugs: 2 findings, 1 unconfirmed candidate; the search was not exh")
    assert "30 more reasons" in text


def test_replay_shows_the_program_output_harmlessly():
    text = plain(replay_summary(True, "stack overflow", "hi\x1b[2J\n\tat main\n"))
    assert text == "hi\\x1b[2J\n    at main\n\nreproduced: stack overflow"
    assert plain(replay_summary(False, "no fault", "")) == "not reproduced: no fault"


def test_a_reason_that_many_entries_share_is_given_once():
    late = [f"shop.f{n}: its share of the time limit of 60 s was reached" for n in range(40)]
    lines = summary(report(incomplete_because=(*late, "cannot import shop/a.py")))
    text = "\n".join(each.plain for each in lines)
    assert "40 entries ran out of time" in text and "cannot import shop/a.py" in text
    assert "shop.f" not in text
