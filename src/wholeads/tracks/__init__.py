"""Analyses of video and GPS tracks: each step on its own."""

from wholeads.tracks.atlas import interaction_maps, maps_table
from wholeads.tracks.bins import Bins
from wholeads.tracks.comparison import Comparison, compare_categories
from wholeads.tracks.correlation import directional_correlation
from wholeads.tracks.custom import CustomMap
from wholeads.tracks.data import Circle, Polygon, Tracks, Trial
from wholeads.tracks.estimator import compare_estimator
from wholeads.tracks.front import front_shares, name_leader
from wholeads.tracks.kinematics import Motion, kinematics
from wholeads.tracks.leadership import (
    Leadership,
    combine_leadership,
    trial_leadership,
)
from wholeads.tracks.repeatability import repeat_tests
from wholeads.tracks.rules import fit_rules
from wholeads.tracks.screening import screen_trial
from wholeads.tracks.study import Study, reduce_tracks

__all__ = [
    "Bins",
    "Circle",
    "Comparison",
    "CustomMap",
    "Leadership",
    "Motion",
    "Polygon",
    "Study",
    "Tracks",
    "Trial",
    "combine_leadership",
    "compare_categories",
    "compare_estimator",
    "directional_correlation",
    "fit_rules",
    "front_shares",
    "interaction_maps",
    "kinematics",
    "maps_table",
    "name_leader",
    "reduce_tracks",
    "repeat_tests",
    "screen_trial",
    "trial_leadership",
]
