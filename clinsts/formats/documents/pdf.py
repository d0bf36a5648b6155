"""The text layer of a PDF, line by line as it was drawn."""

import re
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from clinsts.formats.documents.marks import scan_error
from clinsts.formats.tables import UnusableRecord

# A scanner or a fax may stamp a line of real text on a page that is otherwise one picture.
_STAMP_CHARACTERS, _SCAN_SHARE = 200, 0.5
_MOST_RULES = 20  # lines and boxes on a blank page


def pdf_to_text(content: bytes) -> str:
    try:
        with closing(pdfium.PdfDocument(content)) as document:
            text = "\n".join(filter(None, (_page_text(document, number) for number in range(len(document)))))
    except pdfium.PdfiumError:
        raise UnusableRecord("its PDF is damaged or needs a password. Export it again") from None
    if not text:
        raise scan_error()
    if re.search(r"[\x00-\x08\x0e-\x1f\ufffd]", text):
        raise UnusableRecord("its PDF has a font whose letters cannot be told. Export it as text, or run OCR on it")
    return text


def _page_text(document: pdfium.PdfDocument, number: int) -> str:
    with closing(document[number]) as page:
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)  # what was typed into a form joins the page's text
    with closing(document[number]) as page:
        # PDFium joins a line that ends in a hyphen to the next, and leaves a control character there.
        text = re.sub(r"[\x02\ufffe]", "-\n", page.get_textpage().get_text_range())
        text = "\n".join(line.rstrip() for line in text.replace("\xa0", " ").splitlines()).strip("\n")
        if len(text) < _STAMP_CHARACTERS:
            boxes = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
            covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
            if boxes and (not text or covered >= _SCAN_SHARE * page.get_width() * page.get_height()):
                raise scan_error()
        if not text and raw.FPDFPage_CountObjects(page) > _MOST_RULES:  # letters that were drawn as shapes
            raise scan_error()
        return text
