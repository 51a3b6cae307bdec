"""What a validation study is: a function that returns one table of docs/validation.md."""

from dataclasses import dataclass

from wholeads.resampling.pvalues import share_interval


@dataclass(frozen=True)
class Table:
    """A heading, the method in a few sentences, and rows of finished cells keyed by column."""

    title: str
    method: str
    rows: list[dict[str, str]]


def rate(hits: int, trials: int) -> str:
    """Write a share with its 95% interval."""
    low, high = share_interval(hits, trials)
    return f"{100 * hits / trials:.1f}% ({100 * low:.1f}-{100 * high:.1f})"


def markdown(rows: list[dict[str, str]]) -> str:
    """Lay rows out as a Markdown table."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(c, "") for c in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
