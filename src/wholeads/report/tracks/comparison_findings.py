"""Whether and where the categories differ, in plain sentences."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from wholeads.report.tracks.rules_findings import Term, clear_habits
from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import animals_of, capital, count, interval, listed, p_text, rounded
from wholeads.tracks.analysis import TrackAnalysis
from wholeads.tracks.comparison.differences import absolute_differences
from wholeads.tracks.comparison.holdout import order_outlasts
from wholeads.tracks.maps.labelled import map_name

MEANINGS = {
    "presence": "where their neighbours are",
    "speed": "speed",
    "speed_change": "speeding up and slowing down",
    "turn_rate": "turning",
    "mean_heading": "their neighbours' heading",
    "heading_focus": "how closely they are aligned",
}
FUNCTIONS = {
    ("turn_rate", "attraction"): "turning to a neighbour's place",
    ("turn_rate", "alignment"): "turning to a neighbour's heading",
    ("turn_rate", "wall"): "turning at the wall",
    ("speed_change", "attraction"): "changing speed with a neighbour's place",
    ("speed_change", "speed_matching"): "matching a neighbour's speed",
    ("speed_change", "own_speed"): "returning to a preferred speed",
    ("speed_change", "wall"): "braking at the wall",
}
# A difference of this many standard errors survives adjustment about four times in five.
DETECTABLE = 3.6

_finding = partial(Finding, topic=Topic.COMPARISON)


def comparison_findings(analysis: TrackAnalysis) -> Iterator[Finding]:
    """Say whether the categories move by different rules, and where."""
    study, asked = analysis.study, analysis.study.compare is not None
    tests = analysis.tests.sort_values(["p_adjusted", "p"], kind="stable")
    found = tests[tests["p_adjusted"] <= analysis.leadership.alpha]
    if study.settings.method == "published":
        yield _published(asked)
    if analysis.comparison.untested:
        text = f"The maps come with no test, because {analysis.comparison.untested}."
        yield _finding(text, standing=Standing.MINOR if asked else Standing.ASIDE)
        return
    if found.empty:
        yield _finding(_nothing_found(analysis), standing=Standing.MINOR)
    else:
        yield _what_differs(analysis, found)
    if order_outlasts(study.plan.gap, analysis.animals):
        text = (
            "The order of the animals seldom changed within a trial, so the maps come with no "
            "test: even identical animals would differ in them. Only the fitted rules are tested, "
            "since they allow for position."
        )
        yield _finding(text, standing=Standing.ASIDE)


def _kind(analysis: TrackAnalysis, category: str) -> str:
    return animals_of(analysis.study.compare or "role", category)


def _who(analysis: TrackAnalysis) -> str:
    study = analysis.study
    if len(study.categories) > 2:
        return f"The {len(study.categories)} categories of {study.compare}"
    return capital(listed(_kind(analysis, category) for category in study.categories))


def _what_differs(analysis: TrackAnalysis, found: pd.DataFrame) -> Finding:
    """Open with a rule that has a size, or else with the clearest place on a map."""
    measures = listed(
        (MEANINGS.get(name, name.replace("_", " ")) for name in found["measure"].unique()), 6
    )
    summary = (
        f"{_who(analysis)} differ in {measures} ({len(found)} of {analysis.tests['p'].count()} "
        f"tests; smallest adjusted {p_text(found['p_adjusted'].min())})."
    )
    stronger, others = _fitted(analysis, found[found["axes"] == "fitted"])
    text, *rest = filter(None, [*stronger, _where(analysis), summary, others])
    rest += [
        "Leaders were named on other frames than were compared."
    ] * analysis.study.plan.holds_out
    standing = Standing.FOUND if analysis.study.compare is None else Standing.MAIN
    rivals = analysis.effects_given.query("predictor == @analysis.study.compare")
    for rival, rows in rivals.groupby("goes_with"):
        rest.append(f"This does not allow for {rival}, which goes with {analysis.study.compare}.")
        standing = standing if rows["significant"].any() else Standing.ASIDE
    return _finding(
        text,
        standing=standing,
        p=found["p_adjusted"].min(),
        detail=" ".join(rest),
        figure="fitted_rules" if stronger else "curves",
    )


def _where(analysis: TrackAnalysis) -> str:
    """Describe the largest significant difference of the clearest measure of movement."""
    maps, alpha, unit = analysis.maps, analysis.leadership.alpha, analysis.study.settings.unit
    bins = {
        surface: p
        for surface, p in analysis.comparison.bins.items()
        if surface[0] in ("presence", "speed", "speed_change", "turn_rate")
        and surface[1] in ("x", "y", "xy")
        and (p <= alpha).any()
    }
    if not bins:
        return ""
    measure, axes = min(bins, key=lambda s: (s[0] == "presence", np.nanmin(bins[s]), len(s[1])))
    values = maps[map_name(measure, axes)].stack(bin=list(axes))
    p = bins[measure, axes]
    there = values[:, np.where(p == np.nanmin(p), absolute_differences(values.values), -1).argmax()]
    sides = {"x": ("behind", "ahead"), "y": ("to the right", "to the left")}
    place = " and ".join(
        f"{rounded(abs(float(there[name])))} {unit} {sides[name][float(there[name]) > 0]}"
        for name in axes
    )
    most, least = (
        _kind(analysis, str(there["category"].values[k]))
        for k in (there.values.argmax(), there.values.argmin())
    )
    what, per = {
        "presence": ("have a neighbour there more often", ""),
        "speed": ("move faster", f"{unit}/s"),
        "speed_change": ("speed up more, or slow less,", f"{unit}/s²"),
        "turn_rate": ("turn more to the left, or less to the right,", "rad/s"),
    }[measure]
    size = f", by {rounded(float(there.max() - there.min()))} {per}" * bool(per)
    return (
        f"With a neighbour about {place}, {most} {what} than {least}{size} (adjusted "
        f"{p_text(np.nanmin(p))})."
    )


def _fitted(analysis: TrackAnalysis, found: pd.DataFrame) -> tuple[list[str], str]:
    """Return a sentence for each rule that is stronger in one category, and one for the rest."""
    terms = found.assign(term=found["statistic"].str.replace(r"_[a-z]+$", "", regex=True))
    stronger, others = [], []
    for term, tests in terms.groupby(["measure", "term"], sort=False):
        p = tests.loc[tests["statistic"].str.endswith("strength"), "p_adjusted"].min()
        if text := pd.notna(p) and _stronger(analysis, term, p):
            stronger.append(text)
        else:
            others.append(f"{FUNCTIONS[term]} (adjusted {p_text(tests['p_adjusted'].min())})")
    return stronger, f"Their fitted rules differ in {listed(others, 7)}." * bool(others)


def _stronger(analysis: TrackAnalysis, term: Term, p: float) -> str:
    """A strength has no sign, so it is put in words only where its category has a clear habit."""
    rules = analysis.rules
    own = rules[(rules["measure"] == term[0]) & (rules["term"] == term[1])]
    strength = own.groupby("category")["strength"].first().dropna()
    most, least = strength.idxmax(), strength.idxmin()
    habits = clear_habits(analysis, rules[rules["category"] == most])[0].get(term)
    if not habits or most == least:
        return ""
    habit, rows = max(habits.items(), key=lambda item: item[1]["value"].abs().sum())
    peak = rows.iloc[(rows["value"] / (rows["high"] - rows["low"])).abs().argmax()]
    other = own[own["category"] == least]
    sign, unit = np.sign(peak["value"]), analysis.study.settings.unit
    weaker = sign * np.interp(peak["at"], other["at"], other["value"])
    if weaker >= abs(peak["value"]):
        return ""
    per = {"turn_rate": "rad/s", "speed_matching": "a second"}
    size = f"{rounded(abs(peak['value']))} {per.get(term[0], per.get(term[1], f'{unit}/s²'))}"
    return (
        f"{capital(_kind(analysis, most))} {habit} more strongly than {_kind(analysis, least)} "
        f"(adjusted {p_text(p)}): at {rounded(peak['at'])} {unit}, by {size} "
        f"({interval(*sorted(sign * peak[['low', 'high']]))}) against "
        f"{rounded(weaker) if weaker > 0 else 'none'}."
    )


def _nothing_found(analysis: TrackAnalysis) -> str:
    comparison, design, alpha = (
        analysis.comparison,
        analysis.study.design,
        analysis.leadership.alpha,
    )
    trials, who = count(analysis.study.tracks.dropna()["trial"].nunique(), "trial"), _who(analysis)
    if analysis.tests["p"].isna().all():
        return (
            f"{who} could not be compared on the maps: no bin holds enough samples of each. Try a "
            "larger --radius or --bin-width."
        )
    if design.smallest_p > alpha and len(others := analysis.study.plan.traits.columns[1:]):
        return (
            f"{who} could not have shown a difference in their rules: too few animals that are "
            f"alike in {listed(others)} differ in {analysis.study.compare}."
        )
    if design.smallest_p > alpha:
        return (
            f"{who} could not have shown a difference in their rules: {trials} can be relabelled "
            f"in only {design.arrangements} ways. That takes more independent animals or groups."
        )
    if not comparison.exact and 1 / (comparison.resamples + 1) > alpha:
        return (
            f"{who} could not have shown a difference in their rules, with only "
            f"{comparison.resamples} relabellings. Raise --resamples."
        )
    text = (
        f"{who} were not shown to move by different rules (smallest adjusted "
        f"{p_text(analysis.tests['p_adjusted'].min())})."
    )
    if limits := _detectable(analysis):
        text += f" Differences of about {listed(limits[:2])} would probably have been found."
    return text


def _detectable(analysis: TrackAnalysis) -> list[str]:
    limits = []
    strengths = analysis.rules.groupby(["measure", "term"])["strength"].mean()
    for test in analysis.tests.dropna(subset="p").itertuples():
        null = np.nan_to_num(analysis.comparison.null[:, test.Index])
        spread = DETECTABLE * np.sqrt(np.mean(null**2))
        rule = test.measure, test.statistic.removesuffix("_strength")
        if rule[1] in ("attraction", "alignment") and spread < strengths.get(rule, 0):
            limits.append(f"{spread / strengths[rule]:.0%} in {FUNCTIONS[rule]}")
        elif (test.measure, test.axes, test.statistic) == ("speed", "x", "mean"):
            limits.append(f"{rounded(spread)} {analysis.study.settings.unit}/s in speed")
    return limits


def _published(asked: bool) -> Finding:
    circular = "Leaders are named on the frames that are tested, so even identical animals differ. "
    text = (
        "These p-values follow the published method, and are only for comparison with the "
        f"literature. {circular * (not asked)}Use the default method for conclusions."
    )
    detail = "Tracking faults and nearly empty bins are kept."
    return _finding(text, standing=Standing.WARNING, detail=detail)
