"""The one error that users are meant to see, and the checks on options that raise it."""

from collections.abc import Collection


class InputError(ValueError):
    """Bad input. The message names the file, the value and the remedy.

    Attributes
    ----------
    args : tuple of str
        The message alone, as for any `ValueError`.

    Examples
    --------
    >>> import wholeads as wl
    >>> wl.Executor(threads=0)
    Traceback (most recent call last):
    wholeads.errors.InputError: threads is 0. Give a number above 0.
    """


def require_positive(
    option: str, value: float | None, least: float = 1e-30, most: float = 1e30
) -> None:
    """Refuse a value that is given and out of range. Within the default, powers stay finite."""
    if value is not None and not least <= value <= most:
        limit = f", from {least:g} to {most:g}" * bool(value > 0)
        raise InputError(f"{option} is {value}. Give a number above 0{limit}.")


def require_choice(option: str, value: str, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices."""
    if value not in choices:
        raise InputError(f"{option} is {value!r}. Choose one of: {', '.join(choices)}.")
