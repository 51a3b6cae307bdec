"""The test of traits and pairs, on tables of animals whose design and noise are drawn at random."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from validation.study import Table, rate
from wholeads.effects.pairs import pair_effects
from wholeads.effects.traits import trait_effects

STUDIES_EACH, RESAMPLES, FIRST_SEED = 600, 399, 70_000
Rng = np.random.Generator


def _noise(rng: Rng, size: int) -> np.ndarray:
    """Normal, heavy-tailed or skewed, with a variance of 1."""
    kinds = rng.normal(size=size), rng.standard_t(4, size) / 2**0.5, rng.exponential(size=size) - 1
    return kinds[rng.integers(3)]


def _groups(rng: Rng, sizes: np.ndarray, repeats: np.ndarray) -> pd.DataFrame:
    first = np.cumsum(sizes) - sizes
    rows = [
        (group, f"{group}.{again}", again, first[group] + k)
        for group, (size, times) in enumerate(zip(sizes, repeats, strict=True))
        for again in range(times)
        for k in range(size)
    ]
    return pd.DataFrame(rows, columns=["group", "trial", "again", "individual"])


def _some_groups(rng: Rng, fewest: int = 6, most_repeats: int = 4) -> pd.DataFrame:
    count = rng.integers(fewest, 25)
    sizes = rng.integers(2, rng.integers(3, 10), count)
    return _groups(rng, sizes, rng.integers(1, rng.integers(1, most_repeats + 1) + 1, count))


def _each(rng: Rng, rows: pd.DataFrame, column: str, draw: Callable | None = None) -> np.ndarray:
    codes = pd.factorize(rows[column])[0]
    return (draw or _noise)(rng, codes.max() + 1)[codes]


def _uneven(rng: Rng, size: int) -> np.ndarray:
    return rng.permutation(np.arange(size) < max(round(size * rng.uniform(0.2, 0.5)), 3)) * 1.0


def mixed_groups(rng: Rng) -> pd.DataFrame:
    rows = _some_groups(rng)
    return rows.assign(x=_each(rng, rows, "individual", _uneven if rng.random() < 0.5 else None))


def one_group(rng: Rng) -> pd.DataFrame:
    rows = _groups(rng, rng.integers(10, 40, 1), rng.integers(1, 10, 1))
    return rows.assign(x=_each(rng, rows, "individual", _uneven if rng.random() < 0.5 else None))


def treated_groups(rng: Rng) -> pd.DataFrame:
    rows = _some_groups(rng, 10)
    return rows.assign(x=_each(rng, rows, "group", _uneven))


def both_ways(rng: Rng) -> pd.DataFrame:
    count = rng.integers(2, 16)
    rows = _groups(rng, rng.integers(2, 7, count), np.full(count, 2 * rng.integers(1, 5)))
    return rows.assign(x=rows["again"] % 2.0)


def changing_partners(rng: Rng) -> pd.DataFrame:
    """Each trial has one animal of each sex, and they meet several others."""
    each, rounds = rng.integers(6, 15), rng.integers(2, 6)
    trial, sex = np.divmod(np.arange(2 * each * rounds), 2)
    individual = np.where(sex, each + (trial + trial // each) % each, trial % each)
    return pd.DataFrame({"group": 0, "trial": trial, "individual": individual, "x": sex * 1.0})


def changing_state(rng: Rng) -> pd.DataFrame:
    """One animal of each trial is informed, and it need not be the same one next time."""
    rows = _some_groups(rng)
    order = pd.Series(rng.random(len(rows))).groupby(rows["trial"]).rank()
    return rows.assign(x=(order == 1) * 1.0)


def beside_the_cause(rng: Rng) -> pd.DataFrame:
    rows = (mixed_groups, treated_groups, one_group)[rng.integers(3)](rng)
    by = "group" if (rows.groupby("group")["x"].nunique() == 1).all() else "individual"
    cause = rows["x"] / rows["x"].std()
    return rows.assign(cause=cause, x=cause * rng.uniform(0.5, 3) + _each(rng, rows, by))


DESIGNS = {
    "A trait within groups of unequal size, some seen again": mixed_groups,
    "A trait within one group": one_group,
    "A treatment of whole groups, in unequal numbers": treated_groups,
    "The same groups under both treatments": both_ways,
    "Males and females with changing partners": changing_partners,
    "A state that changes from trial to trial": changing_state,
    "A trait that only goes with the true cause, given that": beside_the_cause,
}


def trait_study(design: Callable[[Rng], pd.DataFrame], seed: int) -> dict:
    """Groups, trials, animals and tracks all vary, up to twice as much at one end of the trait."""
    rng = np.random.default_rng(seed)
    rows = design(rng)
    x = (rows["x"] - rows["x"].mean()) / np.ptp(rows["x"])
    ratio, effect = rng.uniform(-1, 1), rng.uniform(1, 2) / rows["x"].std() / 2
    wider, parts = 2 ** (ratio * x), []
    for name in ("group", "trial", "individual"):
        # Scaling what animals of both kinds share would give the trait a real effect.
        alike = (rows.groupby(name)["x"].nunique() == 1).all()
        parts.append(_each(rng, rows, name) * (wider if alike else 1))
    noise = rng.dirichlet(np.ones(4)) ** 0.5 @ [*parts, _noise(rng, len(rows)) * wider]
    noise += rng.uniform(0.5, 3) * rows.get("cause", 0)
    found = trait_effects(
        rows[["x"]],
        pd.DataFrame({"none": noise, "planted": noise + effect * rows["x"]}),
        trial=rows["trial"],
        individual=rows["individual"],
        given=rows.filter(["cause"]),
        seed=seed,
        resamples=RESAMPLES,
    )
    return _verdicts(found, effect) | {"rows": len(rows), "ratio of spreads": ratio}


def pair_study(kind: str, seed: int) -> dict:
    """Sociable animals meet more, and two of them much more. So may friends of friends."""
    rng = np.random.default_rng(seed)
    animals, spread = 2 * rng.integers(4, 21), rng.uniform(0.1, 0.8)
    sociable, spot = rng.lognormal(0, spread, animals), rng.normal(size=animals)
    first, second = np.triu_indices(animals, 1)
    both = sociable[first] * sociable[second]
    family = rng.integers(rng.integers(2, 7), size=animals)
    x = {
        "Mates": (first // 2 == second // 2) * 1.0,
        "Families of unequal size": (family[first] == family[second]) * 1.0,
        "Familiarity, which goes with sociability": both * rng.lognormal(0, 0.5, len(both)),
    }[kind]
    usual = both * (1 + rng.random() * np.exp(-((spot[first] - spot[second]) ** 2)))
    shared = usual + rng.uniform(0.2, 1) * usual**0.5 * _noise(rng, len(x))
    noise = np.tile(shared, 2) + 0.3 * np.tile(usual, 2) ** 0.5 * _noise(rng, 2 * len(x))
    x, effect = np.tile(x, 2), rng.uniform(0.3, 0.6) * noise.std() / x.std()
    found = pair_effects(
        pd.DataFrame({"x": x}),
        pd.DataFrame({"none": noise, "planted": noise + effect * x}),
        group=0,
        animal=np.append(first, second),
        other=np.append(second, first),
        seed=seed,
        resamples=RESAMPLES,
    )
    return _verdicts(found, effect) | {"animals": animals, "spread of sociability": spread}


def _verdicts(found: pd.DataFrame, effect: float) -> dict:
    none, planted = (row for _, row in found.iterrows())
    return {
        "tested": none["p"] > 0,
        "false": none["p"] <= 0.05,
        "found": planted["p"] <= 0.05,
        "covers": planted["low"] <= effect <= planted["high"],
    }


def summary(name: str, studies: list[dict]) -> dict[str, str]:
    table = pd.DataFrame(studies).query("tested")
    regions = {
        f"{drawn}, {end} third": part["false"]
        for drawn in table.columns[4:]
        for end, part in table.groupby(
            pd.qcut(table[drawn].rank(method="first"), 3, ["lowest", "middle", "highest"])
        )
    }
    worst = max(regions, key=lambda region: regions[region].mean())
    return {
        "Design": name,
        "p <= 0.05 with no effect": rate(table["false"].sum(), len(table)),
        "Worst region": f"{regions[worst].mean():.1%}: {worst}",
        "Planted effect found": f"{table['found'].mean():.0%}",
        "Interval covers it": f"{table['covers'].mean():.1%}",
    }


def drawn_tables(first: int = FIRST_SEED, count: int = STUDIES_EACH) -> Table:
    seeds = range(first, first + count)
    rows = [summary(name, [trait_study(f, k) for k in seeds]) for name, f in DESIGNS.items()]
    for kind in ("Mates", "Families of unequal size", "Familiarity, which goes with sociability"):
        rows.append(summary(f"Pairs: {kind.lower()}", [pair_study(kind, k) for k in seeds]))
    method = (
        f"{count} tables for each design. Each draws its numbers of groups, animals and "
        "repeats, how the variance is shared among groups, trials, animals and tracks, and normal, "
        "heavy-tailed or skewed noise, which spreads up to twice as far at one end of the trait. "
        "Among pairs, the two animals' sociabilities multiply."
    )
    return Table("Traits and pairs: the test on drawn tables", method, rows)


STUDIES = [drawn_tables]
