"""Traits of animals and trials, from a table of their own or from columns beside the data."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from wholeads.errors import InputError
from wholeads.readers.log import Log, some
from wholeads.readers.tables.names import key
from wholeads.readers.tables.table import Block, Table
from wholeads.readers.tables.values import NUMERIC, Cells, labels, numbers, one_spelling

_SEXES = {
    "f": "female",
    "m": "male",
    "♀": "female",
    "♂": "male",
    "female": "female",
    "male": "male",
}
_UNKNOWN = ("unknown", "unk", "?", "-", "undetermined")
_USUAL = re.compile(r"(animal)?sex|species|age|length|weight|mass|size")
# Columns about the equipment or the paperwork.
_TECHNICAL = re.compile(
    r"|unnamed\d*|lat|lon|long|x|y|z|notes?|comments?|remarks?|.*(latitude|longitude|datetime)"
    r"|(min|max|average|nominal)delay|(length|weight|age)\d?unit|serial(nr|number)?"
    r"|(sensor|transmitter|receiver).*|tag(serial.*|(sub)?type|model|manufacturer|code)"
)


# Whom it is about, the trait and the value.
Record = tuple[tuple[str, ...], str, str]


def is_trait(name: str) -> bool:
    return not _TECHNICAL.fullmatch(key(name))


def trait_name(name: str) -> str:
    return "sex" if key(name) in ("sex", "animalsex") else name


class InlineTraits:
    """Finds the columns of a data table that keep one value for each animal."""

    def __init__(self, table: Table, candidates: Iterable[int]) -> None:
        self._names = table.names
        named = not table.layout or table.layout.has_header
        self.columns = [index for index in candidates if named and is_trait(table.names[index])]
        self._found: dict[int, dict[tuple[str, ...], set[str]]] = {i: {} for i in self.columns}

    def add(self, block: Block, owners: Sequence[pd.Categorical]) -> None:
        """Take in a block, in which `owners` say whom each row is about."""
        for index, found in list(self._found.items()):
            usual = _USUAL.fullmatch(key(self._names[index]))
            # A glance at the first rows rules out most measurements cheaply.
            for stop in (200, None):
                cells = block[index]
                columns = [each[:stop] for each in owners]
                columns.append(labels(cells.holding(cells.values[:stop])))
                distinct = pd.DataFrame(dict(enumerate(columns))).drop_duplicates().dropna()
                if not usual and distinct.duplicated(list(range(len(owners)))).any():
                    del self._found[index]
                    break
            else:
                for *owner, value in distinct.itertuples(index=False):
                    found.setdefault(tuple(owner), set()).add(value)
                if not usual and any(len(values) > 1 for values in found.values()):
                    del self._found[index]

    def records(self) -> list[Record]:
        """Owner, trait and value."""
        return [
            (owner, trait_name(self._names[index]), value)
            for index, found in self._found.items()
            for owner, values in found.items()
            for value in sorted(values)
        ]


def sheet_records(
    block: Block, owners: Sequence[pd.Categorical], skip: Iterable[int]
) -> list[Record]:
    """Owner, trait and value from an animals table."""
    columns = [block[i] for i in sorted({*block} - {*skip}) if is_trait(block[i].column)]
    return [
        (tuple(owner), trait_name(cells.column), value)
        for cells in columns
        for *owner, value in zip(*owners, labels(cells), strict=True)
        if all(isinstance(each, str) for each in (*owner, value))
    ]


def trait_table(records: Iterable[Record], keys: Sequence[str], log: Log) -> pd.DataFrame | None:
    """One row for each owner, indexed by `keys`. Values that contradict each other are blank."""
    by_trait: dict[str, list[tuple[tuple[str, ...], str]]] = {}
    spelling: dict[str, str] = {}
    for owner, trait, value in records:
        by_trait.setdefault(spelling.setdefault(trait.casefold(), trait), []).append((owner, value))
    columns = {}
    for trait, pairs in by_trait.items():
        owners, texts = zip(*pairs, strict=True)
        index = pd.MultiIndex.from_tuples(owners, names=keys)
        values = _values(trait, pd.Series(texts, index), log).dropna()
        by_owner = values.groupby(level=list(keys))
        agree = by_owner.nunique() == 1
        if not agree.all():
            whom = some(agree.index[~agree])
            log.note(f"{trait} has more than one value for {whom}, and was left blank there.")
        if agree.any() and trait not in keys:
            columns[trait] = by_owner.first()[agree]
    return pd.DataFrame(columns) if columns else None


def _values(trait: str, texts: pd.Series, log: Log) -> pd.Series:
    """Numbers if all are numbers, and otherwise classes with one spelling each."""
    texts = texts.mask(texts.str.casefold().isin(_UNKNOWN))
    classes = texts.map(one_spelling(texts.value_counts().to_dict()))
    if key(trait) in ("sex", "gender"):
        folded = texts.str.casefold()
        return folded.map(_SEXES).fillna(classes).mask(folded == "u")
    if texts.str.match(r"0\d").any():
        return classes
    units = texts.str.extract(r"\d ?([mck]?m|k?g)$")[0]
    bare = texts.str.replace(r" ?([mck]?m|k?g)$", "", regex=True) if units.nunique() == 1 else texts
    cells = Cells(pa.array(bare.tolist(), from_pandas=True), np.arange(len(texts)), "", "")
    try:
        return pd.Series(numbers(cells), texts.index)
    except InputError:
        odd = texts[~texts.str.fullmatch(NUMERIC) & texts.notna()]
        if 0 < len(odd) < texts.count() / 4:
            log.note(f"{trait} was read as classes, since it holds text: {some(odd.unique())}.")
        return classes
