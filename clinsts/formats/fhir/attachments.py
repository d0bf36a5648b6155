"""A note's text, from the plainest of its attachments."""

import base64
import re
from collections import defaultdict
from collections.abc import Callable
from urllib.parse import unquote_to_bytes

from clinsts.formats.documents.convert import Form, to_text
from clinsts.formats.fhir import resources
from clinsts.formats.jsonlines import Record
from clinsts.formats.tables import UnusableRecord

_XML = ("application/xml", "text/xml")  # read only if it is XHTML
_FORMS = {  # the plainest first
    **dict.fromkeys(("text/plain", "text/markdown"), Form.PLAIN),
    **dict.fromkeys(("text/html", "application/xhtml+xml", "text/xhtml", "application/xhtml", *_XML), Form.HTML),
    **dict.fromkeys(("text/rtf", "application/rtf", "application/x-rtf", "text/richtext"), Form.RTF),
    **dict.fromkeys(("application/pdf", "application/x-pdf"), Form.PDF),
}
_UNSTATED = ("", "application/octet-stream")
_HTML_START = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|body|div|p)\b", re.IGNORECASE)

Resolve = Callable[[str], Record | bytes | None]
"""The Binary resource or the file's content that a URL names, if the export has it."""


def note_text(resource: Record, resolve: Resolve) -> str:
    """Attachments of different types are forms of one note. Those of one type that differ are its pages."""
    forms = defaultdict(list)
    for attachment in resources.attachments(resource):
        forms[_media_type(attachment) or "text/plain"].append(attachment)
    if not forms:
        raise UnusableRecord("it has no content[].attachment. Export the resource with its content")
    problems = []
    for kind in (kind for kind in (*_FORMS, *_UNSTATED) if kind in forms):
        try:
            pages = dict.fromkeys(_read(attachment, resource, resolve) for attachment in forms[kind])
        except UnusableRecord as error:
            problems.append(error)
            continue
        text = "\n\n".join(filter(None, pages))
        if text.strip() or len(forms) == 1:
            return text
    if problems:
        raise problems[0]
    if unread := sorted(kind[:80] for kind in forms if kind not in (*_FORMS, *_UNSTATED)):
        raise _unread(", ".join(unread))
    return ""


def _read(attachment: Record, resource: Record, resolve: Resolve) -> str:
    found: Record | bytes | None = attachment
    url = resources.text(attachment, "url")
    if url and not attachment.get("data"):
        found = _embedded(url, resource) if url.startswith(("#", "data:")) else resolve(url)
    if found is None or (isinstance(found, dict) and url and not found.get("data")):
        raise UnusableRecord(
            "its attachment.url names no Binary or file of the export, and is never fetched. "
            "Give the export's whole folder, with its attachments"
        )
    stated = [attachment] if isinstance(found, bytes) else [found, attachment]
    if not isinstance(found, bytes) and "data" not in found and _had_data(found):
        raise UnusableRecord("its attachment's data was left out. Export the resource with its content")
    content = found if isinstance(found, bytes) else _decode(found.get("data") or "")
    media_type = next((kind for kind in map(_media_type, stated) if kind not in _UNSTATED), None)
    if media_type and (media_type not in _FORMS or (media_type in _XML and not _HTML_START.match(content))):
        raise _unread(media_type[:80])
    form = _FORMS[media_type] if media_type else Form.HTML if _HTML_START.match(content) else Form.PLAIN
    charsets = (re.search(r"charset ?= ?[\"']?([\w.:-]{1,40})", str(each.get("contentType")), re.I) for each in stated)
    charset = next((match[1] for match in charsets if match), None)
    return to_text(content, form, charset, "State the right charset in contentType")


def _had_data(attachment: Record) -> bool:
    """FHIR has no empty strings, so an empty note of plain text has no data. No other form is ever empty."""
    is_plain = _FORMS.get(_media_type(attachment), Form.PLAIN) == Form.PLAIN
    return bool(attachment.get("size")) or "_data" in attachment or not is_plain


def _embedded(url: str, resource: Record) -> Record | bytes | None:
    if url.startswith("#"):
        return next((each for each in resources.items(resource.get("contained")) if each.get("id") == url[1:]), None)
    kind, _, data = url.removeprefix("data:").partition(",")
    return {"contentType": kind, "data": data} if kind.endswith(";base64") else unquote_to_bytes(data)


def _media_type(attachment: Record) -> str:
    return str(attachment.get("contentType") or "").partition(";")[0].strip().lower()


def _decode(data: object) -> bytes:
    try:
        return base64.b64decode("".join(str(data).split()), validate=True)
    except ValueError:
        raise UnusableRecord("its attachment's data is not valid base64. Export the resource again") from None


def _unread(kinds: str) -> UnusableRecord:
    return UnusableRecord(f"its content is {kinds}, not text, HTML, RTF or PDF. Add a text/plain attachment")
