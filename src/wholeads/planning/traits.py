"""The power of a trait's test, from the errors of its row in `effects.csv`."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from wholeads.effects.slope import FEW
from wholeads.planning.power import TAILS, t_power
from wholeads.planning.table import LEVEL, TRAIT, Row, Size, effects_to_plant, significant_digits

# Round effects are planted near these multiples of the pilot's standard error.
ERRORS_PLANTED = (0.5, 1, 1.5, 2.5, 4)
# The shares of belief at which power is worked out: the ends of the range, and then even steps.
BELIEFS = np.append(TAILS, (np.arange(12) + 0.5) / 12)
MEASUREMENTS, STEPS, FARTHEST = 16, 64, 1e-5
# For an outcome and the multiples of the pilot's count and length: the variance with which an
# animal is measured, over that which the pilot states.
Noise = Callable[[str, int, int], float]


def trait_rows(
    effects: pd.DataFrame, units: Mapping[str, str], size: Size, noise: Noise
) -> Iterator[Row]:
    """Plan each test of a trait on the outcomes in `units`, which gives their units in words.

    The error comes from what the fit leaves, so it holds none of the pilot's own effect, and an
    effect added to the outcomes moves only the estimate. An effect must also stand clear of any
    `doubt`, an error that no larger study shrinks.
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
    measured = test["measurement_error"] ** 2 * noise(1, 1)
    between, within, belief = _likely_parts(test["error"] ** 2, measured, test["freedom"])

    def errors(more: int, longer: int) -> np.ndarray:
        variance = (between + within * noise(more, longer) / noise(1, 1)) / more
        order = np.argsort(variance)
        return np.sqrt(np.interp(BELIEFS, (belief[order]).cumsum(), variance[order]))

    grid = [(more, errors(more, longer), sizes) for more, longer, sizes in size.grid()]
    doubt = test.get("doubt", 0)
    error = np.hypot(max(test["error"], measured**0.5), doubt)
    usual = (significant_digits(each * error, 1) for each in ERRORS_PLANTED)
    for effect, as_in_pilot in effects_to_plant(usual, test["estimate"]).items():
        for more, likely, sizes in grid:
            freedom = more * (test["freedom"] + 1) - 1
            # Few units allow too few relabellings: n pairs give no p below 2 / 2^n.
            too_few = test["note"] == FEW and (more == 1 or 0.5**freedom > LEVEL)
            beyond = effect + special.ndtri(LEVEL / 2) * np.hypot(likely, doubt)
            both = np.minimum(t_power(effect / likely, freedom), special.ndtr(beyond / likely))
            high, low, *power = both * (not too_few)
            powers = {"power": np.mean(power), "power_low": low, "power_high": high}
            yield about | sizes | {"effect": effect, "as_in_pilot": as_in_pilot} | powers


def _likely_parts(variance: float, measured: float, freedom: float) -> tuple[np.ndarray, ...]:
    """Return values of the variance between animals and of measurement, and the belief in each.

    The pilot's `variance` is their sum times a chi-square. Each unit's own error tells of
    measurement twice as well. The prior is the reference one for a random effect, which is even in
    the inverse hyperbolic cosine of the whole error over that of measurement.
    """
    shares, told = (np.arange(MEASUREMENTS) + 0.5) / MEASUREMENTS, 2 * (freedom + 1)
    within = max(measured, 1e-12 * variance) * told / special.chdtri(told, shares)[:, None]
    least, most = freedom / special.chdtri(freedom, [FARTHEST, 1 - FARTHEST])
    first, last = np.arccosh(
        np.sqrt([(least * variance / within).clip(1), most * (variance / within).clip(1)])
    )
    whole = within * np.cosh(first + (last - first) * (np.arange(STEPS) + 0.5) / STEPS) ** 2
    belief = special.softmax(
        np.log(last - first) - freedom / 2 * (np.log(whole) + variance / whole)
    )
    return (whole - within).ravel(), within.repeat(STEPS), belief.ravel()
