"""What the test does on the user's own visits, with nobody leading and with following planted."""

from collections.abc import Iterator

import pandas as pd

from wholeads.detections.analysis import DetectionAnalysis
from wholeads.report.detections.visits import lag_text
from wholeads.report.parts import Listing, Part
from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import interval, listed, percent
from wholeads.resampling.pvalues import share_interval

LITTLE, PROBABLY = 0.3, 0.8


def self_check_findings(result: DetectionAnalysis) -> Iterator[Finding]:
    """Give the rate of false positives, and the power for the stronger planted following."""
    if (planted := _strongest_planted(result)) is None:
        return
    shifted = result.self_check.iloc[0]  # type: ignore[union-attr]
    low, high = map(float, share_interval(round(shifted.found * shifted.pairs), shifted.pairs))
    text = (
        f"With dates shifted apart, so that nobody can follow, {percent(shifted.found)} of "
        f"{shifted.pairs:.0f} pairs had p <= 0.05 ({interval(low, high, percent)})."
    )
    power = (f"{row.found:.0%} at {lag_text(result, row.lag)}" for row in planted.itertuples())
    detail = (
        f"Following planted on {planted['planted'].iloc[0]:.0%} of visits reached p <= 0.05 in "
        f"this share of {planted['pairs'].iloc[0]} pairs, by its lag: {listed(power)}."
    )
    if low > 0.05:
        text += (
            " That is too many, so distrust the weaker links. The routines may follow another "
            "cycle (--cycle)."
        )
    standing = Standing.WARNING if low > 0.05 else Standing.ASIDE
    yield Finding(text, Topic.SELF_CHECK, standing, detail=detail)


def ruled_out(result: DetectionAnalysis) -> str:
    """Say what following would have been significant, had one pair shown it."""
    if (planted := _strongest_planted(result)) is None:
        return ""
    following = f"following on {planted['planted'].iloc[0]:.0%} of its visits"
    seen = planted["found_alone"] >= PROBABLY
    if not seen.any():
        best = planted["found_alone"].max()
        if best < LITTLE:
            return f"Little is ruled out: an animal {following} would seldom have been found."
        return f"An animal {following} had at best a {best:.0%} chance of being found."
    found, missed = (
        listed(lag_text(result, lag) for lag in planted["lag"][side]) for side in (seen, ~seen)
    )
    return (
        f"An animal {following} would probably have been found at a lag of {found}"
        f"{f', but could be missed at {missed}' * bool(missed)}."
    )


def _strongest_planted(result: DetectionAnalysis) -> pd.DataFrame | None:
    check = result.self_check
    if check is None or not (check["planted"] == 0).any() or not check["planted"].any():
        return None
    return check[check["planted"] == check["planted"].max()]


def self_check_parts(result: DetectionAnalysis) -> list[Part]:
    """Explain the check and list its rows."""
    if result.self_check is None or result.self_check.empty:
        return []
    text = (
        "Tested pairs were drawn at random, and one animal of each was moved by whole days, so "
        "that neither can know of the other. The first row is how often the test then finds a "
        "leader, which should be 5% or less. In the other rows a share of that animal's visits was "
        "moved to follow the other's, and rounded as your times are. A link that is seldom found "
        "here could be in your data unseen."
    )
    caption = (
        "found is the share of pairs with p <= 0.05, and found_alone the share that would be "
        "significant as the only link among all your pairs. Lags are in seconds."
    )
    return [text, Listing(caption, result.self_check, "self_check.csv")]
