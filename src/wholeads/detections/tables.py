"""From coded results to the tables that users get."""

import numpy as np
import pandas as pd

from wholeads.detections.data import POOLED, Detections
from wholeads.detections.events import Events
from wholeads.detections.following.links import ALL_PLACES
from wholeads.detections.traits.classes import Trait
from wholeads.detections.visits.from_pings import Visits
from wholeads.resampling.multiple import false_discovery_rate

OPTIONAL = ("companions", "order", "classes", "roles", "moves")
PAIR_COLUMNS = [
    *("station", "leader", "follower", "arrow", "tau", "strength", "kind"),
    *("p", "p_adjusted", "significant", "direct"),
]
MOVE_COLUMNS = [
    *("leader", "follower", "window", "strength", "strength_low", "strength_high", "kind"),
    *("after", "before", "p", "p_adjusted", "significant"),
]
_ANIMAL_COLUMNS = ("animal", "companion", "leader", "follower")
_STATION_COLUMNS = ("leads_at", "also_leads_at", "follows_at")


def adjusted(table: pd.DataFrame, alpha: float, family: pd.Series | None = None) -> pd.DataFrame:
    """Hold the false discovery rate over all rows, giving each family an equal share of it."""
    weighted = table["p"].to_numpy(float)
    if family is not None and len(table):
        weighted = (
            weighted * family.groupby(family).transform("size") * family.nunique() / len(table)
        )
    p_adjusted = np.clip(false_discovery_rate(weighted), table["p"].to_numpy(float), 1)
    return table.assign(p_adjusted=p_adjusted, significant=p_adjusted <= alpha)


def named(table: pd.DataFrame, events: Events) -> pd.DataFrame:
    """Put names for codes, and the surest rows first."""
    table = table.copy()
    for columns, names in ((_ANIMAL_COLUMNS, events.animals), (_STATION_COLUMNS, events.stations)):
        for column in table.columns.intersection(columns):
            table[column] = table[column].map(pd.Series(names, dtype=str)).astype(str)
    surest = table.filter(regex=r"^p(_hold|_reverse)?$").min(axis=1)
    return table.iloc[np.argsort(surest.to_numpy(), kind="stable")].reset_index(drop=True)


def pair_table(links: pd.DataFrame, events: Events) -> pd.DataFrame:
    """Name the rows of `pairs`. With one station, the pooled rows are that station's."""
    pooled = POOLED if len(events.stations) > 1 else events.stations[0]
    station = pd.array(np.append(events.stations, pooled)[links["place"].to_numpy(int)], dtype=str)
    table = named(links.assign(station=station).drop(columns="place"), events)
    return table[[*PAIR_COLUMNS, *table.columns.drop(PAIR_COLUMNS)]]


def coded(pairs: pd.DataFrame, events: Events) -> pd.DataFrame:
    """Turn rows of `pairs` back into codes."""
    animals, stations = pd.Index(events.animals), pd.Index(events.stations)
    place = stations.get_indexer(pairs["station"])
    return pairs.assign(
        leader=animals.get_indexer(pairs["leader"]),
        follower=animals.get_indexer(pairs["follower"]),
        place=np.where(place < 0, ALL_PLACES, place),
    )


def stacked(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    """Join tables, of which there may be none."""
    parts = [part for part in parts if len(part)]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


def by_period(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Join the periods' tables, with the period's name first."""
    return pd.concat(parts, names=["period", None]).reset_index(0).reset_index(drop=True)


def leader_table(
    visits: Visits, traits: pd.DataFrame, measures: pd.DataFrame, links: pd.DataFrame
) -> pd.DataFrame:
    """Give each animal that came its traits and measures, which have a row for each code.

    `links` are the significant ones, with names.
    """
    arrivals = visits.arrivals
    names, runs = pd.Index(arrivals.animals, dtype=str), arrivals.runs[:-1]
    table = pd.DataFrame(
        {
            "visits": np.diff(arrivals.bounds),
            "detections": np.bincount(arrivals.animal, visits.records["detections"], len(names)),
            "stations": np.bincount(arrivals.animal[runs], minlength=len(names)),
        }
    ).astype(int)
    table = table.join(measures).set_axis(names)
    for count, role in (("followers", "leader"), ("leaders", "follower")):
        table[count] = links[role].value_counts().reindex(names, fill_value=0)
    traits = apart_from(traits.set_axis(names), [*table, "animal", "period"])
    table = pd.concat([traits, table], axis=1)[table["visits"] > 0]
    return table.rename_axis("animal").sort_index().reset_index()


def apart_from(known: pd.DataFrame, taken: list[str]) -> pd.DataFrame:
    """Rename a user's columns that have the name of one of ours."""
    return known.rename(columns={name: f"trait_{name}" for name in taken})


def with_known(dyads: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Add what is known of each pair, whose `animal` is the leader, to the ordered pairs."""
    ends = pd.MultiIndex.from_arrays([dyads["leader"], dyads["follower"]])
    known = known.set_index(["animal", "other"]).reindex(ends).reset_index(drop=True)
    return dyads.join(apart_from(known, [*dyads]))


def animal_table(
    detections: Detections, checks: pd.DataFrame, visits: Visits, traits: list[Trait]
) -> pd.DataFrame:
    """Account for every row read, by animal or unlisted ID."""
    rows = detections.rows
    if rows is None:
        rows = detections.table["animal"].value_counts().to_frame("rows_read")
        rows.index = rows.index.astype(str)
    arrivals, records = visits.arrivals, visits.records
    seen = pd.DataFrame(
        {"station": arrivals.station, "first": arrivals.time, "last": records["leave"]}
    )
    seen = seen.groupby(arrivals.animal).agg(
        visits=("first", "size"),
        stations=("station", "nunique"),
        first=("first", "min"),
        last=("last", "max"),
    )
    seen.index = arrivals.animals[seen.index]
    if detections.dated:
        for end in ("first", "last"):
            seen[end] = pd.to_datetime(seen[end].round(3), unit="s", utc=True).dt.round("ms")
    table = pd.concat([rows, checks, seen], axis=1)
    counts = table.filter(regex="^(rows_|left_out_|flagged_|visits$|stations$)").columns
    table[counts] = table[counts].fillna(0).astype(int)
    table.insert(1, "rows_used", table.pop("rows_used"))
    table.insert(2, "rows_left_out", table["rows_read"] - table["rows_used"])
    for trait in traits:
        table[f"class_{trait.name}"] = trait.classes
    return table.rename_axis("animal").sort_index().reset_index()
