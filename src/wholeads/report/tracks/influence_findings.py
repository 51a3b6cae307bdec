"""Who heeds whom, in plain sentences."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import count, in_trial, interval, listed, named, p_text, rounded, votes
from wholeads.resampling.pvalues import share_interval
from wholeads.tracks.analysis import TrackAnalysis
from wholeads.tracks.order.recurring import sign_test
from wholeads.tracks.rules.influence import PAIR, SWAPPED, Influence

OTHERS_LISTED = 5
OTHER_ORDERS = {"most_in_front": "is most often in front", "turns_first": "turns first"}

_finding = partial(Finding, topic=Topic.INFLUENCE)


def influence_findings(analysis: TrackAnalysis) -> Iterator[Finding]:
    """Say who heeds whom, who is heeded most, and how the test fared on strangers."""
    heeding = analysis.heeding
    if not analysis.study.plan.fits:
        return
    if not heeding.pairs["p"].count():
        swapped = (heeding.pairs["flag"] == SWAPPED).any()
        why = "the names may be swapped where the order reverses"
        why = why if swapped else "the animals moved together too briefly"
        yield _finding(f"Who heeds whom was not tested, because {why}.", standing=Standing.MINOR)
        return
    yield _links(heeding)
    if heeding.table["significant"].any():
        single = len(analysis.leadership.groups) == 1
        if single or len(heeding.recurring) == len(set(heeding.individuals.of.values())):
            yield from _most_heeded(analysis, single)
        if not single:
            yield from _across_trials(analysis)
    if len(heeding.strangers):
        yield _strangers(heeding)


def _links(heeding: Influence) -> Finding:
    pooled = len(heeding.pooled) > 0
    rows = (heeding.between_individuals if pooled else heeding.pairs).dropna(subset="p")
    links = rows.query("significant").sort_values("p", kind="stable")
    scope = count(len(rows), "ordered pair") + ", pooled over trials" * pooled
    if links.empty:
        return _no_link(heeding, rows, scope)
    if len(rows) <= 2 and len({*rows["leader"], *rows["follower"]}) == 2:
        return _one_pair(rows.sort_values("p"))
    keys = PAIR if pooled else ["trial", *PAIR]
    swapped = links[keys].rename(columns=dict(zip(PAIR, PAIR[::-1], strict=True)))
    mutual = len(links[keys].merge(swapped)) // 2
    one_group = pooled or heeding.pairs["trial"].nunique() == 1
    best, *others = links.itertuples()
    low, high = sorted(map(abs, (best.strength_low, best.strength_high)))
    text = f"One animal responds to the other in {len(links):,} of {scope}."
    clearest = (
        f"{'The clearest' if others else 'That pair'}: {_link(best)}"
        f"{'' if one_group else ' ' + in_trial(best.trial)}, {rounded(abs(best.strength))} times "
        f"as strongly as the average pair ({interval(low, high)}; adjusted "
        f"{p_text(best.p_adjusted)})."
    )
    steering, speed = ((links[f"{gain}_p"] <= heeding.alpha).sum() for gain in ("turning", "speed"))
    detail = f"Taken alone, steering shows {steering:,} of these links and speed {speed:,}."
    both = f" In {count(mutual, 'pair')} the response runs both ways." if mutual else ""
    if not one_group and len(others) > OTHERS_LISTED:
        # Of many pairs that never meet again, no single one is of interest.
        least, most = map(rounded, links["strength"].abs().agg(["min", "max"]))
        text += f"{both} Responses range from {least} to {most} times the average."
        return _finding(text, standing=Standing.MAIN, detail=f"{clearest} {detail}")
    text += f" {clearest}"
    if one_group and 0 < len(others) <= OTHERS_LISTED:
        text += f" Also, {listed((_link(row, str) for row in others), OTHERS_LISTED)}."
    return _finding(
        text, standing=Standing.MAIN, detail=detail + both, figure="network" * one_group
    )


def _one_pair(rows: pd.DataFrame) -> Finding:
    """Two animals alone make the average, so their two gains are set side by side."""
    first, *back = rows.itertuples()
    text = f"Of the two, {_link(first)} ({_gain(first)})."
    for row in back:
        claim = f"Also, {_link(row)}" if row.significant else "The reverse was not shown"
        text += f" {claim} ({_gain(row)})."
    return _finding(f"{text} A gain of 0 is no response.", standing=Standing.MAIN)


def _gain(row: pd.Series) -> str:
    sure = f"adjusted {p_text(row.p_adjusted)}"
    if not row.significant:
        return f"a gain of up to {max(row.strength_high, 0):.2f} is not ruled out; {sure}"
    low, high = sorted(map(abs, (row.strength_low, row.strength_high)))
    return f"gain {abs(row.strength):.2f}, {interval(low, high, '{:.2f}'.format)}; {sure}"


def _link(row: pd.Series, name: Callable[[str], str] = named) -> str:
    if row.kind == "heeds":
        return f"{name(row.follower)} heeds {name(row.leader)}"
    return f"{name(row.follower)} responds to {name(row.leader)} against the common rule"


def _no_link(heeding: Influence, rows: pd.DataFrame, scope: str) -> Finding:
    """Animals may clearly heed their neighbours, in a recording too short to say which."""
    limit = rows[["strength_low", "strength_high"]].abs().max(axis=1).median()
    text = (
        f"No animal was shown to heed a particular other ({scope}). In a typical pair, a response "
        f"up to {rounded(limit)} times as strong as the average is not ruled out."
    )
    heeds = heeding.animals["heeds"].dropna()
    p = float(sign_test((heeds > 0).sum(), (heeds < 0).sum()))
    if p > heeding.alpha or heeds.median() < 0:
        return _finding(text, standing=Standing.MINOR)
    text += (
        f" But {(heeds > 0).sum():,} of {len(heeds):,} tracks lean towards heeding their "
        f"neighbours as a whole (sign test, {p_text(p)})."
    )
    return _finding(text, standing=Standing.FOUND, p=p)


def _most_heeded(analysis: TrackAnalysis, single: bool) -> Iterator[Finding]:
    """Name the animal that is heeded most, and compare it with the other kinds of leader."""
    heeding = analysis.heeding
    animals = heeding.animals if single else heeding.recurring
    ranked = animals.set_index("animal" if single else "individual").dropna(subset="heeded")
    ranked = ranked.nlargest(2, "heeded")
    if len(ranked) < 2 or not ranked["heeded_low"].iloc[0] > 0:
        return
    top, second = ranked.itertuples()
    text = (
        f"The others respond most to {named(top.Index)}, {rounded(top.heeded)} times as strongly "
        f"as in the average pair ({interval(top.heeded_low, top.heeded_high)})"
    )
    margin = ((ranked["heeded_high"] - ranked["heeded"]) ** 2).sum() ** 0.5
    if top.heeded - second.heeded < margin:
        text += f", but not clearly more than to {named(second.Index)} ({rounded(second.heeded)})."
        yield _finding(text, standing=Standing.ASIDE)
    elif single and analysis.leadership.reversals["leader_changes"].any():
        text += ", but this averages over the reversal of their order."
        yield _finding(text, standing=Standing.ASIDE)
    else:
        others = _other_leaders(analysis, top.Index) if single else ""
        news = len(animals) > 2 or "disagree" in others
        standing, p = Standing.FOUND if news else Standing.ASIDE, heeding.table["p_adjusted"].min()
        yield _finding(f"{text}.{others}", standing=standing, p=p)


def _other_leaders(analysis: TrackAnalysis, top: str) -> str:
    group, leaders = analysis.leadership.groups.iloc[0], analysis.leaders.set_index("animal")
    sure = {
        "most_in_front": leaders["front_p"] <= analysis.heeding.alpha,
        "turns_first": leaders["leads"] > 0,
    }
    others = {what: group[key] for key, what in OTHER_ORDERS.items() if sure[key].get(group[key])}
    if differing := [f"{named(name)} {what}" for what, name in others.items() if name != top]:
        return f" Influence and order disagree: {listed(differing)}."
    return f" It also {listed(others)}." if others else ""


def _across_trials(analysis: TrackAnalysis) -> Iterator[Finding]:
    """Count the trials whose other kinds of leader are heeded more than their companions."""
    leaders = analysis.leaders.dropna(subset="heeded")
    excess = leaders["heeded"] - leaders.groupby("trial")["heeded"].transform("mean")
    excess.index = pd.MultiIndex.from_frame(leaders[["trial", "animal"]])
    for key, what in OTHER_ORDERS.items():
        first = analysis.leadership.groups[["trial", key]].dropna()
        own = excess.reindex(pd.MultiIndex.from_frame(first))
        more, less = int((own > 0).sum()), int((own < 0).sum())
        if not more + less:
            continue
        p = float(sign_test(more, less))
        sure, test = p <= analysis.heeding.alpha, f"sign test, {p_text(p)}"
        if sure and less > more:
            text = (
                f"Influence and order disagree: the animal that {what} is heeded less than its "
                f"companions {votes(less, more + less, test)}."
            )
        else:
            claim = f"animal that {what} is heeded more than its companions"
            text = f"The {claim}" if sure else f"Whether the {claim} is not settled: it is"
            text += f" {votes(more, more + less, test)}."
        yield _finding(text, standing=Standing.FOUND if sure else Standing.ASIDE, p=p)


def _strangers(heeding: Influence) -> Finding:
    pairs, hits = len(heeding.strangers), int((heeding.strangers <= heeding.alpha).sum())
    text = (
        f"As a check, animals from different trials were put together: {hits:,} of "
        f"{count(pairs, 'such pair')} ({hits / pairs:.1%}) had p <= {heeding.alpha:g}, where "
        f"chance allows about {100 * heeding.alpha:g}%."
    )
    if share_interval(hits, pairs)[0] <= heeding.alpha:
        return _finding(text, standing=Standing.ASIDE)
    detail = (
        "Something that the trials share, such as a stimulus at a fixed time or a fixed route, "
        "passes for influence."
    )
    text += " That is too many: do not trust the weaker links."
    return _finding(text, standing=Standing.WARNING, detail=detail)
