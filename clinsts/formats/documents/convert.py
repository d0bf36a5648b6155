"""Tells a document's form, and converts it."""

import re
from enum import IntEnum

from clinsts.formats.tables import UnusableRecord

RTF_START = r"^[\s\x{FEFF}]*\{\\rtf"
"""For Arrow's regular expressions."""

_DECLARED_CHARSET = re.compile(rb"""<(?:\?xml|meta)[^>]*?(?:encoding|charset)\s*=\s*["']?([\w.:-]{1,40})""", re.I)
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Form(IntEnum):
    """The plainest first."""

    PLAIN = 0
    HTML = 1
    RTF = 2
    PDF = 3


def to_text(content: bytes, form: Form, charset: str | None, advice: str) -> str:
    """RTF and PDF are known by their content, whatever `form` says. `advice` is how to state another charset."""
    start = content[:1024].removeprefix(b"\xef\xbb\xbf").lstrip()
    if form == Form.PDF or start.startswith(b"%PDF-"):
        from clinsts.formats.documents.pdf import pdf_to_text

        return pdf_to_text(content)
    is_rtf = start.startswith(b"{\\rtf")
    if content.startswith(_UTF_16_MARKS):
        charset = "utf-16"
    elif charset is None and form == Form.HTML and (declared := _DECLARED_CHARSET.search(start)):
        charset = declared[1].decode()
    elif charset is None and is_rtf and (page := re.search(rb"\\ansicpg(\d+)", start)) and not content.isascii():
        charset = f"cp{page[1].decode()}"
    try:
        text = content.decode(charset or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise UnusableRecord(f"its content is not {charset or 'utf-8'} text. {advice}") from None
    if is_rtf or form == Form.RTF:
        from clinsts.formats.documents.rtf import rtf_to_text

        return rtf_to_text(text)
    if form == Form.HTML:
        from clinsts.formats.documents.html import html_to_text

        return html_to_text(text)
    return text
