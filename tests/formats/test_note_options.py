import typer
from typer.testing import CliRunner

from clinsts.cli.note_options import NotesInput, with_note_options
from clinsts.formats.options import DateOrder, NoteOptions


def test_the_flags_reach_a_command_beside_its_own():
    app, calls = typer.Typer(), []

    @app.command()
    @with_note_options
    def command(input: NotesInput, count: int = 1, *, note_options: NoteOptions):
        calls.append((input, count, note_options))

    CliRunner().invoke(app, ["in.csv"])
    CliRunner().invoke(app, ["in.csv", "--count=2", "--text-column=body", "--date-order=day-first", "--skip-bad-rows"])
    chosen = NoteOptions(text_column="body", date_order=DateOrder.DAY_FIRST, skip_bad_rows=True)
    assert calls == [("in.csv", 1, NoteOptions()), ("in.csv", 2, chosen)]
