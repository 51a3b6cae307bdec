"""The options of a track analysis, with defaults taken from the data."""

from dataclasses import dataclass

import numpy as np

from wholeads.errors import InputError, require_choice, require_positive
from wholeads.resampling.options import METHODS
from wholeads.tracks.data import Trial, in_company
from wholeads.tracks.maps.bins import Bins

BODY_LENGTHS, NEAREST_DISTANCES = 4, 4
# The paper's bins are 16 wide and 4 apart within a radius of 100.
WIDTH_SHARE, STEPS_IN_WIDTH = 0.16, 4
MAX_ANIMALS = 2_000
FRAMES_GLANCED, PAIRS_GLANCED = 501, 200_000


@dataclass(frozen=True)
class Glance:
    """What a trial shows at first sight. A length or speed that it cannot give is NaN."""

    frames: int
    body_length: float
    spacing: float
    speed: float
    walls: bool


@dataclass(frozen=True)
class TrackSettings:
    """The options as resolved. Lengths are in `unit`, and `radius_from` says who chose it."""

    method: str
    unit: str
    radius: float
    radius_from: str
    bin_width: float
    bin_step: float
    neighbours: int | None
    typical_speed: float

    @property
    def bins(self) -> Bins:
        """The bins of x and of y."""
        return Bins(-self.radius, self.radius, self.bin_width, self.bin_step)


def glance(trial: Trial) -> Glance:
    """Measure a trial on evenly spaced frames, in ways that turning the arena does not change."""
    frames, animals = np.flatnonzero(in_company(trial)), len(trial.animals)
    if animals > MAX_ANIMALS:
        raise InputError(
            f"Trial {trial.name} has {animals:,} tracks, and the limit is {MAX_ANIMALS:,}. If they "
            "are fragments, join them in the tracker."
        )
    count = min(FRAMES_GLANCED, len(frames))
    chosen = frames[np.linspace(0, len(frames) - 1, count).round().astype(int)]
    points = trial.positions.view(complex)[..., 0]
    few = points[chosen[:: max(count * animals**2 // PAIRS_GLANCED, 1)]]
    with np.errstate(invalid="ignore"):
        steps = np.abs(points[np.minimum(chosen + 1, len(points) - 1)] - points[chosen])
        apart = np.abs(few[:, :, None] - few[:, None, :])
    apart[~(apart > 0)] = np.inf
    # Animals that keep apart in a small arena would otherwise get a map larger than the arena.
    spacing = min(
        NEAREST_DISTANCES * _quantile(apart.min(axis=2, initial=np.inf), 0.5), _quantile(apart, 0.9)
    )
    speed = _quantile(steps[steps > 0], 0.75) * trial.fps
    body, walls = trial.body_length or np.nan, trial.arena is not None
    return Glance(len(frames), body, spacing, speed, walls)


def check_options(
    method: str, radius: float | None, width: float | None, step: float | None, nearest: int | None
) -> None:
    """Refuse options that no data could make sense of."""
    require_choice("--method", method, METHODS)
    for option, value in {"--radius": radius, "--bin-width": width, "--bin-step": step}.items():
        require_positive(option, value)
    if nearest is not None and (nearest < 1 or nearest != int(nearest)):
        raise InputError(f"--neighbours is {nearest}. Give a whole number, 1 or above.")


def resolve(
    glances: list[Glance],
    unit: str,
    method: str,
    radius: float | None,
    width: float | None,
    step: float | None,
    nearest: int | None,
) -> TrackSettings:
    """Fill in the options that were not given."""
    body, spacing, speed = (
        _quantile(np.array([getattr(each, name) for each in glances]), 0.5)
        for name in ("body_length", "spacing", "speed")
    )
    if np.isnan(spacing):
        raise InputError(
            "No trial has a frame with two animals in different places. Give tracks of two animals "
            "or more that were recorded together."
        )
    origin = "as given"
    if radius is None:
        radius, origin = _default_radius(body, spacing)
    if width is None:
        width = max(float(f"{WIDTH_SHARE * radius:.12g}"), step or 0)
    step = width / STEPS_IN_WIDTH if step is None else step
    if step > width:
        raise InputError(
            f"--bin-step is {step:g} and --bin-width only {width:g}, which leaves gaps between the "
            "bins. Give a step no larger than the width."
        )
    speed = float(f"{speed:.2g}") if speed > 0 else 1.0
    nearest = None if nearest is None else int(nearest)
    return TrackSettings(method, unit, float(radius), origin, width, step, nearest, speed)


def own_radius(trial: Trial) -> float:
    """Return the default radius of a study of this trial alone, or NaN if it has none."""
    seen = glance(trial)
    return _default_radius(seen.body_length, seen.spacing)[0]


def _default_radius(body: float, spacing: float) -> tuple[float, str]:
    if body > 0:
        return float(f"{BODY_LENGTHS * body:.6g}"), "four body lengths"
    return float(f"{spacing:.2g}"), "from the spacing of the animals"


def _quantile(values: np.ndarray, share: float) -> float:
    finite = values[np.isfinite(values)]
    return float(np.quantile(finite, share)) if finite.size else np.nan
