"""How large the next study must be: the figure and the table."""

from functools import partial

import pandas as pd

from wholeads.planning import table
from wholeads.plots.names import label
from wholeads.plots.planning import draw_questions
from wholeads.report.parts import Listing, Part, Picture
from wholeads.report.plan_findings import OUTCOMES, Planned, main_questions


def plan_parts(result: Planned) -> list[Part]:
    """Explain the plan, and give the figure and the main rows."""
    if result.plan is None or result.plan.empty:
        return []
    questions, drawn = table.questions(result.plan), main_questions(result.plan)
    count_name, length_name = result.plan.columns.intersection(table.size_axes(questions[0]))
    text = (
        "This run was taken as a pilot. Its own effects were taken out, and effects of known sizes "
        f"were planted. Power is the chance that one planned test reaches p <= {table.LEVEL} the "
        "right way round. Its range shows how little a pilot knows of its errors, and takes the "
        "effect as given. A pilot's own effect is often larger than the true one, so plan for the "
        "smallest effect that would matter to you."
    )
    if any(rows["question"].iloc[0] == table.TRAIT for rows in questions):
        text += (
            f" For a trait, more {count_name} mean new animals. More {length_name} measure each "
            "animal better, and leave the differences between animals as they are."
        )
    figure = (
        f"Power as the {count_name} or the {length_name} grow, with the other as in this run. Each "
        "line is a planted effect. The band is the 95% range for the effect quoted above, "
        f"and the dotted line marks {table.ENOUGH:.0%}. More animals do not help one link, and can "
        "cost it power once p is adjusted among all pairs."
    )
    listing = (
        "Power at 1, 2, 4 and 8 times this run. For a link, power_adjusted is the chance of also "
        "being significant among all pairs, if animals have as many other links as here."
    )
    draw = partial(draw_questions, [(_title(rows.iloc[0]), rows) for rows in drawn])
    return [
        text,
        Picture("plan", figure, draw, (7.0, 0.3 + 2.1 * len(drawn))),
        Listing(listing, pd.concat(map(_main_rows, questions)), "plan.csv"),
    ]


def _main_rows(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[rows["effect"] == table.effect_to_quote(rows)]
    axes = table.size_axes(rows)
    rows = pd.concat(table.along(rows, axis) for axis in axes).drop_duplicates(axes)
    multiples = (rows[axes] / rows[axes].min()).prod(axis=1).round()
    shown = [*table.QUESTION, "effect", *axes, *rows.filter(like="power")]
    return rows.loc[multiples.isin(table.OTHER_MULTIPLES), shown].dropna(axis=1, how="all")


def _title(row: pd.Series) -> str:
    if row["question"] == table.LINK:
        return "One link"
    title = f"{OUTCOMES[row['outcome']][0].capitalize()} by {label(row['predictor'])}"
    return (
        title
        if pd.isna(row["level"])
        else f"{title}: {label(row['level'])}, {label(row['versus'])}"
    )
