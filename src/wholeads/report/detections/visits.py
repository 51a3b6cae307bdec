"""The data check of a detections analysis."""

from collections.abc import Iterator
from functools import partial

from wholeads.detections.analysis import DetectionAnalysis
from wholeads.report.parts import Listing, Part
from wholeads.report.reading import rows_left_out
from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import count, duration, listed, named, reading_notes


def lag_text(result: DetectionAnalysis, lag: float) -> str:
    """Write a lag in the unit that suits it, if times have one."""
    return duration(lag) if result.timing.on_clock else f"{lag:.3g} time units"


def check_findings(result: DetectionAnalysis) -> Iterator[Finding]:
    """Name the tags that would have made up a leader and what was done, and say what a visit is."""
    animals, acted = result.animals, result.settings["method"] == "default"
    fault = partial(
        Finding, topic=Topic.CHECK, standing=Standing.MINOR if acted else Standing.WARNING
    )
    kept = "The published method keeps them"
    if len(twins := animals.dropna(subset="same_animal_as")):
        pairs = listed((twins["animal"] + " with " + twins["same_animal_as"]).tolist(), 3)
        outcome = "They were merged" if acted else "The published method leaves them apart"
        yield fault(f"Some IDs share one tag's timer, and so one animal: {pairs}. {outcome}.")
    if len(ghosts := animals["animal"][animals.filter(like="_ghost").any(axis=1)]):
        yield fault(
            "Heard only amid other tags' pings, as a misread ID is: "
            f"{listed(map(named, ghosts), 3)}. {'Those reads were left out' if acted else kept}."
        )
    if len(stuck := animals["animal"][animals.filter(like="never_leaves").any(axis=1)]):
        yield fault(
            "Heard at one station without a break, as a moored or shed tag is: "
            f"{listed(map(named, stuck), 3)}. {'Those stretches were left out' if acted else kept}."
        )
    if acted:
        yield Finding(_visits(result), Topic.CHECK, Standing.MINOR)


def _visits(result: DetectionAnalysis) -> str:
    timing, heard = result.timing, count(len(result.detected.time), "detection")
    if result.detected.end is not None:
        return f"The {count(len(result.tested.records), 'visit')} are as the file lists them."
    if not timing.visit_gap:
        return f"Each of the {heard} counts as an arrival (--visit-gap 0)."
    return (
        f"{heard} made {count(len(result.tested.records), 'visit')}, with a visit gap of "
        f"{lag_text(result, timing.visit_gap)} (--visit-gap)."
    )


def check_parts(result: DetectionAnalysis) -> list[Part]:
    """Say what was read, used and left out, and why."""
    animals, timing = result.animals, result.timing
    summary = (
        f"Of {count(animals['rows_read'].sum(), 'row')} read, {animals['rows_used'].sum():,} were "
        f"used: {count(len(result.detected.heard), 'animal')} at "
        f"{count(len(set(result.detected.station[result.detected.starts].tolist())), 'station')}."
    )
    parts: list[Part] = [f"{summary} {rows_left_out(animals)}"]
    if timing.resolution >= 60:
        parts.append(
            f"Times are rounded to {duration(timing.resolution)}. Animals heard at the same "
            "instant have no order, and shorter lags cannot be seen."
        )
    parts += reading_notes(result.provenance.notes)
    rows = animals.sort_values("rows_read", ascending=False, kind="stable")
    rows = rows.loc[:, (rows.notna() & (rows != 0)).any()]
    return [*parts, Listing("Each ID that was read.", rows, "animals.csv")]
