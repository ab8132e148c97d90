"""The division of work."""

from merger.engine.strategies.turns import Turns


def shares(turns, progressing):
    before = {name: turns.spent(name) for name in turns.weights}
    for _ in range(2000):
        turns.charge(turns.next, 0.1, turns.next in progressing)
    return {name: (turns.spent(name) - spent) / 200 for name, spent in before.items()}


def test_work_follows_progress_but_none_is_starved():
    turns = Turns({"one": (1, 0.1), "other": (1, 0.1)})
    assert 0.05 < shares(turns, {"one"})["other"] < 0.15
    assert shares(turns, {"other"})["other"] > 0.5
