"""The whole analysis of detections, from the data check to the network."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wholeads.detections import tables
from wholeads.detections.data import POOLED, Detections
from wholeads.detections.events import Events
from wholeads.detections.following.company import pair_company
from wholeads.detections.following.descriptions import described
from wholeads.detections.following.direct_links import direct_links
from wholeads.detections.following.first_or_last import animal_order
from wholeads.detections.following.links import ALL_PLACES, dyad_table, pair_links
from wholeads.detections.following.model import Model
from wholeads.detections.following.routine import Routines, routines_of
from wholeads.detections.following.self_check import check_on_own_visits
from wholeads.detections.following.stations import moves, station_links, station_roles
from wholeads.detections.following.tally import tally
from wholeads.detections.network import companion_graph, leader_graph, strongest_links
from wholeads.detections.power import detection_power
from wholeads.detections.published.arrow import Arrow, ks_arrow
from wholeads.detections.published.links import EDGE_LEVEL, SCHEMES, published_links
from wholeads.detections.published.rates import link_rates
from wholeads.detections.questions import Questions, answers, no_answers
from wholeads.detections.rhythms import GapDistribution, gaps_of, hours_of
from wholeads.detections.steps import count_encounters, fit_routines
from wholeads.detections.traits.class_tests import POOLED_COLUMNS, pooled_classes
from wholeads.detections.traits.classes import Trait, choose_traits
from wholeads.detections.traits.edge_kinds import EDGE_COLUMNS, EDGE_PERMUTATIONS, edge_kinds
from wholeads.detections.visits.from_pings import Visits, each_detection_a_visit, group_pings
from wholeads.detections.visits.screening import screen
from wholeads.detections.visits.timing import Timing
from wholeads.errors import InputError, require_choice
from wholeads.provenance import Provenance
from wholeads.resampling.executor import LOCAL, Executor, serial_blas
from wholeads.resampling.options import RESAMPLES, check_test_options

if TYPE_CHECKING:
    import networkx as nx

ALPHA = 0.05
RATE_BINS = 12


@dataclass(frozen=True, eq=False, repr=False)
class DetectionAnalysis:
    """What the detections show. The tables are described in docs/outputs.md.

    `companions`, `order` and `classes` are None with the published method, and `roles` and `moves`
    also with one station.
    """

    animals: pd.DataFrame
    pairs: pd.DataFrame
    traits: pd.DataFrame
    companions: pd.DataFrame | None
    order: pd.DataFrame | None
    classes: pd.DataFrame | None
    roles: pd.DataFrame | None
    moves: pd.DataFrame | None
    settings: dict[str, Any]
    provenance: Provenance
    trait_classes: list[Trait]
    detected: Events
    tested: Visits
    model: Model | None
    executor: Executor
    stations: pd.DataFrame | None
    effects: pd.DataFrame
    effects_given: pd.DataFrame
    known_pairs: pd.DataFrame | None = None
    pair_values: pd.DataFrame | None = None
    leaders: pd.DataFrame | None = None
    periods: pd.DataFrame | None = None
    period_pairs: pd.DataFrame | None = None
    period_leaders: pd.DataFrame | None = None
    changes: pd.DataFrame | None = None
    plan: pd.DataFrame | None = None

    def __repr__(self) -> str:
        links = len(self.graph.edges)
        return f"<{type(self).__name__}: {len(self.graph)} animals, {links} links>"

    @property
    def alpha(self) -> float:
        """The level at which `significant` was decided."""
        return self.settings["alpha"]

    @property
    def timing(self) -> Timing:
        """How the tags are read."""
        return self.tested.timing

    @cached_property
    def graph(self) -> "nx.DiGraph":
        """The links that are significant pooled or at any station, from leader to follower."""
        return leader_graph(self.pairs, self._nodes)

    def layer(self, station: str) -> "nx.DiGraph":
        """Return the network of one station, or of "all" for the pooled one."""
        require_choice("The station", station, [POOLED, *self.detected.stations])
        return leader_graph(self.pairs[self.pairs["station"] == station], self._nodes)

    @cached_property
    def companion_graph(self) -> "nx.Graph | None":
        """Who arrives together, as an undirected network."""
        return None if self.companions is None else companion_graph(self.companions, self._nodes)

    @cached_property
    def visits(self) -> pd.DataFrame:
        """The visits that were tested. With the published method, each detection is one."""
        return self.tested.table()

    @cached_property
    def dyads(self) -> pd.DataFrame | None:
        """Every ordered pair in every window, tested or not. None with the published method."""
        if self.model is None:
            return None
        heard = np.flatnonzero(np.diff(self.detected.bounds))
        table = dyad_table(self.model, heard[np.argsort(self.detected.animals[heard])])
        return table if self.known_pairs is None else tables.with_known(table, self.known_pairs)

    @cached_property
    def self_check(self) -> pd.DataFrame | None:
        """False positives and power on these very visits. None with the published method."""
        if self.model is None:
            return None
        options = {"alpha": self.alpha, "seed": self.settings["seed"], "executor": self.executor}
        return check_on_own_visits(self.model, **options)

    @cached_property
    def hours(self) -> pd.DataFrame | None:
        """The share of detections by hour of the site's day, or None for times with no calendar."""
        zone = self.settings["timezone"]
        return hours_of(self.detected, str(zone), self.trait_classes) if zone else None

    @cached_property
    def gaps(self) -> GapDistribution:
        """The gaps between detections, and their power-law tail."""
        return gaps_of(self.detected)

    @cached_property
    def rates(self) -> pd.DataFrame:
        """The appearance rate of followers after leaders and the reverse, over the network."""
        links = tables.coded(strongest_links(self.pairs), self.detected)
        scale = links["window" if "window" in links else "tau"].median() if len(links) else 1.0
        return link_rates(self.tested, links, np.linspace(0, 3 * scale, RATE_BINS + 1))

    def arrivals(self, animal: str, station: str) -> np.ndarray:
        """Return the times that were tested for one animal at one station."""
        events = self.tested.arrivals
        require_choice("The animal", animal, events.animals)
        require_choice("The station", station, events.stations)
        return events.time[
            events.of(list(events.animals).index(animal), list(events.stations).index(station))
        ]

    def arrow(self, leader: str, follower: str, station: str) -> Arrow:
        """Return the lags behind one row of `pairs`, at one station."""
        return ks_arrow(self.arrivals(leader, station), self.arrivals(follower, station))

    @property
    def _nodes(self) -> pd.DataFrame:
        return pd.DataFrame(
            {trait.name: trait.classes for trait in self.trait_classes}, self.detected.heard
        )


@serial_blas()
def analyse_detections(
    detections: Detections,
    *,
    traits: str | Sequence[str] | None = None,
    visit_gap: str | float | None = None,
    max_lag: str | float | None = None,
    cycle: str | float | None = None,
    periods: pd.DataFrame | None = None,
    dyads: pd.DataFrame | None = None,
    plan: bool = False,
    method: str = "default",
    scheme: str = "global",
    resamples: int | None = None,
    alpha: float | None = None,
    seed: int = 0,
    executor: Executor = LOCAL,
) -> DetectionAnalysis:
    """Check the data, find the visits and test them. `wholeads.options` describes the options."""
    check_test_options(seed=seed, resamples=resamples, alpha=alpha, method=method)
    require_choice("--scheme", scheme, SCHEMES)
    default = method == "default"
    if not default and (periods is not None or dyads is not None):
        raise InputError(
            "--periods and --dyads are tested on the model of arrivals, which --method published "
            "does not fit. Leave out --method, or give one period with --start and --end."
        )
    alpha = alpha or (ALPHA if default else EDGE_LEVEL)
    draws = resamples or RESAMPLES
    checked = screen(detections, visit_gap=visit_gap, act=default)
    events, timing = checked.events, checked.timing
    chosen = choose_traits(detections.traits, traits, events.heard)
    found: dict[str, pd.DataFrame | None] = dict.fromkeys(tables.OPTIONAL)
    model = None
    if default:
        visits = group_pings(events, timing, detections)
        routines = fit_routines(visits, max_lag=max_lag, cycle=cycle)
        model = Model(routines, count_encounters(routines, executor=executor))
        links = described(visits, _links(model, alpha, executor), executor)
        found |= _pooled_questions(model, chosen, alpha, seed, draws)
        if len(events.stations) > 1:
            found |= _between_stations(routines, links, alpha, executor)
    else:
        visits = each_detection_a_visit(events, timing, detections)
        links = published_links(
            events, scheme=scheme, seed=seed, resamples=draws, executor=executor
        )
        links = tables.adjusted(links, alpha).assign(significant=links["p"] <= alpha, direct=pd.NA)
    pairs = tables.pair_table(links, events)
    if model is None:
        answered = no_answers()
    else:
        known = pd.DataFrame() if detections.traits is None else detections.traits
        names = [trait.name for trait in chosen]
        asked = Questions(known.rename(columns=str), names, traits is not None, periods, dyads)
        answered = answers(
            asked, model, visits, pairs, executor, alpha=alpha, seed=seed, resamples=resamples
        )
    following = pairs[pairs["kind"] == "follows"] if default else pairs
    edges = tables.coded(strongest_links(following), events)
    tested = links[["leader", "follower"]].to_numpy()
    permutations = resamples or EDGE_PERMUTATIONS
    kinds = [
        edge_kinds(edges, t, events.animals, tested, seed=seed, resamples=permutations)
        for t in chosen
    ]
    settings = {
        "method": method,
        **({} if default else {"scheme": scheme}),
        "seed": seed,
        "resamples": draws,
        "trait_permutations": permutations,
        "alpha": alpha,
        "timezone": detections.timezone if detections.dated else None,
        "traits": {trait.name: trait.cut for trait in chosen},
        "traits_asked": traits is not None,
        **(asdict(timing) | asdict(model.routines.scales) if model else {}),
    }
    analysis = DetectionAnalysis(
        animals=tables.animal_table(detections, checked.animals, visits, chosen),
        pairs=pairs,
        traits=tables.stacked(kinds, EDGE_COLUMNS),
        **found,
        **answered,
        known_pairs=dyads,
        stations=detections.places,
        settings=settings,
        provenance=detections.provenance,
        trait_classes=chosen,
        detected=events,
        tested=visits,
        model=model,
        executor=executor.within_task,
    )
    return replace(analysis, plan=detection_power(analysis)) if plan else analysis


def _links(model: Model, alpha: float, executor: Executor) -> pd.DataFrame:
    """Test the pairs pooled and at each station, and tell the direct links from the rest."""
    routines, links = model.routines, pair_links(model)
    if len(routines.visits.arrivals.stations) > 1:
        links = pd.concat([links, *station_links(routines, executor)], ignore_index=True)
    links = tables.adjusted(links, alpha, family=links["place"] == ALL_PLACES)
    return links.assign(direct=direct_links(routines, links, alpha, executor))


def _pooled_questions(
    model: Model, traits: list[Trait], alpha: float, seed: int, resamples: int
) -> dict[str, pd.DataFrame]:
    """Ask who keeps company, who comes first, and whether classes differ."""
    arrivals = model.routines.visits.arrivals
    classes = [pooled_classes(model, trait, seed=seed, resamples=resamples) for trait in traits]
    return {
        "companions": tables.named(tables.adjusted(pair_company(model), alpha), arrivals),
        "order": tables.named(tables.adjusted(animal_order(model), alpha), arrivals),
        "classes": tables.stacked(classes, POOLED_COLUMNS),
    }


def _between_stations(
    routines: Routines, links: pd.DataFrame, alpha: float, executor: Executor
) -> dict[str, pd.DataFrame]:
    """Ask whether roles hold from station to station, and who trails whom on the way."""
    arrivals, moved = routines.visits.arrivals, routines_of(moves(routines.visits), routines.scales)
    trailing = pair_links(Model(moved, tally(moved, executor, "Testing moves")))
    return {
        "moves": tables.named(tables.adjusted(trailing, alpha)[tables.MOVE_COLUMNS], arrivals),
        "roles": tables.named(station_roles(links, alpha), arrivals),
    }
