"""Who heeds whom: false and missed links, two rival methods, and recordings with a known answer."""

import runpy
import time
from collections.abc import Iterable
from functools import partial
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from validation.influence_worlds import World, draw_world, planted, record
from validation.recordings import DATA
from validation.study import Table
from wholeads import analyse_tracks, read_tracks
from wholeads.resampling.executor import LOCAL
from wholeads.tracks import Influence, Tracks, Trial, fit_influence, reduce_tracks
from wholeads.tracks.rules.steps import in_steps

ALPHA, FIRST_SEED = 0.05, 10_000
WORLDS, GROUPS_OF_SIX, HARD_WORLDS = 400, 100, 50
PAIR = ["leader", "follower"]
ABSENT = {"Reverse of a link": "reverse", "Shortcut of a chain": "shortcut"}


def influence(trials: list[Trial]) -> Influence:
    """The same animals are in every trial."""
    names = trials[0].animals
    tracks = Tracks(trials, traits=pd.DataFrame({"animal": names, "individual": names}))
    return fit_influence(tracks, reduce_tracks(tracks))


def with_truth(pairs: pd.DataFrame, names: tuple[str, ...], heeds: np.ndarray) -> pd.DataFrame:
    follower, leader = (pd.Index(names).get_indexer(pairs[side]) for side in PAIR[::-1])
    links = (heeds > 0).astype(int)
    kinds = [each[follower, leader] > 0 for each in (links, links.T, links @ links)]
    return pairs.assign(truth=np.select(kinds, ["link", "reverse", "shortcut"], "other"))


def tested(world: World, trials: int = 1) -> pd.DataFrame:
    recorded = [record(world, number) for number in range(trials)]
    found = influence(recorded)
    pairs = found.pooled if trials > 1 else found.pairs
    return with_truth(pairs, recorded[0].animals, planted(world)).assign(**vars(world))


def drawn(count: int, first: int = FIRST_SEED, trials: int = 1, **fixed) -> pd.DataFrame:
    worlds = [draw_world(seed, **fixed) for seed in range(first, first + count)]
    return pd.concat(LOCAL.map(partial(tested, trials=trials), worlds), ignore_index=True)


def rates(name: str, pairs: pd.DataFrame) -> dict[str, str]:
    def share(hits: pd.Series) -> str:
        return f"{hits.mean():.1%} of {len(hits):,}" if len(hits) else ""

    absent = pairs[pairs["truth"] != "link"].dropna(subset="p")
    hits = absent["p"] <= ALPHA
    return {
        "Worlds": f"{name} ({pairs['seed'].nunique()})",
        "Absent links": share(hits),
        **{title: share(hits[absent["truth"] == kind]) for title, kind in ABSENT.items()},
        "Planted links significant": share(pairs.loc[pairs["truth"] == "link", "significant"]),
    }


def false_links() -> Table:
    pairs = drawn(WORLDS)
    parts = {
        "All": pairs,
        **{f"Rule: {name}": rows for name, rows in pairs.groupby("rule")},
        **{f"Arena: {name}": rows for name, rows in pairs.groupby("arena")},
        **{f"{size} animals": rows for size, rows in pairs.groupby("animals")},
        **{f"With {f}": pairs[pairs[f] > 0] for f in ("delay", "noise", "smoothing", "gaps")},
        "With none of these": pairs.query("delay + noise + smoothing + gaps == 0"),
        "The robot as follower": pairs.query("network == 'robot' and follower == 'a00'"),
    }
    method = (
        f"Share of absent links with p <= 0.05, and of planted links that are significant, in "
        f"{WORLDS} groups recorded for four minutes. Each draws its size, network, rule, arena and "
        "frame rate at random, with reaction delays of up to 0.5 s, tracking noise of up to 0.1 "
        "body lengths, smoothing over up to 0.3 s and up to 10% of frames lost. No rule is of the "
        "fitted form and no arena is given. Under the nearest-neighbour rule a planted link acts "
        "only while that leader is the nearest. The robot ignores the others and moves smoothly."
    )
    return Table("Tracks: false and missed influence", method, [rates(*p) for p in parts.items()])


def close_followers(seed: int) -> pd.DataFrame:
    """Three followers copy the true velocity of a smooth robot at once. Tracking is noisy."""
    rng, frames = np.random.default_rng(seed), 7200
    turns = lfilter([0.01], [1, -rng.uniform(0.5, 0.98)], rng.standard_normal(frames))
    lead, keen = np.exp(1j * np.cumsum(turns)) / 10, rng.uniform(0.05, 0.2)
    kicks = rng.normal(0, rng.uniform(0.02, 0.08), (frames, 3, 2)) @ [1, 1j]
    # Each also drifts back to a place of its own beside the robot.
    astray = lfilter(
        [1],
        [1, -0.99],
        lfilter([0, keen], [1, keen - 1], lead[:, None] + kicks, 0) - lead[:, None],
        0,
    )
    path = lead.cumsum()[:, None] + np.column_stack([0 * lead, astray + 1j ** np.arange(3)])
    positions = np.stack([path.real, path.imag], axis=2)
    positions += rng.normal(0, rng.uniform(0.02, 0.1), positions.shape)
    names, heeds = tuple("rabc"), np.outer([0, 1, 1, 1], [1, 0, 0, 0])
    pairs = influence([Trial("close", names, positions, 30)]).pairs
    return with_truth(pairs, names, heeds).assign(seed=seed)


def hard_cases() -> Table:
    seeds = range(FIRST_SEED, FIRST_SEED + HARD_WORLDS)
    some = partial(drawn, HARD_WORLDS, 2 * FIRST_SEED)
    chains = partial(drawn, HARD_WORLDS, 4 * FIRST_SEED, network="chain")
    cases = {
        "Four animals without any link": some(animals=4, network="none"),
        "Six animals for 30 s": some(animals=6, seconds=30),
        "Four animals for 20 minutes": some(animals=4, seconds=1200),
        "Four animals, pooled over 20 trials of 20 s": some(20, animals=4, seconds=20),
        "Chains of six for 20 minutes": chains(animals=6, seconds=1200),
        "Chains of six, pooled over 20 trials of 20 s": chains(20, animals=6, seconds=20),
        "A robot and three close followers, with noise": pd.concat(map(close_followers, seeds)),
    }
    method = (
        "The same shares at the edges. In long recordings a small misfit of the model becomes "
        "significant, and over many short ones a small bias adds up. Close followers know their "
        "leader's true heading better than its own noisy track does."
    )
    return Table("Tracks: influence in hard cases", method, [rates(*c) for c in cases.items()])


def transfer_entropies(trial: Trial) -> pd.DataFrame:
    """Pairwise, on headings in six bins or turns in three, for several steps and histories."""
    from pyinform import transfer_entropy

    pairs, scores = list(permutations(range(len(trial.animals)), 2)), {}
    for step, history in product((0.1, 0.2, 0.4), (1, 2)):
        steps = in_steps(trial, step)
        turn, heading = (
            pd.DataFrame(values).ffill().bfill()
            for values in (steps.turn_rate, np.angle(steps.heading @ [1, 1j]))
        )
        series = {
            "turn": np.ceil(3 * turn.rank(pct=True)) - 1,
            "heading": heading // (np.pi / 3) % 6,
        }
        for name, bins in series.items():
            own = bins.to_numpy(int).T
            scores[f"entropy {name} {step} {history}"] = [
                transfer_entropy(own[a], own[b], k=history) for a, b in pairs
            ]
    return pd.DataFrame(np.array(trial.animals)[pairs], columns=PAIR).assign(**scores)


def against_rivals(seed: int) -> pd.DataFrame:
    world = draw_world(seed, animals=6)
    trial, start = record(world), time.thread_time()
    entropies = transfer_entropies(trial)
    rival, start = time.thread_time() - start, time.process_time()
    result = analyse_tracks(Tracks([trial]))
    clear = result.delays.dropna(subset="p")
    delays = clear[PAIR].assign(
        **{"delay p": -np.log(clear["p"] + 1e-300), "delay r": clear["correlation"]}
    )
    pairs = with_truth(result.influence, trial.animals, planted(world))
    pairs = pairs.merge(entropies, "left", PAIR).merge(delays, "left", PAIR)
    return pairs.assign(seed=seed, rule=world.rule, rival=rival, ours=time.process_time() - start)


def best_calls(pairs: pd.DataFrame, scores: Iterable[str]) -> pd.Series:
    """Return the links that the best score calls, at the threshold with the fewest errors."""
    link, calls = pairs["truth"] == "link", []
    for score in scores:
        ranked = pairs[score].dropna().sort_values(ascending=False)
        right = (2 * link[ranked.index] - 1).cumsum()
        calls.append(pairs[score] >= ranked[right.idxmax()] if right.max() > 0 else link & False)
    return min(calls, key=lambda called: (called != link).sum())


def rivals() -> Table:
    seeds = range(3 * FIRST_SEED, 3 * FIRST_SEED + GROUPS_OF_SIX)
    pairs = pd.concat(map(against_rivals, seeds), ignore_index=True)
    link, calls = pairs["truth"] == "link", {"Influence, as reported": pairs["significant"]}
    for name, word in {"Delays": "delay ", "Transfer entropy": "entropy "}.items():
        best = partial(best_calls, scores=[column for column in pairs if column.startswith(word)])
        calls[f"{name}, best threshold"] = best(pairs)
        calls[f"{name}, best for each group"] = pd.concat(best(g) for _, g in pairs.groupby("seed"))
    others = link & (pairs["rule"] != "nearest")
    rows = [
        {
            "Method": name,
            "Wrong links": str((called & ~link).sum()),
            "Missed links": str((~called & link).sum()),
            "Planted links found": f"{called[link].mean():.1%}",
            "The same, nearest-neighbour rule aside": f"{called[others].mean():.1%}",
        }
        for name, called in calls.items()
    ]
    method = (
        f"{GROUPS_OF_SIX} groups of six over four minutes, drawn as above, with {link.sum():,} "
        f"planted links among {len(pairs):,} ordered pairs. The rivals are tuned on the truth: "
        "delays by p or by correlation, and pairwise transfer entropy (PyInform) by the best of 12 "
        f"settings. Those 12 took {pairs['rival'].mean():.2f} s of CPU a group, with no test, and "
        f"the whole of `analyse_tracks` {pairs['ours'].mean():.2f} s."
    )
    return Table("Tracks: influence beside delays and transfer entropy", method, rows)


def termites() -> list[tuple[str, str, str]]:
    tracks = read_tracks(DATA / "tracks" / "termites", fps=30)
    result = analyse_tracks(tracks)
    clean = result.influence[~result.influence["trial"].str.contains("M_08")]
    gains = clean.pivot(index="trial", columns="follower", values="turning")
    rules = result.rules.query("measure == 'speed_change' and term == 'attraction'")
    at_25 = {
        name: np.interp(25, own["at"], own["value"]) for name, own in rules.groupby("category")
    }
    strangers, name = result.heeding.strangers, "14 termite tandems (Mizumoto and Dobata 2019)"
    return [
        (
            name,
            "The female steers and the male follows",
            f"His steering gain exceeds hers in {(gains['1'] > gains['0']).sum()} of the "
            f"{len(gains)} with sure identities (medians {gains['1'].median():.2f} and "
            f"{gains['0'].median():.2f})",
        ),
        (
            name,
            "She slows and he speeds up when the gap opens",
            f"At 25 px she closes the gap by {at_25['leader']:+.0f} px/s² and he by "
            f"{at_25['follower']:+.0f}",
        ),
        (
            "The same termites, from different trials",
            "No influence",
            f"{(strangers <= ALPHA).mean():.1%} of {len(strangers)} pairs have p <= 0.05",
        ),
    ]


def sheep() -> list[tuple[str, str, str]]:
    reader = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "sheep_drives.py"))
    drives = reader["sheep_drives"](DATA, dog=True)
    found = influence(drives)
    pooled, dog = found.pooled, found.recurring.set_index("individual").loc["dog"]
    flock = pooled.query("leader != 'dog' and follower != 'dog'")
    gains = {
        name: f"{dog[name]:.2f} ({dog[f'{name}_low']:.2f} to {dog[f'{name}_high']:.2f})"
        for name in ("heeded", "heeds")
    }
    return [
        (
            "14 sheep and a dog in 29 drives (Jadhav et al. 2024)",
            "The sheep respond to each other and to the dog",
            f"Pooled, {flock['significant'].sum()} of {len(flock)} ordered pairs of sheep are "
            f"significant, and {(flock['strength'] > 0).mean():.0%} have a gain above 0. The "
            f"sheep's gain on the dog is {gains['heeded']}, and the dog's on them {gains['heeds']}",
        ),
        (
            "The same animals, from different drives",
            "No influence",
            f"{(found.strangers <= ALPHA).mean():.1%} of {len(found.strangers)} pairs have "
            "p <= 0.05",
        ),
    ]


def known_answers() -> list[dict[str, str]]:
    """Return the tracks' rows of the table that opens docs/validation.md."""
    columns = "Recording", "Known answer", "What wholeads says on its defaults"
    return [dict(zip(columns, row, strict=True)) for row in [*termites(), *sheep()]]


STUDIES = [false_links, hard_cases, rivals]
