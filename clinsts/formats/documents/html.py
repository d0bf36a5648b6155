"""HTML and XHTML as text: a line for each paragraph, list item and table row."""

import re

from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.html_engine import Inscriptis
from inscriptis.html_properties import Display
from inscriptis.model.config import ParserConfig
from inscriptis.model.html_element import HtmlElement
from lxml import etree, html

from clinsts.formats.documents.marks import BETWEEN_CELLS, GLYPHS, RAISED, STRUCK, scan_error

_BLOCKS = (
    *("p", "div", "h1", "h2", "h3", "h4", "h5", "h6", "dl", "dt", "dd", "hr", "blockquote", "address", "center"),
    *("section", "article", "header", "footer", "fieldset", "legend", "details", "summary", "caption", "figure"),
)
_CONFIG = ParserConfig(css=CSS_PROFILES["strict"] | {tag: HtmlElement(display=Display.block) for tag in _BLOCKS})
# XHTML may close any element at once. An HTML parser would take <title/> to hold the rest of the note.
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-z][a-z0-9]*)(\s[^<>]*)?/>", re.IGNORECASE)
_STRUCK_STYLE = re.compile(r"text-decoration[^;}]*line-through", re.IGNORECASE)
_FONT = re.compile(r"""(?<![\w-])font-family\s*:\s*["']?([^;,"']*)""", re.IGNORECASE)
_XHTML_PREFIX = re.compile(r"""xmlns:(\w+)\s*=\s*["']http://www\.w3\.org/1999/xhtml""")


def html_to_text(markup: str) -> str:
    if prefix := _XHTML_PREFIX.search(markup):
        markup = re.sub(rf"(</?){prefix[1]}:", r"\1", markup)
    markup = _SELF_CLOSED.sub(r"<\1\2></\1>", re.sub(r"<!\[CDATA\[(.*?)]]>", _escaped, markup, flags=re.DOTALL))
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    # The parser drops what follows the end of the first document, such as an addendum.
    markup = re.sub(r"</(?:html|body)\s*>|[\x00-\x08\x0b\x0c\x0e-\x1f]", "\n", markup, flags=re.IGNORECASE)
    root = etree.fromstring(markup.encode(), parser)
    if root is None:
        return ""
    _spell_out_symbols(root)
    _spell_out_looks(root)
    for row in reversed(list(root.iter("tr"))):
        _flatten(row)
    for element in root.iter("table", "td", "th"):
        element.tag = "div"
    text = "\n".join(line.rstrip() for line in _render(root).replace("\xa0", " ").split("\n")).strip("\n")
    if not text and root.xpath("//img | //embed | //object | //iframe"):
        raise scan_error()
    return text


def _escaped(section: re.Match[str]) -> str:
    return section[1].replace("&", "&amp;").replace("<", "&lt;")


def _render(element: html.HtmlElement) -> str:
    return Inscriptis(element, _CONFIG).get_text()


def _spell_out_symbols(root: html.HtmlElement) -> None:
    fonts: dict[html.HtmlElement | None, str] = {None: ""}
    for element in root.iter():
        styles = _FONT.findall(element.get("style", ""))
        outer = fonts[element.getparent()]
        font = fonts[element] = (styles[-1] if styles else element.get("face", "")).strip().title() or outer
        if font in GLYPHS and element.text:
            element.text = element.text.translate(GLYPHS[font])
        if outer in GLYPHS and element.tail:
            element.tail = element.tail.translate(GLYPHS[outer])


def _spell_out_looks(root: html.HtmlElement) -> None:
    rules = (rule.partition("{") for style in root.iter("style") for rule in (style.text or "").split("}"))
    struck_classes = {
        name for names, _, look in rules if _STRUCK_STYLE.search(look) for name in re.findall(r"\.([\w-]+)", names)
    }
    for element in root.iter():
        is_struck = (
            element.tag in ("s", "strike", "del")
            or _STRUCK_STYLE.search(element.get("style", ""))
            or struck_classes.intersection(element.get("class", "").split())
        )
        if is_struck and element.text_content().strip():
            for struck in element.iterchildren("td", "th") if element.tag == "tr" else [element]:
                _wrap(struck, *STRUCK)
        if element.tag == "sup" and re.match(r"[\d+-]", element.text_content()):
            _wrap(element, RAISED, "")
        elif element.tag == "input" and element.get("type", "").lower() in ("checkbox", "radio"):
            element.text = "[x] " if "checked" in element.attrib else "[ ] "
        elif element.tag == "input" and element.get("type", "text").lower() in ("text", "number", "date"):
            element.text = element.get("value")
        elif element.tag == "option":
            _wrap(element, "[x] " if "selected" in element.attrib else "[ ] ", " ")
        elif element.tag == "ol" and element.get("start", "").isdecimal() and len(element):
            element[0].set("value", element[0].get("value", element.get("start")))


def _wrap(element: html.HtmlElement, before: str, after: str) -> None:
    element.text = before + (element.text or "")
    if len(element):
        element[-1].tail = (element[-1].tail or "") + after
    else:
        element.text += after


def _flatten(row: html.HtmlElement) -> None:
    """A row becomes one line. One that only lays out the page, with a lone cell or inner lists, keeps its lines."""
    cells = list(row.iterchildren("td", "th"))
    row.tag = "div"
    if len(cells) < 2 or row.xpath(".//table | .//li"):
        return
    for cell in cells:
        cell.tag = "div"
    texts = [" ".join(_render(cell).split()) for cell in cells]
    for cell in cells:
        cell.drop_tree()
    row.text = (row.text or "") + (BETWEEN_CELLS.join(texts) if any(texts) else "")
