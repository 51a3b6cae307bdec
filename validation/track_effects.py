"""Traits, periods and pairs in whole analyses of simulated tracks, and in real termites."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from validation.influence_worlds import draw_world, record
from validation.recordings import DATA
from validation.study import Table
from wholeads import Tracks, analyse_tracks, read_tracks
from wholeads.simulate.shoal import Fish, swim
from wholeads.tracks import Trial
from wholeads.tracks.effects.dyads import dyad_effects, pair_table
from wholeads.tracks.group_motion import MEASURES

FIRST_SEED, STUDIES_EACH, PLANTED_EACH, DEALS = 70_000, 150, 60, 5
QUICK = {"resamples": 399}
Rng = np.random.Generator


def _drawn_groups(rng: Rng, seed: int, sizes: tuple[int, int]) -> Tracks:
    """Groups of one world with their own networks, sizes and lengths. Some are seen twice."""
    world, trials = draw_world(seed, network="random"), []
    for group in range(rng.integers(8, 13)):
        own = replace(world, seed=100 * seed + group, animals=rng.integers(*sizes))
        for again in range(1 + (rng.random() < 0.3)):
            trial = record(replace(own, seconds=rng.uniform(30, 90)), again)
            names = tuple(f"group {group}'s {name} fish" for name in trial.animals)
            trials.append(replace(trial, name=f"{group}.{again}", animals=names))
    return Tracks(trials)


def dealt_at_random(seed: int) -> pd.DataFrame:
    """Deal traits to animals, groups and pairs. One goes with a cause: how much each heeds."""
    rng = np.random.default_rng(seed)
    result = analyse_tracks(_drawn_groups(rng, seed, (2, 7)), **QUICK)
    rows, test = result.leaders, result.answers.measured.effects
    animal, group = (pd.factorize(rows[name])[0] for name in ("individual", "group"))
    cause = rows.groupby("individual")["heeds"].transform("mean")
    pairs, found = pair_table(result.leadership, result.influence, result.animals), []
    dyads = pairs[["trial", "leader", "follower"]].set_axis(["trial", "animal", "other"], axis=1)
    sociable = pairs.groupby("individual")["company"].mean()
    both = sociable[pairs["individual"]].to_numpy() * sociable[pairs["individual_other"]].to_numpy()
    pair = pd.factorize(dyads[["animal", "other"]].apply(frozenset, axis=1))[0]
    for deal in range(DEALS):
        own = rng.normal(size=len(rows))[animal]
        treated = rng.permutation(group.max() + 1)[group] < 4
        tables = {
            "A trait of animals": test(pd.DataFrame({"x": own > 0.4})),
            "A treatment of four groups": test(pd.DataFrame({"x": treated})),
            "A trait that goes with the cause, given that": test(
                pd.DataFrame({"x": cause / cause.std() + own / 2}), given=cause.to_frame("cause")
            ).query("outcome != 'heeds'"),
            "A trait of pairs that goes with sociability": dyad_effects(
                pairs,
                dyads.assign(x=both / both.std() + rng.normal(size=len(pairs))[pair]),
                resamples=399,
            )[0],
        }
        found += [
            table.assign(world=name, study=f"{seed}.{deal}") for name, table in tables.items()
        ]
    return pd.concat(found)


def poorly_tracked(seed: int) -> pd.DataFrame:
    """Half of each group is lost in bouts of two seconds."""
    rng = np.random.default_rng([seed, 9])
    world = draw_world(seed, animals=rng.integers(3, 7), network="random", seconds=45)
    share, trials, traits = rng.uniform(0.1, 0.5), [], []
    for k in range(12):
        trial, bout = record(replace(world, seed=100 * seed + k), k), round(2 * world.fps)
        frames, dim = len(trial.positions), rng.permutation(world.animals) < world.animals // 2
        lost = (rng.random((frames // bout + 1, len(dim))) < share * dim).repeat(bout, axis=0)
        seen = np.where(lost[:frames, :, None], np.nan, trial.positions)
        trials.append(replace(trial, positions=seen))
        traits.append(pd.DataFrame({"trial": trial.name, "animal": trial.animals, "x": dim}))
    effects = analyse_tracks(Tracks(trials, traits=pd.concat(traits)), compare="x", **QUICK).effects
    return effects.assign(world="A class that is lost for 10-50% of the time", study=str(seed))


def _halves(rng: Rng, seed: int, trials: int, resting: bool) -> Tracks:
    """Each trial is one unbroken recording. Its animals may rest together in the second half."""
    world = draw_world(
        seed, animals=rng.integers(2, 7), seconds=rng.uniform(120, 300) / trials**0.5
    )
    recorded = [record(replace(world, seed=100 * seed + k), k) for k in range(trials)]
    if resting:
        recorded = [_with_rests(trial, rng) for trial in recorded]
    return Tracks(recorded)


def _with_rests(trial: Trial, rng: Rng) -> Trial:
    """Stop the clock in the second half, in bouts of about three seconds."""
    frames, bout = len(trial.positions), round(3 * trial.fps)
    still = (rng.random(frames // bout + 1) < rng.uniform(0.3, 0.6)).repeat(bout)[:frames]
    moving = ~still | (np.arange(frames) < frames // 2)
    return replace(trial, positions=trial.positions[moving.cumsum() - 1])


def _in_halves(tracks: Tracks, cut: float = 0.5, **options) -> pd.DataFrame:
    middle = len(tracks[0].positions) / tracks[0].fps * cut
    halves = {"period": ["first", "second"], "start": [0, middle], "end": [middle, np.inf]}
    effects = analyse_tracks(tracks, periods=pd.DataFrame(halves), **QUICK, **options).effects
    return effects[effects["predictor"].str.endswith("period")]


def unchanged(trials: int, resting: bool, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng([seed, 9])
    tracks = _halves(rng, seed, trials, resting)
    tracks.traits = pd.DataFrame({"animal": tracks[0].animals}).assign(x=lambda t: t.index % 2)
    effects = _in_halves(tracks, compare="x" if trials > 1 else None)
    name = f"{'One trial' if trials == 1 else 'Eight trials'} in halves"
    if resting:
        # Resting does change the speed, and rests fall where they may.
        effects, name = effects.query("outcome != 'speed'"), f"{name}, with rests in the second"
    return effects.assign(world=name, study=str(seed))


def unequal(seed: int) -> pd.DataFrame:
    rng = np.random.default_rng([seed, 9])
    share = rng.uniform(0.15, 0.35)
    effects = _in_halves(_halves(rng, seed, 8, False), rng.choice([share, 1 - share]))
    return effects.assign(world="Eight trials, cut at 15-35% from one end", study=str(seed))


def _two_phases(rng: Rng, first: list[Fish], second: list[Fish], frames: int, name: str) -> Trial:
    everyone = np.ones((len(first),) * 2)
    before, after = (swim(f, everyone, frames, rng, tank=None, noise=0.2) for f in (first, second))
    pause = np.full((400, *before.positions.shape[1:]), np.nan)
    return replace(
        before, name=name, positions=np.vstack([before.positions, pause, after.positions])
    )


def faster(trials: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    animals, frames = rng.integers(2, 6), round(rng.uniform(2400, 6000) / trials**0.5)
    slow, fast = ([Fish(speed=speed)] * animals for speed in rng.uniform([55, 90], [75, 120]))
    tracks = Tracks(_two_phases(rng, slow, fast, frames, str(k)) for k in range(trials))
    name = (
        f"{'One trial' if trials == 1 else 'Eight trials'} in halves, swimming faster in the second"
    )
    effects = _in_halves(tracks)
    return effects[~effects["outcome"].isin(MEASURES)].assign(world=name, study=str(seed))


NULLS: list[Callable[[int], pd.DataFrame]] = [
    dealt_at_random,
    poorly_tracked,
    *(partial(unchanged, trials, resting) for trials in (1, 8) for resting in (False, True)),
    unequal,
    *(partial(faster, trials) for trials in (1, 8)),
]


def null_rows(found: pd.DataFrame) -> list[dict[str, str]]:
    rows = []
    for name, tests in found.dropna(subset="p").groupby("world", sort=False):
        false = tests["p"] <= 0.05
        by_outcome = false.groupby([tests["predictor"], tests["outcome"]]).agg(["mean", "size"])
        (predictor, outcome), (worst, size) = next(by_outcome.nlargest(1, "mean").iterrows())
        outcome += " by trait" * (":" in predictor)
        any_found = tests.groupby("study")["significant"].any()
        rows.append(
            {
                "World": name,
                "p <= 0.05": f"{false.mean():.1%} of {len(tests):,}",
                "Worst outcome": f"{worst:.1%} of {size:.0f}: {outcome}",
                "Studies with any significant": f"{any_found.mean():.1%}",
            }
        )
    return rows


def no_effect(first: int = FIRST_SEED, count: int = STUDIES_EACH) -> Table:
    found = pd.concat(study(seed) for study in NULLS for seed in range(first, first + count))
    method = (
        f"Whole analyses of {count} studies a row, in worlds drawn as for influence. Traits are "
        f"dealt {DEALS} times to 8-12 groups of 2-6 animals, recorded for 30-90 s, some twice. "
        "Nothing changes between the halves of a trial but what the row says, and measures that "
        "this itself changes are left out."
    )
    return Table("Tracks: traits, periods and pairs that do not matter", method, null_rows(found))


BOLD, PLAIN, DEAF = Fish(turning=0.7, speed=88), Fish(), Fish(turning=0.5, speeding=0.5)


def _planted(seed: int) -> dict[str, pd.Series]:
    rng = np.random.default_rng(seed)

    def study(trials: int, frames: int, first: list[Fish], second: list[Fish], **options):
        tracks = Tracks(_two_phases(rng, first, second, frames, str(k)) for k in range(trials))
        tracks.traits = pd.DataFrame({"animal": tracks[0].animals, "kind": ["bold", "plain"]})
        middle = (frames + 200) / tracks[0].fps
        halves = pd.DataFrame({"period": ["a", "b"], "start": [0, middle], "end": [middle, np.inf]})
        result = analyse_tracks(tracks, periods=halves, **options)
        return result.effects.set_index(["predictor", "outcome"])

    fading = study(10, 1600, [BOLD, PLAIN], [PLAIN, PLAIN], compare="kind")
    many, one = (study(n, frames, [PLAIN] * 2, [DEAF] * 2) for n, frames in ((8, 1600), (1, 4800)))
    return {
        "Bold fish are in front in the first half: 10 pairs": fading.loc["kind", "front_share"],
        "The same: the change in that effect": fading.loc["kind:period", "front_share"],
        "All heed half as much in the second half: 8 pairs": many.loc["period", "heeds"],
        "The same: one pair": one.loc["period", "heeds"],
        "The same pair: the change in its spacing": one.loc["period", "nearest_neighbour"],
    }


def planted_effects(first: int = FIRST_SEED, count: int = PLANTED_EACH) -> Table:
    studies = [_planted(seed) for seed in range(first, first + count)]
    rows = []
    for name in studies[0]:
        found = pd.DataFrame([each[name] for each in studies])
        truth = found["estimate"].mean()
        covers = (found["low"] <= truth) & (truth <= found["high"])
        rows.append(
            {
                "Planted": name,
                "Mean estimate": f"{truth:.2f}",
                "p <= 0.05": f"{(found['p'] <= 0.05).mean():.0%}",
                "Significant after adjustment": f"{found['significant'].mean():.0%}",
                "Interval covers the mean": f"{covers.mean():.0%}",
            }
        )
    method = f"{count} studies a row, of simulated fish in two halves of 40 s (120 s for one pair)."
    return Table("Tracks: planted traits and changes", method, rows)


def termites_by_sex() -> Tracks:
    """The tandem runs, in which animal 0 is the female."""
    tracks = read_tracks(DATA / "tracks" / "termites", fps=30)
    tracks.traits = pd.DataFrame({"animal": ["0", "1"], "sex": ["female", "male"]})
    return tracks


def known_answers() -> list[dict[str, str]]:
    """Return a row of the table that opens docs/validation.md."""
    effects = analyse_tracks(termites_by_sex(), compare="sex").effects
    front = effects.set_index("outcome").loc["front_share"]
    says = (
        f"With `--compare sex`: the {front['higher']} is in front for {abs(front['estimate']):.2f} "
        f"more of the time ({-front['high']:.2f} to {-front['low']:.2f}; p = {front['p']:.1g})"
    )
    columns = "Recording", "Known answer", "What wholeads says on its defaults"
    return [
        dict(
            zip(
                columns,
                ("14 termite tandems (Mizumoto and Dobata 2019)", "Females lead", says),
                strict=True,
            )
        )
    ]


STUDIES = [no_effect, planted_effects]
