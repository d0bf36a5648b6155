"""Sentence pairs: ClinicalSTS, the STS Benchmark's layouts, and any table with a header."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from clinsts.errors import ClinstsError
from clinsts.formats import delimited
from clinsts.formats.columnar import open_parquet
from clinsts.formats.detect import Format, detect_format
from clinsts.formats.files import InputFile, find_files
from clinsts.formats.jsonlines import open_json_lines
from clinsts.formats.tables import MISSING_WORDS, RawTable, as_text, describe_columns, is_nested, name_key
from clinsts.storage.location import public_name

log = logging.getLogger(__name__)

_TEXT_NAMES = [
    *(
        (stem + first, stem + second)
        for stem in ("sentence", "sent", "text", "s", "term", "question")
        for first, second in ("12", "ab")
    ),
    ("premise", "hypothesis"),
]
_SCORE_NAMES = ("score", "similarityscore", "relatednessscore", "goldscore", "similarity", "gold", "label", "value")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE](-\d{1,3}|\+?\d\d?))?")
_STSB_WIDTH = 7  # genre, file, year, index, score, sentence, sentence, and in some rows their sources
_SAMPLE_LINES = 200
_LAYOUT_ADVICE = (
    "Without a header, a row is sentence, sentence and perhaps a score; "
    "with one, name the columns sentence1, sentence2 and score."
)


@dataclass(frozen=True)
class Pairs:
    texts: list[tuple[str, str]]
    scores: list[float] | None = None


class _Row(NamedTuple):
    place: str
    first: str
    second: str
    score: str = ""


def read_pairs(
    path: str | Path, gold: str | Path | None = None, *, labelled: bool | None = None, encoding: str = "utf-8"
) -> Pairs:
    """Reads a file, folder, glob or URI. `gold`, with one score a line, replaces any scores beside the pairs.

    `labelled=True` insists on scores and `False` ignores them; by default they are read if the file has any.
    """
    name = public_name(path)
    rows = [row for file in find_files(path) for row in _read_rows(file, encoding)]
    if not rows:
        raise ClinstsError(f"{name} holds no sentence pairs.")
    for row in rows:
        if not (row.first.strip() and row.second.strip()):
            raise ClinstsError(f"{row.place}: a sentence is empty. Fill it in or delete the row.")
    texts = [(row.first, row.second) for row in rows]
    first_are_numbers, second_are_numbers = (all(map(_is_number, column)) for column in zip(*texts, strict=True))
    if first_are_numbers != second_are_numbers:
        raise ClinstsError(f"{name} has ids or scores where a sentence should be. {_LAYOUT_ADVICE}")
    if labelled is False:
        return Pairs(texts)
    if gold is not None:
        scores = _read_gold(gold, encoding)
        if len(scores) != len(texts):
            raise ClinstsError(
                f"{public_name(gold)} has {len(scores)} scores and {name} has {len(texts)} pairs. "
                "A gold file has one score a line, in the order of the pairs."
            )
        return Pairs(texts, scores)
    if any(row.score.strip() not in ("", "-1", "-1.0") for row in rows):  # GLUE hides its test labels as -1
        return Pairs(texts, [_score(row.score, row.place) for row in rows])
    if labelled:
        raise ClinstsError(f"{name} has no scores. Add a column named score, or name a file of them with --gold.")
    return Pairs(texts)


def format_pairs(pairs: Pairs) -> str:
    """The ClinicalSTS layout. It has no quoting, so a tab or line break inside a sentence becomes a space."""
    rows = [[re.sub(r"[\t\r\n]+", " ", text) for text in texts] for texts in pairs.texts]
    if pairs.scores is not None:
        for row, score in zip(rows, pairs.scores, strict=True):
            row.append(repr(float(score)).removesuffix(".0"))
    return "".join("\t".join(row) + "\n" for row in rows)


def _read_rows(file: InputFile, encoding: str) -> Iterable[_Row]:
    match detect_format(file, encoding):
        case Format.EMPTY:
            return []
        case Format.WORKBOOK:
            raise ClinstsError(f"{file.name}: pairs are not read from a workbook. Save it as CSV.")
        case Format.PARQUET:
            return [row for piece in open_parquet(file) for row in _named_rows(piece)]
        case Format.JSON_LINES:
            return _named_rows(open_json_lines(file, encoding))
    table = delimited.open_delimited(file, encoding, lambda cells: len(_find_columns(cells)))
    has_header = _find_columns(table.header) or {"sentence1", "sentence2"} & set(table.header)
    return _named_rows(table) if has_header else _positional_rows(file, encoding)


def _find_columns(names: Sequence[str]) -> list[int]:
    """The positions of the two sentences, then of the score if there is one. Empty if these names are no header."""
    keys = [name_key(name) for name in names]
    texts = next((pair for pair in _TEXT_NAMES if set(pair) <= set(keys)), None)
    if texts is None or any(map(_is_number, names)):
        return []
    return [keys.index(key) for key in (*texts, *_SCORE_NAMES) if key in keys][:3]


def _named_rows(table: RawTable) -> Iterator[_Row]:
    columns = _find_columns(table.schema.names)
    if not columns:
        raise ClinstsError(
            f"{table.name} needs columns named sentence1 and sentence2, and score if it is labelled. "
            + describe_columns(table.schema)
        )
    for field in filter(is_nested, map(table.schema.field, columns)):
        raise ClinstsError(f"{table.name}: {field.name} holds lists or objects. Write each sentence as one string.")
    for chunk in table.chunks():
        for bad in chunk.unreadable:
            raise ClinstsError(f"{table.name}, row {bad.row}: {bad.reason}.")
        cells = [as_text(chunk.table.column(i)).fill_null("").to_pylist() for i in columns]
        for row, *values in zip(chunk.rows, *cells, strict=True):
            yield _Row(f"{table.name}, row {row}", *values)


def _positional_rows(file: InputFile, encoding: str) -> Iterator[_Row]:
    separator, width = _find_layout(delimited.first_lines(file, encoding, _SAMPLE_LINES))
    quoted = delimited.uses_quotes(file, encoding, separator, width)
    dialect = delimited.Dialect(separator, quoted, padded=separator != "\t")
    records = [
        (row, delimited.without_trailing_blanks(c)) for row, c in delimited.read_records(file, encoding, dialect)
    ]
    body = list(dropwhile(lambda record: _is_heading(record[1], width), records)) or records
    if len(body) < len(records):
        log.warning("%s: taking what stands above row %d as a title or header.", file.name, body[0][0])
    elif (
        width == 2 and len(body) > 1 and _are_names(body[0][1]) and not any(_are_names(cells) for _, cells in body[1:])
    ):
        # Two short terms may well be a pair, and dropping one would put every later score on the wrong line.
        log.warning(
            "%s: taking row %d as a pair. If it is a header, write sentence1 and sentence2.", file.name, body[0][0]
        )
    for row, cells in body:
        place = f"{file.name}, row {row}"
        if width == len(cells) == 3 and not (_is_number(cells[2]) or cells[2].strip().lower() in MISSING_WORDS):
            raise ClinstsError(f"{place}: the score is not a number. {_LAYOUT_ADVICE}")
        if width == _STSB_WIDTH and len(cells) >= _STSB_WIDTH:
            yield _Row(place, cells[5], cells[6], cells[4])
        elif width < _STSB_WIDTH and (len(cells) == 2 or (len(cells) == 3 and (width == 3 or _is_number(cells[2])))):
            yield _Row(place, *cells)
        else:
            raise ClinstsError(f"{place}: found {len(cells)} cell(s) separated by {separator!r}. {_LAYOUT_ADVICE}")


def _find_layout(lines: list[str]) -> tuple[str, int]:
    """The separator and the number of cells that explain the most lines."""
    lines = [line for line in lines if line.strip()]
    # Sentences hold commas and semicolons, but no tabs.
    separators = "\t" if 2 * sum("\t" in line.strip() for line in lines) >= len(lines) else delimited.SEPARATORS
    votes: Counter[tuple[str, int]] = Counter()
    for separator in separators:
        for row in delimited.Dialect(separator, quoted=separator != "\t", padded=True).split(lines, strict=False):
            cells = delimited.without_trailing_blanks([cell.strip('"') for cell in row])
            if len(cells) >= _STSB_WIDTH and _is_number(cells[4]):
                votes[separator, _STSB_WIDTH] += 2
            elif len(cells) == 3 and _is_number(cells[2]):
                votes[separator, 3] += 2  # outweighs "a;b;2,5" read as two cells around the comma
            elif len(cells) == 2:
                votes[separator, 2] += 1
    return votes.most_common(1)[0][0] if votes else (max(separators, key="".join(lines).count), 3)


def _is_heading(cells: list[str], width: int) -> bool:
    """A title, or a header whose names are unknown."""
    if len(cells) != 3:
        return len(cells) == 1
    return width == 3 and _are_names(cells) and name_key(cells[2]) not in (*MISSING_WORDS, "inf")


def _are_names(cells: list[str]) -> bool:
    return all(re.fullmatch(r"[^\W\d]\w{0,30}( \w{1,15})?", cell.strip()) for cell in cells)


def _read_gold(location: str | Path, encoding: str) -> list[float]:
    scores = []
    for file in find_files(location):
        records = delimited.read_records(file, encoding, delimited.Dialect("\t"))
        for index, (row, cells) in enumerate(records):
            cell = " ".join(cells)
            if index or name_key(cell) not in _SCORE_NAMES:
                scores.append(_score(cell, f"{file.name}, row {row}"))
    return scores


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def _score(cell: str, place: str) -> float:
    if not _is_number(cell):
        problem = "is not a number" if cell.strip() else "is missing"
        raise ClinstsError(f"{place}: the score {problem}. Give every pair a score such as 3.5, or delete the row.")
    return float(cell.replace(",", "."))
