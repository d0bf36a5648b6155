"""The flags that say how to read notes, declared once for every command that does."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any

import typer

from clinsts.formats.options import DateOrder, NoteOptions


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel="Reading the input")


NotesInput = Annotated[
    str,
    typer.Argument(
        metavar="INPUT",
        help="Notes in Parquet, Delta, CSV, TSV, JSON, .xlsx or FHIR: a file, a folder, a quoted glob or a URI. "
        "With --query, a database's URL.",
    ),
]
Encoding = Annotated[str, _flag("--encoding", "The encoding of text files, such as cp1252 or utf-16.")]

_FLAGS = {
    "id_column": Annotated[str | None, _flag("--id-column", "The column of note ids, if it is not recognised.")],
    "patient_column": Annotated[str | None, _flag("--patient-column", "The column of patient ids.")],
    "time_column": Annotated[str | None, _flag("--time-column", "The column of note times.")],
    "text_column": Annotated[str | None, _flag("--text-column", "The column of note text.")],
    "type_column": Annotated[str | None, _flag("--type-column", "The column of note types, such as Consult.")],
    "author_column": Annotated[str | None, _flag("--author-column", "The column of authors.")],
    "date_column": Annotated[
        str | None, _flag("--date-column", "The column of dates, if the time column has only the time of day.")
    ],
    "line_column": Annotated[
        str | None, _flag("--line-column", "The column that numbers the rows of one note. Default: LINE; '' for none.")
    ],
    "line_separator": Annotated[
        str, _flag("--line-separator", "What to put between a note's rows, such as ' ' or $'\\n'. Default: nothing.")
    ],
    "version_column": Annotated[
        str | None, _flag("--version-column", "The column of numbers or times by which a note's latest version wins.")
    ],
    "file_column": Annotated[
        str | None, _flag("--file-column", "The column that names each note's file, in place of its text.")
    ],
    "query": Annotated[
        str | None, _flag("--query", "The SELECT statement that gives the notes, if INPUT is a database.")
    ],
    "encoding": Encoding,
    "date_order": Annotated[
        DateOrder | None, _flag("--date-order", "How to read 01/02/2024. Default: as the input's other dates show.")
    ],
    "time_zone": Annotated[
        str | None, _flag("--time-zone", "The zone of times that state none, such as America/Chicago. Default: UTC.")
    ],
    "skip_bad_rows": Annotated[bool, _flag("--skip-bad-rows", "Set unusable rows aside in a file, and go on.")],
}


def with_note_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer the flags in place of the command's `note_options` parameter, which receives their values."""
    own = [p for p in inspect.signature(command, eval_str=True).parameters.values() if p.name != "note_options"]
    flags = [
        inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default, annotation=_FLAGS[f.name])
        for f in fields(NoteOptions)
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = NoteOptions(**{name: arguments.pop(name) for name in _FLAGS})
        command(**arguments, note_options=options)

    run.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *flags)}
    return run
