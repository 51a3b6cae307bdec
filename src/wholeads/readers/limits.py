"""Limits on input. They lie above real studies, and stop a stray value from filling memory."""

from wholeads.errors import InputError

FILES = 100_000
ROWS = 500_000_000
COLUMNS = 50_000
LINE_CHARACTERS = 4_000_000
ARRAY_BYTES = 8_000_000_000
# Past `UNPACKED_BYTES`, a packed file may grow `PACKING` times. Real tables grow 3 to 50 times.
UNPACKED_BYTES, PACKING = 20_000_000, 200
# Arrays that are mostly NaN pack better than that, so they are judged only past this size.
UNPACKED_ARRAY_BYTES = 500_000_000
COORDINATE = 1e15
ANIMALS_IN_TRIAL = 5_000
# From a trial's first frame to its last, where they are numbered and where they are timed.
FRAMES_NUMBERED, FRAMES_TIMED = 10**9, 10**12
# A trial or a sheet of over `SMALL` cells must have one in `EMPTIEST` of them filled.
SMALL, EMPTIEST = 10_000_000, 100
# The years 1950 to 2099, in seconds.
EARLIEST, LATEST = -631_152_000, 4_102_444_800


def require_packing(where: object, unpacked: int, packed: int) -> None:
    if unpacked > max(UNPACKED_BYTES, PACKING * packed):
        raise InputError(
            f"{where} unpacks to {unpacked // max(packed, 1):,} times its size, and the limit is "
            f"{PACKING}. If it is the right input, unpack it or save it without compression."
        )


def require_array(where: object, values: int, stored: int) -> None:
    """Judge an array by what its header claims, as floats, before memory is set aside for it."""
    require_at_most(where, 8 * values, ARRAY_BYTES, "bytes in one array")
    if 8 * values > UNPACKED_ARRAY_BYTES:
        require_packing(where, 8 * values, stored)


def require_at_most(where: object, number: int, limit: int, what: str) -> None:
    if number > limit:
        raise InputError(
            f"{where} has {number:,} {what}, and the limit is {limit:,}. Check that it is the "
            "right input, or split it."
        )
