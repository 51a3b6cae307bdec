"""The report's sections and tables on who is in front and who turns first."""

from functools import partial

import numpy as np
import pandas as pd

from wholeads.plots.effects import plot_groups
from wholeads.plots.front import draw_spells
from wholeads.plots.leadership import draw_correlation, draw_timeline
from wholeads.plots.standings import draw_standings, standings
from wholeads.plots.style import rows_height
from wholeads.report.parts import Listing, Part, Picture, one_axes
from wholeads.report.sheets import panels
from wholeads.report.tracks.order_findings import strongest_first
from wholeads.report.words import count, listed
from wholeads.tracks.analysis import TrackAnalysis
from wholeads.tracks.group_motion import MEASURES
from wholeads.tracks.order.all_trials import Leadership

CURVES_SHOWN, ENDS_SHOWN = 2, 14


def leadership_tables(leadership: Leadership) -> dict[str, pd.DataFrame]:
    """Return the tables by their file names."""
    tables = {
        "leaders.csv": leadership.leaders,
        "delays.csv": leadership.delays,
        "front_pairs.csv": leadership.front_pairs,
        "spells.csv": leadership.spells,
        "correlations.csv": leadership.curves,
        "timeline.csv": leadership.timeline,
        "groups.csv": leadership.groups,
    }
    if len(leadership.across_trials):
        tables["across_trials.csv"] = leadership.across_trials
    return tables


def _listing(
    leadership: Leadership, caption: str, rows: pd.DataFrame, file: str, columns: str
) -> Listing:
    trial = ["trial"] if len(leadership.groups) > 1 else []
    return Listing(caption, rows[[*trial, *columns.split()]], file)


def _ranking(analysis: TrackAnalysis) -> Picture:
    """Set the measures of leading side by side, with the animals in one order."""
    leaders, recurring = analysis.leaders, analysis.heeding.recurring.set_index("individual")
    measures = ["front_share", "turn_rank", "heeded"]
    tables = {name: standings(leaders, name) for name in leaders[:0].filter(measures)}
    if len(recurring):
        pooled = recurring[["heeded", "heeded_low", "heeded_high"]]
        tables["heeded"].loc[pooled.index] = pooled.to_numpy()
    order = tables["front_share"].index
    caption = "The animals in order of their time in front, with 95% intervals."
    if (between := len(order) - 2 * ENDS_SHOWN) > 2:
        order = order[:ENDS_SHOWN].append([pd.Index([f"… {between:,} more"]), order[-ENDS_SHOWN:]])
        caption += " leaders.csv has those between the first and the last."
    plots = [
        partial(draw_standings, table.reindex(order), leaders[["individual", name]], named=not k)
        for k, (name, table) in enumerate(tables.items())
        if not k or table["mean"].notna().any()
    ]
    if leaders["individual"].duplicated().any():
        caption += " Dots are means over all of an animal's trials, and ticks are single trials."
    return panels("ranking", caption, plots, (2.4 + (len(plots) == 1), rows_height(len(order))))


def _spells(leadership: Leadership) -> Picture:
    caption = (
        "How long unbroken spells in front lasted, by their number and by their length. Many short "
        "spells on the left but few on the right mean that the front is contested only briefly."
    )
    spells, fps = leadership.spells, leadership.groups["fps"].max()
    plots = [partial(draw_spells, spells, fps, by=by) for by in ("number", "time")]
    return panels("spells", caption, plots, (3.0, 2.2))


def front_parts(analysis: TrackAnalysis) -> list[Part]:
    """Explain front position, and rank the animals."""
    leadership, settings = analysis.leadership, analysis.study.settings
    radius = f"{settings.radius:.3g} {settings.unit}"
    if leadership.front_pairs.empty:
        return [f"No two animals moved within {radius} of each other. Check --radius."]
    spells = leadership.spells
    time = spells["duration"] * spells["spells"]
    return [
        f"Two animals within {radius} of each other are ordered along the direction in which they "
        "move together. The leader is the animal most often ahead of its companions, and all the "
        "rest are followers. Some animal comes first even among equals, so go by front_p, which "
        "allows for that and for places changing slowly. Being in front need not mean setting the "
        "course. Spells of more than "
        f"a second make up {time[spells['duration'] > 1].sum() / time.sum():.0%} of the time.",
        _ranking(analysis),
        *([_spells(leadership)] if settings.method == "published" else []),
        _listing(
            leadership,
            "Each animal's share of time in front, and its rank by turning first (1 leads).",
            leadership.leaders.sort_values(["front_rank", "front_share"], ascending=[True, False]),
            "leaders.csv",
            "animal role front_share front_share_low front_share_high front_p front_flag "
            "turn_rank leads follows",
        ),
    ]


def turning_parts(leadership: Leadership) -> list[Part]:
    """Explain delays, draw the clearest and list them."""
    delays = strongest_first(leadership.delays)
    parts: list[Part] = [
        "An animal that follows another takes up its heading a little later. The delay is the lag "
        "at which their headings match best, and p tests whether that order could be chance. The "
        "flags mark pairs whose delay means little: too few frames, a flat curve, a peak at the "
        "edge of the lags tried, or an order that reverses."
    ]
    pooled = ""
    if len(leadership.pooled_delays):
        pooled = (
            f" The trial '{leadership.individuals.all_trials}' pools those in which a pair met."
        )
    names = ["trial", "leader", "follower"]
    drawn = delays.dropna(subset="correlation").merge(leadership.curves[names].drop_duplicates())
    # A flagged pair's curve has no peak to show.
    clear = drawn[drawn["flag"] == ""]
    pairs = clear[names].head(np.clip(clear["significant"].sum(), 1, CURVES_SHOWN))
    if len(pairs):
        trials = f" (in {listed(pairs['trial'].unique())})" if len(leadership.groups) > 1 else ""
        caption = (
            f"Correlation of headings in the {count(len(pairs), 'pair')} with most evidence{trials}"
            ". A peak right of the dotted line means that the lag is as the axis names it. "
            "Coloured peaks on opposite sides mean that whichever is in front, or behind, turns "
            "first. The band is a 95% interval."
        )
        curves = pairs.merge(leadership.curves).groupby(names, sort=False)
        plots = [partial(draw_correlation, curve) for _, curve in curves]
        parts.append(panels("directional_correlation", caption, plots, (3.2, 2.7)))
    parts.append(
        _listing(
            leadership,
            "Delays in seconds, with 95% intervals. An interval that reaches below 0 leaves open "
            f"who leads.{pooled}",
            delays,
            "delays.csv",
            "leader follower delay delay_low delay_high correlation p p_adjusted flag",
        )
    )
    split = leadership.front_pairs
    clear = split[split["flag"] == ""]
    if len(clear):
        parts.append(
            f"Of {count(len(clear), 'clear curve')} taken while one animal of a pair was in front, "
            f"{(clear['turns_first'] == clear['front']).sum():,} show the front animal turning "
            f"first and {(clear['turns_first'] == clear['back']).sum():,} the one behind. Animals "
            "that only keep to the same wall or path also turn in the order in which they travel."
        )
    if len(split):
        parts.append(
            _listing(
                leadership,
                "Each pair, once for each animal being in front.",
                split.sort_values(["flag", "frames_together"], ascending=[True, False]),
                "front_pairs.csv",
                "front back frames_together front_share turns_first delay correlation flag",
            )
        )
    return parts


def group_parts(analysis: TrackAnalysis) -> list[Part]:
    """Draw the group through time, and list the trials."""
    leadership, parts = analysis.leadership, list[Part]()
    timeline, several = leadership.timeline, len(leadership.groups) > 1
    if len(motion := analysis.group_timeline):
        caption = (
            "The group through time. Polarisation is 1 when all head the same way, and spread is "
            "the mean distance from the centre."
        )
        caption += " The line is the median trial, and the band holds 80% of them." * several
        unit = analysis.study.settings.unit
        plots = [partial(plot_groups, motion, measure, unit=unit) for measure in MEASURES]
        parts.append(panels("groups", caption, plots, (2.0, 1.8)))
    if not several and timeline["front_share"].notna().any():
        caption = (
            "Who is in front through time, in overlapping windows of a seventh of the "
            "trial. Yellow leads, and blank is unknown. Steady stripes mean fixed roles. These "
            "windows are not tested, and animals with no leader also show patches."
        )
        plot = partial(draw_timeline, timeline, value="front_share")
        size = 5.5, max(rows_height(timeline["animal"].nunique()) - 0.4, 1.7)
        parts.append(one_axes("leadership_through_time", caption, plot, size))
    parts.append(
        _listing(
            leadership,
            "The two leaders, the rank correlation of the two orders, the significant links, and "
            "the share of fully linked trios that form no loop (0.75 by chance).",
            leadership.groups.sort_values("links", ascending=False),
            "groups.csv",
            "animals most_in_front turns_first rank_agreement links triads transitivity",
        )
    )
    if len(leadership.across_trials):
        caption = "Whether an animal keeps to the leading or trailing half from trial to trial."
        parts.append(Listing(caption, leadership.across_trials, "across_trials.csv"))
    return parts
