import numpy as np
import pytest

from wholeads.report.parts import Picture, Report, sections
from wholeads.report.verdict import Finding, Standing, Topic, opening
from wholeads.report.words import animals_of, capital, named, p_text, percent, rounded


def finding(text, standing, topic=Topic.FRONT, p=1.0, **more):
    return Finding(text, topic, standing, p, **more)


def texts(findings):
    return [each.text for each in opening(findings)]


def test_the_question_comes_first_and_a_null_answer_counts():
    found = [finding("strong", Standing.MAIN, p=1e-30), finding("null", Standing.ASKED)]
    assert texts(found) == ["null", "strong"]


def test_warnings_are_not_pushed_out_even_by_the_users_questions():
    asked = [finding(f"q{k}", Standing.ASKED) for k in range(6)]
    warnings = [finding(f"w{k}", Standing.WARNING) for k in range(2)]
    assert texts([*asked, finding("main", Standing.MAIN), *warnings]) == [
        *("q0", "q1", "q2", "w0", "w1")
    ]


def test_warnings_leave_room_for_the_answer():
    warnings = [finding(f"w{k}", Standing.WARNING) for k in range(6)]
    assert texts([*warnings, finding("main", Standing.MAIN)])[0] == "main"


def test_many_traits_do_not_push_out_the_periods():
    traits = [finding(f"t{k}", Standing.ASKED, Topic.EFFECTS) for k in range(6)]
    assert "period" in texts([*traits, finding("period", Standing.ASKED, Topic.PERIODS)])


@pytest.mark.parametrize("seed", range(50))
def test_the_rule_holds_for_any_findings(seed):
    rng = np.random.default_rng(seed)
    found = [
        finding(str(k), Standing(rng.integers(1, 7)), list(Topic)[rng.integers(4)], rng.random())
        for k in range(rng.integers(15))
    ]
    chosen = opening(found)
    eligible = [each for each in found if each.standing is not Standing.ASIDE]
    assert len(chosen) == min(len(eligible), 5) and set(chosen) <= set(eligible)
    assert [each.standing for each in chosen] == sorted(each.standing for each in chosen)
    assert sum(each.warns for each in chosen) >= min(sum(each.warns for each in found), 4)
    results = [each for each in found if each.standing is Standing.FOUND]
    if set(results) & set(chosen):
        assert min(results, key=lambda each: each.p) in chosen


def test_the_key_picture_is_that_of_the_first_finding_with_one():
    first, second, third = (Picture(name, "", print) for name in ("first", "second", "third"))
    parts = {Topic.CHECK: [], Topic.MAPS: [], Topic.FRONT: [first, second], Topic.RULES: [third]}

    def report(*found):
        return Report("", list(found), sections(parts, list(found)), "", [], {}, {})

    bare, rule = (
        finding("a", Standing.ASKED, Topic.CHECK),
        finding("b", Standing.FOUND, Topic.RULES),
    )
    assert report(bare, rule).key_picture is third
    assert report(finding("c", Standing.MAIN), rule).key_picture is first
    assert report(finding("c", Standing.MAIN, figure="second")).key_picture is second
    assert report(bare).key_picture is None
    assert [s.title for s in report(bare).sections] == [Topic.CHECK, Topic.FRONT, Topic.RULES]


@pytest.mark.parametrize(
    "written, right",
    [
        (p_text(5e-21), "p < 0.0001"),
        (p_text(1 / 10_001), "p = 0.0001"),
        (rounded(0.000_012_3), "0.000012"),
        (rounded(1_234_567), "1,200,000"),
        (rounded(0.996), "1.0"),
        (percent(0.0404), "4.0%"),
        (named("007"), "animal 007"),
        (animals_of("Sex", "F"), "females"),
        (animals_of("diet", "F"), "animals with diet = F"),
        (animals_of("length", "length over 6"), "animals with length over 6"),
        (capital(animals_of("type", "bold")), "Bold animals"),
        (capital("pH animals"), "pH animals"),
    ],
)
def test_words(written, right):
    assert written == right
