import literal_detections as literal
import numpy as np
import pandas as pd
import pytest

import wholeads as wl
from wholeads.detections import appearance_rate, gap_distribution, hour_profile
from wholeads.simulate import Link, simulate_visits, toy_times


def test_hours_are_the_sites_with_daylight_saving():
    noon = (
        pd.to_datetime(["2024-01-10 11:30", "2024-07-10 10:30"], utc=True).as_unit("s").astype(int)
    )
    sexes = pd.DataFrame({"sex": ["f", "m"]}, ["a", "b"])
    times = {"a": noon, "b": noon + 7200}
    hours = hour_profile(literal.detections_of(times, timezone="Europe/Madrid", traits=sexes))
    busy = hours[hours["share"] > 0]
    assert busy[["name", "hour", "share"]].values.tolist() == [
        *(
            ["all", 12, 0.5],
            ["all", 14, 0.5],
            ["f", 12, 1],
            ["m", 14, 1],
            ["a", 12, 1],
            ["b", 14, 1],
        ),
    ]


@pytest.mark.parametrize("exponent", [1.6, 2.5, 3.6])
def test_power_law_exponent_is_recovered(exponent):
    gaps = 60 * np.random.default_rng(0).random((2, 3000)) ** (-1 / (exponent - 1))
    found = gap_distribution(
        literal.detections_of(dict(zip("ab", gaps.cumsum(axis=1), strict=True)))
    )
    assert found.exponent == pytest.approx(exponent, rel=0.06)
    widths = found.density["gap_to"] - found.density["gap_from"]
    assert (found.density["density"] * widths).sum() == pytest.approx(1)


def test_rates_recover_the_toy_models_own():
    a, b = toy_times(length=20_000)
    rates = appearance_rate(a, b, [0, 0.1, 0.2, 0.5, 1, 3])
    assert (np.abs(rates["rate"] - [5, 5, 1, 1, 1]) < 4 * rates["error"]).all()


def test_time_at_risk_ends_at_the_next_cue_and_skips_downtime():
    at_risk = np.array([0.0, 12.0]), np.array([7.0, 30.0])
    rates = appearance_rate([0, 3, 20], [1, 4, 9, 15, 27], [0, 5, 100], at_risk=at_risk)
    assert rates["events"].tolist() == [2, 2]
    assert rates["time_at_risk"].tolist() == [3 + 4 + 5, 8 + 5]


def test_the_networks_rates_show_a_hump_after_the_leader():
    rates = wl.analyse_detections(simulate_visits(links=[Link(0, 1, 0.4)])).rates
    highest = rates.groupby("order")["rate"].max()
    assert highest["follower after leader"] > 5 * highest["leader after follower"]


@pytest.mark.filterwarnings("ignore")
def test_the_power_law_is_that_of_the_powerlaw_package():
    powerlaw = pytest.importorskip("powerlaw")
    detections = simulate_visits(days=60)
    found = gap_distribution(detections)
    gaps = detections.table.groupby("animal")["time"].diff().dropna()
    law = powerlaw.Fit(
        gaps, xmin=found.tail_from, verbose=False, parameter_ranges={"alpha": [1, None]}
    ).power_law
    assert (found.exponent, found.distance) == pytest.approx((law.alpha, law.D), rel=1e-3)
