"""How plain text shows what a document says by its look."""

from clinsts.formats.tables import UnusableRecord

STRUCK = ("[struck out: ", "]")  # bare, a drug that was crossed out would read as current
RAISED = "^"  # bare, 10 to the 9th would read as 109
BETWEEN_CELLS = " | "


def scan_error() -> UnusableRecord:
    return UnusableRecord("it is a scan or a picture, with no text to read. Run OCR on it first")
