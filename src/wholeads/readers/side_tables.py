"""The columns of the tables of periods and of dyads, and telling those tables from the data."""

import re

from wholeads.readers.tables.names import (
    ANIMAL,
    RECEIVER,
    STATION,
    TAG,
    TIME,
    TRIAL,
    dated_keys,
    find_roles,
    key,
)
from wholeads.readers.tables.table import Table

_WHO = f"{ANIMAL} tag tagid id".split()
_FIRST = " ".join(f"{word}{mark}" for mark in "1a" for word in _WHO)
_SECOND = " ".join(f"other{word} {word}2 {word}b" for word in _WHO)
PERIODS = (
    f"period=period periods periodname phase season, trial={TRIAL}, "
    f"start={dated_keys('start from begin', '')}, end={dated_keys('end stop to until', '')}"
)
DYADS = f"animal={_FIRST} {' '.join(_WHO)}, other=other {_SECOND}, trial={TRIAL}"
_TIMED = f"data={TIME} frame x y lon lat longitude latitude"
_OWNED = f"{_TIMED} {ANIMAL} {TAG} {STATION} {RECEIVER} id"


def question_kind(table: Table) -> str | None:
    """Whether the columns are those of "periods" or of "dyads"."""
    stem = table.file.stem.casefold() if table.file else ""
    roles = {*find_roles(table.names, PERIODS)}
    # A list of trials with their phase could as well be an animals table, so its name decides.
    bounded = {"start", "end"} & roles or re.search("period|phase|season", stem)
    if "period" in roles and bounded and not find_roles(table.names, _OWNED):
        return "periods"
    pair = find_roles(table.names, DYADS)
    if not {"animal", "other"} <= {*pair} or find_roles(table.names, _TIMED):
        return None
    # An animals table may have a second tag, or remarks under "other".
    first, second = (key(table.names[pair[role]]) for role in ("animal", "other"))
    sample = table.layout.sample if table.layout else []
    filled = all(row[pair["other"]] for row in sample if row[pair["animal"]])
    paired = second.startswith("other") or (first in _FIRST.split() and "tag" not in first)
    beside = pair["other"] == pair["animal"] + 1
    is_register = re.search("animals|metadata|biometric|traits|tags", stem) and not beside
    is_named = re.search("dyad|pair", stem)
    return "dyads" if is_named or (paired and filled and not is_register) else None
