"""The power that a pilot predicts, against that of fresh studies four times its size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special, stats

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

FIRST_SEED, PILOTS, TIMES, FRESH = 3000, 4, 4, 100
PILOT_TRIALS, PILOT_TAGS = 8, 10
# Each axis, as the multiples of the count and of the length.
MORE, LONGER = (TIMES, 1), (1, TIMES)
POWERS = ["power", "power_low", "power_high"]
METHOD = (
    f"Each world is drawn at random and gives {PILOTS} pilots, and fresh studies four times their "
    "size. A case is a world and outcome, and a gap is predicted less measured power, in points. "
    "Bias is the mean gap, and the worst case is a mean over its pilots. The noises are standard "
    "deviations: between a world's pilots, and of the measured share. The last column is how often "
    "the range from `power_low` to `power_high` met the 80% interval of the measured share."
)
OF_TRACKS = (
    "Small pilots are one trial of 20-60 s with 2-6 fish for a link, and 8 such trials for a "
    "trait. Larger ones are four times as long for a link, and have 16 trials for a trait. Every "
    "second fish has a weak link, with a power near a half, where gaps are widest. It is measured "
    "on about 60 links. A trait's is measured on 100 studies, dealt from the trials of six (for "
    "minutes) or three that were freshly analysed. Plans are read at the fresh studies' mean "
    "estimate."
)
OF_DETECTIONS = (
    "Pilots last 20-80 days (4-15 at feeders). Small ones have 2 tags for a link and 10 for a "
    "trait, and larger ones 6 and 20. A link is planted at the size whose predicted power is "
    "nearest a half, and measured on 120 pairs. Pilots that miss their own link, or find a false "
    "one, plan for another lag and are left out. A trait's plan is read at the mean estimate of 40 "
    "fresh studies."
)


@dataclass(frozen=True)
class Case:
    """One world's power in `fresh` studies, and what each of its pilots `predicted`."""

    question: str
    axis: str
    larger: bool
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


def weak_links(world: Population, gain: float) -> np.ndarray:
    """Give every second fish this gain on the one before, and all other pairs 1."""
    gains, leaders = np.ones((world.animals,) * 2), np.arange(0, world.animals - 1, 2)
    gains[leaders, leaders + 1] = gain
    return gains


def weak_tests(world: Population, gain: float, size: tuple[int, int], number: int) -> pd.DataFrame:
    """Return the rows of a fresh study's weak links."""
    tracks = one_group(world, weak_links(world, gain), *size, number)
    pairs = fit_influence(tracks, reduce_tracks(tracks)).between_individuals
    names = tracks[0].animals
    weak = pairs.set_index(["leader", "follower"]).loc[
        list(zip(names[:-1:2], names[1::2], strict=True))
    ]
    return weak.assign(estimate=weak["strength"], outcome="strength")


def links_in_tracks(seed: int, larger: bool, links: int = 60) -> Iterator[Case]:
    """The pilot is one trial of the same fish. A weak gain is a fifth of a first interval."""
    world = draw_population(seed)
    world = replace(world, seconds=world.seconds * (TIMES if larger else 1))
    first = pd.concat(weak_tests(world, 0.5, (1, 1), FRESH - k) for k in (1, 2, 3))
    gain = min((first["strength_high"] - first["strength_low"]).median() / 5, 0.8)
    pilots = (one_group(world, weak_links(world, gain), 1, 1, k) for k in range(PILOTS))
    plans = [wl.analyse_tracks(pilot, plan=True, resamples=19).plan for pilot in pilots]
    for axis, size in (("trials", MORE), ("minutes", LONGER)):
        studies = range(FRESH, FRESH + links // (world.animals // 2))
        tests = pd.concat(weak_tests(world, gain, size, number) for number in studies)
        yield _case("One link", axis, larger, tests, plans)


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


def traits_in_tracks(seed: int, larger: bool, dealt: int = 100) -> Iterator[Case]:
    """The pilot has the trait's true effect in it."""
    world, rng = draw_population(seed), np.random.default_rng([seed, 5])
    boldness, count = rng.uniform(0.1, 0.3), PILOT_TRIALS * (1 + larger)
    pilots = (new_groups(world, boldness, count, 1, k) for k in range(PILOTS))
    plans = [wl.analyse_tracks(x, compare="kind", plan=True, resamples=199).plan for x in pilots]
    for axis, (more, longer), studies in (("trials", MORE, 3), ("minutes", LONGER, 6)):
        trials = more * count
        fresh = (fresh_fish(world, boldness, trials, longer, FRESH + k) for k in range(studies))
        pool = pd.concat(fresh, ignore_index=True)
        tests = pd.concat(kind_effects(redealt(pool, trials, rng)) for _ in range(dealt))
        for outcome, rows in tests.dropna(subset="p").groupby("outcome"):
            yield _case(f"A trait on {outcome}", axis, larger, rows, plans)


def _case(
    question: str, axis: str, larger: bool, tests: pd.DataFrame, plans: list[pd.DataFrame]
) -> Case:
    effect, outcome = tests["estimate"].mean(), tests["outcome"].iloc[0]
    found = (tests["p"] <= 0.05) & (tests["estimate"] * effect > 0)
    rows = [at_four_times(plan, axis, outcome) for plan in plans]
    return Case(question, axis, larger, found.mean(), len(found), read_off(rows, effect))


def following_found(site: Site, share: float, lag: float, tags: int, number: int) -> list[bool]:
    """Pair the animals off at random, and say of each link whether four times the days show it."""
    follows, order = np.zeros((tags, tags)), np.random.default_rng(number).permutation(tags)
    follows[order[::2], order[1::2]] = share
    routines = fit_routines(find_visits(study(site, follows, lag, TIMES * site.days, 0, number)))
    links = find_leaders(routines, count_encounters(routines)).query("p <= 0.05")
    found = set(zip(links["leader"].astype(int), links["follower"].astype(int), strict=True))
    return [pair in found for pair in zip(*np.nonzero(follows), strict=True)]


def links_in_detections(seed: int, larger: bool, links: int = 120) -> Iterator[Case]:
    """In every other world the pilot holds a strong link, with a lag of its own."""
    site, rng, linked = draw_site(seed), np.random.default_rng([seed, 5]), seed % 2
    own_lag = between(rng, 3, 60) if site.feeder else between(rng, 120, 900)
    lag, tags = own_lag if linked else 30 if site.feeder else 300, 6 if larger else 2
    follows = np.zeros((tags, tags))
    follows[0, 1] = 0.4 * linked
    pilots = (study(site, follows, lag, site.days, 0, k) for k in range(PILOTS))
    results = (wl.analyse_detections(pilot, plan=True) for pilot in pilots)
    plans = [x.plan for x in results if len(x.plan) and x.pairs["significant"].any() == linked]
    if rows := [at_four_times(plan, "days", "strength") for plan in plans]:
        share, studies = steepest(rows[0]), range(FRESH, FRESH + 2 * links // tags)
        found = np.array([following_found(site, share, lag, tags, k) for k in studies])
        yield Case("One link", "days", larger, found.mean(), found.size, read_off(rows, share))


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


def traits_in_detections(seed: int, larger: bool, fresh: int = 40) -> Iterator[Case]:
    """The pilot has the trait's true effect in it, which is set near what its visits can show."""
    site, tags = draw_site(seed), PILOT_TAGS * (1 + larger)
    share = min(
        np.random.default_rng([seed, 5]).uniform(1, 3) / (site.visits * site.days) ** 0.5, 0.4
    )
    plans = [sexes(site, share, tags, site.days, k, plan=True).plan for k in range(PILOTS)]
    for axis, (more, longer) in (("tags", MORE), ("days", LONGER)):
        size = more * tags, longer * site.days
        tests = pd.concat(sex_effects(site, share, *size, FRESH + k) for k in range(fresh))
        for _, rows in tests.dropna(subset="p").groupby("outcome"):
            yield _case("A trait on leading or following", axis, larger, rows, plans)


def _range_meets(case: Case) -> pd.Series:
    hits = round(case.measured * case.fresh)
    low, high = stats.binomtest(hits, case.fresh).proportion_ci(0.8, "wilson")
    return (case.predicted["power_low"] <= high) & (case.predicted["power_high"] >= low)


def summary(cases: list[Case]) -> dict[str, str]:
    """Give the gaps in points: of single pilots, and of each world's mean over its pilots."""
    gaps = [case.predicted["power"] - case.measured for case in cases]
    single, means = pd.concat(gaps), np.array([each.mean() for each in gaps])
    pilot_noise = np.sqrt(np.nanmean([each.var() for each in gaps]))
    fresh_noise = np.sqrt(np.mean([x.measured * (1 - x.measured) / x.fresh for x in cases]))
    met = pd.concat(map(_range_meets, cases))
    return {
        "Question": cases[0].question,
        "Pilot": "larger" if cases[0].larger else "small",
        "Four times the": cases[0].axis,
        "Cases": str(len(cases)),
        "Measured power": f"{np.mean([case.measured for case in cases]):.0%}",
        "Bias": f"{100 * means.mean():+.0f}",
        "Worst case": f"{100 * means[np.abs(means).argmax()]:+.0f}",
        "One pilot: mean gap": f"{100 * single.abs().mean():.0f}",
        "Within 15": f"{(single.abs() <= 0.15).mean():.0%}",
        "Noise of a pilot": f"{100 * pilot_noise:.0f}",
        "Noise of the measure": f"{100 * fresh_noise:.0f}",
        "In the range": f"{met.mean():.0%}",
    }


def _table(half: str, method: str, worlds: dict[Callable, tuple[int, int]]) -> Table:
    """Run each design in so many worlds with small pilots and with larger ones."""
    kinds: dict[tuple, list[Case]] = {}
    for design, (small, larger) in worlds.items():
        for k in range(small + larger):
            for case in design(FIRST_SEED + k, k >= small):
                if len(case.predicted):
                    kinds.setdefault((case.question, case.larger, case.axis), []).append(case)
    rows = [summary(kinds[kind]) for kind in sorted(kinds)]
    return Table(f"{half}: planning from a pilot", method, rows)


def plans_of_tracks() -> Table:
    """Both questions and both axes of size."""
    worlds = {links_in_tracks: (20, 10), traits_in_tracks: (30, 16)}
    return _table("Tracks", f"{METHOD} {OF_TRACKS}", worlds)


def plans_of_detections() -> Table:
    """Both questions and both axes of size."""
    worlds = {links_in_detections: (40, 40), traits_in_detections: (20, 10)}
    return _table("Detections", f"The method is that of tracks. {OF_DETECTIONS}", worlds)


STUDIES = (plans_of_tracks, plans_of_detections)
