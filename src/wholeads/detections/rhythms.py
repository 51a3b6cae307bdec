"""Daily rhythms and the gaps between detections (Fernandez-Gracia et al., Figure 4)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wholeads.detections.data import Detections
from wholeads.detections.events import Events, as_events
from wholeads.detections.traits.classes import Trait, choose_traits
from wholeads.errors import InputError

QUARTER_HOUR = 900
WELL_HEARD = 100
FITTED_GAPS, FEWEST_IN_TAIL, CUTS_TRIED = 5000, 50, 12


@dataclass(frozen=True, repr=False)
class GapDistribution:
    """The times between an animal's successive detections at a station.

    With under 100 gaps, or gaps that are all equal, `density` is empty and the rest are NaN.

    Attributes
    ----------
    density : pandas.DataFrame
        Bins from `gap_from` to `gap_to` (seconds), and their probability `density` (per second).
    exponent : float
        In the tail, the density falls off as gap ** -`exponent`.
    tail_from : float
        The gap at which the tail starts, in seconds.
    tail_share : float
        The share of all gaps that lie in the tail.
    distance : float
        The Kolmogorov-Smirnov distance between the tail and its fit.

    Examples
    --------
    >>> import wholeads as wl
    >>> list(wl.detections.gap_distribution(wl.simulate.simulate_visits(days=30)).density)
    ['gap_from', 'gap_to', 'density']
    """

    density: pd.DataFrame
    exponent: float = np.nan
    tail_from: float = np.nan
    tail_share: float = np.nan
    distance: float = np.nan

    def __repr__(self) -> str:
        return f"<GapDistribution: exponent {self.exponent:.3g} above {self.tail_from:.6g}>"


def hour_profile(detections: Detections, *, traits: str | None = None) -> pd.DataFrame:
    """Return the share of detections by hour of the site's day: pooled, by class and by animal.

    Parameters
    ----------
    detections : Detections
        With dates. Hours are those of its `timezone`.
    traits : str, optional
        The traits whose classes get a profile, as in "sex,length:60". By default, those that
        `analyse_detections` would compare.

    Returns
    -------
    pandas.DataFrame
        `level` ("pooled", "class of <trait>" or "animal"), `name`, `hour` (0 to 23) and `share`,
        which sums to 1 over each profile.

    Examples
    --------
    >>> import wholeads as wl
    >>> hours = wl.detections.hour_profile(wl.simulate.simulate_visits("schedules", days=30))
    >>> int(hours.query("name == 'A02'").set_index("hour")["share"].idxmax())
    6
    """
    if not detections.dated:
        raise InputError("These times have no calendar, and so no hours. Give --time-format.")
    events = as_events(detections)
    chosen = choose_traits(detections.traits, traits, events.animals)
    return hours_of(events, detections.timezone, chosen)


def hours_of(events: Events, timezone: str, traits: list[Trait]) -> pd.DataFrame:
    """A class's profile is the mean of its animals', with less weight for any seldom heard."""
    quarter, quarters = pd.factorize((events.time // QUARTER_HOUR).astype(np.int64))
    local = pd.to_datetime(quarters * QUARTER_HOUR, unit="s", utc=True).tz_convert(timezone)
    cell = events.animal * 24 + local.hour.to_numpy()[quarter]
    counts = np.bincount(cell, minlength=24 * len(events.animals)).reshape(-1, 24)
    counts = pd.DataFrame(counts, events.animals)[counts.any(axis=1)]
    shares = counts.div(counts.sum(axis=1), axis=0)
    weighted = shares.mul(counts.sum(axis=1).clip(upper=WELL_HEARD), axis=0)
    by_class = {f"class of {t.name}": weighted.groupby(t.classes).sum() for t in traits}
    profiles = {
        "pooled": pd.DataFrame([counts.sum() / max(len(cell), 1)], ["all"]),
        **{level: sums.div(sums.sum(axis=1), axis=0) for level, sums in by_class.items()},
        "animal": shares,
    }
    table = pd.concat(profiles, names=["level", "name"]).rename_axis(columns="hour")
    return table.stack().rename("share").reset_index()


def gap_distribution(detections: Detections) -> GapDistribution:
    """Bin the gaps between detections, and fit their tail with a power law by maximum likelihood.

    Parameters
    ----------
    detections : Detections
        The gaps of all animals and stations are pooled.

    Returns
    -------
    GapDistribution

    Examples
    --------
    >>> import wholeads as wl
    >>> wl.detections.gap_distribution(wl.simulate.simulate_visits(days=30)).exponent > 1
    True
    """
    return gaps_of(as_events(detections))


def gaps_of(events: Events) -> GapDistribution:
    """The tail starts where the fit is closest (Clauset et al. 2009), among a dozen quantiles."""
    gaps = np.sort(events.gaps[np.isfinite(events.gaps) & (events.gaps > 0)])
    if len(gaps) < 2 * FEWEST_IN_TAIL or gaps[0] == gaps[-1]:
        return GapDistribution(pd.DataFrame(columns=["gap_from", "gap_to", "density"]))
    edges = np.geomspace(gaps[0], gaps[-1] * 1.001, 51)
    edges = np.unique(np.ceil(edges)) if not (gaps[:1000] % 1).any() else edges
    heights = np.diff(np.searchsorted(gaps, edges)) / np.diff(edges) / len(gaps)
    density = pd.DataFrame({"gap_from": edges[:-1], "gap_to": edges[1:], "density": heights})
    fits = []
    tails = np.geomspace(len(gaps), max(FEWEST_IN_TAIL, len(gaps) // 100), CUTS_TRIED).astype(int)
    for cut in np.unique(gaps[-tails]):
        tail = gaps[np.searchsorted(gaps, cut) :]
        sample = tail[:: -(-len(tail) // FITTED_GAPS)] / cut
        if sample[-1] > 1:
            fits.append((*_power_law(sample), cut, len(tail) / len(gaps)))
    distance, exponent, start, share = map(float, min(fits, default=[np.nan] * 4))
    return GapDistribution(density, exponent, start, share, distance)


def _power_law(sample: np.ndarray) -> tuple[float, float]:
    """Fit sorted values from 1 up, and return the Kolmogorov-Smirnov distance and the exponent."""
    exponent = 1 + len(sample) / np.log(sample).sum()
    below = np.searchsorted(sample, sample) / len(sample)
    return np.abs(below - (1 - sample ** (1 - exponent))).max(), exponent
