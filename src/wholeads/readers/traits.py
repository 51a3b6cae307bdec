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

_SEXES = dict.fromkeys(("f", "♀", "female"), "female") | dict.fromkeys(("m", "♂", "male"), "male")
_UNKNOWN = r"(?i)unk(nown)?\.?|[?-]+|(un|in)det(erm\w+)?\.?|not known"
USUAL = re.compile(r"(animal)?sex|species|age|length|weight|mass|size")
_REMARK = r"|unnamed\d*|notes?|comments?|remarks?"
# Columns about the equipment or the paperwork.
_TECHNICAL = re.compile(
    rf"{_REMARK}|lat|lon|long|x|y|z|.*(latitude|longitude|datetime)"
    r"|(min|max|average|nominal)delay|(length|weight|age)\d?unit|serial(nr|number)?"
    r"|(sensor|transmitter|receiver).*|tag(serial.*|(sub)?type|model|manufacturer|code)"
)
# Whom it is about, the trait and the value.
Record = tuple[tuple[str, ...], str, str]


def is_trait(name: str) -> bool:
    return not _TECHNICAL.fullmatch(key(name))


def is_remark(name: str) -> bool:
    return bool(re.fullmatch(f"{_REMARK}|description", key(name)))


def trait_name(name: str) -> str:
    return "sex" if key(name) in ("sex", "animalsex") else name


class InlineTraits:
    """Finds the columns of a data table that keep one value for each animal."""

    def __init__(self, table: Table, candidates: Iterable[int]) -> None:
        named = not table.layout or table.layout.has_header
        self.columns = [index for index in candidates if named and is_trait(table.names[index])]
        self._found = {index: set[Record]() for index in self.columns}

    def add(self, block: Block, owners: Sequence[pd.Categorical]) -> None:
        """Take in a block, in which `owners` say whom each row is about."""
        # A glance at the first rows rules out most measurements cheaply.
        for stop in (200, None):
            for index, found in list(self._found.items()):
                cells = block[index].holding(block[index].values[:stop])
                columns = [*(each[:stop] for each in owners), labels(cells)]
                rows = pd.DataFrame(dict(enumerate(columns))).drop_duplicates().dropna().to_numpy()
                found.update((tuple(row[:-1]), trait_name(cells.column), row[-1]) for row in rows)
                varies = len({owner for owner, _, _ in found}) < len(found)
                if varies and not USUAL.fullmatch(key(cells.column)):
                    del self._found[index]

    def records(self) -> list[Record]:
        return [record for found in self._found.values() for record in sorted(found)]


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
        written = pd.Series(texts, pd.MultiIndex.from_tuples(owners, names=keys))
        by_owner = typed_values(trait, written, log).dropna().groupby(level=list(keys))
        agree = by_owner.nunique() == 1
        if not agree.all():
            whom = some(agree.index[~agree])
            log.note(f"{trait} has more than one value for {whom}, and was left blank there.")
        if agree.any() and trait not in keys:
            columns[trait] = by_owner.first()[agree]
    return pd.DataFrame(columns) if columns else None


def typed_values(trait: str, texts: pd.Series, log: Log) -> pd.Series:
    """Numbers if all are numbers, and otherwise classes with one spelling each."""
    texts = texts.mask(texts.str.fullmatch(_UNKNOWN))
    classes = texts.map(one_spelling(texts.value_counts().to_dict()))
    if key(trait) in ("sex", "gender"):
        sexes = texts.str.casefold().map(_SEXES)
        # Beside both sexes, a code such as UK, ND or F? is no third one.
        unknown = r"(?i)un?k?|.*\?" + "|.{1,3}|un.*" * (sexes.nunique() == 2)
        return sexes.fillna(classes.mask(texts.str.fullmatch(unknown)))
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
