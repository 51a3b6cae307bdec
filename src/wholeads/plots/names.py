"""Users' names, made to fit a figure."""

import re
from collections.abc import Iterable
from itertools import pairwise

LONGEST, SHORT = 22, 12
NARROW, WIDE = frozenset("fijlrtI .,:;'!|()[]/-"), frozenset("mwMW@%…→")


def label(name: object) -> str:
    """Shorten a user's name to fit a figure, and keep it from being hidden or read as a formula."""
    text = " ".join(str(name).split())
    if len(text) > LONGEST:
        text = f"{text[: LONGEST // 2 - 1]}…{text[-LONGEST // 2 :]}"
    return f" {text}" if text.startswith("_") else text


def labels(names: Iterable[object]) -> dict[object, str]:
    """Label several names. Long ones lose the words that all share, and no two end up alike."""
    whole = {name: " ".join(str(name).split()) for name in names}
    short = whole
    if len(whole) > 1 and max(map(len, whole.values())) > SHORT:
        words = {name: re.findall(r"[^\W_]+|[\W_]+", text) for name, text in whole.items()}
        shared = set.intersection(*map(set, words.values()))
        short = {name: _without(parts, shared) for name, parts in words.items()}
    for attempt in (short, whole):
        texts = {name: label(text) for name, text in attempt.items()}
        if len(set(texts.values()) - {""}) == len(texts):
            return texts
    return {name: f" {text}" if text.startswith("_") else text for name, text in whole.items()}


def _without(parts: list[str], shared: set[str]) -> str:
    """Keep the words of its own, and what joins two of them."""
    own = [k for k, part in enumerate(parts) if part.isalnum() and part not in shared]
    joints = ["", *(parts[a + 1] if b == a + 2 else "…" for a, b in pairwise(own))]
    return "".join(joint + parts[k] for joint, k in zip(joints, own, strict=False))


def width_in_ems(text: str) -> float:
    """Return a little more than the width of a text, without loading a font."""
    return sum(
        0.42
        if letter in NARROW
        else 1.0
        if letter in WIDE or letter > "\u017f"
        else 0.76
        if letter.isupper() or not letter.isalnum()
        else 0.64
        for letter in text
    )
