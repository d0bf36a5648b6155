"""How plain text shows what a document says by its look."""

from clinsts.formats.tables import UnusableRecord

STRUCK = ("[struck out: ", "]")  # bare, a drug that was crossed out would read as current
RAISED = "^"  # bare, 10 to the 9th would read as 109
BETWEEN_CELLS = " | "
# These fonts draw other signs for the same bytes: "mg" with its m in Symbol is micrograms.
GLYPHS = {
    "Symbol": str.maketrans("abgdkmlD\xa3\xb3\xb4\xb7\xb9\xbb\xac\xad\xae\xaf", "αβγδκµλΔ≤≥×•≠≈←↑→↓"),
    "Wingdings": str.maketrans("lnoqx\xa7\xa8\xd8\xe0\xe1\xe2\xfb\xfc\xfd\xfe", "•▪☐☐☒▪☐•→↑↓✗✓☒☑"),
}


def scan_error() -> UnusableRecord:
    return UnusableRecord("it is a scan or a picture, with no text to read. Run OCR on it first")
