"""Who is who: which tracks of different trials are of the same animal. Every test asks here."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from wholeads.names import is_unbroken, name_series
from wholeads.tracks.data import Tracks
from wholeads.tracks.traits import TrackKey, find_column, trait_values

INDIVIDUAL = "individual"


@dataclass(frozen=True, repr=False)
class Individuals:
    """Which animal each track is.

    Attributes
    ----------
    of : mapping
        From (trial, animal) to a label that is equal only for tracks of the same animal.
    restarted : tuple of str
        Names in several trials that were taken as a different animal in each.
    kept : tuple of str
        Names in several trials that were taken as one animal, with no `individual` to say so.

    Examples
    --------
    >>> import wholeads as wl
    >>> import numpy as np
    >>> names, positions = ("Anna", "Bob"), np.zeros((9, 2, 2))
    >>> trials = [wl.tracks.Trial(day, names, positions, 25) for day in ("Mon", "Tue")]
    >>> individuals = wl.tracks.who_is_who(wl.Tracks(trials))
    >>> individuals.kept
    ('Anna', 'Bob')
    """

    of: Mapping[TrackKey, str]
    restarted: tuple[str, ...]
    kept: tuple[str, ...]

    @property
    def recurring(self) -> frozenset[str]:
        """The labels of the animals that are in more than one trial."""
        trials = Counter(who for _, who in {(trial, who) for (trial, _), who in self.of.items()})
        return frozenset(who for who, number in trials.items() if number > 1)

    @property
    def all_trials(self) -> str:
        """The `trial` of rows that are pooled over trials: "all", unless a trial has that name."""
        name, taken = "all", {trial for trial, _ in self.of}
        while name in taken:
            name += " trials"
        return name

    def labels(self, trials: pd.Series, animals: pd.Series) -> pd.Series:
        """Return the label of each row of a table, given its columns of trials and of animals."""
        keys = zip(trials, animals, strict=True)
        return pd.Series([self.of.get(key) for key in keys], animals.index, "str")

    def __repr__(self) -> str:
        return f"<Individuals: {len(set(self.of.values()))} animals in {len(self.of)} tracks>"


def who_is_who(tracks: Tracks, *, method: str = "default") -> Individuals:
    """Say which tracks are of the same animal.

    A trait called `individual` settles it. Otherwise names that merely count (1, f0, fish_2, A)
    restart in each trial, and any other name is one animal. Names count when they run from 0, 1
    or A without a gap and one trial has them all, or when a tracker numbered them. So 607 and 612
    are two animals, and so are 1 and 2 in a study that also pairs 3 with 4.

    Parameters
    ----------
    tracks : Tracks
    method : {"default", "published"}
        The published method takes any names to restart when one trial has them all.

    Returns
    -------
    Individuals

    Examples
    --------
    >>> import numpy as np
    >>> from wholeads.tracks import Tracks, Trial
    >>> names, positions = ("fish 1", "fish 2", "robot"), np.zeros((9, 3, 2))
    >>> who = who_is_who(Tracks(Trial(day, names, positions, 25) for day in ("Mon", "Tue")))
    >>> who.restarted, who.kept
    (('fish 1', 'fish 2'), ('robot',))
    """
    column = None if tracks.traits is None else find_column(list(tracks.traits), INDIVIDUAL)
    given = {}
    if column is not None:
        given = trait_values(tracks, column).dropna().convert_dtypes().astype(str).to_dict()
    return from_names(tracks.animals, tracks.numbered, given, method)


def from_names(
    animals: Mapping[str, Sequence[str]],
    numbered: bool = False,
    given: Mapping[TrackKey, str] | None = None,
    method: str = "default",
) -> Individuals:
    """Do the work of `who_is_who` on each trial's names, and the individuals that were given."""
    trials = [set(names) for names in animals.values()]
    if method == "default":
        counting = _counting(trials, numbered)
    else:
        everyone = set().union(*trials)
        counting = everyone if numbered or everyone in trials else set()
    keys, given = [(trial, name) for trial in animals for name in animals[trial]], given or {}
    uses = Counter(name for names in trials for name in names)
    assumed = dict.fromkeys(key[1] for key in keys if key not in given and uses[key[1]] > 1)
    # A name that counts is nobody else, even where `individual` gives another track that label.
    restarts = counting & {*assumed, *given.values()}
    of = {(trial, name): f"{name} ({trial})" if name in restarts else name for trial, name in keys}
    return Individuals(
        of | dict(given),
        tuple(name for name in assumed if name in counting),
        tuple(name for name in assumed if name not in counting),
    )


def _counting(trials: Collection[set[str]], numbered: bool) -> set[str]:
    """Return the names that merely count. Those with the same word are judged together."""
    counting: set[str] = set()
    for (_, lettered), places in name_series(set().union(*trials)).items():
        in_one_trial = any(places.keys() <= names for names in trials)
        if (numbered and not lettered) or (is_unbroken(places, lettered) and in_one_trial):
            counting |= places.keys()
    return counting
