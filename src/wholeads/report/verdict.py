"""Which findings open a report. One rule serves tracks and detections."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto

MOST_FINDINGS = 5


class Topic(StrEnum):
    """The titles of the report's sections."""

    EFFECTS = "Which animals lead"
    PERIODS = "Periods"
    DYADS = "What is known of the pairs"
    PLAN = "How large a study is needed"
    CHECK = "Data check"
    INFLUENCE = "Who heeds whom"
    FRONT = "Who is in front"
    TURNING = "Who turns first"
    GROUP = "The group, through time and across trials"
    COMPARISON = "Tests between categories"
    RULES = "Fitted rules"
    MAPS = "Maps of interaction"
    LINKS = "Who follows whom"
    SELF_CHECK = "The test, tried on these visits"
    STATIONS = "Between stations"
    COMPANIONS = "Companions"
    CLASSES = "Classes of animals"
    RHYTHMS = "Rhythms"


class Standing(IntEnum):
    """A finding's claim to a place in the opening, strongest first."""

    ASKED = auto()  # Answers the user's own question, whatever the answer.
    MAIN = auto()  # Says who leads whom.
    WARNING = auto()  # Changes how the other findings are read.
    FOUND = auto()  # Any other result that is significant.
    MINOR = auto()  # A null result, an assumption, or a fault that was put right.
    ASIDE = auto()  # Stays in its section.


@dataclass(frozen=True)
class Finding:
    """A sentence or two that can stand alone, and `detail` that follows it in its section.

    `p` ranks findings of one standing, and is not shown. `figure` names the picture that shows the
    finding best, if that is not the first of its section.
    """

    text: str
    topic: Topic
    standing: Standing
    p: float = 1.0
    detail: str = ""
    figure: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.detail}".strip()

    @property
    def warns(self) -> bool:
        return self.standing is Standing.WARNING


def opening(findings: Iterable[Finding]) -> list[Finding]:
    """Choose the findings that open the report, and put them in order.

    They go by standing, and within it every topic has a turn before any has a second. The first
    keeps its place. Warnings are seated next, so that no result pushes out what undermines it.
    """
    turns: Counter[tuple[Standing, Topic]] = Counter()
    places = {}
    for finding in sorted(findings, key=lambda finding: finding.p):
        if finding.standing is not Standing.ASIDE:
            places[finding] = finding.standing, turns[finding.standing, finding.topic]
            turns[finding.standing, finding.topic] += 1
    ranked = sorted(places, key=places.__getitem__)
    seated = [*ranked[:1], *sorted(ranked[1:], key=lambda finding: not finding.warns)]
    groups = list(dict.fromkeys((finding.standing, finding.topic) for finding in ranked))
    return sorted(
        seated[:MOST_FINDINGS], key=lambda each: groups.index((each.standing, each.topic))
    )
