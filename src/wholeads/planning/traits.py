"""The power of a trait's test, from the errors of its row in `effects.csv`."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from wholeads.effects.slope import FEW
from wholeads.planning.power import score_range, t_power
from wholeads.planning.table import LEVEL, TRAIT, Row, Size, effects_to_plant, significant_digits

# Round effects are planted near these multiples of the pilot's standard error.
ERRORS_PLANTED = (0.5, 1, 1.5, 2.5, 4)
# For an outcome and the multiples of the pilot's count and length: the variance with which an
# animal is measured, over that which the pilot states.
Noise = Callable[[str, int, int], float]


def trait_rows(
    effects: pd.DataFrame, units: Mapping[str, str], size: Size, noise: Noise
) -> Iterator[Row]:
    """Plan each test of a trait on the outcomes in `units`, which gives their units in words.

    The error comes from what the fit leaves, so it holds none of the pilot's own effect, and an
    effect added to the outcomes moves only the estimate.
    """
    known = effects[(effects["question"] == TRAIT) & (effects["error"] > 0)]
    known = known[known["measurement_error"].notna()]
    for _, of_trait in known.groupby("predictor", sort=False):
        for outcome, unit in units.items():
            for _, test in of_trait[of_trait["outcome"] == outcome].iterrows():
                yield from _one_test(test, unit, size, partial(noise, outcome))


def _one_test(
    test: pd.Series, unit: str, size: Size, noise: Callable[[int, int], float]
) -> Iterator[Row]:
    of_number = pd.isna(test["level"])
    about = {
        "question": TRAIT,
        "pilot_found": test["p"] <= LEVEL,
        **test[["predictor", "outcome", "level", "versus"]].to_dict(),
        "effect_unit": f"{unit} per unit of the trait" if of_number else f"difference in {unit}",
    }
    # The pilot's variance, and the upper and lower ends of its 95% interval.
    total = (test["error"] / np.append(1, score_range(test["freedom"]))) ** 2
    measured = test["measurement_error"] ** 2 * noise(1, 1)
    # Less scatter than measurement alone makes is luck, except at the hopeful end of the range.
    total[:2] = np.maximum(total[:2], measured)
    measured = np.minimum(measured, total)
    usual = (significant_digits(each * total[0] ** 0.5, 1) for each in ERRORS_PLANTED)
    for effect, as_in_pilot in effects_to_plant(usual, test["estimate"]).items():
        for more, longer, sizes in size.grid():
            variance = (total - measured + measured * noise(more, longer) / noise(1, 1)) / more
            freedom = more * (test["freedom"] + 1) - 1
            # Few units allow too few relabellings: n pairs give no p below 2 / 2^n.
            too_few = test["note"] == FEW and (more == 1 or 0.5**freedom > LEVEL)
            power, low, high = t_power(effect / np.sqrt(variance), freedom) * (not too_few)
            planted = {"effect": effect, "as_in_pilot": as_in_pilot}
            yield about | sizes | planted | {"power": power, "power_low": low, "power_high": high}
