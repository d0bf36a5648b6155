"""Note and patient ids: text, such that one id has one spelling and no two patients share one."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.formats.tables import as_text, where

# What databases, pandas, R, SAS and spreadsheets write for no value. Taken as an id, it would merge patients.
_MISSING = (
    r"(?i)^(|null|nil|none|(-|np\.)?nan|nat|n/a|n\.a\.?|pd\.na|undefined|missing|\\n|[.?'\x22-]+|-?1\.#(qnan|ind)"
    r"|[<(\[](nan?|n/a|null|nil|none|blank|empty|missing)[>)\]]"
    r"|#(n/a( n/a)?|na|(null|ref|value|num|div/0)!|name\?|#+))$"
)
_DOUBTFUL = r"(?i)^(na|unk|unknown|-[1-3])$"  # warehouses give an unknown patient a negative key
_ROUNDED_NUMBER = r"^(\d([.,]\d+[Ee]|E)\+\d\d|\d{17,}[.,]0+)$"  # but not 1e+05, which R writes only when it is exact
_WHOLE_NUMBER = r"^(-?(0|[1-9]\d*)[.,]0+|\de\+\d\d)$"


def id_texts(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """12.0 is 12: pandas writes whole numbers that way once one of them is missing."""
    ids = pc.utf8_trim_whitespace(as_text(column)).fill_null("")
    if pa.types.is_integer(column.type) or not (floats := where(pc.match_substring_regex(ids, _WHOLE_NUMBER))):
        return ids
    texts = ids.to_pylist()
    for index in floats:
        texts[index] = str(int(Decimal(texts[index].replace(",", "."))))
    return pa.chunked_array([texts], pa.string())


def read_ids(column: pa.ChunkedArray, what: str) -> tuple[pa.ChunkedArray, dict[int, str]]:
    """The ids, and by position the reason against each that is none."""
    ids = id_texts(column)
    if pa.types.is_floating(column.type):
        rounded = pc.greater(pc.abs(column), 2.0 ** (53 if column.type == pa.float64() else 24))
    else:
        rounded = pc.match_substring_regex(pc.utf8_trim_whitespace(as_text(column)), _ROUNDED_NUMBER)
    return ids, {
        **dict.fromkeys(where(pc.match_substring_regex(ids, _MISSING)), f"the {what} is missing. Fill it in"),
        **dict.fromkeys(where(rounded), f"the {what} was rounded as a number. Export it again as text"),
    }


def may_be_anyone(patient_ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """NA may be a patient's id, or R's word for none. Such notes are read, but share no text."""
    return pc.match_substring_regex(patient_ids, _DOUBTFUL).fill_null(False)
