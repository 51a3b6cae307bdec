"""Writing tables and networks so that every program reads a name as text."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.csv

if TYPE_CHECKING:
    import networkx as nx

# A spreadsheet would run these. A signed number is only a number.
FORMULA = re.compile(r"^(?![+-]\d+(?:\.\d+)?$)(?=\s*[=+\-@]|[\t\r])")
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write UTF-8, with an apostrophe before text that a spreadsheet would take for a formula."""
    columns = [pa.array(_as_text(column), from_pandas=True) for _, column in table.items()]
    names = [FORMULA.sub("'", str(name)) for name in table]
    with path.open("wb") as file:
        pyarrow.csv.write_csv(pa.table(columns, names), file)


def _as_text(column: pd.Series) -> pd.Series:
    if pd.api.types.infer_dtype(column) == "boolean":
        # R reads no other spelling as logical.
        return column.map({True: "TRUE", False: "FALSE"})
    if column.dtype.kind != "O":
        return column
    codes, values = pd.factorize(column)
    safe = pd.array([FORMULA.sub("'", str(value)) for value in values], dtype=str)
    return pd.Series(safe.take(codes, allow_fill=True))


def graphml(graph: "nx.Graph") -> str:
    """Return a network as a GraphML document."""
    import networkx as nx

    lines = ['<?xml version="1.0" encoding="utf-8"?>', *nx.generate_graphml(graph), ""]
    return NOT_IN_XML.sub("\ufffd", "\n".join(lines))
