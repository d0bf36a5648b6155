"""What an earlier unit says of a later one that is not under it: its subject, scene or side."""

from weakref import WeakKeyDictionary

from clinsts.dedup.note import Note
from clinsts.text.outline import TOP

_LONGEST_STUDY_NAME, _STUDY_WITHIN = 80, 12
_KNOWN: WeakKeyDictionary[Note, tuple[list[int], list[str]]] = WeakKeyDictionary()


def antecedent_of(note: Note, index: int) -> int:
    """The unit from which this one takes its subject, as "It is tender." does, or TOP."""
    unit, wording = note.units[index], note.wordings[index]
    if index == 0 or unit.heading == index - 1 or (unit.is_heading and not unit.is_label):
        return TOP
    if unit.runs_on:
        leans = wording.leans_in_paragraph
    elif unit.is_label:
        # In "Left knee: swollen. Skin: intact." the second field is part of the first.
        before = note.units[index - 1]
        is_inline = note.record.text[before.end : unit.lead] == " "
        leans = wording.refers_back or (is_inline and bool(note.wordings[before.heading].side))
    else:
        leans = wording.leans and not unit.after_blank
    return index - 1 if leans else TOP


def scenes_and_sides(note: Note) -> tuple[list[int], list[str]]:
    """Worked out once for a note, which is asked again as the base of the next."""
    if note not in _KNOWN:
        _KNOWN[note] = _find_scenes(note), _find_sides(note)
    return _KNOWN[note]


def _find_scenes(note: Note) -> list[int]:
    """For each unit, the earlier one that says of whom, what or when it speaks, or TOP."""
    scenes: list[int] = []
    scene = record = study = TOP
    study_within = _STUDY_WITHIN if any(unit.role == "report" for unit in note.units) else 0
    for index, (unit, wording) in enumerate(zip(note.units, note.wordings, strict=True)):
        if not unit.runs_on:
            scene = TOP
        if unit.after_blank or (unit.is_heading and not unit.is_label):
            record = TOP
        if unit.heading == index - 1 and note.is_field(index) and note.vocabulary.opens_record(note.names[index - 1]):
            record, scenes[-1] = index, TOP
        if index + 1 < len(note.units) and note.units[index + 1].runs_on and wording.sets_scene:
            scene = index
        nearest = study if unit.role == "report" else max(scene, record)
        scenes.append(TOP if nearest == index else nearest)
        if index < study_within and len(wording.key) <= _LONGEST_STUDY_NAME and _names_study(note, index):
            study = index
    return scenes


def _names_study(note: Note, index: int) -> bool:
    heading, vocabulary = note.units[index].heading, note.vocabulary
    if heading != TOP and (note.units[heading].role == "report" or note.names[heading] in vocabulary.backgrounds):
        return False
    line = note.wordings[index].key
    return bool(vocabulary.study.search(f"{note.wordings[heading].key} {line}" if note.is_field(index) else line))


def _find_sides(note: Note) -> list[str]:
    """For each unit, the side last named before it: by a heading above, or by a line since the last heading."""
    sides, of_heading, of_line = [], "", ""
    for unit, wording in zip(note.units, note.wordings, strict=True):
        if unit.after_blank or unit.is_item or unit.is_heading:
            of_line = ""
        side = wording.side
        sides.append("" if side else of_line or of_heading)
        if side and unit.is_heading and not unit.is_label:
            of_heading = side
        elif side:
            of_line = side
    return sides
