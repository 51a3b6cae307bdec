"""The model of arrivals one step at a time, for users who want to look inside or vary a step."""

import pandas as pd

from wholeads.detections import tables
from wholeads.detections.data import Detections
from wholeads.detections.following.company import pair_company
from wholeads.detections.following.links import pair_links
from wholeads.detections.following.model import Model
from wholeads.detections.following.routine import Routines, routines_of
from wholeads.detections.following.scales import model_scales
from wholeads.detections.following.tally import Encounters, tally
from wholeads.detections.visits.from_pings import Visits, group_pings
from wholeads.detections.visits.screening import screen
from wholeads.resampling.executor import LOCAL, Executor


def find_visits(detections: Detections, *, visit_gap: str | float | None = None) -> Visits:
    """Run the data check, and group each animal's detections into visits.

    Parameters
    ----------
    detections : Detections
        As `read_detections` gives them.
    visit_gap : str or float, optional
        The silence that ends a visit, in seconds or as in "30min". By default it follows from how
        the tags are read.

    Returns
    -------
    Visits

    Examples
    --------
    >>> import wholeads as wl
    >>> wl.detections.find_visits(wl.simulate.simulate_visits()).timing.visit_gap
    1200.0
    """
    checked = screen(detections, visit_gap=visit_gap, act=True)
    return group_pings(checked.events, checked.timing, detections)


def fit_routines(
    visits: Visits, *, max_lag: str | float | None = None, cycle: str | float | None = None
) -> Routines:
    """Learn when each animal usually comes to each station, and choose the windows of lag.

    Parameters
    ----------
    visits : Visits
        From `find_visits`.
    max_lag : str or float, optional
        The longest window, in seconds or as in "2h". An hour by default, and less in short records.
    cycle : str or float, optional
        A period that routines may follow beside the day, or "none". By default the day or the tide.

    Returns
    -------
    Routines

    Examples
    --------
    >>> import wholeads as wl
    >>> visits = wl.detections.find_visits(wl.simulate.simulate_visits())
    >>> wl.detections.fit_routines(visits, max_lag="30min").scales.windows[-1]
    1800.0
    """
    return routines_of(visits, model_scales(visits, max_lag=max_lag, cycle=cycle))


def count_encounters(routines: Routines, *, executor: Executor = LOCAL) -> Encounters:
    """Count each pair's close arrivals over all stations, and those that their routines expect.

    Parameters
    ----------
    routines : Routines
        From `fit_routines`.
    executor : Executor, optional
        Where the work runs. All cores by default.

    Returns
    -------
    Encounters

    Examples
    --------
    >>> import wholeads as wl
    >>> visits = wl.detections.find_visits(wl.simulate.simulate_visits(animals=3))
    >>> len(wl.detections.count_encounters(wl.detections.fit_routines(visits)).pairs)
    3
    """
    return tally(routines, executor, "Testing pairs")


def find_leaders(routines: Routines, encounters: Encounters) -> pd.DataFrame:
    """Test whether one of each pair follows the other.

    Parameters
    ----------
    routines : Routines
        From `fit_routines`.
    encounters : Encounters
        From `count_encounters`.

    Returns
    -------
    pandas.DataFrame
        One row for each pair that can be tested, surest first: `leader`, `follower`, `window`
        (seconds), `strength` with its interval, the counts behind it, and an unadjusted `p`.

    Examples
    --------
    >>> import wholeads as wl
    >>> from wholeads.detections import count_encounters, find_leaders, find_visits, fit_routines
    >>> routines = fit_routines(find_visits(wl.simulate.simulate_visits("following")))
    >>> find_leaders(routines, count_encounters(routines))["leader"].tolist()
    ['A01']
    """
    links = pair_links(Model(routines, encounters)).drop(columns="place")
    return tables.named(links, routines.visits.arrivals)


def find_companions(routines: Routines, encounters: Encounters) -> pd.DataFrame:
    """Test whether each pair arrives together, in either order, more than its routines explain.

    Parameters
    ----------
    routines : Routines
        From `fit_routines`.
    encounters : Encounters
        From `count_encounters`.

    Returns
    -------
    pandas.DataFrame
        One row for each pair that can be tested, surest first: `animal`, `companion`, `window`
        (seconds), the encounters `together` and `expected`, and an unadjusted `p`.

    Examples
    --------
    >>> import wholeads as wl
    >>> from wholeads.detections import count_encounters, find_companions, find_visits, fit_routines
    >>> routines = fit_routines(find_visits(wl.simulate.simulate_visits("together")))
    >>> bool(find_companions(routines, count_encounters(routines))["p"].iloc[0] < 0.001)
    True
    """
    return tables.named(pair_company(Model(routines, encounters)), routines.visits.arrivals)
