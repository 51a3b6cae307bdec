"""What each option of the two analyses means: the one source of `--help` and of `help()`."""

import textwrap
from collections.abc import Mapping
from typing import NamedTuple


class Option(NamedTuple):
    """`default` is in words, and is empty where the parameter's own value says it."""

    metavar: str
    kind: str
    text: str
    default: str = ""


_SHARED = {
    "method": Option("default|published", "str", "Use 'published' to compare with papers."),
    "resamples": Option("N", "int", "Number of resamples for each test that needs them.", "10,000"),
    "seed": Option("N", "int", "Seed of all random draws."),
    "executor": Option("", "Executor", "Where the work runs.", "all cores"),
}
_DURATION = "str or float"
_TIME, _TABLE = "str, float or datetime", "path or DataFrame"
_QUESTIONS = {
    "start": Option(
        "TIME", _TIME, "Use only the time from here: a date, or 90, 5min or 1:30.", "all"
    ),
    "end": Option("TIME", _TIME, "Use only the time up to here. A date includes its day.", "all"),
    "periods": Option("FILE", _TABLE, "Periods to compare, as period, start and end.", "none"),
    "dyads": Option(
        "FILE", _TABLE, "What is known of pairs, after the columns animal and other.", "none"
    ),
    "plan": Option("", "bool", "Take this run as a pilot, and give power by size of study.", "off"),
}
TRACKS = {
    "compare": Option(
        "NAME,...",
        "str or sequence of str",
        "Traits to test, each given the others. The maps are compared by the first.",
        "leaders with followers",
    ),
    "radius": Option(
        "R",
        "float",
        "Reach of the maps, in the unit of length.",
        "4 body lengths, or from the data",
    ),
    "bin_width": Option("W", "float", "Width of a bin, in the unit of length.", "0.16 radius"),
    "bin_step": Option("S", "float", "Step between bins, in the unit of length.", "width / 4"),
    "max_lag": Option("SECONDS", "float", "Longest delay looked for, in seconds.", "from the data"),
    "neighbours": Option("K", "int", "Use only this many nearest neighbours.", "all"),
    "maps": Option(
        "QUANTITY:VARIABLES",
        "sequence of str or CustomMap",
        "Further maps, such as turning_force:x,y.",
        "none",
    ),
    "repeatability": Option("", "bool", "Repeat the tests 15 times.", "off"),
    "alpha": Option("P", "float", "Level for adjusted p-values."),
    **_QUESTIONS,
    **_SHARED,
}
DETECTIONS = {
    "traits": Option(
        "NAME,...",
        "str or sequence of str",
        "Traits to test. A number is cut at its median, or as in length:60.",
        "sex, species, size and the like",
    ),
    "visit_gap": Option(
        "TIME",
        _DURATION,
        "Silence that ends a visit, in seconds or as in 30min.",
        "from how tags are read",
    ),
    "max_lag": Option(
        "TIME",
        _DURATION,
        "Longest lag that counts as following, in seconds or as in 2h.",
        "1h, less in short records",
    ),
    "cycle": Option(
        "TIME|none",
        _DURATION,
        "Period of the routines, in seconds or as in 12.42h.",
        "the day or the tide",
    ),
    "scheme": Option("global|pair|gaps", "str", "What 'published' reshuffles."),
    "alpha": Option("P", "float", "False discovery rate.", "0.05; p <= 0.002 if published"),
    **_QUESTIONS,
    **_SHARED,
}


def parameter_lines(options: Mapping[str, Option], defaults: Mapping[str, object]) -> str:
    """Write the entries of a numpydoc section, in the order of the signature's `defaults`."""
    entries = []
    for name, value in defaults.items():
        option = options[name]
        text = f"{option.text} Default: {option.default or repr(value)}."
        entries.append(
            f"{name} : {option.kind}, optional\n{textwrap.indent(textwrap.fill(text, 84), '    ')}"
        )
    return "\n".join(entries)
