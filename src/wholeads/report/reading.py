"""What was read, and what became of it: the lines that open the report and the terminal."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from wholeads.detections.data import Detections
from wholeads.report.words import count, duration, listed
from wholeads.tracks.data import Tracks
from wholeads.units import CALENDAR

NOTABLE = 0.01
MOST_ALERTS = 3
# A few mistyped dates at either end do not make a study longer.
STRAYS, SAMPLED = 0.005, 100_000
_REASONS = {
    "no_id": "no ID",
    "release": "releases or recaptures",
    "unlisted": "IDs not in the animals table",
    "duplicate": "duplicates",
    "off_clock": "fixes that the shared clock does not use",
    "false_detection": "lone detections that are probably false",
    "ghost": "IDs heard only amid another tag's pings",
    "never_leaves": "tags that never leave",
    "name": "given another name",
    "with_its_track": "tracks that were copies or scraps",
    "outside_the_chosen_times": "outside --start and --end",
    "outside_tag_dates": "outside their tag's dates",
    "outside_deployment": "outside their receiver's deployment",
    "merged": "positions shared by two animals",
    "at_a_cut": "beside a jump or a swap",
    "head_tail_flip": "flips between head and tail",
    "other_station": "other stations",
}


def what_was_read(size: str, animals: pd.DataFrame, alerts: Sequence[str]) -> list[str]:
    """Follow the `extent` of the data with what was lost, and the first of the reader's alerts."""
    if len(alerts) > MOST_ALERTS + 1:
        more = f"The data check has {len(alerts) - MOST_ALERTS} more such notes."
        alerts = [*alerts[:MOST_ALERTS], more]
    return [size, *losses(animals), *alerts]


def extent(data: Tracks | Detections) -> str:
    """Say how many animals, stations or trials there are, and when."""
    if isinstance(data, Detections):
        table = data.table
        first, last = table["time"].min(), table["time"].max()
        when = (
            _dates(first, last, data.timezone) if data.dated else f"over {duration(last - first)}"
        )
        sample = table["time"].to_numpy()[:: max(len(table) // SAMPLED, 1)]
        early, late = np.quantile(sample, [STRAYS, 1 - STRAYS], method="nearest")
        if data.dated and late - early < (last - first) / 4:
            when += f" (nearly all {_dates(early, late, data.timezone)})"
        rows = count(len(table), "visit" if "end" in table else "detection")
        animals = count(table["animal"].nunique(), "animal" if data.listed else "ID")
        return (
            f"Read {rows} of {animals} at {count(table['station'].nunique(), 'station')}, {when}."
        )
    sizes, starts, ends, rates = np.array(
        [(len(t.animals), *t.times[[0, -1]], t.fps) for t in data.packed()]
    ).T
    lengths = ends - starts + 1 / rates
    animals = _span(f"{size:,.0f}" for size in (sizes.min(), sizes.max()))
    pace = (
        f"at a frame rate of {_span(f'{fps:.4g}' for fps in (rates.min(), rates.max()))} a second"
    )
    if rates.max() <= 1:
        pace = f"with a position every {_span(duration(1 / f) for f in (rates.max(), rates.min()))}"
    when = f"{_span(map(duration, (lengths.min(), lengths.max())))} long"
    if starts.min() > CALENDAR:
        when += f", {_dates(starts.min(), ends.max(), 'UTC')}"
    trials = f"{count(len(data), 'trial')} of {animals} animals"
    return f"Read {trials}, {when}, {pace}."


def losses(animals: pd.DataFrame) -> list[str]:
    """Name what the reader or the data check did to over 1% of the rows, from `animals.csv`."""
    left_out, changed = (_by_reason(animals, prefix) for prefix in ("left_out_", "changed_"))
    total = animals["rows_read" if "rows_read" in animals else "frames_seen"].sum()
    if "same_animal_as" in animals:
        merged = animals["rows_used"][animals["same_animal_as"].notna()]
        changed["tags taken to be on one animal"] = merged.sum()
    lines = []
    for verb, rows in (("Left out", left_out), ("Changed", changed)):
        shares = rows.sort_values(ascending=False) / max(total, 1)
        if shares.sum() > NOTABLE:
            named = shares[: max((shares > NOTABLE).sum(), 1)]
            reasons = listed((f"{why} ({share:.1%})" for why, share in named.items()), len(named))
            lines.append(f"{verb} {shares.sum():.1%} of {count(int(total), 'row')}: {reasons}.")
    return lines


def rows_left_out(animals: pd.DataFrame) -> str:
    """Count the rows that were left out, by reason, for the data check."""
    rows = _by_reason(animals, "left_out_").sort_values(ascending=False)
    reasons = [f"{number:,.0f} ({why})" for why, number in rows[rows > 0].items()]
    return f"Left out: {listed(reasons, len(reasons))}." if reasons else ""


def _by_reason(animals: pd.DataFrame, prefix: str) -> pd.Series:
    sums = animals.filter(regex=f"^{prefix}").sum().rename(lambda name: name.removeprefix(prefix))
    return sums.rename(lambda name: _REASONS.get(name, name.replace("_", " "))).astype(float)


def _span(ends: Iterable[str]) -> str:
    return " to ".join(dict.fromkeys(ends))


def _dates(first: float, last: float, zone: str) -> str:
    days = (pd.Timestamp(end, unit="s", tz=zone) for end in (first, last))
    span = _span(f"{day.day} {day:%B %Y}" for day in days)
    return f"from {span}" if " to " in span else f"on {span}"
