"""The tracks themselves: each trial's paths, and the seconds around each suspect moment."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from wholeads.errors import InputError, require_choice
from wholeads.plots.names import labels, width_in_ems
from wholeads.plots.style import (
    FAINT,
    FOLLOWER,
    INK,
    LEADER,
    axes_or_new,
    bare,
    colour,
    round_length,
    styled,
)
from wholeads.units import CALENDAR

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from wholeads.tracks.sketch import Clip, Sketch

# Points on the sheet.
WIDEST, LARGEST_TILE, TITLE, FOOT, PAD = 540, 300, 9, 9, 5
MOST_IN_KEY = 8


class Stroke(NamedTuple):
    """Complex places, joined or marked in a `style` of Matplotlib's, such as "-" or "o"."""

    places: np.ndarray
    ink: str
    width: float
    style: str = "-"


@dataclass(frozen=True, eq=False)
class Tile:
    """A small drawing with a scale of its own. It shows all of the places in `frame`."""

    title: str
    frame: np.ndarray
    strokes: list[Stroke]


@dataclass(frozen=True, eq=False)
class Sheet:
    """Tiles in rows, above a key from names to colours."""

    tiles: list[Tile]
    unit: str
    key: dict[str, str] = field(default_factory=dict)
    largest: float = LARGEST_TILE

    @property
    def columns(self) -> int:
        """The tiles in a row."""
        tiles = len(self.tiles)
        return tiles if tiles <= 4 else min(int(np.ceil(np.sqrt(1.4 * tiles))), 6)

    @property
    def cell(self) -> tuple[float, float]:
        """The width and height of a tile with its title, in points."""
        side = min(WIDEST / self.columns, self.largest)
        lines = max(tile.title.count("\n") for tile in self.tiles)
        return side, side - 2 * PAD + FOOT + PAD + TITLE * (lines + 1.4)

    @property
    def size(self) -> tuple[float, float]:
        """The width and height of the sheet, in points."""
        rows = -(-len(self.tiles) // self.columns)
        key_rows = -(-len(self.key) // self.keys_in_a_row)
        return self.columns * self.cell[0], rows * self.cell[1] + 14 * key_rows

    @property
    def keys_in_a_row(self) -> int:
        """The entries of the key that fit side by side."""
        entry = 8 * max(map(width_in_ems, self.key), default=0) + 28
        return max(int(self.columns * self.cell[0] // entry), 1)


@styled
def plot_paths(
    sketches: Mapping[str, Sketch],
    trials: Sequence[str] | str | None = None,
    *,
    unit: str = "units",
    ax: Axes | None = None,
) -> Axes:
    """Draw each trial's paths, inside its arena: a full line if given, and dashed if found.

    Parameters
    ----------
    sketches : mapping
        A result's `sketches`.
    trials : str or sequence of str, optional
        The trials to draw. By default, all.
    unit : str
        The unit of length, for the scale bars.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> result = wl.analyse_tracks(wl.simulate.simulate_shoals(trials=2, frames=600, seed=1))
    >>> ax = plot_paths(result.sketches, unit="mm")
    """
    return _plotted(paths_sheet(_chosen(sketches, trials), unit), ax)


@styled
def plot_suspects(
    sketches: Mapping[str, Sketch],
    trials: Sequence[str] | str | None = None,
    *,
    most: int = 24,
    unit: str = "units",
    ax: Axes | None = None,
) -> Axes:
    """Draw the tracker's positions for a few seconds around suspect moments.

    The animal is orange, the other one blue and their neighbours grey. Paths start at a ring and
    are pale until the moment, which a dotted line spans.

    Parameters
    ----------
    sketches : mapping
        A result's `sketches`.
    trials : str or sequence of str, optional
        The trials to take moments from. By default, all.
    most : int
        With more moments than this, some of each kind and trial are drawn.
    unit : str
        The unit of length, for the scale bars.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import wholeads as wl
    >>> from dataclasses import replace
    >>> trial = wl.simulate.simulate_flock(animals=3, frames=500)[0]
    >>> swapped = trial.positions.copy()
    >>> swapped[100:200, :2] = trial.positions[100:200, [1, 0]]
    >>> result = wl.analyse_tracks(wl.Tracks([replace(trial, positions=swapped)]))
    >>> ax = plot_suspects(result.sketches)
    """
    sheet = suspects_sheet(_chosen(sketches, trials), unit, most)
    if not sheet.tiles:
        raise InputError("These trials have no suspect moment to draw.")
    return _plotted(sheet, ax)


def _chosen(sketches: Mapping[str, Sketch], trials: Sequence[str] | str | None) -> list[Sketch]:
    names = [trials] if isinstance(trials, str) else list(trials or sketches)
    for name in names:
        require_choice("trial", name, list(sketches))
    return [sketches[name] for name in names]


def _plotted(sheet: Sheet, ax: Axes | None) -> Axes:
    return draw_sheet(sheet, ax=axes_or_new(ax, (sheet.size[0] / 72, sheet.size[1] / 72)))


def paths_sheet(sketches: Sequence[Sketch], unit: str) -> Sheet:
    """Make a tile of each trial. A name keeps its colour if there are few names in all."""
    names = list(dict.fromkeys(name for sketch in sketches for name in sketch.animals))
    named = len(names) <= MOST_IN_KEY
    titles, tiles = labels(sketch.trial for sketch in sketches), []
    if len(sketches) == 1:
        titles = {sketches[0].trial: " ".join(sketches[0].trial.split())[:60]}
    width = 0.55 if len(sketches) <= 4 else 0.35
    for sketch in sketches:
        strokes = [
            Stroke(path, colour(names.index(name) if named else k % 6), width)
            for k, (name, path) in enumerate(zip(sketch.animals, sketch.paths.T, strict=True))
        ]
        strokes.append(Stroke(sketch.wall, INK, 0.9, "-" if sketch.wall_given else "--"))
        tiles.append(Tile(titles[sketch.trial], np.append(sketch.paths, sketch.wall), strokes))
    key = {text: colour(k) for k, text in enumerate(labels(names).values())} if named else {}
    return Sheet(tiles, unit, key)


def suspects_sheet(sketches: Sequence[Sketch], unit: str, most: int) -> Sheet:
    """Make a tile of each moment, up to `most`, in order of trial and time."""
    from wholeads.tracks.sketch import varied

    clips = [(k, clip) for k, sketch in enumerate(sketches) for clip in sketch.clips]
    moments = pd.DataFrame([(k, clip.kind) for k, clip in clips], columns=["trial", "kind"])
    shown = sorted((clips[row] for row in varied(moments)[:most]), key=lambda x: (x[0], x[1].time))
    trials = labels(sketch.trial for sketch in sketches)
    names = labels(dict.fromkeys(name for _, clip in shown for name in clip.animals))
    tiles = []
    for k, clip in shown:
        who = " and ".join(names[name] for name in clip.animals[: clip.involved])
        where = [trials[sketches[k].trial]] * (len(sketches) > 1)
        title = "\n".join([*where, f"{clip.kind}{_when(clip.time)}", f"{who}: {clip.action}"])
        tiles.append(Tile(title, clip.places[:, : clip.involved].ravel(), _clip_strokes(clip)))
    return Sheet(tiles, unit, largest=150)


def _when(seconds: float) -> str:
    if seconds < CALENDAR:
        return f" at {seconds:,.1f} s"
    return f"\n{pd.Timestamp(seconds, unit='s'):%d %b %H:%M:%S} UTC"


def _clip_strokes(clip: Clip) -> list[Stroke]:
    strokes = [Stroke(path, FAINT, 0.6) for path in clip.places.T[clip.involved :]]
    for path, ink in zip(clip.places.T[: clip.involved], (LEADER, FOLLOWER), strict=False):
        before, after = (part[np.isfinite(part)] for part in np.split(path, [clip.at]))
        strokes += [
            Stroke(before, f"{ink}70", 1.3),
            Stroke(np.append(before[-1:], after[:1]), INK, 0.8, ":"),
            Stroke(after, ink, 1.3),
            Stroke(before[:1], ink, 0.8, "o"),
            Stroke(after[:1], ink, 0.8, "."),
        ]
    return strokes


@styled
def draw_sheet(sheet: Sheet, *, ax: Axes) -> Axes:
    """Draw all tiles on one axes, with one line for each kind of stroke, as axes are slow."""
    from matplotlib.lines import Line2D

    scale, (side, height) = bare(ax, *sheet.size), sheet.cell
    room, merged = side - 2 * PAD, dict[tuple[str, float, str], list[np.ndarray]]()
    for number, tile in enumerate(sheet.tiles):
        row, column = divmod(number, sheet.columns)
        corner = complex(column * side + PAD, sheet.size[1] - (row + 1) * height + FOOT + PAD)
        longest = max(map(width_in_ems, tile.title.split("\n")))
        size = scale * min(7 if sheet.columns > 3 else 8, room / max(longest, 1))
        ax.text(corner.real + room / 2, corner.imag + room + 3, tile.title, size=size, ha="center")
        strokes, bar = _fitted(tile, room)
        for places, *kind in strokes:
            merged.setdefault(tuple(kind), []).append(np.append(corner + places, np.nan))  # type: ignore[arg-type]
        if bar:
            ends = corner - 5j + np.array([0, bar[1], np.nan])
            merged.setdefault((INK, 1.2, "-"), []).append(ends)
            text = f"{bar[0]:,g} {sheet.unit}"
            ax.text(ends[1].real + 3, ends[1].imag, text, size=6 * scale, va="center_baseline")
    for (ink, width, style), parts in merged.items():
        places = np.concatenate(parts)
        marks: dict = {"ms": 3.5 * scale, "mfc": "white" if style == "o" else ink, "mew": width}
        ax.plot(places.real, places.imag, style, color=ink, lw=width * scale, **marks)
    if sheet.key:
        lines = [Line2D([], [], color=ink, lw=2) for ink in sheet.key.values()]
        spacing: dict = {"borderaxespad": 0, "borderpad": 0, "handlelength": 1, "columnspacing": 1}
        ax.legend(lines, sheet.key, loc="lower center", ncols=sheet.keys_in_a_row, **spacing)
    return ax


def _fitted(tile: Tile, room: float) -> tuple[list[Stroke], tuple[float, float] | None]:
    """Scale a tile into a square. Also return a round length, and how long it is drawn."""
    known = tile.frame[np.isfinite(tile.frame)]
    if not len(known):
        return [], None
    low, high = (complex(bound(known.real), bound(known.imag)) for bound in (np.min, np.max))
    span = 1.04 * max((high - low).real, (high - low).imag) or 1.0
    strokes = []
    for stroke in tile.strokes:
        places = (stroke.places - (low + high) / 2) / span
        places[np.fmax(np.abs(places.real), np.abs(places.imag)) > 0.5] = np.nan
        strokes.append(stroke._replace(places=room * (places + 0.5 + 0.5j)))
    length = round_length(span / 3)
    return strokes, (length, room * length / span)
