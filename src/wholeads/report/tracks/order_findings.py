"""Who is in front and who turns first, in plain sentences."""

from collections.abc import Iterator

import pandas as pd
from scipy import special

from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import (
    count,
    duration,
    in_trial,
    interval,
    listed,
    named,
    out_of,
    p_text,
    percent,
    rounded,
    votes,
)
from wholeads.resampling.pvalues import FEWEST_SIGNS
from wholeads.tracks.order.all_trials import Leadership
from wholeads.tracks.order.recurring import sign_test

OBSTACLES = {
    "little data": "moved together too briefly",
    "flat curve": "had no clear peak of correlation (they may not turn together at all)",
    "edge peak": "matched best at the longest lag tried (--max-lag)",
    "order reverses": "reversed their order",
}
DOUBTS = {
    "places seldom change": "places changed too seldom to tell a leader from a head start",
    "order reverses": "the order reverses",
}
HABITS = {
    ("front position", True): "is further forward",
    ("front position", False): "is further back",
    ("turning first", True): "turns earlier",
    ("turning first", False): "turns later",
}
SHOWN = 3


def leadership_findings(leadership: Leadership) -> list[Finding]:
    """Say who is in front, who turns first, and whether the two agree."""
    single = len(leadership.groups) == 1
    return [
        *(_front_of_trial(leadership) if single else _front_of_study(leadership)),
        *_reversals(leadership),
        *_turning(leadership),
        *(_agreement_in_trial(leadership) if single else _agreement_in_study(leadership)),
        *_across_trials(leadership),
    ]


def strongest_first(delays: pd.DataFrame) -> pd.DataFrame:
    """Order pairs by their evidence."""
    return delays.sort_values(["p", "correlation"], ascending=[True, False])


def _never_together() -> Finding:
    text = (
        "Who is in front is unknown: no two animals moved within --radius of each other for long."
    )
    return Finding(text, Topic.FRONT, Standing.MINOR)


def _front_of_trial(leadership: Leadership) -> Iterator[Finding]:
    leaders = leadership.leaders.dropna(subset="front_share").sort_values("front_rank")
    if len(leaders) < 2:
        yield _never_together()
        return
    if leadership.reversals["leader_changes"].any():
        return
    top, second = leaders.head(2).itertuples()
    if top.role != "leader":
        tied = leaders.loc[leaders["front_share"] == top.front_share, "animal"]
        text = f"No leader is named: {len(tied)} animals tie for time in front ({listed(tied, 3)})."
        yield Finding(text, Topic.FRONT, Standing.MINOR)
        return
    share = (
        f"{named(top.animal)}, ahead of its companions {percent(top.front_share)} of the time "
        f"({interval(top.front_share_low, top.front_share_high, percent)}"
        f"{'' if pd.isna(top.front_p) else '; adjusted ' + p_text(top.front_p)})"
    )
    if not top.front_p <= leadership.alpha:
        why = f", but {DOUBTS[top.front_flag]}" if top.front_flag in DOUBTS else ""
        text = f"No animal was shown to keep the front. The closest is {share}{why}."
        yield Finding(text, Topic.FRONT, Standing.MINOR)
        return
    text = f"Most often in front is {share}."
    if len(leaders) > 2 and second.front_share_high >= top.front_share_low:
        text += f" It is not clearly ahead of {named(second.animal)} ({second.front_share:.0%})."
    yield Finding(text, Topic.FRONT, Standing.FOUND, top.front_p)


def _front_of_study(leadership: Leadership) -> Iterator[Finding]:
    """A few significant trials among many are no result, unless one stands out among them all."""
    ranked, alpha = leadership.leaders.dropna(subset="front_share"), leadership.alpha
    if ranked.empty:
        yield _never_together()
        return
    best = ranked.sort_values("front_rank", kind="stable").drop_duplicates("trial")
    sure, trials = best["front_p"] <= alpha, len(leadership.groups)
    p = min(special.bdtrc(sure.sum() - 1, trials, alpha), trials * best["front_p"].fillna(1).min())
    shares = best["front_share"][sure | (p > alpha)]
    size = f"{percent(shares.median())} of the time"
    if len(shares) > 1:
        size = f"typically {size} (range {percent(shares.min())} to {percent(shares.max())})"
    tally = out_of(sure.sum(), trials, "trial")
    tally += f", where chance allows about {rounded(alpha * trials)}" if sure.any() else ""
    flags = best.loc[~sure, "front_flag"].value_counts()
    doubts = " ".join(
        f"In {count(flags[flag], 'trial')} {why}." for flag, why in DOUBTS.items() if flag in flags
    )
    if p <= alpha:
        text = f"One of the animals keeps the front in {tally}. It is ahead {size}."
        yield Finding(text, Topic.FRONT, Standing.FOUND, p, doubts)
    else:
        text = (
            "Within trials, animals were not shown to keep the front. The most forward is ahead "
            f"{size}, which was significant in {tally}."
        )
        yield Finding(text, Topic.FRONT, Standing.MINOR, detail=doubts)


def _reversals(leadership: Leadership) -> Iterator[Finding]:
    """Say where the order reverses, those that leave no leader first."""
    rows = leadership.reversals.sort_values(["leader_changes", "at_cut"], ascending=False)
    if rows.empty:
        return
    several = len(leadership.groups) > 1
    stretches = [
        f"{named(row.ahead)} {'is ahead of' if row.front else 'turns before'} {named(row.behind)} "
        f"only from {row.start:,.1f} s to {row.end:,.1f} s{f' {in_trial(row.trial)}' * several}"
        f"{', changing at a break in the tracks' * row.at_cut}"
        for row in rows.head(SHOWN).itertuples()
    ]
    disputed = rows.loc[rows["leader_changes"], "trial"].nunique()
    outcome = "some animals have no sure place"
    if disputed:
        by_front = "" if rows["turning"].any() else " by front position"
        outcome = f"no sure leader is named{by_front}{' there' * several}"
    trials = disputed or rows["trial"].nunique()
    where = f" in {out_of(trials, len(leadership.groups), 'trial')}" * several
    shown = 0 if several else 1
    text = (
        f"The order reverses{where}, so {outcome}{''.join(f': {s}' for s in stretches[:shown])}. "
        "Either the animals changed roles or their names were swapped: see suspects.csv."
    )
    rest = "; ".join(stretches[shown:]) + " (and more)" * (len(rows) > SHOWN)
    standing = Standing.WARNING if disputed or rows["at_cut"].any() else Standing.MINOR
    detail = f"{'Where' if several else 'Also'}: {rest}." if rest else ""
    yield Finding(text, Topic.CHECK, standing, detail=detail, figure="suspects")


def _turning(leadership: Leadership) -> Iterator[Finding]:
    """Links that last from trial to trial speak first, and else those within single trials."""
    pooled, groups = leadership.pooled_delays, leadership.groups
    lasting = strongest_first(pooled.query("significant"))
    links = strongest_first(leadership.trial_delays.query("significant"))
    if len(lasting):
        text = _delays(lasting, len(pooled), ", pooled over trials", "")
        yield Finding(text, Topic.TURNING, Standing.FOUND, lasting["p_adjusted"].min())
    habit = ""
    if lasting.empty and len(pooled):
        habit = "Pooled over trials, no pair was shown to keep its order."
        if pooled["trials"].max() < FEWEST_SIGNS:
            habit = f"It takes {FEWEST_SIGNS} trials of a pair to show that it keeps its order."
    if links.empty:
        yield _no_link(leadership, len(lasting) > 0, habit)
        return
    where = f" {in_trial(links['trial'].iloc[0])}" * (len(groups) > 1)
    scope = ", each within one trial" * bool(len(pooled))
    text = _delays(links, len(leadership.trial_delays), scope, where)
    details, top = [habit], _first_to_turn(leadership)
    if len(groups) == 1 and top is not None and len(leadership.trial_delays) > 1:
        worst = top["turn_rank_high"]
        details.append(
            f"The first to turn is {named(top['animal'])}"
            f"{f' (its rank could be as low as {worst:.0f})' if worst > 1 else ''}: it turns "
            f"before {count(top['leads'], 'animal')} and after {top['follows'] or 'none'}."
        )
    if triads := groups["triads"].sum():
        loops = triads - round((groups["triads"] * groups["transitivity"]).sum())
        details.append(
            f"Of {count(triads, 'fully linked trio')}, {loops or 'none'} led each other in a "
            "loop, where chance would give a quarter."
        )
    standing = Standing.ASIDE if len(lasting) else Standing.FOUND
    p = links["p_adjusted"].min()
    yield Finding(text, Topic.TURNING, standing, p, " ".join(details).strip())


def _delays(links: pd.DataFrame, pairs: int, scope: str, where: str) -> str:
    best = next(links.itertuples())
    link = (
        f"{named(best.leader)} turns {duration(best.delay)} before {named(best.follower)}{where} "
        f"({interval(max(best.delay_low, 0), best.delay_high, duration)}; adjusted "
        f"{p_text(best.p_adjusted)})."
    )
    if pairs == 1:
        return f"One animal turns first{scope}: {link}"
    return (
        f"One animal turns before the other in {out_of(len(links), pairs, 'pair')}{scope}. "
        f"{'The clearest' if len(links) > 1 else 'That pair'}: {link}"
    )


def _first_to_turn(leadership: Leadership) -> pd.Series | None:
    top = leadership.leaders.query("turn_rank == 1 and leads > 0")
    return top.iloc[0] if len(top) and leadership.groups["turns_first"].notna().any() else None


def _no_link(leadership: Leadership, lasting: bool, habit: str) -> Finding:
    delays = leadership.trial_delays
    flags, clear = delays["flag"].value_counts(), delays[delays["flag"] == ""]
    reasons = {flag: f"{flags[flag]:,} {why}" for flag, why in OBSTACLES.items() if flag in flags}
    detail = f"Of {count(len(delays), 'pair')}, {listed(reasons.values())}." * bool(reasons)
    if clear.empty:
        why = OBSTACLES.get(flags.idxmax(), "gave no clear delay")
        who = out_of(flags.max(), len(delays), "pair")
        text = f"These data could not have shown who turns first: {who} {why}."
        detail *= len(flags) > 1
    else:
        margin = (clear["delay_high"] - clear["delay_low"]).median() / 2
        text = (
            f"No pair was shown to turn in a set order{' within a single trial' * lasting} "
            f"({count(len(delays), 'pair')}). A lead of about {duration(float(f'{margin:.2g}'))} "
            "could have been missed."
        )
    standing = Standing.ASIDE if lasting else Standing.MINOR
    return Finding(text, Topic.TURNING, standing, detail=f"{detail} {habit}".strip())


def _agreement_in_trial(leadership: Leadership) -> Iterator[Finding]:
    group, top = leadership.groups.iloc[0], _first_to_turn(leadership)
    if top is None or pd.isna(group["most_in_front"]):
        return
    detail = ""
    if group["animals"] > 2 and pd.notna(group["rank_agreement"]):
        detail = f"Over the group, the two rankings correlate by {group['rank_agreement']:.2f}."
    if top["animal"] == group["most_in_front"]:
        text = f"The first to turn, {named(top['animal'])}, is also the one most often in front."
        yield Finding(text, Topic.GROUP, Standing.ASIDE, detail=detail)
        return
    text = (
        f"Front position and turning first disagree: {named(group['most_in_front'])} is most "
        f"often in front, but {named(top['animal'])} turns first."
    )
    p = leadership.leaders.set_index("animal")["front_p"][group["most_in_front"]]
    sure = p <= leadership.alpha
    yield Finding(
        text, Topic.GROUP, Standing.FOUND if sure else Standing.MINOR, p if sure else 1, detail
    )


def _agreement_in_study(leadership: Leadership) -> Iterator[Finding]:
    groups = leadership.groups.dropna(subset=["rank_agreement", "most_in_front", "turns_first"])
    disputed = leadership.reversals.query("leader_changes")["trial"]
    agreement = leadership.groups.set_index("trial")["rank_agreement"].drop(disputed).dropna()
    agree, disagree = int((agreement > 0).sum()), int((agreement < 0).sum())
    if not agree + disagree:
        return
    p = float(sign_test(agree, disagree))
    sure = p <= leadership.alpha
    side, hits = ("back", disagree) if sure and disagree > agree else ("forward", agree)
    tally = votes(hits, agree + disagree, f"sign test, {p_text(p)}")
    text, detail = f"Animals further {side} turn earlier {tally}.", ""
    if not sure:
        text = f"Whether animals further forward turn earlier is not settled: they do {tally}."
    if groups["animals"].max() > 2:
        same = (groups["most_in_front"] == groups["turns_first"]).sum()
        detail = (
            f"The two orders have a mean rank correlation of {agreement.mean():.2f}, and start "
            f"with the same animal in {same:,} of {count(len(groups), 'trial')}."
        )
    yield Finding(text, Topic.TURNING, Standing.FOUND if sure else Standing.ASIDE, p, detail)


def _across_trials(leadership: Leadership) -> Iterator[Finding]:
    """Name the animals that keep their place from trial to trial, whether first or last."""
    steady = leadership.across_trials.query("p_adjusted <= @leadership.alpha")
    habits = [
        f"{named(animal)} {', and '.join(map(_habit, own.itertuples()))}"
        for animal, own in steady.groupby("animal", sort=False)
    ]
    if habits:
        best, *others = habits
        text = f"Compared with most of its group, {best}."
        if others:
            text += f" Others that keep their place: {len(others):,}."
        detail = f"Of those, {'; '.join(others[:SHOWN])}." if others else ""
        p = steady["p_adjusted"].min()
        yield Finding(text, Topic.GROUP, Standing.FOUND, p, detail, "ranking")


def _habit(row: pd.Series) -> str:
    leading, trailing = row.in_leading_half, row.in_trailing_half
    tally = votes(max(leading, trailing), row.trials, f"adjusted {p_text(row.p_adjusted)}")
    return f"{HABITS[row.order, leading > trailing]} {tally}"
