"""A note without its markup (HTML tags and entities, escaped line breaks), with offsets into the original."""

import html
import re
from bisect import bisect_left, bisect_right

Extent = tuple[int, int]

_BLOCKS = "p|div|li|ul|ol|tr|table|thead|tbody|h[1-6]|pre|body|html"
# Tags that change what text says, such as <del> and <sup>, are not listed. They stay part of the text.
_TAG = rf"<(/?)({_BLOCKS}|br|td|th|b|i|u|strong|em|span|font)(?:\s(?![^<>]*line-through)[^<>]{{0,500}}|/)?>"
_TAGS = re.compile(_TAG, re.IGNORECASE)
_ANY_TAG = re.compile(r"<(/?)([a-z][a-z0-9]*)(?:\s[^<>]{0,500}|/)?>", re.IGNORECASE)
_BLOCK_NAME = re.compile(_BLOCKS)
_ESCAPED_BREAK = r"\\\.br\\|\\X0[AD](?:0A)?\\"
_BACKSLASH_N = r"(?:\\r)?\\n"
_ENTITY = r"&(?:[a-z]{2,8}|#\d{1,6}|#x[0-9a-f]{1,5});"
_MARKUP, _BREAKS = (
    [re.compile(pattern + more, re.IGNORECASE) for more in ("", f"|{_BACKSLASH_N}")]
    for pattern in (rf"{_TAG}(?:\s*{_TAG})*(?:\r?\n)?|{_ESCAPED_BREAK}|{_ENTITY}", rf"<br ?/?>|{_ESCAPED_BREAK}")
)
_VOID = frozenset(("br", "hr", "img", "wbr"))
_LONGEST_TAG = 520


class PlainText:
    def __init__(self, original: str) -> None:
        self.text = original
        self._starts: list[int] = []
        self._replaced: list[tuple[int, int, int]] = []
        """For each piece of markup: the end of what stands for it here, and its start and end in the original."""
        if has_markup(original):
            self._strip(original)

    def _strip(self, original: str) -> None:
        pieces, position, length = [], 0, 0
        for match in _MARKUP[_escapes_breaks(original)].finditer(original):
            plain = _plain(match[0])
            pieces += [original[position : match.start()], plain]
            self._starts.append(length + match.start() - position)
            position, length = match.end(), self._starts[-1] + len(plain)
            self._replaced.append((length, *match.span()))
        self.text = "".join(pieces) + original[position:]

    @property
    def is_original(self) -> bool:
        return not self._starts

    def start_in_original(self, offset: int) -> int:
        index = bisect_right(self._starts, offset) - 1
        if index >= 0 and self._starts[index] == offset < self._replaced[index][0]:
            return self._replaced[index][1]
        return self._after(index, offset)

    def end_in_original(self, offset: int) -> int:
        return self._after(bisect_left(self._starts, offset) - 1, offset)

    def _after(self, index: int, offset: int) -> int:
        if index < 0:
            return offset
        end, _, original_end = self._replaced[index]
        return original_end + max(0, offset - end)


def has_markup(text: str) -> bool:
    return "<" in text or "\\" in text or "&" in text


def with_plain_breaks(text: str) -> str:
    """The text with spaces and a newline for each written-out line break, so that no offset moves."""
    if not has_markup(text):
        return text
    return _BREAKS[_escapes_breaks(text)].sub(lambda match: "\n".rjust(len(match[0])), text)


def whole_elements(text: str, start: int, end: int) -> Extent | None:
    """The extent with the tags that enclose just it. None if it would hold half of an HTML element."""
    opened: list[str] = []
    for tag in _ANY_TAG.finditer(text, start, end):
        name = tag[2].lower()
        if name in _VOID or tag[0].endswith("/>"):
            continue
        if not tag[1]:
            opened.append(name)
        elif opened[-1:] == [name]:
            opened.pop()
        elif not opened and (before := _tag_before(text, start)) and before[2].lower() == name and not before[1]:
            start = before.start()
        else:
            return None
    for name in reversed(opened):
        if (after := _ANY_TAG.match(text, end)) and after[1] and after[2].lower() == name:
            end = after.end()
        elif _TAGS.fullmatch(f"<{name}>") or f"</{name}" in text[end : end + 10_000].lower():
            return None  # Anything else, such as "<none>", only looks like a tag.
    while (before := _tag_before(text, start)) and (after := _ANY_TAG.match(text, end)):
        if before[1] or not after[1] or before[2].lower() != after[2].lower():
            break
        start, end = before.start(), after.end()
    return start, end


def _tag_before(text: str, end: int) -> re.Match[str] | None:
    if text[end - 1 : end] != ">":
        return None
    return _ANY_TAG.fullmatch(text, max(0, text.rfind("<", max(0, end - _LONGEST_TAG), end)), end)


def _escapes_breaks(text: str) -> bool:
    """In a note that has real line breaks, a backslash and an n are just that."""
    return "\n" not in text.strip()


def _plain(markup: str) -> str:
    if markup[0] == "&":
        return html.unescape(markup).replace("\xa0", " ")
    if markup[0] == "\\":
        return "\n"
    tags = [(bool(slash), name.lower()) for slash, name in _TAGS.findall(markup)]
    if (False, "li") in tags:
        return "\n• "
    breaks = sum(name == "br" for _, name in tags) or int(any(_BLOCK_NAME.fullmatch(name) for _, name in tags))
    if breaks:
        return "\n" * breaks
    if (False, "td") in tags or (False, "th") in tags:
        return " | "
    return _TAGS.sub("", markup)
