"""The tests of periods on real mice and termites."""

from dataclasses import replace

import numpy as np
import pandas as pd

import wholeads as wl
from validation.pairs import share
from validation.recordings import DATA
from validation.study import Table
from validation.track_effects import null_rows, termites_by_sex
from wholeads.detections.analysis import analyse_detections
from wholeads.detections.changes.comparison import compare_periods
from wholeads.detections.changes.periods import fit_periods
from wholeads.resampling.executor import LOCAL
from wholeads.units import DAY, HOUR, MINUTE

LONGEST_PASSAGE, DEALS = 10, 60


def chase_times(table: pd.DataFrame) -> np.ndarray:
    """Return when a mouse entered a tube behind another, and left it after that one.

    Antennas 1 and 2 are the ends of one tube, 3 and 4 of the next, and so on.
    """
    reads = table.assign(station=table["station"].astype(int)).sort_values(["animal", "time"])
    after = reads.groupby("animal", observed=True).shift(-1)
    through = after["station"] == reads["station"] + 2 * (reads["station"] % 2) - 1
    passages = reads.assign(out=after["time"])[through]
    passages = passages[passages["out"] - passages["time"] < LONGEST_PASSAGE]
    times = []
    for _, tube in passages.groupby("station"):
        enters, leaves = tube.sort_values("time")[["time", "out"]].to_numpy().T
        for first, stop in enumerate(np.searchsorted(enters, leaves)):
            times += [enters[k] for k in range(first + 1, stop) if leaves[k] > leaves[first]]
    return np.array(times)


def in_turn(mice: wl.Detections, length: float) -> pd.DataFrame:
    """Cut the recording into spans of one length, which belong to "a" and "b" in turn."""
    starts = np.arange(mice.table["time"].min(), mice.table["time"].max(), length)
    names = np.resize(["a", "b"], len(starts))
    return pd.DataFrame({"period": names, "start": starts, "end": starts + length})


def _row(name: str, mice: wl.Detections, periods: pd.DataFrame) -> dict[str, str]:
    result = analyse_detections(mice, periods=periods)
    amount, partners = result.effects.itertuples()
    chases, reads = (
        pd.Series(np.histogram(times, [*periods["start"], np.inf])[0])
        .groupby(periods["period"])
        .sum()
        for times in (chase_times(mice.table), mice.table["time"])
    )
    change = "{:+.1f} ({:+.1f} to {:+.1f})".format(*100 * np.r_[amount[3:6]])
    return {
        "Periods": name,
        "Chases counted": " and ".join(f"{x:,}" for x in chases),
        "Per 100 reads": " and ".join(f"{x:.1f}" for x in 100 * chases / reads),
        "Following per 100": " and ".join(f"{x:.1f}" for x in 100 * result.periods["following"]),
        "Change": change,
        "Amount": f"p = {amount.p:.2g}",
        "Who follows whom": f"p = {partners.p:.2g}",
    }


def _dealt(mice: wl.Detections) -> dict[str, str]:
    routines, p = analyse_detections(mice).model.routines, []
    for rng in map(np.random.default_rng, range(DEALS)):
        periods = in_turn(mice, rng.choice([1, 3, 6, 12]) * HOUR)
        periods["period"] = rng.permutation(periods["period"].to_numpy())
        found = compare_periods(list(fit_periods(routines, periods, LOCAL)), 0.05)
        p.append([row["p"] for row in found.effects])
    amount, partners = (share(pd.Series(each) <= 0.05) for each in np.transpose(p))
    name = f"Spans of 1-12 hours dealt at random, {DEALS} times: p <= 0.05"
    return {"Periods": name, "Amount": amount, "Who follows whom": partners}


def mice_periods() -> Table:
    """The question, negative controls and a positive one."""
    mice = wl.read_detections(
        DATA / "detections" / "mice", columns="date=2,time=3,station=4,animal=6"
    )
    time = mice.table["time"]
    halves = in_turn(mice, np.ptp(time) / 2 + 1)
    later = (time >= halves["end"][0]) * (1 + mice.table["animal"].cat.codes.astype(float))
    apart = replace(mice, table=mice.table.assign(time=time + 10 * MINUTE * later))
    rows = [
        _row("First and second half", mice, halves),
        _row("Odd and even days", mice, in_turn(mice, DAY)),
        _row("Odd and even hours", mice, in_turn(mice, HOUR)),
        _row("Halves, with each mouse's clock moved in the second", apart, halves),
        _dealt(mice),
    ]
    method = (
        "Nine mice for five and a half days (DeepEcoHab, K. Danielewski). A chase is counted by a "
        "script, when a mouse enters a tube behind another and leaves it after that one. wholeads "
        "knows nothing of tubes. It sees a chase at both ends, and also following that is no "
        "chase, so its figures are larger. Clocks moved ten minutes apart leave no following."
    )
    return Table("Detections: periods of real mice", method, rows)


def _dealt_stretches(tracks: wl.Tracks, names: str, rng: np.random.Generator) -> pd.DataFrame:
    """Cut each trial into equal stretches, and deal them the letters of `names` as periods."""
    periods = []
    for trial in tracks:
        edges = np.linspace(*trial.times[[0, -1]], len(names) + 1)
        bounds = {"trial": trial.name, "start": edges[:-1], "end": edges[1:]}
        periods.append(pd.DataFrame({"period": rng.permutation(list(names)), **bounds}))
    compare = "sex" if len(tracks) > 1 else None
    result = wl.analyse_tracks(tracks, periods=pd.concat(periods), compare=compare, resamples=399)
    return result.effects[result.effects["question"] != "trait"]


def termite_periods() -> Table:
    """Periods that mean nothing, in animals that do drift."""
    pairs = termites_by_sex()
    single = [wl.Tracks([trial]) for trial in pairs]
    designs = {
        "14 pairs: one half against the other": ([pairs] * DEALS, "ab"),
        "14 pairs: one fifth against the rest": ([pairs] * DEALS, "abbbb"),
        "One pair: 60 stretches against 60": (single * 5, "ab" * 60),
        "One pair: one half against the other": (single, "ab"),
    }
    found = pd.concat(
        _dealt_stretches(tracks, names, np.random.default_rng(k)).assign(world=world, study=k)
        for world, (studies, names) in designs.items()
        for k, tracks in enumerate(studies)
    )
    method = (
        "Termite tandems of 10-15 minutes (Mizumoto and Dobata 2019), whose stretches are dealt to "
        f"two periods at random: {DEALS} times for all pairs, where sex by period is tested too. "
        "The last row is no true null. It shows how often one pair differs by drift alone."
    )
    return Table("Tracks: periods of real termites", method, null_rows(found))


STUDIES = [mice_periods, termite_periods]
