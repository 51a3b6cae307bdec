"""False positives, power and coverage of the tests of traits, periods and pairs on detections."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import wholeads as wl
from validation.drawn_groups import between
from validation.drawn_pairs import START
from validation.drawn_tags import Group, drawn_tags, heard, recorded, true_visits, unlike
from validation.pairs import share
from validation.study import Table
from wholeads.detections.analysis import analyse_detections
from wholeads.simulate import Link, simulate_visits
from wholeads.units import DAY, HOUR

# The tests were developed on seeds below this one.
FIRST_SEED = 200_000
STUDIES_A_WORLD, PLAIN_STUDIES = 120, 25
analyse = partial(analyse_detections, resamples=499)
# A world yields tests: a name, the row of effects.csv, and the true effect.
Tests = Iterator[tuple[str, pd.Series, float]]
World = Callable[[np.random.Generator, Group], Tests]


def row(result: wl.DetectionResult, predictor: str, outcome: str) -> pd.Series:
    """Return one row of the effects."""
    return result.effects.set_index(["predictor", "outcome"]).loc[predictor, outcome]


def two_classes(rng: np.random.Generator, group: Group) -> np.ndarray:
    """Mark from three animals up to all but three."""
    animals = len(group.rate)
    return rng.permutation(animals) < rng.integers(3, animals - 2)


def linked(rng: np.random.Generator, group: Group, leaders: np.ndarray, *, weak: bool) -> Group:
    """Let each of the `leaders` be trailed by one other animal, or `weak`ly by all the others."""
    follows, others = np.zeros(group.follows.shape), np.flatnonzero(~leaders)
    strength = rng.uniform(0.15, 0.4) * rng.uniform(0.7, 1.3, leaders.sum())
    if weak:
        follows[np.ix_(leaders, ~leaders)] = 2 * strength[:, None] / len(leaders)
    else:
        follows[leaders, np.resize(rng.permutation(others), leaders.sum())] = strength
    return replace(group, follows=follows)


def any_links(rng: np.random.Generator, group: Group) -> Group:
    """Plant strong or weak links among animals drawn at random."""
    return linked(rng, group, two_classes(rng, group), weak=rng.random() < 0.4)


def true_measures(trailed: np.ndarray, arrivals: np.ndarray) -> dict[str, np.ndarray]:
    """Return each animal's planted leading and following, as far as they are on record."""
    arrivals = np.where(arrivals, arrivals, np.nan)
    return {"leading": trailed.sum(axis=1) / arrivals, "following": trailed.sum(axis=0) / arrivals}


def difference(values: np.ndarray, marked: np.ndarray) -> float:
    """Return the mean of the marked values less that of the others."""
    return np.nanmean(values[marked]) - np.nanmean(values[~marked])


def classes_with_other_habits(rng: np.random.Generator, group: Group) -> Tests:
    """Nobody leads. Classes differ in rates, routines, stays and tags."""
    marked = two_classes(rng, group)
    group = unlike(rng, group, marked, tags=True)
    result = analyse(heard(rng, group, true_visits(rng, group), marked=marked))
    yield "trait", row(result, "marked", "leading"), 0


def leaders_of_any_class(rng: np.random.Generator, group: Group) -> Tests:
    """Some animals lead, whatever their class or size."""
    group, size = any_links(rng, group), rng.lognormal(0, 0.5, len(group.rate))
    detections = heard(
        rng, group, true_visits(rng, group), marked=two_classes(rng, group), size=size
    )
    result = analyse(detections, traits="marked,size")
    for trait in ("marked", "size"):
        for outcome in ("leading", "following"):
            yield "trait", row(result, trait, outcome), 0


def one_class_leads(rng: np.random.Generator, group: Group, *, weak: bool) -> Tests:
    """One class leads the other, and is also larger."""
    marked = two_classes(rng, group)
    group, size = linked(rng, group, marked, weak=weak), marked * rng.uniform(1, 3)
    visits = true_visits(rng, group)
    detections = heard(rng, group, visits, marked=marked, size=rng.normal(size, 1))
    alone, both = (analyse(detections, traits=asked) for asked in ("marked", "marked,size"))
    for outcome, values in true_measures(*recorded(group, visits, alone.visits)).items():
        yield f"class on {outcome}", row(alone, "marked", outcome), difference(values, marked)
        yield "size, given class", row(both, "size", outcome), 0


def two_periods(
    rng: np.random.Generator, earlier: Group, later: Group, marked: np.ndarray
) -> tuple[wl.DetectionResult, list[tuple[np.ndarray, ...]]]:
    """Give the later period other rates, routines and length. Return what each has on record."""
    each = np.exp(rng.normal(0, rng.choice([0, 0.4]), len(marked)))
    later = unlike(rng, later, marked if rng.random() < 0.3 else marked | True, tags=False)
    first = max(round(earlier.days * rng.uniform(0.2, 0.8)), 3)
    groups = [
        replace(earlier, days=first),
        replace(later, days=max(earlier.days - first, 3), rate=later.rate * each),
    ]
    visits = [true_visits(rng, groups[0]), true_visits(rng, groups[1], first)]
    edges = START + DAY * np.cumsum([0, first, groups[1].days])
    periods = pd.DataFrame({"period": ["a", "b"], "start": edges[:-1], "end": edges[1:]})
    result = analyse(heard(rng, earlier, pd.concat(visits), marked=marked), periods=periods)
    return result, [recorded(*each, result.visits) for each in zip(groups, visits, strict=True)]


def no_change(result: wl.DetectionResult) -> Tests:
    """Yield every test of periods, as one that should find nothing."""
    yield "amount", row(result, "period", "following"), 0
    yield "who follows whom", row(result, "period", "partners"), 0
    for outcome in ("leading", "following"):
        yield "class by period", row(result, "marked:period", outcome), 0
    yield "any pair, adjusted", pd.Series({"p": result.changes["p_adjusted"].min()}), 0


def activity_alone(rng: np.random.Generator, group: Group, *, links: bool) -> Tests:
    """Periods differ in activity. One class may lead, by as much in both."""
    marked = two_classes(rng, group)
    group = linked(rng, group, marked, weak=rng.random() < 0.4) if links else group
    yield from no_change(two_periods(rng, group, group, marked)[0])


def alternating(rng: np.random.Generator, group: Group) -> Tests:
    """The periods take turns, for hours or for days, and nothing goes with them."""
    marked = two_classes(rng, group)
    group = linked(rng, group, marked, weak=rng.random() < 0.4)
    lengths = between(rng, 3 * HOUR, 3 * DAY) * rng.uniform(0.5, 1.5, 3000)
    edges = START + np.cumsum([0, *lengths])
    periods = pd.DataFrame({"period": ["a", "b"] * 1500, "start": edges[:-1], "end": edges[1:]})
    periods = periods[periods["start"] < START + group.days * DAY]
    detections = heard(rng, group, true_visits(rng, group), marked=marked)
    yield from no_change(analyse(detections, periods=periods))


def amount_changes(rng: np.random.Generator, group: Group) -> Tests:
    """In one period, all following falls to between none and a third."""
    marked = two_classes(rng, group)
    group = linked(rng, group, marked, weak=rng.random() < 0.4)
    less = replace(group, follows=group.follows * rng.uniform(0, 1 / 3))
    result, records = two_periods(rng, *[(group, less), (less, group)][rng.integers(2)], marked)
    earlier, later = (trailed.sum() / arrivals.sum() for trailed, arrivals in records)
    yield "amount", row(result, "period", "following"), later - earlier
    yield "who follows whom", row(result, "period", "partners"), 0
    earlier, later = (true_measures(*each)["leading"] for each in records)
    found = row(result, "marked:period", "leading")
    yield "class by period", found, difference(later - earlier, marked)
    earlier, later = ((x - x.T) / arrivals.clip(1) for x, arrivals in records)
    for _, pair in result.changes.iterrows():
        if group.follows[ends := (int(pair["leader"]), int(pair["follower"]))]:
            yield "a linked pair", pair.rename({"change": "estimate"}), (later - earlier)[ends]


def partners_change(rng: np.random.Generator, group: Group) -> Tests:
    """The other class leads in the later period."""
    marked, weak = two_classes(rng, group), rng.random() < 0.4
    earlier, later = (linked(rng, group, leaders, weak=weak) for leaders in (marked, ~marked))
    result, records = two_periods(rng, earlier, later, marked)
    yield "who follows whom", row(result, "period", "partners"), np.nan
    before, after = (true_measures(*each)["leading"] for each in records)
    found = row(result, "marked:period", "leading")
    yield "class by period", found, difference(after - before, marked)


def with_pair_trait(
    rng: np.random.Generator, group: Group, values: np.ndarray
) -> tuple[wl.DetectionResult, pd.DataFrame]:
    """Analyse the group with one property of its pairs, and return the true visits too."""
    one, other = np.nonzero(~np.eye(len(values), dtype=bool))
    ends = {"animal": group.names[one], "other": group.names[other]}
    visits, dyads = true_visits(rng, group), pd.DataFrame({**ends, "kin": values[one, other]})
    return analyse(heard(rng, group, visits), dyads=dyads), visits


def sociable(rng: np.random.Generator, group: Group, *, goes_with: bool) -> Tests:
    """Animals differ in how much they flock, lead and follow. No pair is special."""
    animals = len(group.rate)
    own = rng.beta(1, rng.uniform(1, 3), animals)
    draws = rng.permutation(own) if rng.random() < 0.5 else own
    follows = np.outer(draws, own) * rng.uniform(0, 3) / animals * (1 - np.eye(animals))
    group = replace(group, sociability=own, follows=follows, rate=group.rate * (0.5 + own))
    chance = np.outer(own, own) / own.mean() ** 2 if goes_with else np.ones((animals, animals))
    kin = np.triu(rng.random(chance.shape) < chance * rng.uniform(0.1, 0.4), 1)
    result, _ = with_pair_trait(rng, group, (kin | kin.T).astype(float))
    for outcome in ("following", "company"):
        yield outcome, row(result, "kin", outcome), 0


def mates(rng: np.random.Generator, group: Group, *, follow: bool) -> Tests:
    """Animals are paired off. One mate follows the other, or the two come together."""
    first, second = rng.permutation(len(group.rate))[: len(group.rate) // 2 * 2].reshape(2, -1)
    planted = np.zeros(group.follows.shape)
    planted[first, second] = rng.uniform(0.1, 0.3) * rng.uniform(0.7, 1.3, len(first))
    kin = planted + planted.T
    group = replace(group, follows=planted) if follow else replace(group, company=kin)
    result, visits = with_pair_trait(rng, group, np.sign(kin))
    trailed, arrivals = recorded(group, visits, result.visits)
    if follow:
        yield (
            "following",
            row(result, "kin", "following"),
            (trailed / arrivals.clip(1))[kin > 0].mean(),
        )
    else:
        together = (trailed + trailed.T) / np.sqrt(np.outer(arrivals, arrivals)).clip(1)
        yield "company", row(result, "kin", "company"), together[kin > 0].mean()
        yield "following", row(result, "kin", "following"), 0


TRAITS: dict[str, World] = {
    "Nobody leads; classes differ in rates, routines, stays and tags": classes_with_other_habits,
    "Leaders of any class and size": leaders_of_any_class,
    "Each of one class leads one of the other": partial(one_class_leads, weak=False),
    "One class leads all of the other, weakly": partial(one_class_leads, weak=True),
}
PERIODS: dict[str, World] = {
    "Activity differs; nobody follows": partial(activity_alone, links=False),
    "Activity differs; following does not": partial(activity_alone, links=True),
    "Periods take turns at random": alternating,
    "Following falls by two thirds or more": amount_changes,
    "The other class takes the lead": partners_change,
}
PAIRS: dict[str, World] = {
    "Sociability differs; kin at random": partial(sociable, goes_with=False),
    "Sociable animals have more kin": partial(sociable, goes_with=True),
    "One mate follows the other": partial(mates, follow=True),
    "Mates come together": partial(mates, follow=False),
}


def outcomes(world: World, seeds: range) -> pd.DataFrame:
    """Return a row for each test of each study. A true effect of unknown size is NaN."""
    rows = []
    for seed in seeds:
        group = drawn_tags(rng := np.random.default_rng(seed))
        for test, found, truth in world(rng, group):
            numbers = found.reindex(["estimate", "low", "high", "p"]).astype(float)
            rows.append({"test": test, "truth": truth, **numbers, "seed": seed, **group.about()})
    return pd.DataFrame(rows)


def worst_third(tests: pd.DataFrame, wrong: pd.Series) -> tuple[pd.Series, str]:
    """Return the outer third of a parameter in which most went wrong."""
    regions = {
        f"{side} {name}": wrong[inside]
        for name, values in tests.loc[:, "animals":].items()
        for side, inside in (
            ("low", values <= values.quantile(1 / 3)),
            ("high", values >= values.quantile(2 / 3)),
        )
    }
    worst = max(regions, key=lambda name: regions[name].mean())
    return regions[worst], worst


def summary(name: str, found: pd.DataFrame) -> Iterator[dict[str, str]]:
    """Yield a row for each test. One that could not be made finds nothing, and has no interval."""
    for test, own in found.groupby("test", sort=False):
        cells, sure = {"World": name, "Test": str(test), "Tests": str(len(own))}, own["p"] <= 0.05
        cells |= dict.fromkeys(["False positives", "Found", "Covered", "Worst region"], "")
        if (own["truth"] == 0).all():
            wrong, where = worst_third(own, sure)
            cells |= {"False positives": share(sure), "Worst region": f"{share(wrong)}: {where}"}
        else:
            right = sure & ~(own["estimate"] * own["truth"] < 0)
            broad = own["width of routine"] > HOUR
            cells["Found"] = f"{right.mean():.0%} ({right[broad].mean():.0%})"
        own = own[own["truth"].notna() & own["low"].notna()]
        if cells["Found"] and len(own):
            missed = (own["truth"] < own["low"]) | (own["truth"] > own["high"])
            wrong, where = worst_third(own, missed)
            cells |= {"Covered": share(~missed), "Worst region": f"{share(~wrong)}: {where}"}
        yield cells


def _table(title: str, worlds: dict[str, World], method: str, times: int = 1) -> Table:
    seeds = range(FIRST_SEED, FIRST_SEED + times * STUDIES_A_WORLD)
    rows = [cells for name, x in worlds.items() for cells in summary(name, outcomes(x, seeds))]
    return Table(f"Detections: {title}", method, rows)


def traits_drawn() -> Table:
    """Effects of traits on leading and following."""
    method = (
        f"{STUDIES_A_WORLD} studies a world, from a simulator that shares no code with wholeads, "
        "on seeds that the tests were not developed on. 8-24 animals visit a receiver for "
        "30-160 days or a feeder for 8-30. Rates, routines, stays, tags and weather are drawn at "
        "random, half the groups flock, and following varies from day to day by up to 70%. "
        "A class has three animals or more. A leader is trailed on 15-40% of its own visits by "
        "one animal, or weakly by many. The truth is what was planted and is on record. "
        "An effect is found at p <= 0.05 with the right sign. In brackets are the studies with "
        "broad routines: where all arrive within the same half hour, following is hard to see. "
        "The worst region is the worst of 16 outer thirds of a parameter, in false "
        "positives or in coverage, so chance alone sets it apart."
    )
    return _table("traits drawn at random", TRAITS, method)


def periods_drawn() -> Table:
    """Changes between periods."""
    method = (
        "The same studies, cut in two at 20-80% of their length. In the later period the rates of "
        "visits change up to threefold, for all animals, one class or each by itself, and routines "
        "move and change in width. Periods that take turns last 3 hours to 3 days each, and have "
        "the same activity. These studies are short and crowded, and most of their links cannot be "
        "seen in one period, so power is far below that for clear links."
    )
    return _table("periods drawn at random", PERIODS, method)


def pairs_drawn() -> Table:
    """Effects of what is known of pairs."""
    method = (
        "Four times as many of the same studies. Sociable animals visit, flock and follow more, "
        "and kin are 10-40% of pairs. Mates trail or join each other on 10-30% of their visits."
    )
    return _table("properties of pairs drawn at random", PAIRS, method, times=4)


def periods_plain() -> Table:
    """Changes in links that are clear in each period."""
    usual, rows = [(0, 1), (2, 3), (4, 5)], []
    for name, (later, visits) in {
        "Rates double": (usual, 2.0),
        "The links vanish": ([], 1.0),
        "The links vanish, and rates double": ([], 2.0),
        "The links reverse": ([pair[::-1] for pair in usual], 1.0),
        "The followers exchange leaders": ([(0, 3), (2, 5), (4, 1)], 1.0),
    }.items():
        p = []
        for seed in range(FIRST_SEED, FIRST_SEED + PLAIN_STUDIES):
            first, second = (
                simulate_visits(
                    animals=14,
                    days=150,
                    visits=(rate,),
                    links=[Link(*x, 0.25) for x in pairs],
                    seed=own,
                ).table
                for pairs, rate, own in ((usual, 1.0, 2 * seed), (later, visits, 2 * seed + 1))
            )
            table = pd.concat([first, second.assign(time=second["time"] + 151 * DAY)])
            edges = START + DAY * np.array([0, 151, 302])
            periods = pd.DataFrame({"period": ["a", "b"], "start": edges[:-1], "end": edges[1:]})
            p.append(analyse(wl.Detections(table, listed=True), periods=periods).effects["p"])
        amount, partners = (share(pd.Series(each) <= 0.05) for each in np.transpose(p))
        rows.append({"At half time": name, "Amount": amount, "Who follows whom": partners})
    method = (
        f"The share of {PLAIN_STUDIES} studies with p <= 0.05. In `simulate_visits`, 14 animals "
        "come once a day for 300 days, and three each trail a quarter of another's visits."
    )
    return Table("Detections: changes in clear links", method, rows)


STUDIES = [traits_drawn, periods_plain, periods_drawn, pairs_drawn]
