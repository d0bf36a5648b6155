"""Every medication in a corpus, a row each."""

import logging
from collections import Counter
from functools import partial
from pathlib import Path

import pyarrow as pa

from clinsts.formats.times import TIME_TYPE
from clinsts.medications.extraction import Extractor
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import Ontology
from clinsts.pipelines.corpus import Job, Note, Summary, open_corpus, write_rows
from clinsts.storage.location import Location

log = logging.getLogger(__name__)

_PART = pa.struct({"amount": pa.float64(), "unit": pa.string(), "per_day": pa.float64(), "when": pa.string()})
SCHEMA = pa.schema(
    {
        "note_id": pa.string(),
        "start": pa.int64(),
        "end": pa.int64(),
        "mention": pa.string(),
        "ingredients": pa.list_(pa.string()),
        "rxcui": pa.string(),
        "strength": pa.float64(),
        "unit": pa.string(),
        "dose": pa.float64(),
        "form": pa.string(),
        "route": pa.string(),
        "per_day": pa.float64(),
        "as_needed": pa.bool_(),
        "duration": pa.float64(),
        "dose_unit": pa.string(),
        "status": pa.string(),
        "daily_mg": pa.float64(),
        "patient_id": pa.string(),
        "note_time": TIME_TYPE,
        "section": pa.string(),
        "clinical_rxcui": pa.string(),
        "parts": pa.list_(_PART),
    }
)
_WHERE_KNOWN = ("patient_id", "note_time")
_PIECE_BYTES = 8 << 20


def extract_medications(job: Job, ontology: Ontology, word_lists: Path | None = None) -> Summary:
    extractor = Extractor(Lexicon(ontology, word_lists))
    with open_corpus(job, _PIECE_BYTES, where_known=True) as corpus:
        summary, work = corpus.run.summary, partial(extract_piece, extractor, corpus.run.output.results)
        counts: Counter[str] = sum(corpus.map_notes(work, "Extracting"), Counter())
        summary.update(
            ontology=ontology.version,
            word_lists=word_lists and str(word_lists),
            medications=counts["medications"],
            notes_without={name: counts[name] for name in _WHERE_KNOWN},
        )
    for name in _WHERE_KNOWN:
        if 0 < counts[name] < summary["notes"]:
            log.warning("%s is null for %d note(s), where it is missing or cannot be read.", name, counts[name])
    return summary


def extract_piece(extractor: Extractor, results: Location, piece: int, notes: list[Note]) -> Counter[str]:
    """Counts the medications, and the notes that lack each of `_WHERE_KNOWN`."""
    from clinsts.medications.component import build_pipeline
    from clinsts.medications.records import records_of

    # spaCy keeps every word that a pipeline has seen, so each piece has a pipeline of its own.
    nlp, rows = build_pipeline(extractor), []
    for note in notes:
        of_note = {name: note[name] for name in ("note_id", *_WHERE_KNOWN)}
        rows += [tuple(map((record | of_note).get, SCHEMA.names)) for record in records_of(nlp(note["text"]))]
    counts = Counter(name for note in notes for name in _WHERE_KNOWN if note[name] is None)
    return counts + Counter(medications=write_rows(results, piece, rows, SCHEMA))
