"""Units of time. Everything inside wholeads is in seconds."""

import re

from wholeads.errors import InputError

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0
CALENDAR = 6e8  # a clock past this many seconds counts from 1970, and has reached 1989
LONGEST = 100_000 * DAY
TIDE = 44714.2  # the principal lunar tide, M2

# As the names of columns spell them.
SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "seconds"), 1.0),
    **dict.fromkeys(("min", "minutes"), MINUTE),
    **dict.fromkeys(("h", "hours"), HOUR),
    "days": DAY,
    **dict.fromkeys(("ms", "msec", "milliseconds"), 1e-3),
}


def seconds(duration: str | float, option: str) -> float:
    """Read a duration such as "30min", "12.42h" or 45."""
    pattern = r"(\d*\.?\d+(?:e[+-]?\d+)?) *(|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)"
    match = re.fullmatch(pattern, str(duration).strip().lower())
    if not match:
        raise InputError(f"{option} is {duration!r}. Write a duration such as 45s, 30min or 2h.")
    unit = next(name for name in SECONDS_IN if name.startswith(match[2][:1]))
    if (length := float(match[1]) * SECONDS_IN[unit]) > LONGEST:
        raise InputError(f"{option} is {duration!r}, and the limit is {LONGEST / DAY:,.0f} days.")
    return length
