"""The bodies of requests and replies. They are also the OpenAPI spec."""

from typing import Annotated, Any, Self

import pyarrow as pa
from pydantic import BaseModel, BeforeValidator, Field, StrictBool, model_validator

from clinsts.dedup.spans import ChartNote, Level
from clinsts.formats.order import natural_order
from clinsts.formats.times import read_times
from clinsts.medications.extraction import Medication
from clinsts.models.scorer import Explanation
from clinsts.models.verifier.verdicts import Verification
from clinsts.service.limits import LIMITS, Limits

Sentence = Annotated[str, Field(max_length=LIMITS.sentence_characters)]
NoteText = Annotated[str, Field(max_length=LIMITS.note_characters)]
Label = Annotated[str, Field(max_length=LIMITS.id_characters)]
# Without this, a body of a million bad items would be answered with a million errors.
_Pairs = Field(max_length=LIMITS.pairs, fail_fast=True)
_Notes = Field(max_length=LIMITS.notes, fail_fast=True)


class ScoreRequest(BaseModel, extra="forbid"):
    pairs: Annotated[list[tuple[Sentence, Sentence]], _Pairs] = Field(examples=[[["No fever.", "She is afebrile."]]])
    explain: StrictBool = False
    verdict: StrictBool = Field(False, description="Also say whether each pair is the same, with no fact changed.")


class Scores(BaseModel):
    scores: list[float] = Field(description="From 0 (unrelated) to 5 (the same).")
    truncated: list[int] = Field(default=[], description="Positions of pairs too long for the model, if any.")
    explanations: list[Explanation] = Field(default=[], description="Only with `explain`.")
    verdicts: list[Verification] = Field(default=[], description="Only with `verdict`.")


class RerankRequest(BaseModel):
    """As text-embeddings-inference takes it. Its other options are accepted and change nothing."""

    query: Sentence
    texts: Annotated[list[Sentence], _Pairs]
    return_text: StrictBool = False
    truncate: StrictBool | None = Field(None, description="If false, a pair that is too long for the model is refused.")


class Rank(BaseModel):
    index: int
    score: float
    text: str | None = None


class ExtractRequest(BaseModel, extra="forbid"):
    texts: Annotated[list[NoteText], _Notes] = Field(examples=[["Take lisinopril 10 mg by mouth daily."]])


class Medications(BaseModel):
    medications: list[list[Medication]] = Field(description="One list for each text.")


def _text_as_note(note: Any) -> Any:
    return {"text": note} if isinstance(note, str) else note


def _number_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


Id = Annotated[Label, BeforeValidator(_number_as_text, json_schema_input_type=Label | int)]


class Note(BaseModel):
    """Other fields are ignored, so that a row of an export can be sent as it is."""

    text: NoteText
    note_id: Id | None = Field(None, description="Default: the note's position, from 0.")
    patient_id: Id | None = None
    note_time: Label | None = Field(None, description="Such as 2024-03-01T14:30. Without times, send the oldest first.")
    in_error: StrictBool = Field(False, description="A note entered in error is never a source.")
    note_type: Id | None = Field(None, description="Helps to find the note that this one was copied from.")
    author: Id | None = None


NoteOrText = Annotated[Note, BeforeValidator(_text_as_note, json_schema_input_type=Note | NoteText)]


class DedupRequest(BaseModel, extra="forbid"):
    notes: Annotated[list[NoteOrText], _Notes] = Field(examples=[["Lungs are clear.", "Lungs are clear. No edema."]])
    level: Level = Level.semantic
    protect: StrictBool = Field(True, description="Keep allergies, code status and events even when repeated.")

    _chart: list[ChartNote]

    @property
    def chart(self) -> list[ChartNote]:
        """In the order in which `clinsts dedup` reads them."""
        return self._chart

    @model_validator(mode="after")
    def _read_chart(self) -> Self:
        if len({note.patient_id for note in self.notes} - {None}) > 1:
            raise ValueError("the notes are of several patients; send each patient's in a request of its own")
        chart = [
            ChartNote(
                str(position) if note.note_id is None else note.note_id,
                note.text,
                note.in_error,
                note.note_type,
                note.author,
            )
            for position, note in enumerate(self.notes)
        ]
        if len({note.note_id for note in chart}) < len(chart):
            raise ValueError("two notes have the same note_id; give each its own")
        if any(note.note_time is not None for note in self.notes):
            times = dict(zip(chart, _microseconds([note.note_time for note in self.notes]), strict=True))
            chart.sort(key=lambda note: (times[note], natural_order(note.note_id)))
        self._chart = chart
        return self


def _microseconds(times: list[str | None]) -> list[int]:
    read = read_times(pa.chunked_array([times], pa.string()), None, None).values.cast(pa.int64()).to_pylist()
    if None in read:
        raise ValueError(
            f"the note_time of note {read.index(None)} is missing or unclear; "
            "give every note a time like 2024-03-01T14:30, or none"
        )
    return read


class CondensedText(BaseModel):
    note_id: str
    text: str = Field(description="The original less the removed spans.")
    marked_text: str = Field(description="With a marker for each gap. A marker cites a note by its place, from 1.")


class SpanRow(BaseModel):
    """A row of the batch job's spans. Offsets count Unicode code points in the original text."""

    note_id: str
    start: int
    end: int
    text: str
    kind: str
    removed: bool
    score: float | None
    source_note_id: str | None
    source_start: int | None
    source_end: int | None
    reason: str


class Condensed(BaseModel):
    notes: list[CondensedText] = Field(description="Oldest first.")
    spans: list[SpanRow]


class Info(BaseModel):
    version: str
    model: str = Field(description="Names the weights and their drug knowledge.")
    ontology: str
    device: str
    tolerance: float = Field(description="The most that a score moves with its batch.")
    levels: list[Level] = Field(description="Those at which /dedup works.")
    limits: Limits


class Problem(BaseModel):
    detail: str
