"""The report's data check for tracks: what was read, used and left out, and why."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from wholeads.report.parts import Listing, Part
from wholeads.report.reading import rows_left_out
from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import count, duration, in_trial, listed, named
from wholeads.tracks.screening.check import BODY_POINT

SHOWN = "frames_seen frames_used left_out gaps jumps swaps flips resting_share typical_speed"
GRAVEST = ["reversal", "swap", "swap and back", "shared gap", "flip", "jump"]

_finding = partial(Finding, topic=Topic.CHECK, figure="suspects")


def track_check_parts(
    animals: pd.DataFrame, suspects: pd.DataFrame, *, unit: str, method: str = "default"
) -> list[Part]:
    """Describe the rows of `screen_trial`, joined over the trials."""
    several = animals["trial"].nunique() > 1
    lost = 1 - animals["frames_used"] / animals["frames_seen"].clip(lower=1)
    worst_first = animals.assign(lost=lost).sort_values(["swaps", "lost"], ascending=False)
    table = Listing(
        f"Each track, those with most faults first. Speeds are in {unit} a second.",
        worst_first[[*(["trial"] if several else []), "animal", *SHOWN.split()]],
        "animals.csv",
    )
    faults = _lesser_faults(animals, suspects, method)
    if not faults and not any(track_check_findings(animals, suspects, method=method)):
        faults = ["No gaps, jumps, swaps, flips, fragments or copies were found."]
    parts: list[Part] = [" ".join([_totals(animals), *faults]), _pace(animals, unit, method), table]
    if len(suspects):
        gravest = suspects.sort_values(
            "kind", key=lambda kinds: kinds.map(GRAVEST.index), kind="stable"
        )
        caption = (
            "Suspect moments, in seconds, the gravest kinds first. At a cut the tracker's names "
            "stand, and no speed or turn is measured across it."
        )
        shown = gravest if several else gravest.drop(columns="trial")
        parts.append(Listing(caption, shown, "suspects.csv"))
    return parts


def track_check_findings(
    animals: pd.DataFrame, suspects: pd.DataFrame, *, method: str = "default"
) -> Iterator[Finding]:
    """Name the faults that could change who leads, and what was done about them."""
    copies, flipped = animals[animals["same_as"] != ""], animals[animals["flips"] > 0]
    fragments = animals[animals["fragment"] & (animals["left_out"] == "")]
    cleaned = method == "default"
    if len(copies):
        how = (
            copies["left_out"].map({BODY_POINT: " is a point on the body of "}).fillna(" repeats ")
        )
        pairs = (_names(copies, animals) + how + copies["same_as"].map(named)).tolist()
        done = "Each extra track was left out" if cleaned else "The published method keeps both"
        text = f"One animal seems to have two tracks: {listed(pairs, 3)}. {done}."
        yield _finding(text, standing=Standing.MINOR if cleaned else Standing.WARNING)
    yield from _swaps(suspects, animals["trial"].nunique() > 1, cleaned)
    if len(flipped):
        done = "Those stretches were left out" if cleaned else "The published method keeps them"
        text = (
            "The tracked point seems to flip between head and tail in "
            f"{listed(_names(flipped, animals), 2)} ({count(flipped['flips'].sum(), 'time')}), "
            f"which makes an animal seem to follow. {done}. If you can, export the body's centre."
        )
        yield _finding(text, standing=Standing.WARNING)
    if len(fragments):
        text = (
            f"{count(len(fragments), 'track')} of {len(animals):,} had under half as many "
            "positions as the fullest. Each counts as an animal of its own, which is wrong if a "
            "tracker has split one animal into pieces."
        )
        detail = f"Those tracks: {listed(_names(fragments, animals))}."
        yield _finding(text, standing=Standing.MINOR, detail=detail)


def _swaps(suspects: pd.DataFrame, several: bool, cleaned: bool) -> Iterator[Finding]:
    """By default reversals are told with the order, since they decide whether a leader is named."""
    kinds = {
        "swap": (
            "Tracks seem to change animals",
            "They were cut there but keep their names, so a name may stand for several animals",
        ),
        "swap and back": (
            "Tracks seem to change animals and later change back",
            "They were mended",
        ),
    }
    if not cleaned:
        kinds["reversal"] = "The order of two animals reverses, as after an unseen swap,", ""
    for kind, (what, done) in kinds.items():
        rows = suspects[suspects["kind"] == kind]
        if rows.empty:
            continue
        moments = (
            f"{named(row.animal)} and {named(row.other)} at {row.start:,.1f} s"
            + f" {in_trial(row.trial)}" * several
            for row in rows.itertuples()
        )
        mended = cleaned and kind == "swap and back"
        yield _finding(
            f"{what} at {count(len(rows), 'moment')} (see suspects.csv). "
            f"{done if cleaned else 'The published method leaves them so'}.",
            standing=Standing.ASIDE if mended else Standing.WARNING,
            detail=f"Where: {listed(moments, 3)}.",
        )


def track_check_methods(method: str = "default") -> str:
    """Return the sentence on the data check for a manuscript's methods."""
    if method != "default":
        return "Tracks were not filtered."
    return (
        "We kept the tracker's identities, except between a swap and its undoing, and cut tracks "
        "at other swaps, at jumps and at lasting reversals of order, naming no leader where the "
        "two sides disagreed. We left out duplicated and very short tracks, further points on one "
        "body, positions shared by two animals and head-tail flips, and gave no heading to animals "
        "moving no faster than the jitter of a resting one."
    )


def _names(rows: pd.DataFrame, animals: pd.DataFrame) -> pd.Series:
    several = animals["trial"].nunique() > 1
    names = rows["animal"].map(named)
    return names + " " + rows["trial"].map(in_trial) if several else names


def _totals(animals: pd.DataFrame) -> str:
    text = (
        f"{count(int(animals['frames_used'].sum()), 'position')} of "
        f"{count(len(animals), 'track')} were used. "
        f"{rows_left_out(animals)}"
    ).strip()
    reasons = animals.loc[animals["left_out"] != "", "left_out"].value_counts()
    if len(reasons):
        text += f" Tracks left out: {listed(f'{n:,} ({why})' for why, n in reasons.items())}."
    return text


def _lesser_faults(animals: pd.DataFrame, suspects: pd.DataFrame, method: str) -> list[str]:
    gaps, jumps, merged = (int(animals[name].sum()) for name in ("gaps", "jumps", "merged_frames"))
    done = "left out" if method == "default" else "kept"
    shared, turned = ((suspects["kind"] == kind).sum() for kind in ("shared gap", "reversal"))
    faults = (
        (gaps, f"Gaps: {gaps:,}, the longest {duration(animals['longest_gap'].max())}."),
        (shared, f"Gaps in which two animals could have changed names: {shared:,}."),
        (turned, f"Moments at which the order of two animals reverses for good: {turned:,}."),
        (jumps, f"Jumps far longer than the steps around them: {jumps:,} ({done})."),
        (merged and done == "kept", f"Positions shared by two animals: {merged:,} (kept)."),
    )
    return [text for number, text in faults if number]


def _pace(animals: pd.DataFrame, unit: str, method: str) -> str:
    if animals["typical_speed"].isna().all():
        return "No animal moved."
    text = (
        f"A moving animal's typical speed is {animals['typical_speed'].median():.3g} {unit} a "
        "second. If that is wrong for your species, so is the unit of time or of length."
    )
    resting = animals["resting_share"].mean()
    if resting >= 0.01:
        heading = "and then have no heading" if method == "default" else "when headings are jitter"
        text += f" Animals rest {resting:.0%} of the time, {heading}."
    return text
