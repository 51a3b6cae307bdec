"""Numbers and lists as they read in a sentence."""

import math
from collections.abc import Callable, Iterable, Sequence

from wholeads.resampling.pvalues import share_interval
from wholeads.units import DAY, HOUR, MINUTE

SCHAERF = (
    "Schaerf TM, Herbert-Read JE, Ward AJW (2021). A statistical method for identifying different "
    "rules of interaction between individuals in moving animal groups. J R Soc Interface 18: "
    "20200925. doi:10.1098/rsif.2020.0925."
)
FERNANDEZ_GRACIA = (
    "Fernández-Gracia J, Rodríguez JP, Peel LR, Klemm K, Meekan MG, Eguíluz VM (2025). "
    "Inferring leader-follower behavior from presence data in the marine environment: a case study "
    "on reef manta rays. PLOS Complex Systems. Preprint: arXiv:2412.03990."
)
BENJAMINI_HOCHBERG = (
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. J R Stat Soc B 57: 289-300."
)
SEXES = {"f": "female", "m": "male"}
NOUNS = {"female", "male", "leader", "follower", "adult", "juvenile"}
NEED_A_TRAIT = {"yes", "true", "false", "high", "medium", "low", "none", "other"}


def count(number: int, noun: str, plural: str = "") -> str:
    """Write "1 pair" or "1,200 pairs"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def out_of(hits: int, total: int, noun: str) -> str:
    """Write "3 of 6 pairs", "all 6 pairs", "none of 6 pairs" or "the only pair"."""
    if hits == total:
        return f"the only {noun}" if total == 1 else f"all {count(total, noun)}"
    return f"{f'{hits:,}' if hits else 'none'} of {count(total, noun)}"


def listed(items: Iterable[object], most: int = 5) -> str:
    """Write "a, b and c", ending in "and 4 more" past `most` items, if that is shorter."""
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def reading_notes(notes: Sequence[str], most: int = 20) -> list[str]:
    """Return what the reader assumed and passed over, pointing to `run.json` past `most`."""
    rest = [f"run.json has {count(len(notes) - most, 'more note')}."] if len(notes) > most else []
    return [*notes[:most], *rest]


def named(name: str, noun: str = "animal") -> str:
    """Write "animal 3" for a name that would pass for a number or a word, and "fish3" as it is."""
    return f"{noun} {name}" if len(name) == 1 or (name.isdigit() and len(name) < 5) else name


def animals_of(trait: str, level: str) -> str:
    """Write a category as "females", "bold animals" or "animals with dose = 2"."""
    if level.lower() in NOUNS or (trait.lower() == "sex" and level.lower() in SEXES):
        return f"{SEXES.get(level.lower(), level.lower())}s"
    if "species" in trait.lower():
        return f"animals of the species {level}"
    if level.startswith(f"{trait} "):
        return f"animals with {level}"
    if level.replace(" ", "").isalpha() and len(level) > 2 and level.lower() not in NEED_A_TRAIT:
        return f"{level} animals"
    return f"animals with {trait} = {level}"


def capital(text: str) -> str:
    """Start a sentence, unless it starts with a name such as pH or s1."""
    word = text.partition(" ")[0]
    return text[0].upper() + text[1:] if word.isalpha() and word.islower() else text


def in_trial(name: str) -> str:
    """Write "in trial Monday", but not "in trial trial2"."""
    return f"in {name}" if name.lower().startswith("trial") else f"in trial {name}"


def p_text(p: float) -> str:
    """Write "p = 0.012", and no more digits than anyone will quote."""
    return "p < 0.0001" if float(f"{p:.2g}") < 1e-4 else f"p = {p:.2g}"


def percent(share: float) -> str:
    """Write a share as a percentage, with a decimal if it is small."""
    return f"{share:.1%}" if 0 < abs(share) < 0.095 else f"{share:.0%}"


def duration(seconds: float) -> str:
    """Write a length of time in the unit that suits it."""
    for unit, length in (("days", DAY), ("h", HOUR), ("min", MINUTE)):
        if abs(seconds) >= 2 * length:
            return f"{seconds / length:.3g} {unit}"
    return f"{seconds:.3g} s"


def rounded(value: float) -> str:
    """Write a number with two significant digits and no exponent."""
    short = float(f"{value:.2g}")
    if not short or not math.isfinite(short):
        return f"{abs(short):g}"
    return f"{short:,.{max(1 - math.floor(math.log10(abs(short))), 0)}f}"


def interval(low: float, high: float, write: Callable[[float], str] = rounded) -> str:
    """Write "95% interval 0.80 to 0.92"."""
    return f"95% interval {write(low)} to {write(high)}"


def votes(hits: int, trials: int, test: str) -> str:
    """Write "in 12 of 14 trials (95% interval 57% to 98%; p = 0.013)"."""
    low, high = map(float, share_interval(hits, trials))
    return f"in {hits:,} of {count(trials, 'trial')} ({interval(low, high, percent)}; {test})"
