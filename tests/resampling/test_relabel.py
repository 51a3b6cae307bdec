from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from wholeads.resampling.relabel import Item, design


def of(text):
    """Read "a0 b1 | a1 b0": trials of individuals, each with its label or "-" for none."""
    tracks = [(k, word) for k, trial in enumerate(text.split("|")) for word in trial.split()]
    return design(
        [
            Item(row, k, word[0], -1 if word[1] == "-" else int(word[1]))
            for row, (k, word) in enumerate(tracks)
        ]
    )


def listed(plan):
    return [
        "".join(map(str, row)).replace("-1", "-")
        for row in plan.enumerate(range(plan.arrangements))
    ]


@pytest.mark.parametrize(
    "text, expected, smallest",
    [
        ("a0 b1 | c0 d1", "0101 0110 1001 1010", 1 / 2),
        ("a0 b1 c1", "011 101 110", 1 / 3),
        ("a0 b- c1", "0-1 1-0", 1),
        ("a0 b0 | c1 d1 | e1 f1", "001111 110011 111100", 1 / 3),
        ("a0 b1 | c0 d0 | e1 f1", "010011 100011 011100 101100", 1 / 2),
        # Reused animals: under one treatment, with one label each, changing roles, under both.
        ("a0 b0 | a0 b0 | c1 d1", "000011 111100", 1),
        ("a0 b1 | b1 a0", "0110 1001", 1),
        ("a0 b1 c1 | a1 b0 c1", "011101 011110 101011 101110 110011 110101", 1 / 6),
        ("a0 b0 | a1 b1 | c0 d0 | c1 d1", "00110011 00111100 11000011 11001100", 1 / 2),
        ("a0 b0 | a1 b1 | a1 b1", "001111 110011 111100", 1 / 3),
        ("a0 b1 | b1 c1", "0111 1001 1110", 1 / 3),
        ("a0 b1 c1 | a1 d0 e1", "011101 011110", 1 / 2),
    ],
)
def test_what_may_be_relabelled(text, expected, smallest):
    plan = of(text)
    assert sorted(listed(plan)) == sorted(expected.split())
    assert plan.smallest_p == pytest.approx(smallest)


def test_three_categories_are_listed_once_each_and_drawn_evenly():
    plan = of("a0 b1 c2 d2")
    assert sorted(listed(plan)) == sorted({"".join(order) for order in permutations("0122")})
    drawn = Counter(map(tuple, plan.draw(1, range(6000))))
    assert len(drawn) == 12
    np.testing.assert_allclose(list(drawn.values()), 500, atol=80)


def test_a_design_too_large_for_a_float_has_a_smallest_p():
    plan = design([Item(row, row // 2, row, row % 2) for row in range(2400)])
    assert (plan.arrangements, plan.smallest_p) == (2**1200, 0)
