"""What holds from trial to trial. Each trial is one vote, however long it is."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from wholeads.resampling.multiple import holm
from wholeads.resampling.pvalues import FEWEST_SIGNS
from wholeads.tracks.order.pair_measures import FLAGS, REVERSES

ORDERS = {"front_rank": "front position", "turn_rank": "turning first"}


def sign_test(one_way: ArrayLike, other_way: ArrayLike) -> np.ndarray:
    """Return the exact two-sided p-value of two counts that are equal by chance."""
    fewer, total = np.minimum(one_way, other_way), np.add(one_way, other_way)
    return np.minimum(2 * special.bdtr(fewer, total, 0.5), 1)


def across_trials(leaders: pd.DataFrame) -> pd.DataFrame:
    """Count the trials in which an animal is in the leading and the trailing half of its group.

    Animals are told apart by the column `individual`. Only those ranked in six trials or more are
    listed.
    """
    sure = leaders[leaders["front_flag"] != FLAGS[REVERSES]]
    each = sure.groupby(["trial", "individual"])[list(ORDERS)].mean()
    each = each.rename_axis(["trial", "animal"]).reset_index()
    ranked = each.melt(["trial", "animal"], list(ORDERS), "order", "rank").dropna()
    middle = ranked.groupby(["order", "trial"])["rank"].transform("mean")
    table = (
        ranked.assign(leading=ranked["rank"] < middle, trailing=ranked["rank"] > middle)
        .replace({"order": ORDERS})
        .groupby(["animal", "order"], as_index=False)
        .agg(
            trials=("rank", "size"),
            mean_rank=("rank", "mean"),
            in_leading_half=("leading", "sum"),
            in_trailing_half=("trailing", "sum"),
        )
    )
    table = table[table["trials"] >= FEWEST_SIGNS]
    p = sign_test(table["in_leading_half"].to_numpy(), table["in_trailing_half"].to_numpy())
    return table.assign(p=p, p_adjusted=holm(p)).sort_values(["p", "mean_rank"], ignore_index=True)
