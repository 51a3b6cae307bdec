"""What a report is made of. All text here is plain: the template escapes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from wholeads.report.verdict import Finding, Standing, Topic, opening

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Picture:
    """A figure, saved as `figures/<name>`. The name is ours, never a user's text.

    `draw` fills an empty figure of `size` inches. The caption says how to read it.
    """

    name: str
    caption: str
    draw: Callable[["Figure"], object]
    size: tuple[float, float] = (7.0, 3.0)


@dataclass(frozen=True)
class Listing:
    """A sortable table, strongest rows first. The page shows the top and points to `file`."""

    caption: str
    rows: pd.DataFrame
    file: str


Part = str | Picture | Listing


def one_axes(
    name: str, caption: str, plot: Callable[..., object], size: tuple[float, float]
) -> Picture:
    """Make a picture from a plot that lacks only its `ax`."""
    return Picture(name, caption, partial(_on_one_axes, plot), size)


def _on_one_axes(plot: Callable[..., object], figure: "Figure") -> None:
    plot(ax=figure.subplots())


@dataclass(frozen=True)
class Section:
    """A heading and, in order, its paragraphs, figures and tables."""

    title: str
    parts: list[Part]


@dataclass(frozen=True)
class Report:
    """Everything that a run writes.

    `what_was_read` and the `opening` findings open the page. All of `found` stand in their
    sections. `tables` and `documents` are keyed by file name. `record` goes into `run.json`.
    """

    title: str
    found: list[Finding]
    sections: list[Section]
    methods: str
    references: list[str]
    tables: Mapping[str, pd.DataFrame]
    record: Mapping[str, object]
    documents: Mapping[str, str] = field(default_factory=dict)
    what_was_read: list[str] = field(default_factory=list)

    @property
    def opening(self) -> list[Finding]:
        return opening(self.found)

    @property
    def key_picture(self) -> Picture | None:
        """The picture of the first opening finding that has one."""
        pictures = [(s.title, p) for s in self.sections for p in s.parts if isinstance(p, Picture)]
        for finding in self.opening:
            fitting = [picture for _, picture in pictures if picture.name == finding.figure]
            fitting += [picture for title, picture in pictures if title == finding.topic]
            if fitting:
                return fitting[0]
        return None


def sections(parts: Mapping[Topic, list[Part]], found: list[Finding]) -> list[Section]:
    """Make a section of each topic that has parts or findings, the user's questions first."""
    told = {finding.topic for finding in found}
    asked = {finding.topic for finding in found if finding.standing is Standing.ASKED}
    topics = sorted(parts, key=lambda topic: topic not in asked)
    return [Section(topic, parts[topic]) for topic in topics if parts[topic] or topic in told]
