"""A table as Markdown and as CSV. Names that a user chose stay text in both."""

import csv
import io
import math
import re
from typing import Any

from clinsts.formats.spreadsheets import defused

Table = list[dict[str, Any]]
"""Rows with the same keys. None and NaN are empty cells."""

_MARKUP = re.compile(r"[\\`*\[\]<>|$]|(?<!\w)_")


def to_markdown(table: Table) -> str:
    """Without the columns that are empty throughout."""
    columns = [name for name in table[0] if not all(_is_empty(row[name]) for row in table)]
    lines = [map(escape, columns), ["---"] * len(columns), *([_cell(row[name]) for name in columns] for row in table)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def to_csv(table: Table) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_field, row) for row in [table[0], *map(dict.values, table)])
    return text.getvalue()


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _cell(value: Any) -> str:
    if _is_empty(value):
        return ""
    return f"{value:z.3f}" if isinstance(value, float) else escape(str(value))


def _field(value: Any) -> Any:
    if _is_empty(value):
        return ""
    if isinstance(value, float):
        return f"{value:z.6g}"
    return defused(value) if isinstance(value, str) else value
