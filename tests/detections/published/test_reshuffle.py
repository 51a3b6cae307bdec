from collections import Counter
from itertools import combinations, pairwise

import literal_detections as literal
import numpy as np
import pytest
from scipy.stats import chisquare

import wholeads as wl
from wholeads.detections import ks_arrow
from wholeads.detections.published.binned import lag_bins
from wholeads.detections.published.reshuffle import draw, hits_by_gaps, hits_by_identities
from wholeads.resampling.bits import kernel_seeds, shuffle
from wholeads.simulate import simulate_toy, simulate_visits

CLOCKS = [(40, 1), (300, 1), (3000, 60), (10**9, 1)]
STATES = kernel_seeds(0, "test", np.arange(60))


def hits_by_sorting(reshuffles):
    """Each pair's bar, which one of its arrows just reaches, and the arrows that reach it."""
    arrows = np.abs([[ks_arrow(*pair).arrow for pair in pairs] for pairs in reshuffles])
    bars = np.nan_to_num(arrows[0], nan=0.5) * (1 - 1e-9)
    return bars, (~(arrows < bars)).sum(axis=0).tolist()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("span", "step"), CLOCKS)
def test_nested_and_binned_counts_equal_sorting_every_reshuffle(span, step, seed):
    rng = np.random.default_rng([span, seed])
    ticks = np.sort(rng.integers(span, size=900)) * float(step)
    counts = sorted([*rng.choice([3, 40, 41, 150, 400], 4), 500], reverse=True)
    sizes = np.array(sorted(combinations(counts, 2), reverse=True))
    sizes = sizes[np.sort(rng.choice(10, 7, replace=False))]
    order, split = np.empty(900, np.uint32), sizes[0, 0]

    def reshuffled(state):
        draw(order, split + sizes[:, 1].max(), state)
        return [(ticks[order[:first]], ticks[order[split:][:second]]) for first, second in sizes]

    bars, expected = hits_by_sorting(map(reshuffled, STATES))
    bins = lag_bins(np.diff(np.unique(ticks))[:: 10**seed] * 3, step)
    assert hits_by_identities(ticks, sizes, bars, STATES, bins).tolist() == expected


def test_every_order_is_drawn_alike():
    order, drawn = np.empty(5, np.uint32), Counter()
    for state in kernel_seeds(0, "test", np.arange(6000)):
        draw(order, 3, state)
        drawn[tuple(order[:3])] += 1
    assert len(drawn) == 60
    assert chisquare(list(drawn.values())).pvalue > 0.001


@pytest.mark.parametrize(("span", "step"), CLOCKS[1:])
def test_binned_counts_equal_sorting_every_shuffle_of_gaps(span, step):
    rng = np.random.default_rng(span)
    own = [np.unique(rng.integers(span, size=size)) * float(step) for size in (300, 20, 150)]

    def reshuffled(state):
        gaps = [np.diff(times, prepend=0) for times in own]
        for each in gaps:
            state = np.uint64(shuffle(each[1:], state))
        return combinations(map(np.cumsum, gaps), 2)

    bars, expected = hits_by_sorting(map(reshuffled, STATES))
    bounds = pairwise(np.cumsum([0, *map(len, own)]))
    spans = np.array(list(combinations(bounds, 2))).reshape(-1, 4)
    bins = lag_bins(np.diff(own[0]), step)
    assert hits_by_gaps(np.concatenate(own), spans, bars, STATES, bins).tolist() == expected


@pytest.mark.parametrize("scheme", ["global", "pair", "gaps"])
def test_each_scheme_matches_its_plain_version(scheme):
    rng = np.random.default_rng(3)
    times = {
        name: np.sort(rng.uniform(0, 1000, n))
        for name, n in zip("abc", (200, 150, 400), strict=True)
    }
    result = wl.analyse_detections(
        literal.detections_of(times, dated=False), method="published", scheme=scheme, resamples=4000
    )
    row = result.pairs[(result.pairs["leader"] + result.pairs["follower"]).isin(["ab", "ba"])].iloc[
        0
    ]
    a, b, c = times.values()

    def reshuffled():
        if scheme == "gaps":
            return [np.cumsum(np.append(x[0], rng.permutation(np.diff(x)))) for x in (a, b)]
        pool = rng.permutation(np.r_[a, b, c if scheme == "global" else []])
        return pool[:200], pool[200:350]

    expected = np.mean([abs(ks_arrow(*reshuffled()).arrow) >= row["arrow"] for _ in range(1500)])
    assert row["p"] == pytest.approx(expected, abs=0.05)
    arrow, tau = literal.arrow(times[row["leader"]], times[row["follower"]])
    assert (row["arrow"], row["tau"], row["strength"]) == pytest.approx((arrow, tau, arrow))


@pytest.mark.parametrize("method", ["published", "default"])
@pytest.mark.parametrize(("excess", "leader", "kind"), [(4, "A", "follows"), (-0.8, "B", "avoids")])
def test_following_is_told_from_avoidance_in_the_toy_model(method, excess, leader, kind):
    result = wl.analyse_detections(simulate_toy(excess=excess), method=method, resamples=999)
    assert result.pairs[["leader", "kind", "significant"]].values.tolist() == [[leader, kind, True]]


def test_a_pair_needs_more_than_fifty_lags_each_way():
    def tested(switches):
        times = {"a": np.arange(switches + 1) * 10.0, "b": np.arange(switches) * 10.0 + 3}
        detections = literal.detections_of(times, dated=False)
        return len(wl.analyse_detections(detections, method="published", resamples=9).pairs)

    assert (tested(50), tested(51)) == (0, 1)


def test_it_finds_leaders_in_schedules_and_says_not_to_trust_it():
    result = wl.analyse_detections(simulate_visits("schedules"), method="published", resamples=999)
    assert result.pairs["significant"].all()
    assert "comparison with the literature" in result.findings[0]
