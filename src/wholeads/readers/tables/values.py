"""Cells as numbers or as names."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from wholeads.errors import InputError

pc: Any = pyarrow.compute

MISSING = frozenset(
    ("", "na", "n/a", "nan", "nat", "null", "<na>", "#n/a", "#div/0!", "#value!", "#ref!", "#num!")
)
NO_ID = "(no ID)"
_NAMES = ("Nan", "Nat", "Na")
_NO_VALUE = pa.array(sorted(MISSING | {"none", "-", "--", ".", "?", "-nan", "-nan(ind)"}))
# Digits with any marks between, as a first look at a cell.
NUMERIC = r"[+-]?(\d+([ .,']\d{3})*([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?"
# A 15-digit tag as 9.85121E+14, as that saved again in full, and 985.121030333183 cut short.
_LONG_NUMBER = re.compile(r"\d([.,]\d+)?[eE]\+[1-9]\d+|\d{12,}|9\d\d\.\d{6,}")
_ROUNDED = re.compile(r"\d([.,]\d{1,9})?[eE]\+\d+|\d{1,8}0{5,}|\d{3}\.\d{6,7}")
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"


@dataclass(frozen=True)
class Cells:
    """Part of one column, with what a message needs to point at a cell."""

    values: pa.Array
    lines: np.ndarray
    column: str
    where: str
    separator: str = ""

    def error(self, wrong: Any, problem: str) -> InputError:
        """An error about the first cell that is `wrong`."""
        row = int(np.argmax(np.asarray(wrong)))
        value = str(self.values[row].as_py())[:80]
        if self.column.startswith("--"):
            return InputError(f"{self.column} {value!r} {problem}")
        place = f"{'line' if self.separator else 'row'} {self.lines[row]}"
        return InputError(f"{self.where}, {place}: {value!r} in column {self.column!r} {problem}")

    def holding(self, values: pa.Array) -> "Cells":
        return replace(self, values=values)

    def rows(self, keep: np.ndarray) -> "Cells":
        return replace(self, values=self.values.filter(keep), lines=self.lines[keep])


def clean(text: str) -> str:
    """One spelling for text that looks the same."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").strip("\ufeff").split())


def written(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))


def each(text: pa.Array, read: Callable[[str], float]) -> np.ndarray:
    """`read` of every value, called once for each distinct one."""
    coded = text.dictionary_encode()
    values = np.array([*map(read, coded.dictionary.to_pylist()), np.nan])
    return values[np.asarray(coded.indices.fill_null(-1))]


def as_text(values: pa.Array) -> pa.Array:
    """Trimmed text, null where the cell stands for no value."""
    text = pc.utf8_trim_whitespace(values.cast(pa.string()))
    return pc.if_else(pc.is_in(pc.utf8_lower(text), _NO_VALUE), None, text)


def labels(cells: Cells) -> pd.Categorical:
    """Names and IDs. They stay text, so 007 is not 7."""
    coded = pc.dictionary_encode(cells.values)
    names = [clean(written(value)) for value in coded.dictionary.to_pylist()]
    known = [None if name.casefold() in MISSING and name not in _NAMES else name for name in names]
    # Software that holds IDs as floats writes 12 as 12.0.
    if all(name is None or (name.endswith(".0") and name[:-2].isdigit()) for name in known):
        known = [name and name[:-2] for name in known]
    return renamed(np.asarray(coded.indices.fill_null(-1)), known)


def identities(cells: Cells) -> pd.Categorical:
    """The labels of animals or tags, unless a spreadsheet has rounded them as numbers."""
    ids = labels(cells)
    long = [name for name in ids.categories if _LONG_NUMBER.fullmatch(name)]
    short = [name for name in long if _ROUNDED.fullmatch(name)]
    if short and (short == long or "+" in "".join(short)):
        remedy = "Export the file again, or import that column into the spreadsheet as text."
        raise cells.error(ids.isin(short), f"is an ID that a spreadsheet has rounded. {remedy}")
    return ids


def one_spelling(counts: Mapping[str, int]) -> dict[str, str]:
    """For names that differ only in letter case, the most common spelling."""
    folded = {name: unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in counts}
    common = {folded[name]: name for name in sorted(counts, key=lambda n: (counts[n], n))}
    return {name: common[folded[name]] for name in counts}


def renamed(codes: np.ndarray, names: Sequence[str | None]) -> pd.Categorical:
    """The categorical `names[codes]`. Names may repeat, and None and -1 are missing."""
    distinct = sorted({name for name in names if name is not None})
    place: dict[str | None, int] = {name: index for index, name in enumerate(distinct)}
    lookup = np.array([place.get(name, -1) for name in [*names, None]], np.int32)
    return pd.Categorical.from_codes(lookup[codes], pd.Index(distinct, dtype="str"), validate=False)


def numbers(cells: Cells) -> np.ndarray:
    """Floats, with NaN for a missing or infinite value."""
    values = cells.values
    try:
        if pa.types.is_string(values.type):
            missing = pc.or_(pc.equal(values, ""), pc.equal(values, "NA"))
            values = pc.if_else(missing, None, values) if missing.true_count else values
        floats = values.cast(pa.float64(), safe=False)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        floats = _typed_numbers(cells)
    else:
        if cells.separator == ";" and pc.any(pc.match_substring(values, ".")).as_py():
            floats = _typed_numbers(cells)
    array = floats.to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(array), array, np.nan)


def _typed_numbers(cells: Cells) -> pa.Array:
    """Numbers as people write them: decimal commas, grouped thousands, stray spaces."""
    text = as_text(cells.values)
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\u2212", "-")
    if matches(text, "[ ']").any():
        text = pc.replace_substring_regex(text, r"[ '](\d{3})", r"\1")
    decimal = _decimal_mark(cells, text)
    grouping = "." if decimal == "," else ","
    wrong = matches(text, f"[{grouping}]")
    if wrong.any():
        wrong = wrong & ~matches(text, rf"^[+-]?\d{{1,3}}([{grouping}]\d{{3}})+([{decimal}]\d*)?$")
    text = pc.replace_substring(pc.replace_substring(text, grouping, ""), decimal, ".")
    wrong = wrong | (np.asarray(text.is_valid()) & ~matches(text, _NUMBER))
    if wrong.any():
        raise cells.error(wrong, "is not a number. Correct it, or leave the cell empty.")
    return text.cast(pa.float64())


def _decimal_mark(cells: Cells, text: pa.Array) -> str:
    """The mark that some cell proves to be decimal. 1,234 alone proves nothing."""
    marked = {mark: matches(text, f"[{mark}]") for mark in ".,"}
    decimal = {mark: matches(text, rf"^[^{mark}]*[{mark}]\d*([eE].*)?$") for mark in ".,"}
    grouped = matches(text, r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")
    proofs = {mark: np.sum(decimal[mark] & ~grouped) for mark in ".," if marked[mark].any()}
    if not proofs or any(proofs.values()):
        return max(proofs, key=lambda mark: proofs[mark], default=".")
    mark = max(proofs, key=lambda mark: marked[mark].sum())
    other = "." if mark == "," else ","
    if matches(text, f"[{mark}].*[{mark}]").any():
        return other
    # Grouped thousands would leave no mark on 999 and put one on 1,000.
    plain = matches(text, r"^[+-]?\d{3}$").any() and not matches(text, rf"\d{{3}}[{mark}]").any()
    if not plain and (mark == "." or cells.separator != ","):
        return mark
    remedy = "Save the file without thousands marks, and with decimal points."
    raise cells.error(marked[mark], f"could have a decimal mark or a thousands mark. {remedy}")
