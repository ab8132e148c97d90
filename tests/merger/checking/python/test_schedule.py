"""How the time is shared, on a clock that the test keeps."""

import math

import pytest

from merger.checking.python.schedule import Schedule


def turns(needs, limit, overrun=0, **how):
    """Each entry finishes in a turn that is as long as it needs."""
    schedule, taken = Schedule(len(needs), 1, **how), []
    while turn := schedule.next(limit):
        taken.append(turn[:2])
        limit -= (spent := min(turn.seconds, needs[turn.entry]) + overrun)
        schedule.ended(turn, spent, turn.seconds >= needs[turn.entry])
    return taken


def test_what_later_entries_leave_goes_back_to_an_earlier_one():
    assert turns([10, 0, 0, 0], 20) == [(0, 5), (1, 5), (2, 7.5), (3, 15), (0, 15)]


def test_a_turn_that_would_only_repeat_the_last_is_not_given():
    assert turns([99, 99], 10) == [(0, 5), (1, 5)]
    assert turns([99, 3], 10) == [(0, 5), (1, 5)]


def test_the_unfinished_share_what_is_left():
    assert turns([99, 99, *[0] * 8], 10)[-2:] == [(0, 4), (1, 4)]


@pytest.mark.parametrize("limit", [3600, math.inf])
def test_an_easy_entry_does_not_wait_for_a_hard_one(limit):
    taken = turns([500, 1, 500, 1], limit)
    assert taken[:3] == [(0, 2), (1, 2), (2, 2)]
    assert all(any(it == entry and seconds >= 500 for it, seconds in taken) for entry in (0, 2))


def test_many_entries_are_all_glanced_at_before_any_is_searched_at_length():
    taken = turns([99] * 300, 120)
    assert [entry for entry, _ in taken] == [*range(300)] * 2
    assert sum(seconds for _, seconds in taken[:300]) < 20


def test_the_last_entries_do_not_pay_for_the_overruns_of_the_first():
    shares = [seconds for _, seconds in turns([99] * 10, 10, overrun=0.5)]
    assert len(shares) == 10 and min(shares) > 0.4


def test_an_only_entry_gets_all_the_time_at_once():
    assert turns([99], 60) == [(0, 60)]


def test_without_repeats_each_entry_has_one_turn():
    assert turns([99, 0, 0], 60, repeats=False) == [(0, 20), (1, 20), (2, 40)]
