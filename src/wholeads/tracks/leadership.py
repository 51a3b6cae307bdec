"""Leadership in a whole study: the tables of all trials, with p-values adjusted over all pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wholeads.resampling.multiple import false_discovery_rate
from wholeads.tracks.front import front_shares, name_leader
from wholeads.tracks.standings import TrialLeadership, trial_leadership

__all__ = [
    "Leadership",
    "TrialLeadership",
    "combine_leadership",
    "front_shares",
    "name_leader",
    "trial_leadership",
]


@dataclass(frozen=True, eq=False)
class Leadership:
    """Who is in front, and who turns first. Times are seconds, and every table has a `trial`.

    - `leaders`: an animal's share of time in front, its role, and its two ranks.
    - `delays`: a pair's delay, with a 95% interval and a test of its direction.
    - `front_pairs`: a pair while `front` is ahead of `back` (Tables S1 and S2 of the paper).
    - `spells`: the number of unbroken spells in front of each duration.
    - `curves`: the correlation with the follower's heading `lag` later, for a trial's 45 clearest
      pairs. `directional_correlation` gives those of all pairs.
    - `timeline`: both kinds of leadership in overlapping windows.
    - `groups`: a trial's two leaders, how well the rankings agree, and their transitivity.
    """

    leaders: pd.DataFrame
    delays: pd.DataFrame
    front_pairs: pd.DataFrame
    spells: pd.DataFrame
    curves: pd.DataFrame
    timeline: pd.DataFrame
    groups: pd.DataFrame
    alpha: float


def combine_leadership(trials: Sequence[TrialLeadership], *, alpha: float = 0.05) -> Leadership:
    """Join the trials, holding the false discovery rate over all their pairs at `alpha`."""
    tables = {name: _joined(trials, name) for name in trials[0].tables}
    delays = tables["delays"]
    after_p = list(delays).index("p") + 1
    delays.insert(after_p, "p_adjusted", false_discovery_rate(delays["p"]))
    delays.insert(after_p + 1, "significant", delays["p_adjusted"] <= alpha)
    links = delays[delays["significant"]]
    leaders = tables["leaders"]
    animals = pd.MultiIndex.from_frame(leaders[["trial", "animal"]])
    for column, side in (("leads", "leader"), ("follows", "follower")):
        counts = links.groupby(["trial", side]).size()
        leaders[column] = counts.reindex(animals, fill_value=0).to_numpy()
    groups = tables["groups"]
    groups.insert(
        2, "links", links.groupby("trial").size().reindex(groups["trial"], fill_value=0).to_numpy()
    )
    return Leadership(**tables, alpha=alpha)


def _joined(trials: Sequence[TrialLeadership], name: str) -> pd.DataFrame:
    parts = [trial.tables[name] for trial in trials]
    rows = [len(next(iter(part.values()))) for part in parts]
    columns = {"trial": np.array([trial.trial for trial in trials], object).repeat(rows)}
    columns |= {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}
    text = {column: "str" for column, values in columns.items() if values.dtype.kind in "OU"}
    return pd.DataFrame(columns).astype(text)
