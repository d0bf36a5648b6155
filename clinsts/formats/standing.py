"""Which notes are not in force, by the columns in which systems say so. A false alarm only keeps a note whole."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.formats.ids import id_texts
from clinsts.formats.tables import name_key

_OF_NOTE = "(note|doc|document|report|result|sign|signature)?"
_WITHDRAWN = "(entered)?(in)?error|deleted?|retracted|cancell?ed|withdrawn|void(ed)?|replaced|draft|unsigned"
# A column's name and the values that count in it, both in lower case and with only their letters and digits.
# "superseded" is not among them: Synthea gives it to every note but a patient's last.
_MARKS = {
    rf"{_OF_NOTE}(is)?({_WITHDRAWN})(yn|flag|ind)?": "^(1|true|t|yes|y)$",
    r"(deleted?|retracted|voided)(at|on|date|(instant)?dttm)": "[1-9]",
    rf"{_OF_NOTE}status(c|cd|code)?(name|desc|disp|display)?": (
        "error|erroneous|cancel|delet|retract|withdrawn|void|replaced|deprecated|invalid|struck|stricken|draft|prelim"
        "|^registered$|partial|incomplete|inprogress|^pend|(un|not)(signed|verified|auth)"
    ),
}


def not_in_force(table: pa.Table) -> pa.Array | pa.ChunkedArray:
    marked = pa.repeat(False, len(table))
    for name, column in zip(table.schema.names, table.columns, strict=True):
        for values in (values for names, values in _MARKS.items() if re.fullmatch(names, name_key(name))):
            cells = id_texts(column)
            distinct = cells.unique()
            words = pc.replace_substring_regex(pc.utf8_lower(distinct), "[^a-z0-9]", "")
            marked = pc.or_(marked, pc.is_in(cells, distinct.filter(pc.match_substring_regex(words, values))))
    return marked
