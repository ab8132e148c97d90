"""The helpers for syntax against the statements that they stand for."""

import collections
import dataclasses

import pytest

from merger.debugger.python.prelude import syntax


@dataclasses.dataclass
class Point:
    x: int
    y: int


SUBJECTS = [
    *([], [1], (1, 2), [1, 2, 3, 4], range(3), collections.deque([1, 2]), "ab", b"ab", {1, 2}),
    *({}, {"a": 1}, {"a": 1, "b": 2, "c": 3}, collections.defaultdict(int, b=1, c=2)),
    *(collections.UserDict(a=1, b=2), Point(1, 2), 5, True, None),
]


def outcome(function, *given):
    try:
        return function(*given)
    except Exception as error:
        return type(error)


def matched(subject, pattern, captures):
    space = {"subject": subject, "Point": Point, "found": None, "len": len}
    exec(f"match subject:\n case {pattern}: found = [{captures}]", space)
    return space["found"]


def mapping_and_rest(subject, keys):
    values = syntax.match_mapping(subject, keys)
    return None if values is None else [*values, syntax.mapping_rest(subject, keys)]


@pytest.mark.parametrize(
    ("pattern", "captures", "helper", "given"),
    [
        ("[]", "", syntax.match_sequence, (0, None)),
        ("[a, b]", "a, b", syntax.match_sequence, (2, None)),
        ("[*a]", "a", syntax.match_sequence, (1, 0)),
        ("[a, *b, c]", "a, b, c", syntax.match_sequence, (3, 1)),
        ("{}", "", syntax.match_mapping, ((),)),
        ("{'a': a, 'b': b}", "a, b", syntax.match_mapping, (("a", "b"),)),
        ("{'a': a, **b}", "a, b", mapping_and_rest, (("a",),)),
        ("int(a)", "a", syntax.match_class, (int, 1, ())),
        ("int(a, b)", "a, b", syntax.match_class, (int, 2, ())),
        ("range(a)", "a", syntax.match_class, (range, 1, ())),
        ("len()", "", syntax.match_class, (len, 0, ())),
        ("Point(a, y=b)", "a, b", syntax.match_class, (Point, 1, ("y",))),
        ("Point(a, x=b)", "a, b", syntax.match_class, (Point, 1, ("x",))),
        ("Point(z=a)", "a", syntax.match_class, (Point, 0, ("z",))),
        ("Point(a, b, c)", "a", syntax.match_class, (Point, 3, ())),
    ],
)
def test_patterns(pattern, captures, helper, given):
    for subject in SUBJECTS:
        assert outcome(helper, subject, *given) == outcome(matched, subject, pattern, captures)


def test_unpacking_draws_one_item_too_many_at_most():
    items = iter(range(9))
    assert syntax.unpacked(items, 2, False) == [0, 1, 2]
    assert syntax.unpacked(items, 2, True) == [3, 4, 5, 6, 7, 8]


def test_keywords_merge_as_in_a_call():
    def merged(mapping):
        target = {"c": 0}
        syntax.merge_keywords(target, mapping)
        return target

    for subject in SUBJECTS:
        assert outcome(merged, subject) == outcome(lambda more: dict(c=0, **more), subject)
