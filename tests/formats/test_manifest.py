import pytest

from clinsts.errors import ClinstsError
from clinsts.formats.notes import open_notes
from tests.exports import pdf


@pytest.mark.parametrize("given", ["", "manifest.csv"])
def test_files_are_read_where_the_table_names_them(given, by_id, save, tmp_path):
    names = {"a.txt": "a.txt", "notes\\b.rtf": "notes/b.rtf", "c": "c.txt", f"{tmp_path}/d.html": "d.html"}
    for name, text in zip(names.values(), ["\ufeff é\r\n", r"{\rtf1 b}", "", "<p>d</p>"], strict=True):
        save(name, text)
    (tmp_path / "e.pdf").write_bytes(pdf("e"))
    rows = "".join(f"{i},p,2024-03-01,{name}\n" for i, name in enumerate([*names, "e.pdf"]))
    save("manifest.csv", "note_id,patient_id,note_date,File Name\n" + rows)
    assert by_id(tmp_path / given) == {"0": " é\r\n", "1": "b", "2": "", "3": "d", "4": "e"}


def test_a_file_with_no_row_is_reported_and_a_changed_file_is_noticed(by_id, save, tmp_path, caplog):
    save("manifest.json", '[{"doc": "a.txt", "patient_id": 1, "note_time": "2024-03-01"}]')
    save("a.txt", "é", "cp1252")
    save("b.txt", "b")
    assert by_id(tmp_path, file_column="doc", encoding="cp1252") == {"a.txt": "é"}
    assert "1 file(s)" in caplog.text and "no row names" in caplog.text

    manifest = save("m.csv", "file\nb.txt\n")
    before = open_notes(manifest, charts=False).fingerprint
    save("b.txt", "edited")
    assert open_notes(manifest, charts=False).fingerprint != before


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("gone.txt", "is not there"),
        ("", "is not there"),
        ("../mine.txt", "outside"),
        ("link.txt", "outside"),
        ("a.txt", "--encoding"),
    ],
)
def test_a_file_that_cannot_be_read_is_a_bad_row(name, reason, read, save, tmp_path):
    save("in/a.txt", "é", "cp1252")
    (tmp_path / "in/link.txt").symlink_to(save("mine.txt", "private"))
    with pytest.raises(ClinstsError, match=f"row 2: .*{reason}"):
        read(save("in/m.csv", f"note_id,patient_id,note_time,path\n1,p,2024-03-01,{name}\n"))
