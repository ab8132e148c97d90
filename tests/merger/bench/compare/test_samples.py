from itertools import combinations
from math import erfc, sqrt

import pytest

from merger.bench.compare.samples import a12, caveats, effect, p_value


def test_a12_by_the_rank_sum():
    # 42, 11 and 7 have the ranks 6, 4 and 3, so A12 is (13 / 3 - 2) / 3.
    assert a12([42, 11, 7], [1, 20, 5]) == pytest.approx(7 / 9)
    assert (a12([1, 2], [1, 2]), a12([3, 4], [1]), a12([1], [1, 2])) == (0.5, 1, 0.25)


def test_effect_sizes_start_above_their_marks():
    sizes = [effect(value) for value in (0.56, 0.44, 0.57, 0.35, 0.71, 0.29, 0.72, 0)]
    assert sizes == [*["negligible"] * 2, "small", *["medium"] * 3, *["large"] * 2]


def test_without_ties_p_is_the_share_of_orders_that_are_as_extreme():
    first, second = [1, 2, 4, 7], [3, 5, 6, 8, 9]
    sums = [sum(ranks) for ranks in combinations(range(1, 10), 4)]
    share = sum(abs(each - 20) >= abs(sum(first) - 20) for each in sums) / len(sums)
    assert p_value(first, second) == p_value(second, first) == pytest.approx(share)
    assert p_value(range(10), range(10, 20)) == pytest.approx(2 / 184_756)


def test_with_ties_p_is_corrected_for_them_and_for_continuity():
    variance = 100 / 12 * (21 - 2 * 990 / 380)
    assert p_value([3] * 10, [8] * 10) == pytest.approx(erfc(49.5 / sqrt(2 * variance)))
    assert p_value([3, 3], [3, 3]) == 1


def test_four_runs_a_side_are_the_fewest_that_can_tell():
    assert (len(caveats([(3, 3)])), caveats([(4, 4)])) == (1, [])
