"""Users' names, made to fit a figure."""

import re
from collections.abc import Iterable

LONGEST, SHORT = 22, 12
WORD = re.compile(r"[^\W_]+")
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
    short, longest = whole, max(map(len, whole.values()), default=0)
    if len(whole) > 1 and longest > SHORT:
        shared = set.intersection(*(set(WORD.findall(text)) for text in whole.values()))
        # A word such as "sheep" says what the number after it is, and goes only for want of room.
        shared = {word for word in shared if longest > LONGEST or not word.isalpha()}
        short = {name: _without(text, shared) for name, text in whole.items()} if shared else whole
    for attempt in (short, whole):
        texts = {name: label(text) for name, text in attempt.items()}
        if len(set(texts.values()) - {""}) == len(texts):
            return texts
    return {name: f"{text} #{k}" for k, (name, text) in enumerate(texts.items(), 1)}


def _without(text: str, shared: set[str]) -> str:
    """Take out the shared words, and the joints that are then left over."""
    text = WORD.sub(lambda word: "" if word[0] in shared else word[0], text)
    text = re.sub(r"(?:^|(?<=[-_.: (]))[-_.: ]+|[-_.: ]+(?=\)|$)", "", text)
    return text.replace("()", "").strip()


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
