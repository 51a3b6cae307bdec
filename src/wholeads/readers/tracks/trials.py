"""A recording and the user's options become a trial."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wholeads.errors import InputError, require_choice, require_positive
from wholeads.readers import limits
from wholeads.readers.log import Log
from wholeads.readers.tables.names import METRES, PIXELS
from wholeads.readers.tracks.clock import on_one_clock
from wholeads.readers.tracks.geometry import local_projection, moved
from wholeads.readers.tracks.recording import Recording, Track
from wholeads.tracks.data import Arena, Trial


@dataclass(frozen=True)
class Overrides:
    """The options that take the place of what a file says."""

    fps: float | None
    scale: float | None
    unit: str | None
    y_axis: str | None
    body_length: float | None
    arena: Arena | None

    def __post_init__(self) -> None:
        require_positive("--fps", self.fps)
        require_positive("--scale", self.scale)
        require_positive("--body-length", self.body_length)
        if self.y_axis is not None:
            require_choice("--y-axis", self.y_axis, ("up", "down"))


def make_trial(recording: Recording, name: str, options: Overrides, log: Log) -> tuple[Trial, str]:
    """The trial, and the unit of its lengths."""
    where, tracks = recording.where, recording.tracks
    limits.require_at_most(where, len(tracks), limits.ANIMALS_IN_TRIAL, "animals in a trial")
    repeated = [name for name, count in Counter(t.animal for t in tracks).items() if count > 1]
    if repeated:
        raise InputError(f"{where} has two animals named {repeated[0]!r}. Give each its own name.")
    if not options.unit and not options.scale and _looks_like_degrees(recording):
        raise InputError(
            f"The x and y in {where} look like longitude and latitude. If they are, pass --columns "
            "lon=NAME,lat=NAME. If they are lengths, pass their --unit."
        )
    stretch, unit, scale_origin = _lengths(recording, options)
    y_down = recording.y_down if options.y_axis is None else options.y_axis == "down"
    factors = np.array([stretch, -stretch if y_down else stretch])
    arena = options.arena or recording.arena
    if recording.geographic:
        known = (track.xy[track.seen] for track in tracks)
        project = local_projection(np.vstack([xy[:: len(xy) // 2000 + 1] for xy in known]))
        recording = replace(recording, tracks=[replace(t, xy=project(t.xy)) for t in tracks])
        arena = arena and moved(arena, project, 1)
        log.note("Longitude and latitude were projected to metres east and north of their middle.")
    clocked = on_one_clock(recording, options.fps, log)
    positions = clocked.positions
    positions *= factors
    unseen = ~(np.isfinite(positions[..., 0]) & np.isfinite(positions[..., 1]))
    positions[unseen] = np.nan
    present = ~unseen.all(axis=0)
    animals = tuple(track.animal for track, kept in zip(tracks, present, strict=True) if kept)

    own_length = recording.body_length and recording.body_length * stretch
    origins = {"fps": clocked.fps_origin, "scale": scale_origin}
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
    if recording.format == "TRex" and not recording.unit:
        log.note("TRex's size of a pixel is not in {}, so its lengths have no sure unit.", where)
    trial = Trial(
        name,
        animals,
        positions if present.all() else positions[:, present],
        float(clocked.fps),
        body_length=options.body_length or own_length,
        arena=arena and moved(arena, lambda points: points * factors, stretch),
        start=float(clocked.start),
        rows=_row_counts(tracks, clocked.left_out),
        origins=origins,
        numbered=recording.slots or (not recording.geographic and _are_slots(animals)),
    )
    return trial, unit


def _row_counts(tracks: list[Track], left_out: list[Counter[str]]) -> pd.DataFrame:
    rows = pd.DataFrame(left_out, pd.Index([track.animal for track in tracks], name="animal"))
    rows = rows.loc[:, rows.any()].fillna(0).astype(int).add_prefix("left_out_")
    rows.insert(0, "rows_read", [len(t.ticks) + sum(t.left_out.values()) for t in tracks])
    return rows


def _lengths(recording: Recording, options: Overrides) -> tuple[float, str, str]:
    """What to multiply coordinates by, the unit that gives, and where the figure came from."""
    if recording.geographic and options.scale is not None:
        raise InputError(
            f"{recording.where} holds degrees, which have no pixels. Leave out --scale."
        )
    if options.scale is not None:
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
    parts = [re.fullmatch(r"([^\W\d]*[ -]?)(\d+)", name) for name in animals]
    found = [part for part in parts if part]
    numbers = sorted(int(part[2]) for part in found)
    if not found or len(found) < len(parts) or len({part[1] for part in found}) > 1:
        return False
    counts = numbers[0] <= 1 and numbers[-1] - numbers[0] == len(numbers) - 1
    return counts or found[0][1].casefold().startswith(("track", "individual"))
