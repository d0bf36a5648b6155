"""Every medication in a corpus, a row each."""

from functools import partial
from operator import attrgetter
from pathlib import Path

import pyarrow as pa

from clinsts.medications.extraction import Extractor
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import Ontology
from clinsts.pipelines.corpus import Job, Summary, open_corpus, write_rows
from clinsts.storage.location import Location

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
    }
)
_PIECE_BYTES = 8 << 20


def extract_medications(job: Job, ontology: Ontology, word_lists: Path | None = None) -> Summary:
    extractor = Extractor(Lexicon(ontology, word_lists))
    with open_corpus(job, _PIECE_BYTES) as corpus:
        counts = corpus.map(partial(_extract_piece, extractor, corpus.run.output.results), "Extracting")
        corpus.run.summary.update(
            ontology=ontology.version, word_lists=word_lists and str(word_lists), medications=sum(counts)
        )
    return corpus.run.summary


def _extract_piece(extractor: Extractor, results: Location, piece: int, texts: dict[str, str]) -> int:
    values = attrgetter(*SCHEMA.names[1:])
    rows = [(note_id, *values(found)) for note_id, text in texts.items() for found in extractor.extract(text)]
    return write_rows(results, piece, rows, SCHEMA)
