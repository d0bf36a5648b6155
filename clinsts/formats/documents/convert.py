"""Tells a document's form, and converts it."""

import codecs
import re
from enum import Enum, auto

from clinsts.formats.documents.marks import scan_error
from clinsts.formats.tables import UnusableRecord

RTF_START = r"^[\s\x{FEFF}]*\{\\rtf"
"""For Arrow's regular expressions."""

_DECLARED_CHARSET = re.compile(rb"""<(?:\?xml|meta)[^>]*?(?:encoding|charset)\s*=\s*["']?([\w.:-]{1,40})""", re.I)
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_PICTURE_MARKS = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF87a", b"GIF89a")
_OFFICE_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Windows calls its own code page Latin-1, where the dash of "5-10 mg" would be an unseen control character.
_WINDOWS_SIGNS = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0xA0)}


class Form(Enum):
    PLAIN = auto()
    HTML = auto()
    RTF = auto()
    PDF = auto()


def to_text(content: bytes, form: Form, charset: str | None, advice: str) -> str:
    """RTF and PDF are known by their content, whatever `form` says. `advice` is how to state another charset."""
    start = content[:1024].removeprefix(b"\xef\xbb\xbf").lstrip()
    if form == Form.PDF or start.startswith(b"%PDF-"):
        from clinsts.formats.documents.pdf import pdf_to_text

        return pdf_to_text(content)
    if content.startswith(_PICTURE_MARKS):
        raise scan_error()
    if content.startswith(_OFFICE_MARKS):
        raise UnusableRecord("its content is a Word or zip file. Save it as text, HTML, RTF or PDF")
    is_rtf = start.startswith(b"{\\rtf")
    if content.startswith(_UTF_16_MARKS):
        charset = "utf-16"
    elif charset is None and form == Form.HTML and (declared := _DECLARED_CHARSET.search(start)):
        charset = declared[1].decode()
    elif charset is None and is_rtf and (page := re.search(rb"\\ansicpg(\d+)", start)) and not content.isascii():
        charset = f"cp{page[1].decode()}"
    try:
        text = content.decode(charset or "utf-8").removeprefix("\ufeff")
        if codecs.lookup(charset or "utf-8").name == "iso8859-1":
            text = text.translate(_WINDOWS_SIGNS)
        if len(text) > 1 and text[:4].count("\0") * 2 == len(text[:4]):  # UTF-16 with no byte-order mark
            raise UnicodeError
    except (UnicodeError, LookupError):
        raise UnusableRecord(f"its content is not {charset or 'utf-8'} text. {advice}") from None
    if is_rtf or form == Form.RTF:
        from clinsts.formats.documents.rtf import rtf_to_text

        return rtf_to_text(text)
    if form == Form.HTML:
        from clinsts.formats.documents.html import html_to_text

        return html_to_text(text)
    return text
