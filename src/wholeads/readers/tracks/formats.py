"""Tables of tracks: one declaration for each format, and which columns hold the positions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from wholeads.readers.tables.names import (
    ANIMAL,
    TIME,
    TRIAL,
    UNITS,
    Aliases,
    Roles,
    find_roles,
    key,
    natural,
)

ROLES = ("frame", "time", "date", "animal", "x", "y", "lon", "lat", "trial")
_NOT_AN_ANIMAL = re.compile(
    r"(?i)(^|[\W\d_])(head|tail|nose|snout|body|centre|center|centroid|ear|min|vel|velocity|acc"
    r"|speed|pos|loc|raw|smooth(ed)?|bbox|heading|dir|err(or)?|px|cm|mm)($|[\W\d_])"
)
Points = dict[str, tuple[int, int]]


@dataclass(frozen=True)
class Format:
    """`marks` are the keys that identify it. `roles` replace those of the plain table."""

    name: str
    marks: str
    roles: Aliases
    y_down: bool = True
    unit: str = "px"
    slots: bool = True
    utc: bool = False


PLAIN = Format(
    "plain table",
    "",
    {
        "frame": "frame frames frameidx frameindex framenumber frameno framenum frameid",
        "time": TIME,
        "date": "date",
        "animal": f"{ANIMAL} id identity trackid track name tag tagid",
        "x": "x posx xpos positionx xposition centroidx xcentroid xcoord easting utmeasting",
        "y": "y posy ypos positiony yposition centroidy ycentroid ycoord northing utmnorthing",
        "lon": "lon long longitude lng",
        "lat": "lat latitude",
        "trial": TRIAL,
    },
    y_down=False,
    unit="",
    slots=False,
)
TREX = Format(
    "TRex",
    "frame xwcentroid",
    {"x": "xwcentroid", "y": "ywcentroid", "missing": "missing", "time": "time", "animal": ""},
    unit="",
)
TOXTRAC = Format(
    "ToxTrac", "arena track posx posy label", {"animal": "track", "trial": "arena"}, unit=""
)
IDTRACKERAI = Format("idtracker.ai", "seconds x1 y1", {})
FORMATS = (
    Format(
        "Movebank",
        "timestamp locationlong locationlat",
        {
            "time": "timestamp",
            "animal": "individuallocalidentifier individualid taglocalidentifier",
            "lon": "locationlong",
            "lat": "locationlat",
            "x": "",
            "y": "",
            "visible": "visible",
        },
        y_down=False,
        slots=False,
        utc=True,
    ),
    TREX,
    Format("TRex", "frame x missing", {"missing": "missing", "time": "time"}, unit=""),
    Format(
        "FastTrack", "xbody ybody imagenumber", {"x": "xbody", "y": "ybody", "frame": "imagenumber"}
    ),
    Format("SLEAP", "track frameidx", {"animal": "track"}, slots=False),
    TOXTRAC,
    Format("Tracktor", "frame posx posy id", {}),
    Format("idTracker", "x1 y1 probid1", {}),
    IDTRACKERAI,
    Format("UMATracker", "position x0 y0", {"frame": "position"}),
    PLAIN,
)


def recognise(names: tuple[str, ...], chosen: Mapping[str, str]) -> tuple[Format, Roles]:
    keys = set(map(key, names))
    form = next(form for form in FORMATS if keys >= set(form.marks.split()))
    aliases = {**PLAIN.roles, **form.roles}
    if {"lon", "lat"} & {*chosen}:
        aliases |= {"x": "", "y": ""}
    if "time" in chosen:
        aliases["frame"] = ""
    roles = find_roles(names, aliases, chosen)
    if "time" not in roles and "frame" not in roles and "date" in roles:
        roles["time"] = roles.pop("date")
    if {"x", "y"} <= {*roles}:
        roles.pop("lon", None)
        roles.pop("lat", None)
        # Degrees stay degrees under whatever role they were given.
        if key(names[roles["y"]]) in ("lat", "latitude", "locationlat"):
            roles["lon"], roles["lat"] = roles["x"], roles["y"]
    elif {"lon", "lat"} <= {*roles}:
        roles["x"], roles["y"] = roles["lon"], roles["lat"]
    return form, roles


def point_columns(names: tuple[str, ...]) -> Points:
    """Pairs such as `x1, y1`, `x_anna, y_anna` or `nose.x, nose.y`, under their shared name."""
    found: dict[str, dict[str, int]] = {}
    for index, name in enumerate(names):
        bare = (
            re.sub(rf"[ _]*[(\[_]({'|'.join(UNITS)})[)\]]?$", "", name) if len(name) > 4 else name
        )
        first = re.fullmatch(r"(?i)(?:pos[_.]?)?(x|y)(?:[_. -]+(.+)|(\d+))", bare)
        last = re.fullmatch(r"(?i)(?:(.+?)[_. -]+|(.*\d))(x|y)", bare)
        if first:
            found.setdefault(first[2] or first[3], {}).setdefault(first[1].lower(), index)
        elif last:
            found.setdefault(last[1] or last[2], {}).setdefault(last[3].lower(), index)
    pairs = [name for name in sorted(found, key=natural) if len(found[name]) == 2]
    return {name: (found[name]["x"], found[name]["y"]) for name in pairs}


def are_animals(points: Points) -> bool:
    """Whether pairs of columns are animals, and not the parts or measures of one."""
    return not any(_NOT_AN_ANIMAL.search(name) for name in points)
