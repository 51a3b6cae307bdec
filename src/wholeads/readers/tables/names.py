"""Column names: what they mean however they are spelled, and which column plays which role."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from wholeads.errors import InputError
from wholeads.units import SECONDS_IN

METRES = {"um": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3}
PIXELS = ("px", "pixel", "pixels")
UNITS = {*SECONDS_IN, *METRES, *PIXELS, "deg", "frames", "local"}
_ZONE = re.compile(r"(?:(?<![a-z])|(?=utc$))(?:utc|gmt)(?![a-z])\s*([+-]\d\d?(?::?\d\d)?)?")

# The usual names of each role, as keys, best first.
TAG = "transmitter tag tagid acoustictagid transmitterid fullid tagcode pittag pit rfid signal"
ANIMAL = (
    "animal animalid animalname individual individualid fishid fish birdid bird sharkid ind indiv "
    "subject subjectid"
)
STATION = "station stationname stationid stationno feeder feederid loggerid logger site siteid"
RECEIVER = "receiver receiverid receiversn receiverserial receivername antenna reader"
TIME = "datetime dateandtime timestamp detectiontime time t seconds"
TRIAL = "trial trialid trialname"

Roles = dict[str, int]
Aliases = Mapping[str, str]


def aliases(text: str) -> Aliases:
    """Read "x=posx xpos, y=posy": the keys of each role, best first. A later entry overrules."""
    return {role: keys for role, _, keys in (p.partition("=") for p in text.split(", ") if p)}


def dated_keys(words: str, vague: str) -> str:
    """Keys such as `startdate` and `datein`. A `vague` word alone may head places or remarks."""
    kinds = ("datetime", "timestamp", "date", "time")
    pairs = [f"{w}{kind} {kind}{w}" for w in f"{words} {vague}".split() for kind in kinds]
    return " ".join([words, *pairs])


@dataclass(frozen=True)
class Format:
    """A kind of table. `marks` are patterns of the keys that identify it, and `roles` aliases."""

    name: str
    marks: str
    roles: str = ""
    utc: bool = False

    def fits(self, names: Sequence[str]) -> bool:
        keys = "\n".join(map(key, names))
        return all(re.search(f"(?m)^({mark})$", keys) for mark in self.marks.split())


@lru_cache(maxsize=4096)
def _parts(name: str) -> tuple[str, str]:
    text = _ZONE.sub(" ", unicodedata.normalize("NFKC", name).casefold())
    # A long bracket is an instruction, as in OTN's forms.
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=.)\([^)]{14,}\)", " ", text))
    unit = words.pop() if len(words) > 1 and words[-1] in UNITS else ""
    return "".join(words), unit


def key(name: str) -> str:
    """The name without case, punctuation, unit or zone: `Time (UTC)` and `time_s` give `time`."""
    return _parts(name)[0]


def unit_of(name: str) -> str:
    unit = _parts(name)[1] or ("s" if key(name) == "seconds" else "")
    return "px" if unit in PIXELS else unit


def zone_of(name: str) -> str | None:
    """The offset from UTC that a name states, as in `+02:00`."""
    found = _ZONE.search(name.casefold())
    return found and (found[1] or "+0")


def natural(name: str) -> tuple[list[str], str]:
    """A sort key that puts fish2 before fish10."""
    return [part.rjust(30) if part.isdigit() else part for part in re.split(r"(\d+)", name)], name


def parse_columns(columns: str | Aliases | None, roles: Collection[str]) -> dict[str, str]:
    """Read --columns into role -> name."""
    if isinstance(columns, str):
        pairs = [part.partition("=")[::2] for part in re.split(r",(?=\s*\w+\s*=)", columns)]
    else:
        pairs = list((columns or {}).items())
    chosen = {role.strip().lower(): str(name).strip() for role, name in pairs if role or name}
    for role, name in chosen.items():
        if role not in roles or not name:
            raise InputError(
                f"--columns has '{role}={name}'. Write role=name, with commas between, for the "
                f"roles {', '.join(roles)}."
            )
    return chosen


def find_column(names: Sequence[str], wanted: str) -> int | None:
    """The column that a user means: by its exact name, its number or its key."""
    if wanted in names:
        return names.index(wanted)
    if wanted.isdecimal():
        return int(wanted) - 1 if 0 < int(wanted) <= len(names) else None
    same = [index for index, name in enumerate(names) if key(name) == key(wanted)]
    return min(same, key=lambda i: names[i].casefold() != wanted.casefold(), default=None)


def find_roles(names: Sequence[str], usual: str, chosen: Aliases | None = None) -> Roles:
    """Give each role its column: the chosen one if any, or else the first alias present.

    A chosen column that is absent leaves its role empty. No column gets two roles by alias.
    """
    chosen = dict(chosen or {})
    if "+" in chosen.get("time", "") and chosen["time"] not in names:
        chosen["date"], chosen["time"] = map(str.strip, chosen["time"].split("+", 1))
    found = {role: find_column(names, name) for role, name in chosen.items()}
    roles = {role: index for role, index in found.items() if index is not None}
    by_key: dict[str, int] = {}
    for index in sorted(range(len(names)), key=lambda i: zone_of(names[i]) is None):
        if index not in roles.values():
            by_key.setdefault(key(names[index]), index)
    for role, keys in aliases(usual).items():
        present = [alias for alias in keys.split() if alias in by_key]
        if present and role not in chosen:
            roles[role] = by_key.pop(present[0])
    return roles


def vocabulary(chosen: Mapping[str, str], *texts: str) -> frozenset[str]:
    """Every key that marks a row as the header."""
    words = {key(part) for name in chosen.values() for part in (name, *name.split("+"))}
    words.update(*(keys.split() for text in texts for keys in aliases(text).values()))
    return frozenset(word for word in words if word and not word.isdigit())
