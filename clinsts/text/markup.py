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
_TAGS_IN_A_ROW = rf"{_TAG}(?:\s*{_TAG})*(?:(?<=<li>|<t[dh]>)\s+|\r?\n)?"
_MARKUP, _BREAKS = (
    [re.compile(pattern + more, re.IGNORECASE) for more in ("", f"|{_BACKSLASH_N}")]
    for pattern in (rf"{_TAGS_IN_A_ROW}|{_ESCAPED_BREAK}|{_ENTITY}", rf"<br ?/?>|{_ESCAPED_BREAK}")
)
_VOID = frozenset(("br", "hr", "img", "wbr"))
_NESTING = {"ul": 1, "ol": 1, "/ul": -1, "/ol": -1}
_STRIKES = re.compile(r"<(?:(s|del|strike)(?=[\s>])|([a-z0-9]+)\s[^<>]{0,500}line-through)", re.IGNORECASE)
_LONGEST_TAG, _DEEPEST = 520, 10


class PlainText:
    def __init__(self, original: str) -> None:
        self.text = original
        self._starts: list[int] = []
        self._replaced: list[tuple[int, int, int]] = []
        """For each piece of markup: the end of what stands for it here, and its start and end in the original."""
        if has_markup(original):
            self._strip(original)

    def _strip(self, original: str) -> None:
        pieces, position, length, depth = [], 0, 0, 0
        for match in _MARKUP[_escapes_breaks(original)].finditer(original):
            tags = [slash + name.lower() for slash, name in _TAGS.findall(match[0])]
            depth = max(0, depth + sum(_NESTING.get(tag, 0) for tag in tags))
            plain = "" if tags and match.end() == len(original) else _plain(match[0], tags, depth)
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
        index = bisect_left(self._starts, offset) - 1
        if index >= 0 and offset < self._replaced[index][0]:
            return self._replaced[index][1]  # It ends with the bar of an empty cell.
        return self._after(index, offset)

    def _after(self, index: int, offset: int) -> int:
        if index < 0:
            return offset
        end, _, original_end = self._replaced[index]
        return original_end + max(0, offset - end)


def has_markup(text: str) -> bool:
    return "<" in text or "\\" in text or "&" in text


def struck_out(text: str) -> range:
    """The offsets from the first tag that strikes text out to the last that may close one."""
    strikes = list(_STRIKES.finditer(text)) if "<" in text else []
    if not strikes:
        return range(0)
    lower, names = text.lower(), {(strike[1] or strike[2]).lower() for strike in strikes}
    ends = [lower.rfind(f"</{name}>") for name in names]
    return range(strikes[0].start(), len(text) if min(ends) < 0 else max(ends))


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


def _plain(markup: str, tags: list[str], depth: int) -> str:
    """`depth` counts the lists that are open after it. An empty cell keeps its bar, so no value changes column."""
    if markup[0] == "&":
        return html.unescape(markup).replace("\xa0", " ")
    if markup[0] == "\\":
        return "\n"
    if [tag for tag in tags if tag in ("li", "/li")][-1:] == ["li"]:
        return f"\n{'  ' * min(max(0, depth - 1), _DEEPEST)}• "
    row = max((index for index, tag in enumerate(tags) if tag == "tr"), default=None)
    cells = sum(tag in ("td", "th") for tag in tags[row:])
    if cells:
        return " |" * cells + " " if row is None else "\n" + "| " * (cells - 1)
    breaks = tags.count("br") or int(any(_BLOCK_NAME.fullmatch(tag.lstrip("/")) for tag in tags))
    return "\n" * breaks or _TAGS.sub("", markup)
