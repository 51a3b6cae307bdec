"""Names that merely count, as 1, 2, 3 or fish_A, fish_B do."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

# A word and a number, as in 1, f0 and fish_2, or a letter that stands alone, as in A and fish_B.
_NUMBER, _LETTER = re.compile(r"(\D*)(\d+)"), re.compile(r"(|\D*[\W_])([A-Za-z])")


def name_series(names: Iterable[str]) -> dict[tuple[str, bool], dict[str, int]]:
    """Give each name its place, among those with the same word that are lettered or are not."""
    series: dict[tuple[str, bool], dict[str, int]] = defaultdict(dict)
    for name in names:
        if found := _NUMBER.fullmatch(name):
            series[found[1], False][name] = int(found[2])
        elif found := _LETTER.fullmatch(name):
            series[found[1], True][name] = ord(found[2].lower()) - ord("a")
    return series


def is_unbroken(places: Mapping[str, int], lettered: bool) -> bool:
    """Say whether two names or more run from 0, 1 or A without a gap."""
    first, last = min(places.values()), max(places.values())
    return first <= (0 if lettered else 1) and 0 < last - first == len(places) - 1
