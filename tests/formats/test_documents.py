import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts.errors import ClinstsError
from clinsts.formats.documents.html import html_to_text
from clinsts.formats.documents.pdf import pdf_to_text
from clinsts.formats.documents.rtf import rtf_to_text
from clinsts.formats.tables import UnusableRecord
from tests.exports import pdf

RTF = r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset2 Wingdings;}"
RTF += r"{\f3 Segoe UI Symbol;}}%s}"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>A dry\n co<b>ugh</b>.</p><p>50&nbsp;mg<br>K < 3.5 &amp; > 2</p>", "A dry cough.\n50 mg\nK < 3.5 & > 2"),
        ('<?xml version="1.0"?><html><head><title/><style>p{}</style></head><p>a<br/>b</p></html>', "a\nb"),
        ('<h2>Meds</h2><ul><li>a</li></ul><ol start="3"><li>b<li>c</ol>', "Meds\n  * a\n 3. b\n 4. c"),
        (
            "<table><tr><th>Drug<th>Dose<tr><td><p>Aspirin</p>EC<td>81 mg<tr><td><td>5",
            "Drug | Dose\nAspirin EC | 81 mg\n| 5",
        ),
        ("<table><tr><td><p>One.</p><p>Two.</p></td></tr></table>", "One.\nTwo."),
        ("<dl><dt>BP<dd>120</dl><section>a</section><section>b</section>", "BP\n120\na\nb"),
        ("5 x10<sup>9</sup>, 2<sup>nd</sup>", "5 x10^9, 2nd"),
        ('<del>a</del> <i style="text-decoration: line-through">b<b>c</b></i>', "[struck out: a] [struck out: bc]"),
        ("<style>.x{text-decoration:line-through}</style><p class=x>a</p>", "[struck out: a]"),
        ("<input type=checkbox checked>Smoker <input type=checkbox>Diabetes", "[x] Smoker [ ] Diabetes"),
        ("<html><body>Note.</body></html><html><body><p>Addendum.</p></body></html>", "Note.\nAddendum."),
        ("<pre>a\n  b</pre><!-- c --><script>d</script>", "a\n  b"),
        (
            """25 <span style='font-family:Symbol'>m<i style="font-family:x">g</i> \xb3</span> a <font face=symbol>b""",
            "25 µg ≥ a β",
        ),
        ("<span style='mso-symbol-font-family:Symbol'>mg</span>", "mg"),
        ("Smoker: <select><option>Yes<option selected>No</select>", "Smoker: [ ] Yes [x] No"),
        ('<h:div xmlns:h="http://www.w3.org/1999/xhtml"><h:p>a</h:p><h:p>b</h:p></h:div>', "a\nb"),
        ("<div>" * 400 + "deep", "deep"),
        ("", ""),
    ],
)
def test_html(markup, text):
    assert html_to_text(markup) == text


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("5 \\'b5g \\u8805? 3\\par\r\nco\r\nugh\\line \\u-10179?\\u-8704? \\{a\\}", "5 µg ≥ 3\ncough\n😀 {a}"),
        (r"{\pntext\f1\'b7\tab}{\*\pn\pnlvlblt{\pntxtb\'b7}}a\par{\listtext 2.\tab}b", "•\ta\n2.\tb"),
        (
            r"\trowd\intbl Aspirin\par EC\cell 81 mg\cell\row\intbl\cell 5\cell\row\pard a\par b",
            "Aspirin EC | 81 mg\n | 5\na\nb",
        ),
        (r"50 {\f1 m}g, {\f2\'fe} smoker", "50 µg, ☑ smoker"),
        (r"x10{\super 9}/L, 2{\super nd}", "x10^9/L, 2nd"),
        (r"50 {\f1\u-3987\'6d}g, " r'5 {\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt}}g', "50 µg, 5 µg"),
        (r"\f0 Symbol; {\f3 mg}", "Symbol; mg"),
        (r"\strike a\par b\strike0  c {\deleted d}", "[struck out: a]\n[struck out: b] c [struck out: d]"),
        (r"a{\v hidden\v0  b}{\info{\title t}}{\*\generator g;}", "a b"),
        (r"a{\shp{\*\shpinst{\sp{\sn n}{\sv 1}}{\shptxt box}}}", "a\n\n\nbox"),
        (r"Note.}{\rtf1 Addendum.", "Note.\nAddendum."),
    ],
)
def test_rtf(body, text):
    assert rtf_to_text(RTF % body) == text


def test_a_pdf_keeps_its_lines_rows_and_pages():
    content = pdf("Meds:\n- aspirin 81 mg\n- non-\nsmoker, 5 µg", "", [["Drug", "Dose"], ["Warfarin", "5 mg"]])
    assert pdf_to_text(content) == "Meds:\n- aspirin 81 mg\n- non-\nsmoker, 5 µg\nDrug Dose\nWarfarin 5 mg"


@pytest.mark.parametrize(
    ("convert", "content", "reason"),
    [
        (pdf_to_text, pdf("A typed cover sheet.", None), "a scan"),
        (pdf_to_text, pdf(("Fax, page 1 of 1",)), "a scan"),
        (pdf_to_text, pdf("text")[:200], "damaged"),
        (html_to_text, '<p><img src="scan.png"></p>', "a scan"),
        (rtf_to_text, RTF % r"{\pict\pngblip 89504e}", "a scan"),
        (rtf_to_text, r"{\rtf1 No {\b known", "cut short"),
        (rtf_to_text, r"{\rtf1 Note.} Addendum.", "text after the end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_that_would_lose_text_is_refused(convert, content, reason):
    with pytest.raises(UnusableRecord, match=reason):
        convert(content)


@given(
    st.lists(
        st.sampled_from(["{", "}", "\\", "'", "\\u", "\\uc", "-", "9", "f", "\\f1 ", "\\*", " ", "\\bin", "\\pict"])
    )
)
def test_any_rtf_gives_text_or_a_reason(pieces):
    try:
        rtf_to_text(RTF % "".join(pieces)).encode()
    except UnusableRecord as error:
        assert ". " in str(error)


def test_rtf_in_a_column_is_converted_and_broken_rtf_is_a_bad_row(by_id):
    texts = [RTF % r"a\par b", r"Plain {\rtf", "<p>html</p>", r"{\rtf1 secret"]
    table = pa.table({"note_id": list("1234"), "patient_id": ["p"] * 4, "note_time": ["2024-03-01"] * 4, "text": texts})
    assert by_id(table, skip_bad_rows=True) == {"1": "a\nb", "2": texts[1], "3": texts[2]}
    with pytest.raises(ClinstsError, match="row 4: its RTF is cut short"):
        by_id(table)
