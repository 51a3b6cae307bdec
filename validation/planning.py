"""The power that a pilot predicts, against that of fresh studies four times its size."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

import wholeads as wl
from validation.drawn_groups import between
from validation.shoal_worlds import Population, draw_population, new_groups, one_group
from validation.study import Table
from validation.tagged_worlds import Site, draw_site, study
from wholeads.detections import count_encounters, find_leaders, find_visits, fit_routines
from wholeads.effects.traits import trait_effects
from wholeads.planning.table import along
from wholeads.tracks import fit_influence, reduce_tracks
from wholeads.tracks.power import OUTCOMES

FIRST_SEED, PILOTS, TIMES, FRESH = 1000, 4, 4, 100
PILOT_TRIALS, PILOT_TAGS = 8, 10
# Each axis, as the multiples of the count and of the length.
MORE, LONGER = (TIMES, 1), (1, TIMES)
POWERS = ["power", "power_low", "power_high"]
METHOD = (
    f"Each world is drawn at random and gives {PILOTS} pilots. A case is a world and outcome, and "
    "a gap is predicted less measured power, in points. Pilots are small: one trial, or "
    f"{PILOT_TRIALS} for a trait, of 20-60 s with 2-6 fish; two tags, or {PILOT_TAGS} for a trait, "
    "for 20-80 days (4-15 at feeders). A link is planted at the size whose predicted power is "
    "nearest a half, where gaps are widest, and measured on about 40 links in tracks and 80 in "
    "detections. Pilots that miss their own link, or find a false one, plan for another lag and "
    "are left out. A trait's plan is read at its true effect. In detections it is measured on 30 "
    "studies, and in tracks on 100 that are dealt from 96 or 48 freshly analysed trials. Bias is "
    "the mean gap, and the worst case is a mean over its pilots. The noises are standard "
    "deviations: between a world's pilots, and of the measured share (without that of the pool of "
    "trials). The last column is how often the measured share, noise and all, lay between "
    "`power_low` and `power_high`."
)


@dataclass(frozen=True)
class Case:
    """One world's power in `fresh` studies, and what each of its pilots `predicted`."""

    question: str
    axis: str
    measured: float
    fresh: int
    predicted: pd.DataFrame


def at_four_times(plan: pd.DataFrame, axis: str, outcome: str) -> pd.DataFrame:
    """Return one outcome's rows for a study four times the pilot along an axis."""
    rows = plan[plan["outcome"] == outcome]
    rows = along(rows, axis) if len(rows) else rows
    return rows[np.isclose(rows[axis], TIMES * rows[axis].min())]


def read_off(plans: list[pd.DataFrame], effect: float) -> pd.DataFrame:
    """Read each plan's power at an effect, between its rows if need be."""
    read = []
    for rows in filter(len, plans):
        scores = special.ndtri(rows[POWERS].clip(1e-3, 1 - 1e-3))
        lines = ([special.ndtri(0.025), *scores[name]] for name in POWERS)
        read.append([np.interp(abs(effect), [0, *rows["effect"]], line) for line in lines])
    return special.ndtr(pd.DataFrame(read, columns=POWERS, dtype=float))


def steepest(plan: pd.DataFrame) -> float:
    """Return the planted effect whose power is nearest a half, where errors show most."""
    rows = plan[~plan["as_in_pilot"]]
    return rows["effect"].iloc[(rows["power"] - 0.5).abs().argmin()]


def gain_found(world: Population, gain: float, trials: int, longer: int, number: int) -> list[bool]:
    """Weaken one link for every two fish, and say of each whether it is found."""
    gains, leaders = np.ones((world.animals,) * 2), np.arange(0, world.animals - 1, 2)
    gains[leaders, leaders + 1] = gain
    tracks = one_group(world, gains, trials, longer, number)
    pairs = fit_influence(tracks, reduce_tracks(tracks)).between_individuals
    names = np.array(tracks[0].animals)
    weak = pairs.set_index(["leader", "follower"]).reindex([names[leaders], names[leaders + 1]])
    return list((weak["p"] <= 0.05) & (weak["strength"] > 0))


def links_in_tracks(seed: int, links: int = 40) -> Iterator[Case]:
    """The pilot is one trial in which all fish heed each other alike."""
    world = draw_population(seed)
    pilots = (one_group(world, np.ones((world.animals,) * 2), 1, 1, k) for k in range(PILOTS))
    plans = [wl.analyse_tracks(pilot, plan=True, resamples=19).plan for pilot in pilots]
    for axis, size in (("trials", MORE), ("minutes", LONGER)):
        rows = [at_four_times(plan, axis, "strength") for plan in plans]
        gain, studies = steepest(rows[0]), range(FRESH, FRESH + links // (world.animals // 2))
        found = np.array([gain_found(world, gain, *size, number) for number in studies])
        yield Case("Tracks: one link", axis, found.mean(), found.size, read_off(rows, gain))


def fresh_fish(world: Population, boldness: float, trials: int, longer: int, number: int):
    """Analyse a study, and return each fish's outcomes as the test of traits takes them."""
    tracks = new_groups(world, boldness, trials, longer, number)
    result = wl.analyse_tracks(tracks, resamples=19)
    measured, leaders = result.answers.measured, result.leaders
    trial = pd.factorize(leaders["trial"], sort=True)[0] + number * trials
    weights = measured.options["weights"][list(OUTCOMES)].add_prefix("weight of ")
    return measured.outcomes[list(OUTCOMES)].join(weights).assign(trial=trial, kind=leaders["kind"])


def kind_effects(fish: pd.DataFrame) -> pd.DataFrame:
    """Test the kinds of fish, as `--compare kind` does."""
    design = {
        "trial": fish["trial"],
        "individual": fish.index,
        "weights": fish.filter(like="weight"),
    }
    options = {"relative": ["front_share"], "resamples": 199}
    return trait_effects(fish[["kind"]], fish[list(OUTCOMES)], **design, **options)


def redealt(pool: pd.DataFrame, trials: int, rng: np.random.Generator) -> pd.DataFrame:
    """Draw a study's trials from a pool, with the odd and the even ones still taking turns."""
    rows = list(pool.groupby("trial").indices.values())
    drawn = [rows[2 * rng.integers(len(rows) // 2) + turn % 2] for turn in range(trials)]
    trial = np.arange(trials).repeat(list(map(len, drawn)))
    return pool.iloc[np.concatenate(drawn)].assign(trial=trial).reset_index(drop=True)


def traits_in_tracks(seed: int, dealt: int = 100) -> Iterator[Case]:
    """The pilot has the trait's true effect in it."""
    world, rng = draw_population(seed), np.random.default_rng(seed)
    boldness = rng.uniform(0.1, 0.3)
    pilots = (new_groups(world, boldness, PILOT_TRIALS, 1, k) for k in range(PILOTS))
    plans = [wl.analyse_tracks(x, compare="kind", plan=True, resamples=199).plan for x in pilots]
    for axis, (more, longer), studies in (("trials", MORE, 3), ("minutes", LONGER, 6)):
        trials = more * PILOT_TRIALS
        fresh = (fresh_fish(world, boldness, trials, longer, FRESH + k) for k in range(studies))
        pool = pd.concat(fresh, ignore_index=True)
        tests = pd.concat(kind_effects(redealt(pool, trials, rng)) for _ in range(dealt))
        for outcome, rows in tests.dropna(subset="p").groupby("outcome"):
            yield _trait_case(f"Tracks: a trait on {outcome}", axis, rows, plans)


def _trait_case(question: str, axis: str, tests: pd.DataFrame, plans: list[pd.DataFrame]) -> Case:
    effect, outcome = tests["estimate"].mean(), tests["outcome"].iloc[0]
    found = (tests["p"] <= 0.05) & (tests["estimate"] * effect > 0)
    rows = [at_four_times(plan, axis, outcome) for plan in plans]
    return Case(question, axis, found.mean(), len(found), read_off(rows, effect))


def following_found(site: Site, share: float, lag: float, number: int) -> bool:
    """Say whether a study of four times the days finds that animal 1 follows animal 0."""
    visits = find_visits(
        study(site, np.array([[0, share], [0, 0]]), lag, TIMES * site.days, 0, number)
    )
    routines = fit_routines(visits)
    links = find_leaders(routines, count_encounters(routines))
    return bool(((links["p"] <= 0.05) & (links["leader"] == "0")).any())


def links_in_detections(seed: int, fresh: int = 80) -> Iterator[Case]:
    """The pilot has two tags. In every other world it holds a strong link, with a lag of its own.

    A pilot that misses that link, or finds one that is not there, plans for another lag.
    """
    site, rng, linked = draw_site(seed), np.random.default_rng(seed), seed % 2
    own_lag = between(rng, 3, 60) if site.feeder else between(rng, 120, 900)
    lag = own_lag if linked else 30 if site.feeder else 300
    follows = np.array([[0, 0.4 * linked], [0, 0]])
    pilots = (study(site, follows, lag, site.days, 0, k) for k in range(PILOTS))
    results = (wl.analyse_detections(pilot, plan=True) for pilot in pilots)
    plans = [x.plan for x in results if len(x.plan) and x.pairs["significant"].any() == linked]
    if rows := [at_four_times(plan, "days", "strength") for plan in plans]:
        share = steepest(rows[0])
        found = np.mean([following_found(site, share, lag, FRESH + k) for k in range(fresh)])
        yield Case("Detections: one link", "days", found, fresh, read_off(rows, share))


def sexes(site: Site, share: float, tags: int, days: int, number: int, **options):
    """Analyse new animals, of which each female trails males on about `share` of her visits."""
    rng, female = np.random.default_rng([site.seed, 4, number]), np.arange(tags) % 2
    follows = np.outer(1 - female, female * rng.gamma(4, share / 4, tags)) / (tags / 2)
    detections = study(site, follows, 30 if site.feeder else 300, days, 1 + number, 0)
    sex = pd.DataFrame({"sex": np.where(female, "female", "male")}, np.arange(tags).astype(str))
    detections = wl.Detections(detections.table, traits=sex, listed=True)
    return wl.analyse_detections(detections, traits="sex", resamples=199, **options)


def sex_effects(site: Site, share: float, tags: int, days: int, number: int) -> pd.DataFrame:
    """Return the rows of a fresh study's test of the sexes."""
    return sexes(site, share, tags, days, number).effects.query("question == 'trait'")


def traits_in_detections(seed: int, fresh: int = 30) -> Iterator[Case]:
    """The pilot has the trait's true effect in it, which is set near what its visits can show."""
    site = draw_site(seed)
    share = min(np.random.default_rng(seed).uniform(1, 3) / (site.visits * site.days) ** 0.5, 0.4)
    plans = [sexes(site, share, PILOT_TAGS, site.days, k, plan=True).plan for k in range(PILOTS)]
    for axis, (more, longer) in (("tags", MORE), ("days", LONGER)):
        size = more * PILOT_TAGS, longer * site.days
        tests = pd.concat(sex_effects(site, share, *size, FRESH + k) for k in range(fresh))
        for _, rows in tests.dropna(subset="p").groupby("outcome"):
            yield _trait_case("Detections: a trait on leading or following", axis, rows, plans)


def summary(cases: list[Case]) -> dict[str, str]:
    """Give the gaps in points: of single pilots, and of each world's mean over its pilots."""
    gaps = [case.predicted["power"] - case.measured for case in cases]
    single, means = pd.concat(gaps), np.array([each.mean() for each in gaps])
    pilot_noise = np.sqrt(np.nanmean([each.var() for each in gaps]))
    fresh_noise = np.sqrt(np.mean([x.measured * (1 - x.measured) / x.fresh for x in cases]))
    ranges = (x.predicted[POWERS[1:]].round(2) - round(x.measured, 2) for x in cases)
    covered = pd.concat((each["power_low"] <= 0) & (each["power_high"] >= 0) for each in ranges)
    return {
        "Question": cases[0].question,
        "Four times the": cases[0].axis,
        "Cases": str(len(cases)),
        "Measured power": f"{np.mean([case.measured for case in cases]):.0%}",
        "Bias": f"{100 * means.mean():+.0f}",
        "Worst case": f"{100 * means[np.abs(means).argmax()]:+.0f}",
        "One pilot: mean gap": f"{100 * single.abs().mean():.0f}",
        "Within 15": f"{(single.abs() <= 0.15).mean():.0%}",
        "Noise of a pilot": f"{100 * pilot_noise:.0f}",
        "Noise of the measure": f"{100 * fresh_noise:.0f}",
        "In the range": f"{covered.mean():.0%}",
    }


DESIGNS = {
    links_in_tracks: 8,
    traits_in_tracks: 10,
    links_in_detections: 30,
    traits_in_detections: 6,
}


def table_of(cases: list[Case]) -> Table:
    """Summarise the cases by question and axis."""
    cases = [case for case in cases if len(case.predicted)]
    kinds = dict.fromkeys((case.question, case.axis) for case in cases)
    return Table(
        "Planning from a pilot",
        METHOD,
        [summary([x for x in cases if (x.question, x.axis) == kind]) for kind in kinds],
    )


def planning() -> Table:
    """Both halves, both questions and both axes of size."""
    runs = ((design, FIRST_SEED + k) for design, worlds in DESIGNS.items() for k in range(worlds))
    return table_of([case for design, seed in runs for case in design(seed)])


STUDIES = (planning,)
