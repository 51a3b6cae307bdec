"""The words follow the table: the right side is named, and only an adjusted p makes a claim."""

import re

import numpy as np
import pandas as pd
import pytest

from wholeads.effects.predictors import Contrast, effect_table
from wholeads.effects.rivals import rival_effects
from wholeads.effects.slope import FEW, INSEPARABLE, Slope
from wholeads.effects.traits import trait_effects
from wholeads.report.effect_parts import effect_methods
from wholeads.report.effects import Outcome, effect_findings
from wholeads.report.verdict import Standing

OUTCOMES = {
    "front": Outcome("are more often in front", "points", 100, leads=True, most=100),
    "delay": Outcome("turn earlier", "s", -1, leads=True),
    "heeds": Outcome("heed others more", "gains"),
    "speed": Outcome("move faster", "cm/s", of_groups=True),
}
SEX = "sex", "male", "female"


def table(contrast, question="trait", more=None, **slopes):
    name, *levels = contrast
    rows = [
        Contrast(name, np.empty(0), *levels).row(outcome, slope, [], "animals", 20) | (more or {})
        for outcome, slope in slopes.items()
    ]
    return effect_table(rows, 0.05).assign(question=question)


def text(*args, **kwargs):
    [finding] = effect_findings(table(*args, **kwargs), None, OUTCOMES)
    return finding.text


def test_a_negative_estimate_names_the_other_side():
    assert text(SEX, front=Slope(-0.86, -0.92, -0.8, 1e-4), delay=Slope(0.4, 0.3, 0.5, 1e-4)) == (
        "Females lead: they are more often in front than males, by 86 points (95% interval 80 to "
        "92; adjusted p = 0.0001). They also turn earlier."
    )


def test_nobody_leads_when_the_measures_disagree():
    said = text(SEX, front=Slope(0.3, 0.2, 0.4, 1e-3), delay=Slope(0.4, 0.3, 0.5, 1e-3))
    assert said.startswith("Males are more often in front than females, by 30 points")
    assert said.endswith("But it is the others that turn earlier.") and "lead" not in said


def test_a_claim_follows_the_adjusted_p():
    said = text(SEX, front=Slope(0.3, 0.02, 0.58, 0.04), heeds=Slope(0, -1, 1, 1))
    assert said.startswith("No effect of sex was shown (2 tests). Perhaps males are")
    assert "adjusted p = 0.08" in said and "lead" not in said


def test_a_null_result_gives_both_ends_of_its_interval():
    assert text(SEX, delay=Slope(0.1, -0.2, 0.4, 0.5)).endswith(
        "females turn earlier than males by up to 0.40 s, or the reverse by up to 0.20 "
        "(adjusted p = 0.5)."
    )


@pytest.mark.parametrize(
    "contrast, question, more, outcome, start",
    [
        (("mass",), "trait", {}, "front", "Animals with lower mass lead: they are more often"),
        (SEX, "trait", {}, "speed", "Groups of females move faster than groups of males"),
        (("kin", "yes", "no"), "pair", {}, "heeds", "Pairs with kin = no heed each other more"),
        (("period", "B", "A"), "period", {}, "heeds", "Animals heed others more in 'A'"),
        (
            ("period", "B", "A"),
            "period",
            {"individual": "ash"},
            "delay",
            "Animal ash turns earlier in 'B' than in 'A'",
        ),
        (
            ("sex:period", "male", "female"),
            "trait by period",
            {"period": "B", "period_versus": "A"},
            "front",
            "Relative to females, males are more often in front in 'A' than in 'B'",
        ),
    ],
)
def test_each_kind_of_question_names_its_sides(contrast, question, more, outcome, start):
    slope = {outcome: Slope(-0.2, -0.3, -0.1, 0.001)}
    assert text(contrast, question, more, **slope).startswith(start)


@pytest.mark.parametrize(
    "slope, words",
    [
        (Slope(note=INSEPARABLE), "could not be tested: it cannot be told apart"),
        (Slope(0.5, -np.inf, np.inf, 0.25, note=FEW), "could have been shown: there are too few"),
        (Slope(0.5, 0.4, 0.6, 0.001, note="names may be swapped"), "Take care: names may be"),
        (Slope(0.9, 0.5, 1.3, 0.001), "50 to 100;"),
    ],
)
def test_what_limits_an_answer_is_said(slope, words):
    assert words in text(SEX, front=slope)


@pytest.mark.parametrize("seed", range(30))
def test_no_sentence_has_a_sign_and_mirrored_rows_read_alike(seed):
    rng = np.random.default_rng(seed)
    outcome, (estimate, reach) = rng.choice(list(OUTCOMES)), rng.normal(0, 0.3, 2)
    low, high = estimate - abs(reach), estimate + abs(reach)
    p = 0.01 if low * high > 0 else 0.3
    one = text(SEX, **{outcome: Slope(estimate, low, high, p)})
    assert one == text(("sex", "female", "male"), **{outcome: Slope(-estimate, -high, -low, p)})
    assert not re.search(r"-\d|nan|inf", one)


def test_a_trait_that_only_goes_with_the_cause_gets_both_answers():
    rng, female = np.random.default_rng(0), np.tile([1, 0], 20)
    traits = pd.DataFrame(
        {"sex": np.where(female, "female", "male"), "length": female + rng.normal(0, 0.4, 40)}
    )
    front = pd.DataFrame({"front": 0.6 * female + rng.normal(0.2, 0.05, 40)})
    units = {"trial": np.arange(40) // 2, "individual": np.arange(40), "resamples": 999}

    def answer(name):
        effects = trait_effects(traits[[name]], front, **units).assign(question="trait")
        given = rival_effects(traits[[name]], traits, front, **units)
        assert f"on {name}, with" in effect_methods(effects, 0.05)[0]
        return next(effect_findings(effects, given, OUTCOMES)).text

    assert "higher length lead" in answer("length")
    assert "But length goes with sex, and allowing for sex no effect was shown" in answer("length")
    assert "Females lead" in answer("sex") and "this holds allowing for length" in answer("sex")


@pytest.mark.parametrize("p, standing", [(0.001, Standing.FOUND), (0.5, Standing.ASIDE)])
def test_a_trait_that_nobody_asked_about_speaks_only_if_it_shows_something(p, standing):
    effects = table(SEX, front=Slope(0.2, 0.1, 0.3, p))
    assert next(effect_findings(effects, None, OUTCOMES, traits_asked=False)).standing is standing


def test_an_effect_that_a_rival_hides_is_given_too():
    alone = table(("mass",), front=Slope(0, -2, 2, 0.9))
    given = table(("mass",), front=Slope(0.3, 0.2, 0.4, 0.001)).assign(given="sex", goes_with="sex")
    said = next(effect_findings(alone, given, OUTCOMES)).text
    assert said.startswith("No effect of mass was shown.") and "by up to 200 points" in said
    assert "But mass goes with sex, and animals with higher mass are more often in front" in said


@pytest.mark.parametrize(
    "contrasts",
    [
        [("age", "young", "the rest", -0.3)],
        [("age", "mid", "young", 0.3), ("age", "old", "mid", 0.2)],
    ],
)
def test_a_category_that_is_not_the_foremost_is_not_said_to_lead(contrasts):
    rows = [table(x[:3], front=Slope(x[3], x[3] - 0.1, x[3] + 0.1, 0.001)) for x in contrasts]
    assert "lead" not in next(effect_findings(pd.concat(rows), None, OUTCOMES)).text
