"""Limits on input. They lie above real studies, and stop a stray value from filling memory."""

from wholeads.errors import InputError

FILES = 100_000
ROWS = 500_000_000
COLUMNS = 50_000
LINE_CHARACTERS = 4_000_000
ARRAY_BYTES = 8_000_000_000
ANIMALS_IN_TRIAL = 5_000
POSITIONS_IN_TRIAL = 500_000_000
# A trial above `SMALL_TRIAL` positions must have a row for one in `EMPTIEST` of them.
SMALL_TRIAL = 10_000_000
EMPTIEST = 100
FIRST_YEAR, LAST_YEAR = 1950, 2099


def require_array(where: str, size: int) -> None:
    require_at_most(where, size, ARRAY_BYTES, "bytes in one array")


def require_at_most(where: str, number: int, limit: int, what: str) -> None:
    if number > limit:
        raise InputError(
            f"{where} has {number:,} {what}, and the limit is {limit:,}. Check that it is the "
            "right input, or split it."
        )
