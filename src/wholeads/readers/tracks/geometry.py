"""From a file's coordinates to lengths with y pointing up."""

from collections.abc import Callable

import numpy as np

from wholeads.errors import InputError
from wholeads.readers import limits
from wholeads.tracks.data import Arena, Circle, Polygon

# WGS 84.
EQUATOR_METRES = 6_378_137.0
ECCENTRICITY_SQUARED = 6.69437999014e-3

Transform = Callable[[np.ndarray], np.ndarray]


def parse_arena(arena: Arena | str, option: str = "--arena") -> Arena:
    """Read "circle:x,y,radius" or "polygon:x1,y1,x2,y2,..."."""
    if isinstance(arena, Circle | Polygon):
        return arena
    shape, _, listed = str(arena).lower().partition(":")
    try:
        values = np.array(listed.replace(",", " ").split(), float)
    except ValueError:
        values = np.zeros(0)
    if (np.abs(values) <= limits.COORDINATE).all():
        if shape.strip() == "circle" and len(values) == 3 and values[2] > 0:
            return Circle(*values.tolist())
        if shape.strip() == "polygon" and len(values) >= 6 and len(values) % 2 == 0:
            corners = values.reshape(-1, 2)
            if np.linalg.matrix_rank(corners - corners[0]) < 2:
                raise InputError(f"{option} is {arena!r}, whose corners lie on one line. Add one.")
            return Polygon(tuple(map(tuple, corners.tolist())))
    raise InputError(
        f"{option} is {arena!r}. Write circle:x,y,radius or polygon:x1,y1,x2,y2,x3,y3 and so on, "
        f"in the file's own coordinates, up to the limit of {limits.COORDINATE:g}."
    )


def moved(arena: Arena, transform: Transform, stretch: float) -> Arena:
    if isinstance(arena, Circle):
        x, y = transform(np.array([[arena.x, arena.y]], float))[0].tolist()
        return Circle(x, y, arena.radius * stretch)
    return Polygon(tuple(map(tuple, transform(np.array(arena.corners, float)).tolist())))


def local_projection(degrees: np.ndarray) -> Transform:
    """Longitude and latitude to metres east and north, on the plane that touches their middle."""
    centre = np.median(_earth_centred(degrees), axis=0)
    longitude = np.arctan2(centre[1], centre[0])
    latitude = np.arctan2(centre[2], (1 - ECCENTRICITY_SQUARED) * np.hypot(centre[0], centre[1]))
    sine, cosine = np.sin(longitude), np.cos(longitude)
    east = [-sine, cosine, 0]
    north = [-np.sin(latitude) * cosine, -np.sin(latitude) * sine, np.cos(latitude)]
    return lambda points: (_earth_centred(points) - centre) @ np.array([east, north]).T


def _earth_centred(degrees: np.ndarray) -> np.ndarray:
    longitude, latitude = np.radians(degrees).T
    normal = EQUATOR_METRES / np.sqrt(1 - ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    across, up = normal * np.cos(latitude), normal * (1 - ECCENTRICITY_SQUARED) * np.sin(latitude)
    return np.column_stack([across * np.cos(longitude), across * np.sin(longitude), up])
