"""The results of each period, measured on the whole study's scales and rule."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wholeads.intervals import Spans
from wholeads.tracks.data import Reversal, in_company
from wholeads.tracks.kinematics import kinematics
from wholeads.tracks.measures import Measure, TrialMeasures
from wholeads.tracks.order.all_trials import Leadership
from wholeads.tracks.rules.influence import Influence
from wholeads.tracks.screening.check import Screened

# By period, and then by trial.
PeriodSpans = Mapping[str, Mapping[str, Spans]]
# A reversal within this share of a period's edge comes with the change of period.
EDGE = 0.02


@dataclass(frozen=True, eq=False, repr=False)
class Periods:
    """The whole study's tables once more for each period, with a first column `period`."""

    leaders: pd.DataFrame
    groups: pd.DataFrame
    delays: pd.DataFrame
    influence: pd.DataFrame
    reversals: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Periods: {self.leaders['period'].nunique()}>"


def spans_of(periods: pd.DataFrame | None) -> PeriodSpans:
    """Sort the rows of the table of periods, keeping their order."""
    spans: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for row in [] if periods is None else periods.to_dict("records"):
        spans.setdefault(row["period"], {}).setdefault(row["trial"], []).append(
            (row["start"], row["end"])
        )
    return spans


def measure_periods(
    screened: Screened, spans: PeriodSpans, measure: Measure
) -> dict[str, TrialMeasures]:
    """Measure each period of a checked trial in which two animals are seen."""
    trial, found = screened.trial, {}
    for period, by_trial in spans.items():
        own = by_trial.get(trial.name, ())
        if trial.name in by_trial and in_company(part := trial.during(own)).any():
            ends = trial.times[[0, -1]]
            inside = tuple(one for one in trial.reversals if _falls_within(one, own, *ends))
            motion = kinematics(replace(part, reversals=inside), min_speed=screened.min_speed)
            found[period] = measure(motion)
    return found


def _falls_within(reversal: Reversal, spans: Spans, first: float, last: float) -> bool:
    clipped = [(max(start, first), min(end, last)) for start, end in spans]
    return any(
        abs(moment - (start + end) / 2) < (0.5 - EDGE) * (end - start)
        for moment in (reversal.start, reversal.end)
        for start, end in clipped
    )


def side_by_side(found: Mapping[str, tuple[Leadership, Influence]]) -> Periods:
    """Stack the periods' tables."""

    def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat(tables, ignore_index=True)
        codes = np.arange(len(tables)).repeat([len(each) for each in tables])
        table.insert(0, "period", pd.Categorical.from_codes(codes, pd.Index(list(found)), True))
        return table

    tables = {
        name: stacked([getattr(leadership, name) for leadership, _ in found.values()])
        for name in ("leaders", "groups", "delays", "reversals")
    }
    return Periods(**tables, influence=stacked([each.table for _, each in found.values()]))
