"""Real recordings whose answer is known, and what wholeads says on its defaults."""

import pandas as pd

import wholeads as wl
from validation import influence, track_effects
from validation.pairs import share
from validation.recordings import DATA, date_shifted, medes
from validation.study import Table


def _detections() -> list[tuple[str, str, str]]:
    folder = DATA / "detections"
    mice = wl.read_detections(folder / "mice", columns="date=2,time=3,station=4,animal=6")
    graph, chases = wl.analyse_detections(mice).graph, pd.read_csv(folder / "mice-chases.csv")
    pairs = chases.loc[chases["has_direction"], ["leader", "follower"]].to_numpy()
    found, reverse = (sum(graph.has_edge(*pair[::way]) for pair in pairs) for way in (1, -1))
    shifted = wl.analyse_detections(date_shifted(medes(), seed=0)).pairs
    moored = wl.analyse_detections(wl.read_detections(folder / "sync-tags")).graph
    return [
        (
            "9 mice in tubes with RFID, 5 days (K. Danielewski)",
            f"{len(pairs)} pairs chase with a clear direction, by a script's count",
            f"{found} are found, and {reverse} reversed",
        ),
        (
            "70 reef fish, a year, dates shifted apart (E. Aspillaga)",
            "Nobody leads",
            f"{shifted['significant'].sum()} links, and p <= 0.05 in {share(shifted['p'] <= 0.05)}",
        ),
        (
            "Moored tags among fish (J. S. Rehage, H. Baktoft)",
            "Moored tags follow nobody",
            f"{len(moored.edges)} links",
        ),
    ]


def _identities() -> list[tuple[str, str, str]]:
    tracks = wl.read_tracks(DATA / "tracks" / "idtrackerai-long")
    animals = wl.tracks.screen_trial(tracks[0]).animals
    share = animals["changed_name"].sum() / animals["frames_seen"].sum()
    recording = "20 small animals with many crossings (Q. Petitjean)"
    return [(recording, "The tracker's names", f"{share:.2%} of positions change name")]


def known_answers() -> Table:
    """The record on real animals."""
    rows = [*track_effects.known_answers(), *influence.known_answers()]
    rows += [dict(zip(rows[0], row, strict=True)) for row in [*_identities(), *_detections()]]
    method = "Public data, credited to those who collected them. No option changes the analysis."
    return Table("Real recordings with a known answer", method, rows)


STUDIES = [known_answers]
