from datetime import date, datetime, time

import openpyxl
import pytest
import xlsxwriter

from clinsts.errors import ClinstsError

HEADER = ["Note ID", "Patient ID", "Note Date", "Time", "Text"]


@pytest.fixture
def book(tmp_path):
    def write(name="notes.xlsx", **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / name)
        return tmp_path / name

    return write


def test_every_sheet_of_notes_is_read(read, book, save, tmp_path, caplog):
    book(
        Readme=[["About this export"]],
        March=[["Ward 5"], [], HEADER, [1, 12.0, date(2024, 3, 1), time(18), " a_x000D_\nb"], [], HEADER],
        April=[HEADER, ["007", "0012", datetime(2024, 4, 1)]],
    )
    book("dictionary.xlsx", Sheet=[["column", "meaning"]])
    save("~$notes.xlsx", "Excel's lock")
    assert read(tmp_path).notes.select(["note_id", "patient_id", "note_time", "text"]).to_pydict() == {
        "note_id": ["1", "007"],
        "patient_id": ["12", "0012"],
        "note_time": [datetime(2024, 3, 1, 18), datetime(2024, 4, 1)],
        "text": [" a\r\nb", ""],
    }
    assert "sheet Readme" in caplog.text and "dictionary.xlsx" in caplog.text


def test_shared_strings_rich_text_and_the_results_of_formulas(by_id, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "notes.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, HEADER)
        for row in (1, 2, 3):
            sheet.write_row(row, 0, [row, "p", "2024-03-01"])
        sheet.write(1, 4, " 5 µg\r\n_x000D_ 😀 ")
        sheet.write_rich_string(2, 4, "No ", workbook.add_format({"bold": True}), "warfarin", ".")
        sheet.write_formula(3, 4, '="a" & "b"', value="ab")
    assert by_id(tmp_path) == {"1": " 5 µg\r\n_x000D_ 😀 ", "2": "No warfarin.", "3": "ab"}


@pytest.mark.parametrize(
    ("patient", "text", "reason"),
    [
        (1, "x" * 32_767, "probably cut"),
        (1, "=== PLAN ===", "formula"),
        (1, "#NAME?", "formula"),
        (10**16, "x", "rounded"),
    ],
    ids=["cut", "formula", "error", "rounded"],
)
def test_what_excel_damaged_is_a_bad_row(patient, text, reason, read, book):
    with pytest.raises(ClinstsError, match=f"notes.xlsx, row 2: .*{reason}"):
        read(book(Sheet=[HEADER, [1, patient, date(2024, 3, 1), None, text]]))


def test_a_list_of_patients_beside_the_notes_is_left_out(by_id, save, tmp_path, caplog):
    save("notes.csv", "note_id,patient_id,note_time,text\n1,p,2024-03-01,a\n")
    book = openpyxl.Workbook()
    book.active.append(["patient_id", "date"])
    book.save(tmp_path / "cohort.xlsx")
    assert by_id(tmp_path) == {"1": "a"} and "cohort.xlsx, which has no header of notes" in caplog.text
