"""The rows of `effects.csv` in plain biology, for both halves. No sentence has a sign to decode."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd

from wholeads.effects.predictors import THE_REST
from wholeads.effects.slope import FEW, INSEPARABLE, ONE_UNIT
from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import (
    animals_of,
    capital,
    interval,
    listed,
    p_text,
    rounded,
)

TRAIT, PERIOD, TRAIT_BY_PERIOD, PAIR = "trait", "period", "trait by period", "pair"
TOPICS = {
    TRAIT: Topic.EFFECTS,
    PERIOD: Topic.PERIODS,
    TRAIT_BY_PERIOD: Topic.PERIODS,
    PAIR: Topic.DYADS,
}
MOST_DETAILED, BLOCKS, OTHER = 6, "blocks of time", "other"


@dataclass(frozen=True)
class Outcome:
    """How a measure reads: "they `do`, by 3 `unit`". `scale` is negative if that is less of it.

    `leads` says that doing so is a way of leading, and `of_groups` that whole groups do it. Two
    sides cannot differ by more than `most`.
    """

    do: str
    unit: str
    scale: float = 1
    leads: bool = False
    of_groups: bool = False
    most: float = math.inf


# By the name of the outcome, those first that best say who leads.
Outcomes = Mapping[str, Outcome]


class _Effect(NamedTuple):
    """A row, turned to read "`who` `do` `than`, by `size` `unit`". Only `low` may be below zero."""

    row: pd.Series
    outcome: Outcome
    who: str
    do: str
    than: str
    unit: str
    size: float
    low: float
    high: float

    def sentence(self) -> str:
        return f"{self.who} {self.do}{self.than}, {self.by()}."

    def by(self) -> str:
        ends = interval(max(self.low, 0), self.high)
        return f"by {rounded(self.size)} {self.unit} ({ends}; {self.p()})"

    def p(self) -> str:
        return f"adjusted {p_text(self.row.p_adjusted)}"


def effect_findings(
    effects: pd.DataFrame, given: pd.DataFrame | None, outcomes: Outcomes, traits_asked: bool = True
) -> Iterator[Finding]:
    """Give one answer for each predictor. `given` has the traits again, given their rivals."""
    rivals = [] if given is None else _read(given.assign(question=TRAIT), outcomes)
    for question, topic in TOPICS.items():
        for _, rows in effects[effects["question"] == question].groupby("predictor", sort=False):
            if not (own := _read(rows, outcomes)):
                continue
            sure = [effect for effect in own if effect.row.significant]
            text, detail = _shown(sure, rivals) if sure else (_not_shown(own), "")
            if not sure:
                text += _hidden_by_rival(own[0], rivals)
            standing = Standing.FOUND if sure else Standing.ASIDE
            if traits_asked or question in (PERIOD, PAIR):
                standing = Standing.ASKED
            p = min((effect.row.p_adjusted for effect in sure), default=1.0)
            figure = "trait_by_period" if question == TRAIT_BY_PERIOD else ""
            yield Finding(text, topic, standing, p, detail, figure)


def _shown(sure: list[_Effect], rivals: list[_Effect]) -> tuple[str, str]:
    """Return the answer, and the sizes of the other effects that are significant."""
    best, *others = sure
    alike = [each for each in others if each.outcome.leads and _same(each, best, "question")]
    agree, differ = (
        listed(each.do for each in alike if (each.who == best.who) == side)
        for side in (True, False)
    )
    text = [capital(best.sentence())]
    if best.row.question == TRAIT:
        beaten = any(x.outcome.leads and x.than.startswith(f" than {best.who}") for x in others)
        if best.outcome.leads and not (differ or beaten or best.who == f"{OTHER} animals"):
            text = [f"{capital(best.who)} lead: {best._replace(who='they').sentence()}"]
        if differ:
            text.append(f"But it is the others that {differ}.")
        second = [each for each in rivals if _same(each, best, "outcome")]
        again = max(second, key=lambda each: np.nan_to_num(each.row.p, nan=2), default=None)
        holds = again is None or (again.row.significant and again.who == best.who)
        if agree and holds:
            text.append(f"They also {agree}.".replace("also are", "are also"))
        if again is not None:
            text.append(_second_answer(best, again))
    if best.outcome.of_groups:
        text.append("No difference was shown in who leads.")
    details = [capital(each.sentence()) for each in others[:MOST_DETAILED]]
    if len(others) > MOST_DETAILED:
        details.append(f"effects.csv has {len(others) - MOST_DETAILED} more.")
    if best.row.unit == BLOCKS:
        details.append("The errors come from blocks of time, so this describes these animals only.")
    return " ".join([*text, *_caveat(best)]), " ".join(details)


def _second_answer(first: _Effect, again: _Effect) -> str:
    """Say what is left of an effect, given a trait that goes with its own."""
    rival = again.row.goes_with
    link = f"{first.row.predictor} goes with {rival}"
    if pd.isna(again.row.p):
        return f"But {link} so closely that the two cannot be told apart."
    if again.row.significant and again.who == first.who:
        return f"Though {link}, this holds allowing for {rival} ({again.p()})."
    if again.row.significant:
        return f"But {link}, and allowing for {rival} it is the reverse, {again.by()}."
    ends = (again.high, -again.low) if again.who == first.who else (-again.low, again.high)
    same, reverse = (rounded(max(end, 0)) for end in ends)
    limits = f"95% interval: up to {same}, or {reverse} the other way; " * math.isfinite(sum(ends))
    return f"But {link}, and allowing for {rival} no effect was shown ({limits}{again.p()})."


def _hidden_by_rival(first: _Effect, rivals: list[_Effect]) -> str:
    """A trait that shows nothing alone may do so given another."""
    own = [each for each in rivals if each.row.predictor == first.row.predictor]
    if first.row.question != TRAIT or not own:
        return ""
    again = min(own, key=lambda each: not each.row.significant)
    link = f"{first.row.predictor} goes with {again.row.goes_with}"
    if again.row.significant:
        return f" But {link}, and {again.sentence()}"
    return f" Allowing for {again.row.goes_with}, which goes with it, shows none either."


def _not_shown(own: list[_Effect]) -> str:
    """Say what the first measure of a whole category or group leaves open."""
    row, tested = own[0].row, [each for each in own if pd.notna(each.row.p)]
    what = f"effect of {_trait(row)}"
    if row.question in (PERIOD, TRAIT_BY_PERIOD):
        measures = {each.row.outcome for each in own}
        of_what = f"the {what}" if row.question == TRAIT_BY_PERIOD else row.outcome
        named_one = row.question == TRAIT_BY_PERIOD or len(measures) == 1
        what = f"change in {of_what} between periods" if named_one else "change between periods"
    if not tested:
        why = mode(each.row.note for each in own)
        return f"The {what} could not be tested: {'it ' * (why in (INSEPARABLE, ONE_UNIT))}{why}."
    if all(each.row.note == FEW for each in tested):
        return f"No {what} could have been shown: there are {FEW}."
    first = min(tested, key=lambda each: pd.notna(each.row.get("individual")))
    claim = f"{first.who} {first.do}{first.than}"
    if not first.high - first.low < 2 * first.outcome.most:
        limits = f"These data set no limit on its size ({first.p()})."
    elif first.low > 0:
        limits = f"Perhaps {claim}, {first.by()}, but among so many tests that could be chance."
    else:
        limits = (
            f"The 95% interval allows that {claim} by up to {rounded(first.high)} {first.unit}, or "
            f"the reverse by up to {rounded(-first.low)} ({first.p()})."
        )
    tests = f" ({len(tested):,} tests)" if len(tested) > 1 else ""
    return " ".join([f"No {what} was shown{tests}.", limits, *_caveat(first)])


def _caveat(effect: _Effect) -> list[str]:
    note = effect.row.note
    return [f"Take care: {note}."] if pd.notna(note) and note else []


def _same(one: _Effect, other: _Effect, also: str) -> bool:
    keys = ("predictor", "level", "versus", also)
    return all(str(one.row[key]) == str(other.row[key]) for key in keys)


def _read(rows: pd.DataFrame, outcomes: Outcomes) -> list[_Effect]:
    """Turn the rows, in the order of the outcomes and then of their evidence."""
    ranked = rows.sort_values("p", kind="stable")
    return [
        _turned(row, outcome)
        for name, outcome in outcomes.items()
        for _, row in ranked[ranked["outcome"] == name].iterrows()
    ]


def _turned(row: pd.Series, outcome: Outcome) -> _Effect:
    scale = math.copysign(outcome.scale, row.estimate)
    order = 1 if scale == outcome.scale else -1
    do = outcome.do.replace("others", "each other") if row.question == PAIR else outcome.do
    unit, most = outcome.unit, outcome.most
    whole = "pairs" if row.question == PAIR else "groups" if outcome.of_groups else "animals"
    if row.question != PERIOD and pd.isna(row.level):
        unit, most = f"{unit} per unit of {_trait(row)}", math.inf
    if row.question == PERIOD:
        who, than = whole, _in_periods(*(row.level, row.versus)[::order])
        if pd.notna(row.get("individual")):
            verb, rest = do.split(" ", 1)
            who, do = f"animal {row.individual}", f"{'is' if verb == 'are' else verb + 's'} {rest}"
    elif row.question == TRAIT_BY_PERIOD:
        level, versus = _sides(row, whole)
        who, most = f"relative to {versus}, {level}", 2 * most
        than = _in_periods(*(row.period, row.period_versus)[::order])
    else:
        who, other = _sides(row, whole)[::order]
        than = f" than {other}" * pd.notna(row.level)
    if row.question == TRAIT and pd.notna(row.given) and row.given:
        than += f" (allowing for {listed(row.given.split(', '))})"
    low, high = np.sort(np.clip([scale * row.low, scale * row.high], -most, most))
    size = min(scale * row.estimate, most)
    return _Effect(row, replace(outcome, most=most), who, do, than, unit, size, low, high)


def _in_periods(one: str, other: str) -> str:
    return f" in '{one}' than in '{other}'"


def _sides(row: pd.Series, whole: str) -> list[str]:
    """Name the `level` and the `versus` of a trait, or the two ends of a number."""
    trait = _trait(row)

    def kind(level: str) -> str:
        if level == THE_REST:
            return f"{OTHER} {whole}"
        if whole == "pairs":
            return f"pairs with {trait} = {level}"
        return "groups of " * (whole == "groups") + animals_of(trait, level)

    if pd.isna(row.level):
        return [f"{whole} with {end} {trait}" for end in ("higher", "lower")]
    return [kind(row.level), kind(row.versus)]


def _trait(row: pd.Series) -> str:
    return row.predictor.removesuffix(":period" * (row.question == TRAIT_BY_PERIOD))
