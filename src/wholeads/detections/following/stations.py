"""What an array adds: links at each station, whether roles hold, and trailing between stations."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from wholeads.detections.following.links import ALL_PLACES, pair_links
from wholeads.detections.following.model import FEWEST_BLOCKS, Model
from wholeads.detections.following.routine import Routines, by_station
from wholeads.detections.following.tally import tally
from wholeads.detections.following.tally_kernels import BLOCKS_MET
from wholeads.detections.visits.from_pings import Visits
from wholeads.resampling.executor import Executor
from wholeads.resampling.multiple import false_discovery_rate


def station_links(routines: Routines, executor: Executor) -> list[pd.DataFrame]:
    """Test each pair at each station where the two met in enough blocks."""
    work = partial(_at_station, executor.within_task)
    return [links for links in executor.map(work, by_station(routines)) if links is not None]


def _at_station(executor: Executor, task: tuple[int, Routines]) -> pd.DataFrame | None:
    place, routines = task
    encounters = tally(routines, executor)
    met = encounters.keep(encounters.blocks[:, BLOCKS_MET] >= FEWEST_BLOCKS)
    return pair_links(Model(routines, met)).assign(place=place) if len(met.pairs) else None


def station_roles(links: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """For each pair tested at two stations or more, test whether its order holds or reverses.

    Roles hold if one animal leads at two stations at least, and reverse if each leads somewhere.
    Each claim is as strong as its weaker station, allowing for the number of stations tried.
    """
    local = links[links["place"] != ALL_PLACES].sort_values("p", kind="stable")
    codes = local[["leader", "follower"]].to_numpy()
    pair = pd.Series(
        codes.min(axis=1) * (codes.max(initial=0) + 1.0) + codes.max(axis=1), local.index
    )
    local = local.assign(pair=pair, stations=pair.groupby(pair).transform("size"))
    local = local[local["stations"] > 1]
    best = local.drop_duplicates("pair").set_index("pair")
    others = local[local.duplicated("pair")]
    agrees = others["leader"].to_numpy() == best["leader"][others["pair"]].to_numpy()
    same, opposite = (
        others[side].drop_duplicates("pair").set_index("pair").reindex(best.index)
        for side in (agrees, ~agrees)
    )
    # A one-sided p is half the two-sided one. Holding has two directions to try.
    p_hold = (same["p"] * (best["stations"] - 1)).fillna(1).clip(upper=1)
    p_reverse = (opposite["p"] / 2 * best["stations"]).fillna(1).clip(upper=1)
    adjusted = false_discovery_rate(np.r_[p_hold, p_reverse]).reshape(2, -1)
    return pd.DataFrame(
        {
            "leader": best["leader"],
            "follower": best["follower"],
            "stations": best["stations"],
            "roles": np.select(adjusted[::-1] <= alpha, ["reverse", "hold"], "unclear"),
            "leads_at": best["place"],
            "also_leads_at": same["place"],
            "follows_at": opposite["place"],
            "p_hold": p_hold,
            "p_hold_adjusted": adjusted[0],
            "p_reverse": p_reverse,
            "p_reverse_adjusted": adjusted[1],
        }
    ).reset_index(drop=True)


def moves(visits: Visits) -> Visits:
    """Keep the arrivals that come from another station, with each route as a place of its own.

    Two animals then meet only when they made the same move.
    """
    moved, route = _routes(visits)
    chosen = visits.keep(moved)
    return replace(chosen, arrivals=replace(chosen.arrivals, station=route))


def _routes(visits: Visits) -> tuple[np.ndarray, np.ndarray]:
    origin, arrivals = visits.records["origin"], visits.arrivals
    moved = np.flatnonzero(origin >= 0)
    route = origin[moved] * np.int64(len(arrivals.stations)) + arrivals.station[moved]
    route = pd.factorize(route, sort=True)[0].astype(np.int32)
    order = np.lexsort((route, arrivals.animal[moved]))
    return moved[order], route[order]
