import pytest

from merger.frontend.source import InputError
from merger.juliet.python import Returns

BAG, SET = Returns("expected_result"), Returns("expected_result_set")


@pytest.mark.parametrize(
    ("truth", "listed", "returned", "found", "remarks"),
    [
        (BAG, "[0, 'a', None, 1]", ["True", "None", '"a"', "0"], True, []),
        (BAG, "[0, 1, 1]", ["0", "1"], True, ["the bag differs: 1 (x1, listed x2)"]),
        (SET, "{0, 1}", ["0", "1", "1"], True, []),
        (SET, "set()", ["<map>"], True, ["not expected: <map>"]),
        (BAG, "[1, 2]", ["1", "'2'"], False, ["not reached: 2", "not expected: '2'"]),
        (BAG, "([1, 2], float('nan'))", ['float("nan")', "[1,2]"], True, []),
    ],
)
def test_returned_values_against_the_listed_ones(truth, listed, returned, found, remarks):
    assert truth.compare(listed, returned) == (found, remarks)


def test_a_listing_must_be_a_collection():
    with pytest.raises(InputError, match="must return a list or a set, not 3"):
        BAG.compare("3", [])
