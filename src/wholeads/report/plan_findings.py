"""How large the next study must be, in one sentence for each question."""

from typing import Protocol

import pandas as pd

from wholeads.effects.predictors import THE_REST
from wholeads.planning import table
from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import animals_of, count, duration, listed, rounded
from wholeads.units import DAY, MINUTE

MOST_FIRST = 3
# Each outcome in words, and the factor and unit in which its effects are quoted.
OUTCOMES = {
    "front_share": ("time in front", 100, " percentage points"),
    "heeds": ("heeding", 1, " times the average response"),
    "heeded": ("being heeded", 1, " times the average response"),
    "leading": ("leading", 100, " followers per 100 arrivals"),
    "following": ("following", 100, " percentage points"),
}
TOO_SMALL = (
    "This run is too small to plan a study from: it tested no pair and no trait, so it shows "
    "nothing of their errors. Record for longer, or more animals."
)


class Planned(Protocol):
    """An analysis of either half."""

    @property
    def plan(self) -> pd.DataFrame | None:
        """The rows of `plan.csv`, if they were asked for."""

    @property
    def effects(self) -> pd.DataFrame:
        """The rows of `effects.csv`."""

    @property
    def settings(self) -> dict:
        """The options as resolved."""


def plan_findings(result: Planned) -> list[Finding]:
    """Say what size each main question needs, or why the run cannot tell. The first opens."""
    if result.plan is None:
        return []
    if len(result.plan):
        first, *others = map(_needed, main_questions(result.plan))
        first = _unplanned(result, result.plan) + first
    elif result.settings["method"] != "default":
        first, others = "No study was planned: --plan needs the errors of the default method.", []
    else:
        first, others = TOO_SMALL, []
    asides = [Finding(text, Topic.PLAN, Standing.ASIDE) for text in others]
    return [Finding(first, Topic.PLAN, Standing.ASKED), *asides]


def main_questions(plan: pd.DataFrame) -> list[pd.DataFrame]:
    """Return the first few questions and that of one link. In pairs, `heeded` repeats `heeds`."""
    distinct = {tuple(rows["power"]): rows for rows in reversed(table.questions(plan))}
    questions = sorted(distinct.values(), key=lambda rows: rows.index[0])
    links = [rows for rows in questions[MOST_FIRST:] if rows["question"].iloc[0] == table.LINK]
    return questions[:MOST_FIRST] + links


def _unplanned(result: Planned, plan: pd.DataFrame) -> str:
    """Name the traits that were asked for, and whose tests gave no error to plan with."""
    asked = result.effects.loc[result.effects["question"] == table.TRAIT, "predictor"]
    missing = asked[~asked.isin(plan["predictor"])].unique()
    if not len(missing) or not result.settings.get("traits_asked", True):
        return ""
    return f"This run has too few animals or groups to plan the test of {listed(missing)}. "


def _needed(rows: pd.DataFrame) -> str:
    """Name the smallest study that is enough, growing along one axis if that will do."""
    rows = rows[rows["effect"] == table.effect_to_quote(rows)]
    axes = [axis for axis in table.size_axes(rows) if table.helped_by(rows, axis)]
    cost = (rows[table.size_axes(rows)] / rows[table.size_axes(rows)].min()).prod(axis=1)
    ways = [*(table.along(rows, axis) for axis in axes), rows.loc[cost.sort_values().index]]
    enough = pd.concat(ways).query(f"power >= {table.ENOUGH}")
    pilot, best = rows.loc[cost.idxmin()], rows.loc[rows["power"].idxmax()]
    start = f"To find {_aim(pilot)} at p <= {table.LEVEL}, "
    if pilot["power"] >= table.ENOUGH:
        return f"{start}this run's size is enough: {_size(pilot, axes)}, for {_power(pilot)}."
    now = f"where this run has {_percent(pilot['power'])}."
    if len(enough):
        return f"{start}plan on {_size(enough.iloc[0], axes)}: {_power(enough.iloc[0])}, {now}"
    return f"{start}even {_size(best, axes)} would give {_power(best)}, {now}"


def _aim(row: pd.Series) -> str:
    effect, own = rounded(row["effect"]), ""
    if row["as_in_pilot"]:
        own = ", as in this run," if row["pilot_found"] else ", this run's unsure estimate,"
    if row["question"] == table.TRAIT:
        name, scale, unit = OUTCOMES[row["outcome"]]
        amount = f"{rounded(scale * row['effect'])}{unit} in {name}"
        if pd.isna(row["level"]):
            return f"a change of {amount} per unit of {row['predictor']}{own}"
        one, other = (animals_of(row["predictor"], row[side]) for side in ("level", "versus"))
        other = THE_REST if row["versus"] == THE_REST else other
        return f"a difference of {amount} between {one} and {other}{own}"
    if "lag" not in row:
        return f"that one animal heeds another with a gain of {effect}{own}"
    share, lag = rounded(100 * row["effect"]), duration(row["lag"])
    return f"that one animal follows another on {share}% of visits after about {lag}{own}"


def _size(row: pd.Series, axes: list[str]) -> str:
    if "days" in row:
        days = f"{row['days']:,.0f} days" if row["days"] >= 10 else duration(row["days"] * DAY)
        return f"{count(row['tags'], 'tag')} for {days}" if "tags" in axes else days
    minutes = duration(row["minutes"] * MINUTE)
    if row["question"] == table.LINK:
        return f"{count(int(row['trials_together']), 'trial')} of {minutes} with that pair"
    return f"{count(row['trials'], 'trial')} of {minutes}"


def _power(row: pd.Series) -> str:
    power, low, high = (_percent(row[name]) for name in ("power", "power_low", "power_high"))
    return f"a power of {power}" + (f" (95% range {low} to {high})" if low != high else "")


def _percent(power: float) -> str:
    return f"{power:.0%}" if power < 0.995 else "over 99%"
