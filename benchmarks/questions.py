"""Traits, periods, dyads and plans, beside the same analysis without them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.case import Case

Work = Callable[[], object]


def _questions(names: list[str], middle: float) -> dict[str, object]:
    mates = {"animal": names[::2], "other": names[1::2], "mates": "yes"}
    halves = {
        "period": ["early", "late"],
        "start": [None, f"+{middle}s"],
        "end": [f"+{middle}s", None],
    }
    return {"periods": pd.DataFrame(halves), "dyads": pd.DataFrame(mates), "plan": True}


def shoals(_folder: Path, asked: bool = True) -> Work:
    import wholeads as wl

    tracks = wl.simulate.simulate_shoals(trials=12, animals=6, frames=7200, seed=3)
    tracks.traits["length"] = np.random.default_rng(0).normal(25, 2, len(tracks.traits))
    options = {"compare": "kind,length", **_questions(list(tracks.traits["animal"]), 90)}
    return partial(wl.analyse_tracks, tracks, **options if asked else {})


def tags(_folder: Path, asked: bool = True) -> Work:
    import wholeads as wl
    from wholeads.simulate.networks import random_links, with_sexes

    visits = wl.simulate.simulate_visits(animals=100, days=300, links=random_links(100), seed=3)
    detections = with_sexes(visits, 100)
    options = {"traits": "sex", **_questions(list(detections.traits.index), 150 * 86_400)}
    return partial(wl.analyse_detections, detections, **options if asked else {})


CASES = [
    Case(
        f"questions-{study.__name__}",
        f"Traits, two periods, dyads and a plan: {work}",
        study,
        baseline=partial(study, asked=False),
        baseline_name="without them",
    )
    for study, work in ((shoals, "12 groups of 6 x 7,200 frames"), (tags, "100 tags, 300 days"))
]
