"""A sweep's CSV as a DataFrame."""

import io
import re
from collections.abc import Collection
from typing import Any

import pandas as pd

TEXT = ("machine", "workload", "trace", "engine", "placement", "scaling", "error")
COUNTS = ("ranks", "ranks-per-node", "nodes", "seed", "messages", "repeats")

# The apostrophe that the program puts before text which a spreadsheet would run.
ESCAPE = re.compile(r"^'(?=\s*[=+@-]|[\t\r])")


def read_table(csv: str, varied: Collection[str], typed: Collection[str]) -> pd.DataFrame:
    """`typed` is text that the user gave: an apostrophe in it is theirs."""

    def unescaped(text: str) -> str:
        return text if text in typed else ESCAPE.sub("", text)

    types: dict[str, Any] = {**dict.fromkeys(TEXT, str), **dict.fromkeys(COUNTS, "Int64"), "seed": "UInt64"}
    table = pd.read_csv(
        io.StringIO(csv),
        dtype=types,
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
        low_memory=False,
    ).rename(columns=unescaped)
    for name in table.columns:
        column = table[name]
        if name in COUNTS:
            if not column.hasnans:
                table[name] = column.astype("int64" if column.max() < 2**63 else "uint64")
        elif not pd.api.types.is_numeric_dtype(column):
            table[name] = column.map(unescaped, na_action="ignore").astype(column.dtype)
        elif name not in varied and not name.startswith("param."):
            # A time that is zero in every row is still a float.
            table[name] = column.astype(float)
    return table
