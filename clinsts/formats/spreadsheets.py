"""Text that a spreadsheet must not take for a formula."""

import re

# Spreadsheets skip leading space, and some take the full-width signs for the usual ones. A number is no formula.
_FORMULA = re.compile(r"[\t\r]|\s*([=+@＝＋－＠]|-(?![\d.]+\Z))")


def defused(cell: str) -> str:
    """With an apostrophe in front, if it would be a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
