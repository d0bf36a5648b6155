"""The items of a JSON array, or the entries of a FHIR Bundle, one at a time however large the document."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TextIO

import ijson

from clinsts.errors import ClinstsError
from clinsts.formats.files import InputFile
from clinsts.formats.tables import to_json

_HIGH, _LOW = r"\\u[dD][89abAB][0-9a-fA-F]{2}", r"\\u[dD][c-fC-F][0-9a-fA-F]{2}"
LONE_SURROGATE = re.compile(rf"(?<!\\)(?:{_HIGH}(?!{_LOW})|(?<!{_HIGH}){_LOW})")
SURROGATE_PROBLEM = (
    "it has a lone surrogate: half of a character such as an emoji, as when text is cut at a fixed length. "
    "Export the whole text"
)
_LONG_LINE = 1 << 20
_BLOCK = 1 << 16

_Event = tuple[str, Any]


def is_document(file: InputFile, encoding: str) -> bool:
    """Whether lines are not the way to read it: it is an array, is laid out on lines, or is a huge Bundle."""
    with file.open_text(encoding) as text:
        line = text.read(_LONG_LINE).lstrip()
    first = re.match(r"[^\r\n]*", line)[0].rstrip()  # type: ignore[index]
    if len(first) >= _LONG_LINE // 2:
        return first.startswith("[") or bool(re.search(r'"entry"\s*:\s*\[', first))
    return first.startswith("[") or (first.startswith("{") and first.endswith(("{", "[", ",")))


def read_items(file: InputFile, encoding: str) -> Iterator[str]:
    """Each as a line of JSON. An entry comes as a Bundle of its own, with the fields that stand before the entries."""
    count = 0
    with file.open_text(encoding) as text:
        events = ijson.basic_parse(_Utf8(text, file.name), multiple_values=True, buf_size=_BLOCK)
        try:
            for event in events:
                for item in _array(events) if event[0] == "start_array" else _entries(event, events):
                    count += 1
                    yield to_json(item)
        except ijson.JSONError:  # its message would quote the text
            raise ClinstsError(
                f"{file.name} is not valid JSON, or is cut short, after {count} whole item(s). Export it again."
            ) from None


class _Utf8:
    """Text as the bytes that ijson reads. It would put a question mark for a lone surrogate."""

    def __init__(self, text: TextIO, name: str) -> None:
        self._text, self._name = text, name

    def read(self, size: int) -> bytes:
        block = self._text.read(size)
        while "\\" in block[-12:] and (more := self._text.read(12)):  # a block never ends within a pair
            block += more
        if LONE_SURROGATE.search(block):
            raise ClinstsError(f"{self._name}: {SURROGATE_PROBLEM}.")
        return block.encode()


def _entries(first: _Event, events: Iterator[_Event]) -> Iterator[Any]:
    if first[0] != "start_map":
        yield first[1]
        return
    rest: dict[str, Any] = {}
    has_entries = False
    for _, key in iter(events.__next__, ("end_map", None)):
        event = next(events)
        if key == "entry" and event[0] == "start_array" and rest.get("resourceType", "Bundle") == "Bundle":
            for entry in _array(events):
                has_entries = True
                yield rest | {"resourceType": "Bundle", "entry": [entry]}
        else:
            rest[key] = _value(event, events)
    if not has_entries:
        yield rest


def _array(events: Iterator[_Event]) -> Iterator[Any]:
    return (_value(event, events) for event in iter(events.__next__, ("end_array", None)))


def _value(event: _Event, events: Iterator[_Event]) -> Any:
    kind, value = event
    if kind == "start_map":
        return {key: _value(next(events), events) for _, key in iter(events.__next__, ("end_map", None))}
    if kind == "start_array":
        return list(_array(events))
    return float(value) if isinstance(value, Decimal) else value
