"""What was assumed about names that recur, and how to change it."""

from collections.abc import Iterator

from wholeads.report.verdict import Finding, Standing, Topic
from wholeads.report.words import listed
from wholeads.tracks.individuals import Individuals


def identity_findings(who: Individuals) -> Iterator[Finding]:
    """Say which recurring names were taken as one animal, and which as a new one in each trial."""
    if who.restarted:
        text = (
            f"{_names(who.restarted)} taken as a different animal in each trial. If the same "
            "animals recur, give --animals a table with the columns `animal` and `individual`."
        )
        detail = "Their trials are then pooled, and no longer count as independent."
        yield Finding(text, Topic.CHECK, Standing.MINOR, detail=detail)
    if who.kept:
        text = f"{_names(who.kept)} taken as the same animal in every trial."
        detail = (
            "If a name stands for a new animal each time, give --animals a table with the columns "
            "`trial`, `animal` and `individual`."
        )
        yield Finding(text, Topic.CHECK, Standing.MINOR, detail=detail)


def _names(names: tuple[str, ...]) -> str:
    if len(names) == 1:
        return f"The name {names[0]} was"
    return f"Each of the names {listed(names, 3)} was"
