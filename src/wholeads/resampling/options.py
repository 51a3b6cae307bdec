"""The options that every test shares."""

from wholeads.errors import InputError, require_choice

METHODS = ("default", "published")
RESAMPLES, MAX_RESAMPLES = 10_000, 10_000_000


def check_test_options(
    *, seed: int, resamples: int | None, alpha: float | None = None, method: str = "default"
) -> None:
    """Refuse a seed, number of resamples, level or method that no test can use."""
    require_choice("--method", method, METHODS)
    if seed < 0:
        raise InputError(f"--seed is {seed}. Give a whole number, 0 or above.")
    if resamples is not None and not 1 <= resamples <= MAX_RESAMPLES:
        raise InputError(f"--resamples is {resamples}. Give a number from 1 to {MAX_RESAMPLES:,}.")
    if alpha is not None and not 0 < alpha < 1:
        raise InputError(f"--alpha is {alpha}. Give a level between 0 and 1, such as 0.05.")
