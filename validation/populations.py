"""Arrays, direct links and classes, in simulated populations of tagged animals."""

from dataclasses import replace

import pandas as pd

import wholeads as wl
from validation.pairs import FAST_TAG, SCHEDULES, TOGETHER, share
from validation.study import Table
from wholeads.simulate import Link, World, simulate_sexes, simulate_travel, simulate_visits
from wholeads.simulate.networks import with_sexes

STUDIES_EACH = 200
ARRAY = {"stations": 10, "visits": (0.25,), "days": 300}
OVERLAPPING = {"overlap": 0.6, "drift": 4.0}


def _analysed(world: World, animals: int = 2, studies: int = STUDIES_EACH) -> list:
    return [
        wl.analyse_detections(simulate_visits(world, animals=animals, seed=seed))
        for seed in range(studies)
    ]


def _all(results: list, table: str = "pairs") -> pd.DataFrame:
    return pd.concat([getattr(result, table) for result in results], keys=range(len(results)))


def _row(question: str, chosen: pd.Series) -> dict[str, str]:
    return {"Question": question, "Of": f"{len(chosen):,}", "Share": share(chosen)}


def arrays() -> Table:
    """Pooling over stations, reversals and moves."""
    rows = []
    for part in (0.025, 0.04):
        weak = _all(_analysed(World(links=(Link(0, 1, part),), **ARRAY, **OVERLAPPING)))
        pooled, found = weak["station"] == "all", weak["significant"] & (weak["leader"] == "A01")
        anywhere = (found & ~pooled).groupby(level=0).any()
        rows += [
            _row(f"{part:.1%} of visits trailed: found pooled", found[pooled]),
            _row(f"{part:.1%} of visits trailed: found at any one station", anywhere),
        ]
    halves = (Link(0, 1, 0.25, stations=(0, 1, 2)), Link(1, 0, 0.25, stations=(5, 6, 7)))
    reversed_, held = (
        _all(_analysed(World(links=links, **ARRAY)), "roles")["roles"]
        for links in (halves, (Link(0, 1, 0.25),))
    )
    rows += [
        _row("Planted reversal is found", reversed_ == "reverse"),
        _row("Roles that hold are found to hold", held == "hold"),
        _row("Roles that hold are called reversed", held == "reverse"),
    ]
    for name, world, animals, studies in (
        ("independent", World(), 15, 10),
        ("schedules", SCHEDULES, 15, 10),
        ("together", TOGETHER, 2, 500),
        ("together, faster tag", FAST_TAG, 2, 500),
    ):
        null = _all(_analysed(replace(world, **ARRAY, **OVERLAPPING), animals, studies))
        rows.append(
            _row(
                f"No leader ({name}): pooled p <= 0.05", null["p"][null["station"] == "all"] <= 0.05
            )
        )
    trips = [wl.analyse_detections(simulate_travel(share=0.1, seed=s)) for s in range(STUDIES_EACH)]
    apart = [wl.analyse_detections(simulate_travel(animals=15, seed=s)) for s in range(10)]
    trailing = _all(trips, "moves")
    rows += [
        _row(
            "One trip in ten trailed: found",
            trailing["significant"] & (trailing["leader"] == "A01"),
        ),
        _row("Independent trips: p <= 0.05", _all(apart, "moves")["p"] <= 0.05),
    ]
    method = (
        "Ten stations for 300 days, with a visit to each every four days. In the rows on weak "
        "following and on no leader, the next station hears 60% of visits too, and clocks drift by "
        "up to 4 s a day. Found means significant after adjustment. Trips pass three of four "
        "stations."
    )
    return Table("Detections: arrays", method, rows)


def direct_links() -> Table:
    """Forks and chains of three animals."""
    rows = []
    for part in (0.3, 0.6, 0.9):
        for shape, links in (
            ("Fork", (Link(0, 1, part, 240.0), Link(0, 2, part, 720.0))),
            ("Chain", (Link(0, 1, part), Link(1, 2, part))),
        ):
            pairs = _all(_analysed(World(links=links), 3))
            planted = [f"A0{link.leader + 1}A0{link.follower + 1}" for link in links]
            true = (pairs["leader"] + pairs["follower"]).isin(planted)
            rows.append(
                {
                    "Shape": f"{shape}, {part:.0%} of visits trailed",
                    "True links kept": share(pairs["direct"][true]),
                    "Indirect pair significant": share(pairs["significant"][~true]),
                    "Of those, kept": share(pairs["direct"][~true & pairs["significant"]]),
                }
            )
    method = f"{STUDIES_EACH} studies a row, of 400 days. Kept means significant and direct."
    return Table("Detections: direct links", method, rows)


def pooled_answers() -> Table:
    """Companions, and classes when no pair is significant."""

    def leads(results: list) -> pd.DataFrame:
        classes = _all(results, "classes")
        return classes[classes["question"] == "one class leads another"]

    def sexed(world: World) -> list:
        studies = (simulate_visits(world, animals=24, seed=seed) for seed in range(STUDIES_EACH))
        return [wl.analyse_detections(with_sexes(study, 24), resamples=2000) for study in studies]

    rows = []
    for part in (0.003, 0.006):
        studies = (simulate_sexes(share=part, seed=seed) for seed in range(STUDIES_EACH))
        weak = [wl.analyse_detections(study, resamples=2000) for study in studies]
        found = leads(weak)
        right = (found["p_adjusted"] <= 0.05) & (found["leader_class"] == "male")
        any_pair = _all(weak)["significant"].groupby(level=0).any()
        rows += [
            _row(f"Each female trails {part:.1%} of each male's visits: found", right),
            _row("In those studies, any pair is significant", any_pair),
        ]
    alone = sexed(World(days=200))
    led = sexed(World(days=200, links=[Link(a, (5 * a + 7) % 24, 0.1) for a in range(0, 24, 3)]))
    biased = sexed(
        replace(
            SCHEDULES,
            days=100,
            lateness=(0.0,) * 12 + (1500.0,) * 12,
            ping=(60.0,) * 12 + (180.0,) * 12,
        )
    )
    company = _all(_analysed(World(links=(Link(0, 1, 0.1, 0.0),))), "companions")
    first = _all(
        _analysed(World(200, links=[Link(0, b, 0.03) for b in range(1, 12)]), 12, 100), "order"
    )
    rows += [
        _row("Companions on one visit in ten: found", company["significant"]),
        _row("Sex plays no part, nobody leads: p <= 0.05", leads(alone)["p"] <= 0.05),
        _row("Sex plays no part, some pairs lead: p <= 0.05", leads(led)["p"] <= 0.05),
        _row(
            "Males come earlier and ping faster, nobody leads: p <= 0.05",
            leads(biased)["p"] <= 0.05,
        ),
        _row(
            "Nobody leads: any test of classes is significant",
            (_all(alone, "classes")["p_adjusted"] <= 0.05).groupby(level=0).any(),
        ),
        _row(
            "Nobody leads: any pair is significant",
            _all(alone)["significant"].groupby(level=0).any(),
        ),
        _row(
            "One animal that 11 others trail on 3% of visits: found first",
            first["significant"][first["animal"] == "A01"],
        ),
        _row(
            "Nobody leads: an animal comes first or last at p <= 0.05",
            _all(alone, "order")["p"] <= 0.05,
        ),
    ]
    method = (
        "Studies of sex have 12 males and 12 females for 200 days, with about a visit a day each. "
        "Found means significant after adjustment."
    )
    return Table("Detections: companions, animals and classes", method, rows)


STUDIES = [arrays, direct_links, pooled_answers]
