"""Kinematics, maps and statistics, one sample at a time, as the paper's supplement words them."""

import math
from itertools import groupby, permutations

import numpy as np
import pandas as pd
from scipy.signal import savgol_filter

SURFACES = [
    *((m, a) for a in ("x", "y", "xy") for m in ("presence", "speed", "speed_change", "turn_rate")),
    ("mean_heading", "xy"),
    ("heading_focus", "xy"),
]


def signed_angle(first, second):
    """Equations 5-7."""
    size = math.acos(np.clip(first @ second, -1, 1))
    return size * (np.sign(np.round(first[0] * second[1] - first[1] * second[0], 9)) or 1)


def literal_motion(track, fps):
    position = track.copy()
    for seen, run in groupby(range(len(track)), lambda t: not np.isnan(track[t]).any()):
        run = list(run)
        if seen and len(run) >= 5:
            position[run] = savgol_filter(track[run], 5, 2, axis=0)
    velocity = np.vstack([np.diff(position, axis=0) * fps, [np.nan] * 2])
    speed = np.linalg.norm(velocity, axis=1)
    heading = velocity / np.where(speed > 1e-8, speed, np.nan)[:, None]
    turn = [signed_angle(heading[t], heading[t + 1]) * fps for t in range(len(track) - 1)]
    return {
        "position": position,
        "velocity": velocity,
        "heading": heading,
        "speed": speed,
        "speed_change": np.append(np.diff(speed) * fps, np.nan),
        "turn_rate": np.append(turn, np.nan),
    }


def literal_samples(trial, radius):
    """Equations 8-15: a row for each frame, focal animal and neighbour inside the domain."""
    motions = [literal_motion(track, trial.fps) for track in trial.positions.swapaxes(0, 1)]
    rows = []
    for i, j in permutations(range(len(motions)), 2):
        focal, partner = motions[i], motions[j]
        for t in range(len(trial.positions) - 1):
            heading, offset = focal["heading"][t], partner["position"][t] - focal["position"][t]
            distance = np.linalg.norm(offset)
            bearing = signed_angle(heading, offset / distance)
            force = (focal["velocity"][t + 1] - focal["velocity"][t]) * trial.fps
            rows.append(
                {
                    "animal": trial.animals[i],
                    "frame": t,
                    "distance": distance,
                    "x": distance * math.cos(bearing),
                    "y": distance * math.sin(bearing),
                    "angle": signed_angle(heading, partner["heading"][t]),
                    "partner_speed": partner["speed"][t],
                    "speeding_force": force @ heading,
                    "turning_force": force @ [-heading[1], heading[0]],
                    **{name: focal[name][t] for name in ("speed", "speed_change", "turn_rate")},
                }
            )
    table = pd.DataFrame(rows)
    table["rank"] = table.groupby(["animal", "frame"])["distance"].rank()
    inside = table["x"].between(-radius, radius, "right") & table["y"].between(
        -radius, radius, "right"
    )
    return table[inside]


def literal_map(samples, measure, axes, radius, width, step):
    lefts = np.arange(-radius, radius - width + 1e-9, step)
    within = [
        [(v > left) & (v <= left + width) for left in lefts] for v in samples[list(axes)].values.T
    ]
    angles = measure in ("mean_heading", "heading_focus")
    column = samples["angle" if angles else "x" if measure == "presence" else measure].to_numpy()
    result = np.full([len(lefts)] * len(axes), np.nan)
    for place in np.ndindex(result.shape):
        values = column[np.all([w[k] for w, k in zip(within, place, strict=True)], axis=0)]
        values = values[~np.isnan(values)]
        if measure == "presence":
            result[place] = len(values)
        elif len(values) and angles:
            x, y = np.cos(values).sum(), np.sin(values).sum()
            result[place] = (
                math.atan2(y, x) if "mean" in measure else math.hypot(x, y) / len(values)
            )
        elif len(values):
            result[place] = values.mean()
    return result / result.sum() if measure == "presence" else result


def literal_statistics(maps, measure):
    gaps = np.max([np.abs(_minus(a, b, measure)) for a, b in permutations(maps, 2)], axis=0)
    gaps = gaps[~np.isnan(gaps)]
    return [gaps.mean(), np.median(gaps), gaps.max()] if len(gaps) else [np.nan] * 3


def _minus(first, second, measure):
    return np.angle(np.exp(1j * (first - second))) if measure == "mean_heading" else first - second
