"""RTF as text. striprtf converts it; first, what striprtf would drop or misread is spelt out in the RTF."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from striprtf import striprtf

from clinsts.formats.documents.marks import BETWEEN_CELLS, GLYPHS, RAISED, STRUCK, scan_error
from clinsts.formats.tables import UnusableRecord

_TOKEN = re.compile(r"\\([a-zA-Z]+)(-?\d+)? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+", re.DOTALL)
_SYMBOL_FONT = re.compile(r"\\f(\d+)(?:\\[a-z]+\d*|\{[^{}]*\}|\s)*+(Symbol|Wingdings)(?:\{[^{}]*\})?;")
# Word may write such a sign as a field that shows nothing.
_SYMBOL_FIELD = re.compile(r'\{\\\*\\fldinst[^{}]*?(?:\{[^{}]*?)?SYMBOL (\d{2,3}) \\\\f "(Symbol|Wingdings)"')
_PRIVATE_USE = 0xF000  # and as \u, it adds this to the byte
_LOOKS = {
    "strike": "struck",
    "striked": "struck",
    "deleted": "struck",
    "super": "raised",
    "up": "raised",
    "v": "hidden",
}
_BREAKS = ("par", "line", "cell", "nestcell", "row", "nestrow")
_CELL_END = "\x1f"
# Without these words, striprtf reads text boxes and footnotes as text instead of passing over them.
_ASIDES = re.compile(r"(?<!\\)(?:\\\*\s*)?\\(?:shp|shpinst|shptxt|footnote)(?![a-z])")


@dataclass(frozen=True)
class _Look:
    font: str | None = None
    struck: bool = False
    raised: bool = False
    hidden: bool = False
    in_table: bool = False
    is_metadata: bool = False


def rtf_to_text(rtf: str) -> str:
    rtf = rtf.lstrip("\ufeff \t\r\n")
    if not rtf.startswith("{\\rtf"):
        raise UnusableRecord("its content is not RTF. State its real type")
    documents = _documents(_ASIDES.sub(lambda _: "\\line", striprtf.remove_pict_groups(rtf)))
    try:
        text = "\n".join(map(striprtf.rtf_to_text, documents))
        text = text.encode("utf-16", "surrogatepass").decode("utf-16")  # RTF writes an emoji as two halves
    except (ValueError, LookupError, TypeError):
        raise UnusableRecord("its RTF has characters that its code page lacks. Export it again") from None
    lines = (line.removesuffix(_CELL_END).replace(_CELL_END, BETWEEN_CELLS) for line in re.split(r"\r\n?|\n", text))
    text = "\n".join(line.rstrip() for line in lines).replace("\xa0", " ").replace("\xad", "").strip("\n")
    if not text and "\\pict" in rtf:
        raise scan_error()
    return text


def _documents(rtf: str) -> Iterator[str]:
    """Each outermost group, respelt: a cell may hold a note and its addenda one after another."""
    fonts = dict(_SYMBOL_FONT.findall(striprtf.font_table_group(rtf)))
    rtf = _SYMBOL_FIELD.sub(lambda field: f"{{{_glyph(int(field[1]), field[2])}}}{field[0]}", rtf)
    looks, shown, pieces = [_Look()], _Look(), []
    for token in _TOKEN.finditer(rtf):
        piece, word, look = token[0], token[1], looks[-1]
        if piece == "{":
            looks.append(look)
        elif len(looks) == 1:
            if piece.strip(" \t\r\n\0"):
                raise UnusableRecord("it has text after the end of its RTF. Export it again")
            continue
        elif piece == "}":
            looks.pop()
        elif piece == "\\*" or (word and word != "u" and word not in striprtf.specialchars):
            looks[-1] = _changed(look, word, token[2])
            piece = "" if word == "pntext" else piece  # a list item's bullet, which striprtf would pass over
        elif not look.is_metadata and piece.strip("\r\n"):
            now = _Look() if word in _BREAKS or look.hidden else look
            now = now if not now.raised or shown.raised or re.match(r"\s*[\d+-]", piece) else replace(now, raised=False)
            piece = _marks(shown, now) + _respelt(piece, word, look, fonts)
            shown = now
        if len(looks) > 1:
            pieces.append(piece)
        else:
            yield "".join([*pieces, _marks(shown, _Look()), "}"])
            shown, pieces = _Look(), []
    if len(looks) > 1:
        raise UnusableRecord("its RTF is cut short. Export the whole text")


def _changed(look: _Look, word: str | None, number: str | None) -> _Look:
    if word is None or (word in striprtf.destinations and word != "pntext") or word in ("fonttbl", "colortbl"):
        return replace(look, is_metadata=True)
    if word in _LOOKS:
        return replace(look, **{_LOOKS[word]: number != "0"})  # type: ignore[arg-type]
    if word == "plain":
        return _Look(in_table=look.in_table, is_metadata=look.is_metadata)
    if word in ("intbl", "pard"):
        return replace(look, in_table=word == "intbl")
    if word in ("nosupersub", "sub"):
        return replace(look, raised=False)
    return replace(look, font=number) if word == "f" else look


def _marks(before: _Look, now: _Look) -> str:
    struck = "" if before.struck == now.struck else STRUCK[before.struck]
    marks = struck + (RAISED if now.raised and not before.raised else "")
    return f"{{{marks}}}" if marks else ""


def _respelt(piece: str, word: str | None, look: _Look, fonts: dict[str, str]) -> str:
    if word in ("cell", "nestcell"):
        return f"{{{_CELL_END}}}"
    if look.hidden:
        return "{}"
    if word in ("par", "line") and look.in_table:
        return "{ }"
    if look.font not in fonts:
        return piece
    if word == "u" and 0 <= (byte := int(piece[2:].strip() or 0) % 0x10000 - _PRIVATE_USE) < 256:
        return f"\\u{ord(chr(byte).translate(GLYPHS[fonts[look.font]]))} "
    if piece.startswith("\\'"):
        return _glyph(int(piece[2:], 16), fonts[look.font])
    return piece if piece.startswith("\\") else piece.translate(GLYPHS[fonts[look.font]])


def _glyph(byte: int, font: str) -> str:
    return re.sub(r"[\\{}]", r"\\\g<0>", chr(byte).translate(GLYPHS[font]))
