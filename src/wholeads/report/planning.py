"""How large the next study must be: one sentence, a figure and a table."""

import textwrap
from functools import partial
from typing import Protocol

import pandas as pd
from matplotlib.figure import Figure

from wholeads.planning import table
from wholeads.planning.power import LEVEL
from wholeads.plots.planning import plot_power
from wholeads.plots.style import label
from wholeads.report.parts import Listing, Part, Picture
from wholeads.report.words import count, duration, rounded

MOST_DRAWN = 4


class Planned(Protocol):
    """An analysis of either half."""

    @property
    def plan(self) -> pd.DataFrame | None:
        """The rows of `plan.csv`, if they were asked for."""

    @property
    def settings(self) -> dict:
        """The options as resolved."""


def plan_tables(result: Planned) -> dict[str, pd.DataFrame]:
    """Return `plan.csv`, if it was asked for."""
    return {} if result.plan is None else {"plan.csv": result.plan}


def plan_findings(result: Planned) -> list[str]:
    """Say what size the first question needs, or why the run cannot tell."""
    if result.plan is None:
        return []
    if len(result.plan):
        return [_needed(table.questions(result.plan)[0])]
    if result.settings["method"] != "default":
        return ["No study was planned, as --plan needs the errors of the default method."]
    return [
        "This run is too small to plan a study from: it tested no pair and no trait, so it shows "
        "nothing of their errors. Record for longer, or more animals."
    ]


def plan_parts(result: Planned) -> list[Part]:
    """Explain the plan, and give each question's answer, the figure and the main rows."""
    if result.plan is None or result.plan.empty:
        return [*plan_findings(result)]
    questions = table.questions(result.plan)
    drawn = questions[: MOST_DRAWN - 1] + questions[MOST_DRAWN - 1 :][-1:]
    count_name, length_name = result.plan.columns.intersection(table.size_axes(questions[0]))
    text = (
        "This run was taken as a pilot. Its own effects were taken out, and effects of known sizes "
        f"were planted. Power is the chance that one planned test reaches p <= {LEVEL} the right "
        "way round. Its range shows how little a pilot knows of its errors, and takes the effect "
        "as given. A pilot's own effect is often larger than the true one, so plan for the "
        "smallest effect that would matter to you."
    )
    if any(rows["question"].iloc[0] == table.TRAIT for rows in questions):
        text += (
            f" For a trait, more {count_name} mean new animals. More {length_name} measure each "
            "animal better, and leave the differences between animals as they are."
        )
    figure = (
        f"Power as the {count_name} or the {length_name} grow, with the other as in this run. Each "
        "line is a planted effect. The band is the 95% range for the effect that this run shows, "
        f"and the dotted line marks {table.ENOUGH:.0%}."
    )
    listing = (
        "Power at 1, 2, 4 and 8 times this run. For a link, power_adjusted is the chance of also "
        "being significant among all pairs, if animals have as many other links as here."
    )
    return [
        text,
        *map(_needed, drawn),
        Picture("plan", figure, partial(_draw, drawn), (7.0, 0.3 + 2.1 * len(drawn))),
        Listing(listing, pd.concat(map(_main_rows, questions)), "plan.csv"),
    ]


def _needed(rows: pd.DataFrame) -> str:
    """Name the smallest study that is enough, growing along one axis if that will do."""
    rows = rows[rows["effect"] == _effect_to_quote(rows)]
    axes = [axis for axis in table.size_axes(rows) if table.helped_by(rows, axis)]
    cost = (rows[table.size_axes(rows)] / rows[table.size_axes(rows)].min()).prod(axis=1)
    ways = [*(table.along(rows, axis) for axis in axes), rows.loc[cost.sort_values().index]]
    enough = pd.concat(ways).query(f"power >= {table.ENOUGH}")
    pilot, best = rows.loc[cost.idxmin()], rows.loc[rows["power"].idxmax()]
    start = f"To find {_aim(pilot)} at p <= {LEVEL}, "
    if pilot["power"] >= table.ENOUGH:
        return f"{start}a study like this one ({_size(pilot, axes)}) has {_power(pilot)}."
    now = f"where this run has {_percent(pilot['power'])}."
    if len(enough):
        return f"{start}plan on {_size(enough.iloc[0], axes)}: {_power(enough.iloc[0])}, {now}"
    return f"{start}even {_size(best, axes)} would give only {_power(best)}, {now}"


def _effect_to_quote(rows: pd.DataFrame) -> float:
    """Return the pilot's own effect, or the middle one if it shows none."""
    own = rows["effect"][rows["as_in_pilot"]]
    return own.iloc[0] if len(own) else rows["effect"].quantile(0.5, "higher")


def _aim(row: pd.Series) -> str:
    effect, own = rounded(row["effect"]), ", as in this run," if row["as_in_pilot"] else ""
    if row["question"] == table.TRAIT:
        return f"an effect of {row['predictor']} on {row['outcome']} of {effect}{own}"
    if "lag" not in row:
        return f"that one animal heeds another with a gain of {effect}{own}"
    share, lag = rounded(100 * row["effect"]), duration(row["lag"])
    return f"that one animal follows another on {share}% of visits after about {lag}{own}"


def _size(row: pd.Series, axes: list[str]) -> str:
    if "days" in row:
        days = f"{row['days']:,g} days"
        return f"{count(row['tags'], 'tag')} for {days}" if "tags" in axes else days
    minutes = f"{row['minutes']:,g} minutes"
    if row["question"] == table.LINK:
        return f"{count(int(row['trials_together']), 'trial')} of {minutes} with that pair"
    return f"{count(row['trials'], 'trial')} of {minutes}"


def _power(row: pd.Series) -> str:
    power, low, high = (_percent(row[name]) for name in ("power", "power_low", "power_high"))
    return f"a power of {power}" + (f" (95% range {low} to {high})" if low != high else "")


def _percent(power: float) -> str:
    return f"{power:.0%}" if power < 0.995 else "over 99%"


def _main_rows(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows["effect"] == _effect_to_quote(rows)]
    axes = table.size_axes(rows)
    rows = pd.concat(table.along(rows, axis) for axis in axes).drop_duplicates(axes)
    multiples = (rows[axes] / rows[axes].min()).prod(axis=1).round()
    shown = [*table.QUESTION[1:], "effect", *axes, *rows.filter(like="power")]
    return rows.loc[multiples.isin(table.OTHER_MULTIPLES), ["question", *shown]]


def _draw(questions: list[pd.DataFrame], figure: Figure) -> None:
    panels = figure.subplots(len(questions), 2, squeeze=False)
    for (left, right), rows in zip(panels, questions, strict=True):
        for ax, axis in zip((left, right), table.size_axes(rows), strict=True):
            plot_power(rows, along=axis, ax=ax)
        first = rows.iloc[0]
        of_trait = f"{label(first['predictor'])} on {first['outcome']}"
        left.set_title("One link" if first["question"] == table.LINK else of_trait, loc="left")
        left.get_legend().remove()
        title = textwrap.fill(first["effect_unit"], 20, max_lines=4, placeholder="…")
        right.legend(title=title, loc="center left", bbox_to_anchor=(1, 0.5), alignment="left")
