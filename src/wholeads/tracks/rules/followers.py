"""One animal as a follower: its rows of the tables of influence, before anything is pooled."""

from collections.abc import Mapping, Sequence

import numpy as np

from wholeads.tracks.data import Arena
from wholeads.tracks.rules.estimates import OLDER, PARTS, jackknifed
from wholeads.tracks.rules.gains import BLOCKS, animal_gains
from wholeads.tracks.rules.products import Model
from wholeads.tracks.rules.solving import LEAST_PROMPTNESS, Yardstick
from wholeads.tracks.rules.steps import Steps

Columns = dict[str, np.ndarray]
# The column for each response's gain on a neighbour, and for its gains on the rule's functions.
GAINS = {"turn_rate": "turning", "speed_change": "speed"}
FUNCTIONS = {
    "turn_rate": ("attraction", "alignment"),
    "speed_change": ("speed_attraction", "speed_matching"),
}
# A pair's strength as it enters its leader's mean.
HEEDED = "heeded"
# A smooth glider shows next to nothing at once, and its gains would be noise many times enlarged.
MOST_RESCALED = 1.5


def follower_rows(
    steps: Steps,
    arena: Arena | None,
    model: Model,
    yardsticks: Mapping[str, Yardstick],
    stretch: np.ndarray,
    focal: int,
    asked: Mapping[str, np.ndarray] | None = None,
) -> tuple[Columns, Columns]:
    """Return a row for each other animal, and one for the animal itself.

    The yardsticks are those of the animals in `steps`. `strength` is the mean of the two gains,
    weighted by the study's evidence for each response's rule.

    Pairs are weighted by what the steps tell of them, or by what the rule has `asked` in a step.
    """
    rules = {response: each.rules[focal] for response, each in yardsticks.items()}
    gains, animals = animal_gains(steps, arena, model, rules, stretch, focal), len(steps.animals)
    pairs: Columns = {}
    own: Columns = {}
    strength = np.zeros((2, BLOCKS + 1, animals))
    shares, doubt, inflation = np.zeros((3, animals))
    for response, name in GAINS.items():
        fits, functions = np.full_like(strength, np.nan), np.full((BLOCKS + 1, 2), np.nan)
        weight = np.zeros(animals)
        if response in gains:
            found, share = gains[response], yardsticks[response].evidence
            scale = _to_lasting(found.prompt, yardsticks[response].prompt)[:, None]
            fits[..., found.others] = scale * found.pairs, scale * found.older
            functions = scale * found.functions
            told = asked[response][found.others] * len(stretch) if asked else found.information
            weight[found.others] = told / yardsticks[response].variance
            strength += share * np.nan_to_num(fits)
            shares[found.others] += share
            inflation[found.others] += share * found.inflation
            doubt[found.others] += share**2 / weight[found.others]
        pairs |= jackknifed(name, fits[0], weight) | jackknifed(name + OLDER, fits[1], weight)
        for k, function in enumerate(FUNCTIONS[response]):
            own |= jackknifed(function, functions[:, [k]], weight.sum(keepdims=True))
    tested = shares > 0
    strength /= np.where(tested, shares, np.nan)
    pairs["inflation"] = inflation / np.where(tested, shares, np.nan)
    weight = shares**2 / np.where(tested, doubt, 1)
    for name, fits in zip(("strength", "strength" + OLDER), strength, strict=True):
        pairs |= jackknifed(name, fits, weight)
    pairs |= {HEEDED + part: pairs["strength" + part] for part in PARTS}
    heeds = strength[0][:, tested] @ weight[tested] / (weight.sum() if tested.any() else np.nan)
    own |= jackknifed("heeds", heeds[:, None], weight.sum(keepdims=True))
    return {name: np.delete(column, focal) for name, column in pairs.items()}, own


def _to_lasting(own: np.ndarray, usual: float) -> np.ndarray:
    """Tracking noise makes more of a response show at once, and most in slow animals.

    The factor levels off smoothly, as the jackknife needs.
    """
    ratio = max(usual, LEAST_PROMPTNESS) / np.maximum(own, LEAST_PROMPTNESS)
    return MOST_RESCALED ** np.tanh(np.log(ratio) / np.log(MOST_RESCALED))


def stacked(rows: Sequence[Columns]) -> Columns:
    """Join rows that have the same columns."""
    return {name: np.concatenate([each[name] for each in rows]) for name in rows[0]}
