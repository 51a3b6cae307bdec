"""A recording and the user's options become a trial."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from wholeads.errors import InputError
from wholeads.names import is_unbroken, name_series
from wholeads.readers import limits
from wholeads.readers.tables.names import METRES, PIXELS
from wholeads.readers.tracks.clock import on_one_clock
from wholeads.readers.tracks.formats import body_points, points_of_one_animal
from wholeads.readers.tracks.geometry import local_projection, moved
from wholeads.readers.tracks.recording import Options, Recording
from wholeads.tracks.data import Arena, Trial

Placing = Callable[[Arena], Arena]


def make_trial(recording: Recording, name: str, options: Options) -> tuple[Trial, str, Placing]:
    """The trial, the unit of its lengths, and what converts an arena in the file's coordinates."""
    where, tracks, log = recording.where, recording.tracks, options.log
    limits.require_at_most(where, len(tracks), limits.ANIMALS_IN_TRIAL, "animals in a trial")
    names = [track.animal for track in tracks]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{where} has two animals named {repeated[0]!r}. Give each its own name.")
    if points := body_points(names):
        raise points_of_one_animal(where, points)
    if not options.unit and not options.scale and _looks_like_degrees(recording):
        raise InputError(
            f"The x and y in {where} look like longitude and latitude. If they are, pass --columns "
            "lon=NAME,lat=NAME. If they are lengths, pass their --unit."
        )
    stretch, unit, scale_origin = _lengths(recording, options)
    y_down = recording.y_down if options.y_axis is None else options.y_axis == "down"
    factors = np.array([stretch, -stretch if y_down else stretch])
    arena, project = options.arena or recording.arena, None
    if recording.geographic:
        known = (track.xy[track.seen] for track in tracks)
        project = local_projection(np.vstack([xy[:: len(xy) // 2000 + 1] for xy in known]))
        for track in tracks:
            track.xy = project(track.xy)
        log.note("Longitude and latitude were projected to metres east and north of their middle.")

    def converted(arena: Arena) -> Arena:
        return moved(arena, lambda xy: (project(xy) if project else xy) * factors, stretch)

    rows_read = [len(track.ticks) + track.left_out.total() for track in tracks]
    positions, fps, fps_origin, start, skips = on_one_clock(recording, options.fps, log)
    positions.reshape(len(positions), -1)[:] *= np.tile(factors, len(tracks))
    unseen = ~(np.isfinite(positions[..., 0]) & np.isfinite(positions[..., 1]))
    positions[unseen] = np.nan
    present = ~unseen.all(axis=0)
    animals = tuple(names[index] for index in np.flatnonzero(present))

    own_length = recording.body_length and recording.body_length * stretch
    origins = {"fps": fps_origin, "scale": scale_origin}
    usual = f"{recording.format} has y pointing {'down' if y_down else 'up'}"
    origins["y_axis"] = "--y-axis" if options.y_axis else usual
    if options.body_length or own_length:
        origins["body_length"] = "--body-length" if options.body_length else "the file"
    if arena:
        origins["arena"] = "--arena" if options.arena else "the file"
    facts = {"fps": "frame rate", "scale": "scale", "body_length": "body length", "arena": "arena"}
    told = (f"{facts[f]} from {origins[f]}" for f in facts if origins.get(f, "none") != "none")
    turned = "y flipped to point up" if y_down else "y taken to point up"
    log.note(f"Trial {{}}: {', '.join(told)}, {turned}.", name)
    if recording.format == "TRex" and not recording.pixel:
        log.note("TRex's size of a pixel is not in {}, so its cm may be uncalibrated.", where)
    reasons = dict.fromkeys(reason for track in tracks for reason in +track.left_out)
    left_out = {f"left_out_{why}": [track.left_out[why] for track in tracks] for why in reasons}
    rows = pd.DataFrame({"rows_read": rows_read, **left_out}, pd.Index(names, name="animal"))
    trial = Trial(
        name,
        animals,
        positions if present.all() else positions[:, present],
        float(fps),
        body_length=options.body_length or own_length,
        arena=arena and converted(arena),
        start=start,
        skips=skips,
        rows=rows,
        origins=origins,
        numbered=recording.slots or (not recording.geographic and _are_slots(animals)),
    )
    return trial, unit, converted


def _lengths(recording: Recording, options: Options) -> tuple[float, str, str]:
    """What to multiply coordinates by, the unit that gives, and where the figure came from."""
    if options.scale is not None:
        if recording.geographic or recording.pixel is None:
            raise InputError(
                f"{recording.where} holds {'degrees' if recording.geographic else 'lengths'}, and "
                "does not say how long a pixel is. Leave out --scale; --unit alone converts."
            )
        return options.scale / recording.pixel, options.unit or "units", "--scale"
    stretch, own = recording.scale or 1.0, "m" if recording.geographic else recording.unit
    origin = "the file" if recording.scale or own in METRES else "none"
    if not options.unit or not own or options.unit == own:
        return stretch, options.unit or own or "units", origin
    if own in METRES and options.unit in METRES:
        return stretch * METRES[own] / METRES[options.unit], options.unit, origin
    if own == "px" and options.unit in PIXELS:
        return stretch, options.unit, origin
    raise InputError(
        f"--unit is {options.unit}, and {recording.where} is in {own}. Pass --scale with the "
        f"{options.unit} in one pixel, or leave out --unit."
    )


def _looks_like_degrees(recording: Recording) -> bool:
    """Dated fixes within a small patch of the globe, far from the origin."""
    if recording.ticks != "dated" or recording.unit or recording.geographic:
        return False
    xy = np.vstack([track.xy[track.seen] for track in recording.tracks])
    low, high = np.percentile(xy, [5, 95], axis=0)
    return bool((np.abs(high) < [180, 90]).all() and 20 * max(high - low) < min(20, max(abs(high))))


def _are_slots(animals: tuple[str, ...]) -> bool:
    """Names that only count, as 1, 2, 3 or track_0, track_1 do."""
    return any(
        not lettered
        and len(places) == len(animals)
        and (is_unbroken(places, lettered) or word.casefold().startswith(("track", "individual")))
        for (word, lettered), places in name_series(animals).items()
    )
